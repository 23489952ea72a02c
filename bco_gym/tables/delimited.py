"""Text whose columns are separated by a mark, or by spaces. No line is a comment."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from bco_gym.errors import InputError
from bco_gym.tables.grid import Grid
from bco_gym.tables.numerals import is_numeral
from bco_gym.tables.options import SEPARATORS, TableOptions
from bco_gym.tables.sheet import Sheet

_MARKS = "".join(SEPARATORS.values())


def from_delimited(text: bytes, options: TableOptions) -> Sheet:
    separator = SEPARATORS[options.separator] if options.separator else _separator(text)
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    return Grid.of(_rows(lines, separator)).sheet(options, separator)


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for cells in reader:
            yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"Line {line + 1} has a stray quotation mark: {error}.") from None


def _separator(text: bytes) -> str:
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(_sample(text), delimiters=list(_MARKS))
    return str(dialect.delimiter) if dialect and dialect.delimiter else " "


def _sample(text: bytes) -> str:
    """The first lines, which have the names, and the last, which have no title among them."""
    text = text.rstrip(b"\n" + _MARKS.encode())
    ends = text if len(text) <= 100_000 else text[:50_000] + b"\n" + text[-50_000:]
    lines = [line for line in ends.decode(errors="ignore").split("\n") if line.strip(_MARKS)]
    if not lines:
        raise InputError("It is empty. Check that it was saved whole.")
    lines = lines[:5] + lines[5:][-15:]
    # Blanks that line columns up count as one space. So do tabs, if spaces part numbers too.
    blanks = "[ \t]+" if all(map(_has_spaced_numbers, lines[1:][-10:])) else " +"
    return "\n".join(re.sub(blanks, " ", line.strip(" ")) for line in lines)


def _has_spaced_numbers(line: str) -> bool:
    cells = (cell.split() for cell in line.split("\t") if not is_numeral(cell.strip()))
    return any(len(parts) > 1 and all(map(is_numeral, parts[:2])) for parts in cells)
