"""A table's columns of numbers, read in the one notation that fits them all."""

from collections.abc import Iterable

import numpy as np

from bco_gym.arrays import Array, Indices
from bco_gym.tables.columns import Column
from bco_gym.tables.numerals import COMMA, POINT, Notation, holds
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet

_LARGEST = 1e100
_LISTED_CELLS = 10


def likely(columns: Iterable[Column], decimal: str | None) -> Notation:
    """The notation in which gaps and totals are looked for. `read` checks it on what is left."""
    if decimal is not None:
        return POINT if decimal == "point" else COMMA
    numeric = (column for column in columns if column.mostly_numbers())
    return COMMA if any(column.misfits(POINT).any() for column in numeric) else POINT


def read(sheet: Sheet, columns: dict[int, Column], options: TableOptions) -> dict[int, Array]:
    """The numbers, with NaN for a gap. What cannot be read surely joins the sheet's problems."""
    notation = _choose(sheet, columns, options)
    numbers = {index: column.numbers(notation) for index, column in columns.items()}
    for index, column in columns.items():
        if len(strays := np.flatnonzero(column.words)):
            sheet.problems.append(_strays(sheet, index, column, strays))
        if (bare := column.bare()).any():
            place = _quote(sheet, index, column, int(bare.argmax()))
            sheet.problems.append(
                f"{place}, among numbers in {column.unit!r}. Write all alike, or give --ignore."
            )
        if (beyond := np.abs(numbers[index]) >= _LARGEST).any():
            place = _quote(sheet, index, column, int(beyond.argmax()))
            sheet.problems.append(f"{place}, past the limit of {_LARGEST:g}. Mend that cell.")
    return numbers


def _strays(sheet: Sheet, index: int, column: Column, rows: Indices) -> str:
    others = [f"{sheet.place(i).lower()} {column.text(i)[:40]!r}" for i in rows[1:_LISTED_CELLS]]
    others += [f"{len(rows) - _LISTED_CELLS:,} more"] * (len(rows) > _LISTED_CELLS)
    also = f" (also {', '.join(others)})" if others else ""
    return (
        f"{_quote(sheet, index, column, rows[0])}, which is text among numbers{also}. Mend it, or "
        f"give --missing {column.text(rows[0])[:40]!r} for a gap, --ignore {sheet.name(index)!r} "
        f"to leave the column out, or --keep {sheet.name(index)!r} for categories."
    )


def _choose(sheet: Sheet, columns: dict[int, Column], options: TableOptions) -> Notation:
    against_point, decimal = _misfit(sheet, columns, POINT), options.decimal
    if decimal is not None:
        notation = likely([], decimal)
        if misfit := _misfit(sheet, columns, notation):
            sheet.problems.append(f"{misfit}, which has no decimal {decimal}. Mend that cell.")
        return notation
    against_comma = _misfit(sheet, columns, COMMA)
    if against_point and against_comma:
        sheet.problems.append(
            f"It mixes decimal commas and points. {against_point}. {against_comma}. "
            "Use one of them."
        )
    elif not against_point and not against_comma:
        gaps = [COMMA.number(entry) for entry in options.gaps()]
        doubts = (_two_readings(sheet, *item, gaps) for item in columns.items())
        sheet.problems.extend(filter(None, doubts))
    return COMMA if against_point else POINT


def _quote(sheet: Sheet, index: int, column: Column, row: int) -> str:
    return f"{sheet.place(row)}, column {sheet.name(index)!r}, holds {column.text(row)[:40]!r}"


def _misfit(sheet: Sheet, columns: dict[int, Column], notation: Notation) -> str | None:
    for index, column in columns.items():
        if (misfits := column.misfits(notation)).any():
            return _quote(sheet, index, column, int(misfits.argmax()))
    return None


def _two_readings(sheet: Sheet, index: int, column: Column, gaps: list[float]) -> str | None:
    if column.amounts is None or (sheet.separator == "," and not holds(column.amounts, ",")):
        return None
    numbers = column.numbers(POINT)
    differs = column.numerals & (numbers != column.numbers(COMMA))
    # Standardising undoes a factor of 1,000 on a whole column, so only a mixture or a gap matters.
    gap = np.isin(column.numbers(COMMA)[differs], gaps).any()
    if not gap and not (differs.any() and np.any(numbers[column.numerals & ~differs])):
        return None
    return (
        f"{_quote(sheet, index, column, int(differs.argmax()))}, where the mark could be decimal "
        "or separate thousands. Give --decimal point or --decimal comma."
    )
