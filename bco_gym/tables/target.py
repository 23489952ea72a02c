"""The column to predict: numbers, or one class against another."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bco_gym.arrays import Array, Mask
from bco_gym.errors import unknown
from bco_gym.tables.columns import Column, label
from bco_gym.tables.numerals import is_numeral, number
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet

_MAX_CLASSES = 10_000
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
    levels = None if pa.types.is_floating(column.cells.type) else column.levels(2)
    return levels is not None and not all(map(is_numeral, levels[0]))


def absent(column: Column, as_text: bool) -> Mask:
    return column.gaps if as_text else ~column.numerals & ~column.words


def from_text(sheet: Sheet, name: str, column: Column, positive: object) -> Target | None:
    levels = column.levels(_MAX_CLASSES)
    if levels is None or len(levels[0]) > max(_LISTED_CLASSES, len(levels[1]) / 2):
        sheet.problems.append(f"The target {name!r} is free text. Choose another --target.")
        return None
    classes, codes = levels
    if positive is None and len(classes) > 2:
        counts = np.bincount(codes)
        listed = [f"{classes[k]!r} ({counts[k]:,})" for k in np.argsort(-counts, kind="stable")]
        shown = ", ".join(listed[:_LISTED_CLASSES]) + " and more" * (len(listed) > _LISTED_CLASSES)
        sheet.problems.append(
            f"The target {name!r} has {len(classes):,} classes: {shown}. Name one with --positive, "
            "to tell it from the rest."
        )
        return None
    wanted, labels = classes[-1] if positive is None else str(positive), list(map(label, classes))
    if label(wanted) not in labels:
        sheet.problems.append(str(unknown("class for --positive", wanted, classes)))
        return None
    place = labels.index(label(wanted))
    rest = classes[1 - place] if len(classes) == 2 else "the rest"
    return Target(np.where(codes == place, 1.0, -1.0), (rest, classes[place]))


def from_numbers(sheet: Sheet, column: Column, values: Array, positive: object) -> Target | None:
    distinct, firsts = np.unique(values, return_index=True)
    names = [column.text(row).casefold() for row in firsts[:41]]
    if positive is None:
        return Target(values, (names[0], names[1]) if len(distinct) == 2 else None)
    chosen = values == number(str(positive))
    if not chosen.any():
        sheet.problems.append(str(unknown("class for --positive", positive, names)))
        return None
    rest = column.text(int(chosen.argmin())) if len(distinct) == 2 else "the rest"
    return Target(np.where(chosen, 1.0, -1.0), (rest, column.text(int(chosen.argmax()))))
