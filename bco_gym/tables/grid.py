"""Rows of text as a file or a workbook has them, and the table that lies among them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bco_gym.arrays import Indices, Mask
from bco_gym.errors import InputError
from bco_gym.tables import header, limits
from bco_gym.tables.numerals import is_word
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet

_BLOCK_CELLS = 100_000
_NARROW_BYTES = 2**30
"""Text of this size fits offsets of 32 bits, with room for it to grow in lower case."""
_TOP_ROWS = 100
_SAMPLED_ROWS = 40
_NAMED_ROWS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that are not blank. They may differ in length."""

    cells: pa.Array
    """The cells of all rows, end to end."""
    starts: Indices
    widths: Indices
    reaches: Indices
    """Each row's width without the empty cells at its end."""
    lines: Indices

    @classmethod
    def of(cls, rows: Iterable[tuple[int, list[str]]], size: float = math.inf) -> "Grid":
        """`size` is the most bytes that the cells can hold, if that is known."""
        texts, measures = [], []
        # Most cells are shorter than their offsets, so the narrow kind saves much of the memory.
        kind = pa.string() if size < _NARROW_BYTES else pa.large_string()
        for lines, block in _blocks(rows):
            lists = pa.array(block, pa.large_list(kind))
            texts.append(pc.utf8_trim_whitespace(lists.flatten()))
            offsets = np.asarray(lists.offsets)
            ends = np.arange(1, offsets[-1] + 1) * (np.asarray(pc.binary_length(texts[-1])) > 0)
            reaches = np.maximum.reduceat(ends, offsets[:-1]) - offsets[:-1]
            measures.append(np.array([np.diff(offsets), reaches, lines]))
        widths, reaches, numbers = np.concatenate([np.empty((3, 0), np.int64), *measures], axis=1)
        starts, filled = np.cumsum(widths) - widths, reaches > 0
        if filled.sum() < 2:
            raise InputError("It has fewer than two rows. Check that it was saved whole.")
        cells = pa.concat_arrays(texts)
        return cls(cells, starts[filled], widths[filled], reaches[filled], numbers[filled])

    def row(self, index: int) -> list[str]:
        return list(self.cells.slice(self.starts[index], self.widths[index]).to_pylist())

    def sheet(self, options: TableOptions, separator: str | None) -> Sheet:
        """The table, without the titles and notes around it. A workbook has no separator."""
        unit, end = "Line" if separator else "Row", self._end()
        top = [self.row(index) for index in range(min(end, _TOP_ROWS))]
        lower = np.unique(np.linspace(end // 2, end - 1, _SAMPLED_ROWS, dtype=np.int64))
        places = [f"{unit} {line}" for line in self.lines[: len(top)]]
        start = header.find(top, [self.row(index) for index in lower], places, options)
        body = np.arange(start.body, end)
        if start.named and any(map(is_word, top[start.index])):
            body = np.setdiff1d(body, self._copies(top[start.index], body), assume_unique=True)
        if not len(body):
            raise InputError("It has no rows below its header. Check that it was saved whole.")
        names = self._names(top[start.index], body) if start.named else []
        ragged = self._ragged(names, body) if separator else np.zeros(len(body), dtype=bool)
        body, faulty = body[~ragged], body[ragged]
        width = max(header.reach(names), int(self.reaches[body].max(initial=0)))
        limits.check_shape(len(body), width)
        return Sheet(
            names=(names + [""] * width)[:width] if start.named else None,
            columns=self._columns(body, width),
            lines=self.lines[body],
            unit=unit,
            separator=separator or ",",
            notes=np.delete(self.lines, np.r_[start.index, body, faulty]).tolist(),
            problems=start.problems + self._complaints(faulty, width),
        )

    def _end(self) -> int:
        """Where the notes below the table start: rows of just one cell, which holds words."""
        if self.reaches.max() < 2:
            raise InputError(
                "It has just one column. Separate the columns with commas, semicolons, tabs or "
                "spaces, or give --separator."
            )
        end = len(self.lines)
        while self.reaches[end - 1] == 1 and is_word(self.row(end - 1)[0]):
            end -= 1
        return end

    def _copies(self, row: list[str], body: Indices) -> list[int]:
        """Files that were joined end to end each bring their header along."""
        alike = np.asarray(pc.equal(self.cells.take(self.starts[body]), row[0]))
        return [index for index in body[alike] if self.row(index) == row]

    def _names(self, names: list[str], body: Indices) -> list[str]:
        """The header, in line with the rows where NumPy or R wrote it."""
        if names[0] == "#" and (self.widths[body] == len(names) - 1).all():
            return names[1:]
        if self.reaches[body].max() == self.widths[body].min() == len(names) + 1:
            first = self.cells.take(self.starts[body])  # R gives the rows' own names no heading.
            whole = not pc.any(pc.match_substring_regex(first, r"^-?\d*[.,]\d+$")).as_py()
            if whole and len(first.unique()) == len(first):
                return ["", *names]
        return [names[0].removeprefix("# "), *names[1:]]

    def _ragged(self, names: list[str], body: Indices) -> Mask:
        """The rows that are too short or too long. Empty cells at the end of a row do no harm."""
        widths, reaches = self.widths[body], self.reaches[body]
        most = len(names) or np.bincount(widths).argmax()
        least = header.reach(names) or reaches[widths == most].max()
        return np.asarray((widths < least) | (reaches > most))

    def _complaints(self, ragged: Indices, width: int) -> list[str]:
        problems = [
            f"Line {self.lines[row]} has {self.widths[row]} cell{'s' * int(self.widths[row] > 1)}, "
            f"but the table has {width} columns. Mend or remove that line."
            for row in ragged[:_NAMED_ROWS]
        ]
        if more := len(ragged[_NAMED_ROWS:]):
            problems.append(f"{more:,} more lines are ragged. Is it another --separator?")
        return problems

    def _columns(self, rows: Indices, width: int) -> list[pa.Array]:
        starts, widths = self.starts[rows], self.widths[rows]
        return [
            self.cells.take(pa.array(starts + index, mask=widths <= index)).fill_null("")
            for index in range(width)
        ]


def _blocks(rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows' lines and cells, a few at a time, so that few Python strings are alive at once."""
    lines: list[int] = []
    block: list[list[str]] = []
    cells, due = 0, _BLOCK_CELLS
    for line, row in rows:
        if row:
            lines.append(line)
            block.append(row)
            cells += len(row)
        if cells >= due:
            limits.check_shape(1, max(map(len, block)))
            limits.check_cells(cells - limits.MAX_COLUMNS)  # A header comes on top of the limit.
            yield lines, block
            lines, block, due = [], [], cells + _BLOCK_CELLS
    if block:
        yield lines, block
