"""The table of a run that format 1 or 2 stored, whose digest was of the standardised features."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bco_gym.arrays import Array
from bco_gym.errors import InputError
from bco_gym.tables import dates, features, text
from bco_gym.tables.columns import MAX_LEVELS, Column
from bco_gym.tables.numerals import COMMA, GAPS, POINT, matches
from bco_gym.tables.options import SEPARATORS, TableOptions
from bco_gym.tables.reading import Reading
from bco_gym.tables.sheet import plain
from bco_gym.tables.table import BLOCK, pairwise_sum

_LISTED = 5


def as_played(options: TableOptions, digest: str) -> Mapping[str, Any] | None:
    """The further options that give the table with this digest. None if the table has changed.

    Those releases guessed separators and code pages in another way, so each is tried.
    """
    options.check_table_options()
    separators = SEPARATORS if options.path and not options.separator else {}
    pages = text.CODE_PAGES if options.path and not options.encoding else ()
    guesses: list[dict[str, Any]] = [{}, *({"separator": name} for name in separators)]
    for guess in guesses:
        if _gives(replace(options, **guess), digest):
            return guess
    if misreadings := list(itertools.islice(_misreadings(options, digest), _LISTED)):
        raise InputError(
            f"The table was misread when this run was stored: {'; '.join(misreadings)}. The run "
            "still opens and renders, but it cannot be replayed. Play it again."
        )
    fitting = (page for page in pages if _gives(replace(options, encoding=page), digest))
    return next(({"encoding": page} for page in fitting), None)


def _gives(options: TableOptions, digest: str) -> bool:
    """The last bits of a long column's sum, and so the digest, depended on NumPy's version."""
    try:
        reading = Reading.of(options)
        target = reading.table().target
    except InputError:
        return False
    for total in (pairwise_sum, _sum_before_numpy_2_3):
        found = hashlib.sha256(features.matrix(reading.used, len(target), total).data)
        found.update(target.tobytes())
        if found.hexdigest() == digest:
            return True
    return False


def _sum_before_numpy_2_3(column: Array) -> float:
    return float(np.cumsum([column[i : i + BLOCK].sum() for i in range(0, len(column), BLOCK)])[-1])


def _misreadings(options: TableOptions, digest: str) -> Iterator[str]:
    """The mistakes of those releases to which this table was open."""
    if not options.keep_totals and _gives(replace(options, keep_totals=True), digest):
        yield "its totals or means were played as rows"
    try:
        reading = Reading.of(options)
    except InputError:
        return
    with suppress(InputError):  # What is now refused may be just what was misread.
        reading.table()
    sheet = reading.sheet
    labels = sheet.names[sheet.last :] if sheet.names and sheet.last else []
    as_last = any(labels) and plain(str(options.target)) == "last"
    if as_last or ("" in labels and not options.path):
        yield "the index of its data frame was played as one of its columns"
    if sheet.merged:
        yield "its merged cells were taken for gaps"
    for index, column in reading.columns.items():
        name, cells = sheet.name(index), column.cells.filter(~column.gaps)
        yield from _misread_gaps(reading, name, Column.of(sheet.columns[index]))
        if reading.left_out.get(index) == "dates" and (
            column.kind() == "numbers"
            or (
                1 < len(cells.unique()) <= MAX_LEVELS
                and not matches(cells, dates.THREE_NUMBERS).all()
            )
        ):
            yield f"the dates in {name!r} were played as features"
        if column.unit == "%" and column.bare().any():
            yield f"the fractions among the percentages in {name!r} were played as percentages"
        if column.unit not in (None, *"%$€£¥₹"):
            yield f"the numbers in {name!r} were taken for text, because of their unit"
        if levels := reading.levels.get(index):
            for group in levels.unclear[:1]:
                yield f"{' and '.join(map(repr, group))} in {name!r} were taken for one value"
            if index == reading.goal and column.kind() == "numbers" and len(levels.names) > 2:
                yield f"the classes of {name!r} were played as numbers, in a regression"
    for option in ("ignore", "keep"):
        named = sheet.find_all(option, options.texts(option))
        twins = {twin for index in named for twin in sheet.alike(sheet.name(index))}
        for twin in sorted(twins - named):
            yield f"--{option} took {sheet.name(twin)!r} too"
    if any(sheet.lines[0] < line < sheet.lines[-1] for line in sheet.notes if len(sheet.lines)):
        yield "its header was played as a row where it comes again"


def _misread_gaps(reading: Reading, name: str, column: Column) -> Iterator[str]:
    """Those releases matched a gap as text in any case, or as a number with a decimal point."""
    missing = reading.options.texts("missing")
    words = GAPS | {word.strip().lower() for word in missing}
    lowered = pc.utf8_lower(column.cells.cast(pa.string()))
    spelt = np.array(pc.is_in(lowered, pa.array(list(words))))
    were = spelt | np.isin(column.with_point, list(map(POINT.number, missing)))
    notations = [reading.likely, *([COMMA] if reading.sheet.problems else [])]
    are = np.any([column.with_gaps(reading.options.gaps(), n).gaps for n in notations], axis=0)
    if (played := are & ~were & ~column.gaps).any():
        yield f"the gap {column.text(int(played.argmax()))!r} in {name!r} was played as a value"
    if (lost := were & ~are).any():
        yield f"{column.text(int(lost.argmax()))!r} in {name!r} was taken for a gap"
