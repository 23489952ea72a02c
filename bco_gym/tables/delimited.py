"""Text whose columns are separated by a mark, or by spaces. No line is a comment."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from bco_gym.errors import InputError
from bco_gym.tables.grid import Grid
from bco_gym.tables.numerals import is_numeral
from bco_gym.tables.options import SEPARATORS, TableOptions
from bco_gym.tables.sheet import Sheet

_MARKS = ",;\t|"


def from_delimited(text: bytes, options: TableOptions) -> Sheet:
    separator = SEPARATORS[options.separator] if options.separator else _separator(text)
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    return Grid.of(_rows(lines, separator)).sheet(options, separator)


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = _reader(lines, separator, strict=True), 0
    try:
        for cells in reader:
            yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"Line {line + 1} has a stray quotation mark: {error}.") from None


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: bytes) -> str:
    from clevercsv import Sniffer

    # The last lines, so that no title is among them.
    ending = text.rstrip(b" \r\n" + _MARKS.encode())[-50_000:].decode(errors="ignore")
    sample = [line for line in ending.splitlines() if line.strip(" " + _MARKS)][-200:]
    if not sample:
        raise InputError("It is empty. Check that it was saved whole.")
    dialect = Sniffer().sniff("\n".join(sample[-20:]), delimiters=list(_MARKS))
    mark = dialect.delimiter if dialect else None
    if not mark:
        return " "
    # A tab or a comma may also stand here and there in a table that is laid out with spaces.
    (even, numeric), (even_by_mark, numeric_by_mark) = _fit(sample, " "), _fit(sample, mark)
    better = even > even_by_mark or (even == even_by_mark and numeric > 1.6 * numeric_by_mark)
    return " " if numeric > 0.5 and (better or not numeric_by_mark) else str(mark)


def _fit(sample: list[str], separator: str) -> tuple[float, float]:
    """The share of lines that have the usual number of cells, and of cells that are numerals."""
    rows = list(_reader(sample, separator))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    numerals = [is_numeral(cell) and not cell.endswith(",") for row in rows for cell in row]
    return max(widths.values(), default=0) / len(rows), sum(numerals) / max(1, len(numerals))
