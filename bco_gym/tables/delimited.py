"""Text whose columns are separated by a mark, or by spaces. No line is a comment."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from bco_gym.errors import InputError
from bco_gym.tables.grid import Grid
from bco_gym.tables.options import SEPARATORS, TableOptions
from bco_gym.tables.sheet import Sheet

_MARKS = "".join(SEPARATORS.values())
_SAMPLED_BYTES = 50_000
_WITH_COMMA = re.compile(r"(?<![^\s;|])[-+]?[\d.]+,\d+(?![^\s;|])")
"""A number with a decimal comma. Two in a line show that its commas are no separators."""
_SPACED = re.compile(r"(?:^|\t) *[-+]?[\d.,]*[\d.] +(?!\d{3}\b)[-+]?[\d.,]+(?!\S)")
"""Two numbers with spaces between them, where a tab is just another blank. `1 250` is one."""


def from_delimited(text: bytes, options: TableOptions) -> Sheet:
    separator = SEPARATORS[options.separator] if options.separator else _separator(text)
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    return Grid.of(_rows(lines, separator), len(text)).sheet(options, separator)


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
    from clevercsv import Detector

    # The first lines have the names, which no decimal comma splits. The last have no titles.
    text = text.rstrip(b"\n" + _MARKS.encode())
    if not text:
        raise InputError("It is empty. Check that it was saved whole.")
    first, last = _lines(text[:_SAMPLED_BYTES])[:5], _lines(text[-_SAMPLED_BYTES:])[-20:]
    sample = "\n".join(first + last)
    dialect = Detector().detect(sample, delimiters=list(_MARKS), method="consistency")
    separator = str(dialect.delimiter) if dialect and dialect.delimiter else ","
    if separator == ",":
        _check_commas([line for line in first + last if "," in line])
    return separator


def _check_commas(lines: list[str]) -> None:
    """Rows such as `Rome, IT;4,1` line up at their commas too, which would cut a number in two."""
    for name in ("semicolon", "tab", "bar"):
        rows = [line.split(SEPARATORS[name]) for line in lines]
        numbers = [cell for row in rows for cell in row if _WITH_COMMA.fullmatch(cell.strip())]
        if numbers and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            raise InputError(
                f"Its columns could be separated by commas or by {name}s, so {numbers[0]!r} may be "
                f"one number or two. Give --separator {name} or --separator comma."
            )


def _lines(text: bytes) -> list[str]:
    """The lines that are not blank, with numbers and blanks as the detector knows them."""
    lines = []
    for line in text.decode(errors="ignore").split("\n"):
        line = line.replace(",", ".") if len(_WITH_COMMA.findall(line)) > 1 else line
        lines.append(re.sub(r"\s+" if _SPACED.search(line) else " +", " ", line.strip(" ")))
    return [line for line in lines if line.strip(_MARKS)]
