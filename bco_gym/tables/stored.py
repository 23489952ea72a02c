"""The table of a run that format 1 or 2 stored, whose digest was of the standardised features."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bco_gym.arrays import Array
from bco_gym.errors import InputError
from bco_gym.tables import dates, features, notation, text
from bco_gym.tables.columns import MAX_LEVELS, Column
from bco_gym.tables.numerals import POINT, is_amount, matches
from bco_gym.tables.options import SEPARATORS, TableOptions
from bco_gym.tables.reading import Reading
from bco_gym.tables.table import BLOCK, pairwise_sum


def as_played(options: TableOptions, digest: str) -> Mapping[str, Any] | None:
    """The further options that give the table with this digest. None if the table has changed.

    Those releases guessed separators and code pages in another way, so each is tried.
    """
    options.check_table_options()
    guesses: list[dict[str, Any]] = [{}]
    if options.path:
        guesses += [{"separator": name} for name in SEPARATORS if not options.separator]
        guesses += [{"encoding": page} for page in text.CODE_PAGES if not options.encoding]
    misreadings: list[str] = []
    for guess in guesses:
        reading = None
        with suppress(InputError):
            reading = Reading.of(replace(options, **guess))
            if digest in _digests(reading, reading.table().target):
                return guess
        if reading and not guess:
            misreadings = list(_misreadings(reading))
    if misreadings:
        raise InputError(
            f"The table was misread when this run was stored: {'; '.join(misreadings)}. The run "
            "still opens and renders, but it cannot be replayed. Play it again."
        )
    return None


def _digests(reading: Reading, target: Array) -> Iterator[str]:
    """The last bits of a long column's sum, and so the digest, depended on NumPy's version."""
    for total in (pairwise_sum, _sum_before_numpy_2_3):
        digest = hashlib.sha256(features.matrix(reading.used, len(target), total).data)
        digest.update(target.tobytes())
        yield digest.hexdigest()


def _sum_before_numpy_2_3(column: Array) -> float:
    return float(np.cumsum([column[i : i + BLOCK].sum() for i in range(0, len(column), BLOCK)])[-1])


def _misreadings(reading: Reading) -> Iterator[str]:
    """The mistakes of those releases to which this table was open."""
    sheet, options = reading.sheet, reading.options
    for index, column in reading.columns.items():
        name, cells = sheet.name(index), column.cells.filter(~column.gaps)
        if gap := _played_gap(reading, Column.of(sheet.columns[index])):
            yield f"the gap {gap!r} in {name!r} was played as a value"
        if reading.left_out.get(index) == "dates" and (
            column.kind() == "numbers"
            or (
                1 < len(cells.unique()) <= MAX_LEVELS
                and not matches(cells, dates.THREE_NUMBERS).all()
            )
        ):
            yield f"the dates in {name!r} were played as features"
        if column.numerals.any() and not is_amount(column.text(int(column.numerals.argmax()))):
            yield f"the numbers in {name!r} were taken for text, because of their unit"
        if column.bare_fractions().any():
            yield f"the fractions among the percentages in {name!r} were played as percentages"
        if levels := reading.levels.get(index):
            for group in levels.unclear[:1]:
                yield f"{' and '.join(map(repr, group))} in {name!r} were taken for one value"
            for word in levels.spellings.keys() & {"na", "nan"}:
                yield f"{word.title()!r} in {name!r} was taken for a gap"
            if index == reading.goal and column.kind() == "numbers" and len(levels.names) > 2:
                yield f"the classes of {name!r} were played as numbers, in a regression"
    for option in ("ignore", "keep"):
        named = sheet.find_all(option, options.texts(option))
        twins = {twin for index in named for twin in sheet.alike(sheet.name(index))}
        for twin in sorted(twins - named):
            yield f"--{option} took {sheet.name(twin)!r} too"
    totals = [rows for rows in reading.rows_left_out if rows.reason == "of totals"]
    if (
        totals
        and options.decimal == "comma"
        and notation.likely(reading.columns.values(), None) is POINT
    ):
        yield "its totals were played as rows"


def _played_gap(reading: Reading, column: Column) -> str | None:
    """A gap that is neither spelt as in `--missing` nor equal to it with a decimal point."""
    missing = reading.options.texts("missing")
    gaps = column.with_gaps(missing, reading.likely).gaps
    seen = column.spelt_as(missing) | np.isin(column.with_point, list(map(POINT.number, missing)))
    played = gaps & ~column.gaps & ~seen
    return column.text(int(played.argmax())) if played.any() else None
