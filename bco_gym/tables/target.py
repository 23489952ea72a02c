"""The column to predict: numbers, or one class against another."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bco_gym.arrays import Array
from bco_gym.errors import unknown
from bco_gym.tables.columns import Column
from bco_gym.tables.levels import Levels
from bco_gym.tables.numerals import Notation, is_numeral
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet

MAX_CLASSES = 10_000
_LISTED_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Target:
    values: Array
    classes: tuple[str, str] | None


def locate(sheet: Sheet, options: TableOptions) -> int | None:
    """The target's column. Where there is not just one, the sheet's problems say so."""
    if options.target is None:
        if sheet.target is None:
            names = ", ".join(filter(None, (sheet.names or [])[:40]))
            sheet.problems.append(
                "--data needs --target, the column to predict: its name, its position from 1, or "
                f"last. {f'The columns are: {names}.' if names else 'No row holds names.'}"
            )
        return sheet.target
    found = sheet.find(str(options.target))
    if not found:
        sheet.problems.append(sheet.no_such("target column", str(options.target)))
    elif len(found) > 1:
        positions = " or ".join(str(index + 1) for index in found)
        sheet.problems.append(
            f"Several columns are named {options.target!r}. Give --target {positions}."
        )
    elif sheet.target not in (None, found[0]):
        sheet.problems.append(f"Its target is {sheet.name(sheet.target or 0)!r}. Drop --target.")
    else:
        return found[0]
    return None


def has_classes(column: Column, positive: object) -> bool:
    """Whether the target's values are compared as text. Any two labels are, such as 1 and none."""
    if column.kind() == "text" or (positive is not None and column.words.any()):
        return True
    if pa.types.is_floating(column.cells.type):
        return False
    levels = Levels.of(column, 2, "merge")
    if levels is None:  # Where the source declares classes, numbers are only their names.
        return column.declared and positive is None
    return not all(map(is_numeral, levels.names))


def from_levels(sheet: Sheet, name: str, levels: Levels | None, positive: object) -> Target | None:
    if levels is None or len(levels.names) > max(_LISTED_CLASSES, len(levels.codes) / 2):
        sheet.problems.append(f"The target {name!r} is free text. Choose another --target.")
        return None
    classes, codes = levels.names, levels.codes
    if positive is None and levels.unclear:
        sheet.problems.append(levels.question(name))
    if positive is None and len(classes) > 2:
        counts = np.bincount(codes)
        listed = [f"{classes[k]!r} ({counts[k]:,})" for k in np.argsort(-counts, kind="stable")]
        shown = ", ".join(listed[:_LISTED_CLASSES]) + " and more" * (len(listed) > _LISTED_CLASSES)
        sheet.problems.append(
            f"The target {name!r} has {len(classes):,} classes: {shown}. Name one with --positive, "
            "to tell it from the rest."
        )
        return None
    places = [len(classes) - 1] if positive is None else levels.find(str(positive))
    if len(places) != 1:
        sheet.problems.append(str(unknown("class for --positive", positive, classes)))
        return None
    (place,) = places
    twins = [c for c in classes if c != classes[place] and c.lower() == classes[place].lower()]
    rest = classes[1 - place] if len(classes) == 2 else ", with ".join(["the rest", *twins])
    return Target(np.where(codes == place, 1.0, -1.0), (rest, classes[place]))


def from_numbers(
    sheet: Sheet, column: Column, values: Array, positive: object, notation: Notation
) -> Target | None:
    distinct, firsts = np.unique(values, return_index=True)
    names = [column.text(row).casefold() for row in firsts[:41]]
    if positive is None:
        return Target(values, (names[0], names[1]) if len(distinct) == 2 else None)
    chosen = values == notation.number(str(positive))
    if not chosen.any():
        sheet.problems.append(str(unknown("class for --positive", positive, names)))
        return None
    rest = column.text(int(chosen.argmin())) if len(distinct) == 2 else "the rest"
    return Target(np.where(chosen, 1.0, -1.0), (rest, column.text(int(chosen.argmax()))))
