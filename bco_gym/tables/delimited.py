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

    # The last lines, so that no title is among them.
    ending = text.rstrip(b"\n" + _MARKS.encode())[-50_000:].decode(errors="ignore")
    sample = [line for line in ending.splitlines() if line.strip(_MARKS)][-20:]
    if not sample:
        raise InputError("It is empty. Check that it was saved whole.")
    rows = sample[len(sample) // 2 :]
    # CleverCSV has no dialect for numbers that are lined up with runs of spaces and tabs.
    if all(map(_has_spaced_numbers, rows)):
        return " "
    marks = ";\t|" if all(map(_has_commas_only_in_cells, rows)) else _MARKS
    dialect = Sniffer().sniff("\n".join(sample), delimiters=list(marks))
    return str(dialect.delimiter) if dialect and dialect.delimiter else " "


def _has_commas_only_in_cells(line: str) -> bool:
    """Whether it has another mark, and any comma is decimal or comes before a space."""
    return bool(re.search(r"[;\t|]", line)) and not re.search(r"\D,\S|,[^\d ]", line)


def _has_spaced_numbers(line: str) -> bool:
    """Whether spaces stand between numbers, and not within one as in `1 250`."""
    for cell in line.split("\t"):
        numbers = sum(is_numeral(part) and not part.endswith(",") for part in cell.split())
        if numbers > max(1, len(cell.split()) / 2) and not is_numeral(cell.strip()):
            return True
    return False
