"""Where a table starts, and whether its first row holds names."""

import re
import statistics
from dataclasses import dataclass
from itertools import pairwise

from bco_gym.tables.numerals import MEASUREMENT, is_amount, is_numeral, is_word
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import plain

Row = list[str]
_HEADER_ROWS = 3
_FAR = 3.0
"""A number is out of place this many times its column's range away from that range."""


@dataclass(frozen=True)
class Start:
    index: int
    named: bool
    body: int
    """The first row of data."""
    problems: list[str]


@dataclass(frozen=True)
class Shape:
    """What a row of data looks like."""

    width: int
    filled: int
    longest: int
    numeric: list[int]
    """The columns that hold mostly numbers."""

    @classmethod
    def of(cls, sample: list[Row]) -> "Shape":
        width = statistics.median_high(map(reach, sample))
        columns = (_column(sample, index) for index in range(width))
        balances = [(sum(map(is_amount, cells)), sum(map(is_word, cells))) for cells in columns]
        numeric = [index for index, (numbers, words) in enumerate(balances) if numbers > words]
        filled = statistics.median_low(sum(map(bool, row)) for row in sample)
        return cls(width, filled, max(map(len, sample)), numeric)

    def in_numeric(self, row: Row) -> Row:
        return [row[index] for index in self.numeric if index < len(row)]

    def is_data(self, row: Row) -> bool:
        cells = self.in_numeric(row)
        return (
            len(row) >= self.width and any(map(is_amount, cells)) and not any(map(is_word, cells))
        )

    def is_full(self, row: Row) -> bool:
        """Whether it is no mere title. A header often leaves its first cell empty."""
        return 2 * (1 + sum(map(bool, row[1:]))) > self.filled and reach(row) >= max(
            2, self.width - 1
        )


def reach(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def find(top: list[Row], lower: list[Row], places: list[str], options: TableOptions) -> Start:
    """`top` has the first rows, which stand at `places`, and `lower` some from further down."""
    shape, problems = Shape.of(lower), []
    naming = _naming(top, options)
    index = max(naming, key=lambda i: _words(top[i])) if naming else _first_row(top, shape)
    named = options.header
    if named is None:
        below = top[index + 1 :] + (lower if len(top) >= len(lower) * 2 else [])
        named = bool(naming) or _holds_names(top[index], below, shape)
    if named is None:
        shown = ", ".join(top[index][:8])
        problems.append(
            f"{places[index]} ({shown}) may be names or data. Give --header or --no-header."
        )
    for place, row in zip(places, top[:index], strict=False):
        numbers = sum(map(is_numeral, row))
        wide = len(row) >= len(top[index]) and 2 * numbers >= len(row)
        if wide or (named is False and numbers == len(row)):
            problems.append(
                f"{place} holds numbers, but the table seems to start at {places[index].lower()}. "
                "Mend or remove it."
            )
    body = index if named is False else _below_names(top, index + 1, shape, options)
    return Start(index, named is not False, body, problems)


def _below_names(top: list[Row], start: int, shape: Shape, options: TableOptions) -> int:
    """Where the data starts, past any further rows of names or units."""
    gaps = set(map(plain, options.gaps()))
    end = start
    for row in top[start : start + _HEADER_ROWS]:
        cells = shape.in_numeric(row)
        # A damaged number such as <0.5 has digits and no letters, and data comes again below.
        numbers = any(re.fullmatch(r"[\W\d]*\d[\W\d]*", c) or is_amount(c) for c in cells)
        recurs = any(c in _column(top[end + 1 :], j) for j, c in enumerate(row) if is_word(c))
        named = any(is_word(cell) and plain(cell) not in gaps for cell in cells)
        index_name = end > start and reach(row) == 1  # pandas writes it in a row of its own.
        if len(shape.numeric) < 2 or numbers or recurs or not (named or index_name):
            break
        end += 1
    return end


def _naming(top: list[Row], options: TableOptions) -> list[int]:
    """The rows that have the target's name. A cell that recurs in its column is no name."""
    target = plain(str(options.target))
    if options.target is None or options.header is False or target == "last" or is_numeral(target):
        return []
    cells = [(i, j) for i, row in enumerate(top) for j, c in enumerate(row) if plain(c) == target]
    columns = [j for _, j in cells]
    single = [i for i, j in cells if columns.count(j) == 1]
    # Titles, and names of groups of columns, may repeat it too.
    return single or [i for i, _ in cells if options.header or _words(top[i]) == reach(top[i]) > 1]


def _first_row(top: list[Row], shape: Shape) -> int:
    """The wordiest full row above the data, or else the first row of data."""
    full = [index for index, row in enumerate(top) if shape.is_full(row)]
    data = [index for index, row in enumerate(top) if shape.is_data(row)]
    sure = min(set(data) & set(full), default=min(full, default=0) + 1)
    wordy = [
        i for i in full if sure - _HEADER_ROWS <= i < sure and reach(top[i]) <= shape.longest + 1
    ]
    return max(wordy, key=lambda i: _words(top[i]), default=min(data + full, default=0))


def _holds_names(row: Row, below: list[Row], shape: Shape) -> bool | None:
    """None where it cannot be told."""
    if not shape.numeric:
        return _stands_out_in_text(row, below)
    cells = shape.in_numeric(row)
    words = sum(map(is_word, cells))
    numbers = {j: _number(row[j]) for j in shape.numeric if j < len(row) and is_amount(row[j])}
    if words and words >= len(numbers):
        return True
    columns = {j: [_number(c) for c in _column(below, j) if is_amount(c)] for j in numbers}
    steps = {later - earlier for earlier, later in pairwise(numbers.values())}
    far = sum(_is_far(numbers[j], column) for j, column in columns.items() if column)
    unusual = any(numbers[j] not in column for j, column in columns.items())
    if steps == {1.0}:
        # Small whole numbers may count up by chance, and two numbers often do.
        if unusual and (len(numbers) > 2 or far or words):
            return True
        return False if not unusual and len(numbers) == 2 and not words else None
    if not row[0] and all(_column(below, 0)):  # The corner above the rows' own names, or a gap.
        return True if len(numbers) > 2 and min(steps) > 0 and 0 not in shape.numeric else None
    even = len(numbers) > 3 and len(steps) == 1 and 0 not in steps and unusual
    return None if words or even or 2 * far > len(numbers) else False


def _stands_out_in_text(row: Row, below: list[Row]) -> bool | None:
    """In columns of a few values, data comes again further down, and a name does not."""
    columns = {j: list(map(plain, _column(below, j))) for j in range(len(row))}
    recurs = [
        plain(row[j]) in cells for j, cells in columns.items() if len(set(cells)) < len(cells)
    ]
    if not any(recurs) and all(map(MEASUREMENT.fullmatch, row)):
        return None
    if not recurs or 0 < sum(recurs) <= len(recurs) / 2:
        return None
    return not any(recurs)


def _is_far(number: float, column: list[float]) -> bool:
    low, high = min(column), max(column)
    return len(column) > 2 and not low - _FAR * (high - low) <= number <= high + _FAR * (high - low)


def _number(cell: str) -> float:
    """Near enough to compare: the last mark is taken as the decimal one."""
    marks = "".join(c for c in cell.replace(",", ".").replace("−", "-") if c in "0123456789.-+eE")
    return float(marks.replace(".", "", max(0, marks.count(".") - 1)))


def _column(rows: list[Row], index: int) -> Row:
    return [row[index] for row in rows if index < len(row)]


def _words(row: Row) -> int:
    return sum(bool(cell) and not is_numeral(cell) for cell in row)
