"""The one path from a source's columns to a table of features, whatever the format."""

import re
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pyarrow as pa

from bco_gym.arrays import Array, Indices, Mask
from bco_gym.errors import InputError
from bco_gym.tables import dates, features, formats, frames, limits, notation, target, totals
from bco_gym.tables.columns import MAX_LEVELS, Column, most_levels
from bco_gym.tables.facts import LISTED_LINES, RowsLeftOut, TableFacts
from bco_gym.tables.features import Categories, Feature
from bco_gym.tables.levels import Levels
from bco_gym.tables.numerals import POINT, Notation
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet, plain
from bco_gym.tables.table import Table

_UNNAMED = re.compile(r"(unnamed: \d+)?")
_LISTED_PROBLEMS = 50


@dataclass(eq=False)
class Reading:
    """Each step notes its problems on the sheet and goes on, so that one message has them all."""

    sheet: Sheet
    options: TableOptions
    columns: dict[int, Column] = field(default_factory=dict)
    """Those that are still in use, with the rows that are."""
    left_out: dict[int, str] = field(default_factory=dict)
    rows_left_out: list[RowsLeftOut] = field(default_factory=list)
    goal: int | None = None
    """The target's column."""
    levels: dict[int, Levels] = field(default_factory=dict)
    """The values of the columns that are read as categories."""
    used: list[Feature] = field(default_factory=list)
    likely: Notation = POINT
    """The notation in which the numbers in options are matched."""

    @classmethod
    def of(cls, options: TableOptions) -> "Reading":
        path = options.path
        sheet = formats.from_file(path, options) if path else frames.from_object(options.data)
        return cls(sheet, options)

    def table(self) -> Table:
        options = self.options
        if len(self.sheet.lines) < 2:
            self._give_up("It has fewer than two whole rows. Check that it was saved whole.")
        self._report("of titles or notes", np.array(self.sheet.notes))
        goal = self.goal = target.locate(self.sheet, options)
        kept = self.sheet.find_all("column to keep", options.texts("keep"))
        self._choose_columns(goal, kept)
        self.likely = notation.likely(self.columns.values(), options.decimal)
        for index, column in self.columns.items():
            self.columns[index] = column.with_gaps(options.gaps(), self.likely)
        if not options.keep_totals:
            columns = list(self.columns.values())
            likely = notation.likely(columns, options.decimal)
            self._drop_rows("of totals", totals.find(self.sheet, columns, likely))
        if not options.keep_counter and 0 not in {goal, *kept}:
            self._drop_counter()
        classes = goal is not None and target.has_classes(self.columns[goal], options.positive)
        if goal is not None:
            y = self.columns[goal]
            self._drop_rows("with no target", y.gaps if classes else ~y.numerals & ~y.words)
        numeric = {
            index: column
            for index, column in self.columns.items()
            if (not classes if index == goal else column.is_numeric(index in kept))
        }
        numbers = notation.read(self.sheet, numeric, options)
        predicted = None if goal is None else self._target(goal, numbers.get(goal))
        self._choose_features(numbers, kept)
        if self.sheet.problems or goal is None or predicted is None:
            self._give_up()
        return Table(
            features=features.matrix(self.used, len(predicted.values)),
            target=predicted.values,
            facts=self._facts(goal, predicted.classes),
            digest=features.digest(self.used, predicted.values),
        )

    def _choose_columns(self, goal: int | None, kept: set[int]) -> None:
        sheet = self.sheet
        ignored = sheet.find_all("column to ignore", self.options.texts("ignore"))
        if goal in ignored:
            sheet.problems.append("The target cannot be ignored. Take it out of --ignore.")
        for index in sorted(ignored & kept):
            sheet.problems.append(
                f"{sheet.name(index)!r} is in both --keep and --ignore. Choose one."
            )
        for index, cells in enumerate(sheet.columns):
            name = plain(sheet.names[index]) if sheet.names else None
            by_name = index != goal and index not in kept and name is not None
            if index in ignored and index != goal:
                self.left_out[index] = "ignored"
            elif by_name and _UNNAMED.fullmatch(str(name)):
                self.left_out[index] = "unnamed"
            elif by_name and name in ("id", "index"):
                self.left_out[index] = "an identifier"
            elif not pa.types.is_null(cells.type):
                self.columns[index] = Column.of(cells)
            elif index == goal:
                raise InputError(
                    "The target holds neither numbers nor text. Choose another --target."
                )
            else:
                self.left_out[index] = "neither numbers nor text"

    def _drop_counter(self) -> None:
        column = self.columns.get(0)
        if column is None or len(self.columns) < 3 or column.words.any():
            return  # As the only feature, a count is a trend over time.
        if features.counts_rows(column.with_point):
            del self.columns[0]
            self.left_out[0] = "a row counter"

    def _drop_rows(self, reason: str, dropped: Mask) -> None:
        if not dropped.any():
            return
        self._report(reason, self.sheet.lines[dropped])
        self.sheet = replace(self.sheet, lines=self.sheet.lines[~dropped])
        self.columns = {index: column.only(~dropped) for index, column in self.columns.items()}
        if len(self.sheet.lines) < 2:
            self._give_up(f"Fewer than two rows are left, without those {reason}.")

    def _report(self, reason: str, lines: Indices) -> None:
        if len(lines):
            self.rows_left_out += [RowsLeftOut(reason, len(lines), lines[:LISTED_LINES].tolist())]

    def _target(self, goal: int, numbers: Array | None) -> target.Target | None:
        sheet, column, positive = self.sheet, self.columns[goal], self.options.positive
        if numbers is None:
            levels = self._levels(goal, target.MAX_CLASSES)
            found = target.from_levels(sheet, sheet.name(goal), levels, positive)
        else:
            found = target.from_numbers(sheet, column, numbers, positive, self.likely)
        if found is not None and found.values.min() == found.values.max():
            sheet.problems.append(f"The target {sheet.name(goal)!r} is constant. Choose another.")
        return found

    def _levels(self, index: int, most: int) -> Levels | None:
        if levels := Levels.of(self.columns[index], most, self.options.case):
            self.levels[index] = levels
        return levels

    def _from_text(self, index: int, kept: bool) -> Feature | str:
        name, column = self.sheet.name(index), self.columns[index]
        cells = column.cells.filter(~column.gaps)
        if not kept and dates.are_written(cells):
            return "dates"
        few = MAX_LEVELS if column.declared else most_levels(len(cells))
        levels = self._levels(index, limits.MAX_COLUMNS if kept else few)
        if levels is None:
            if kept:
                self._give_up(f"{name!r} has too many values to encode. Take it out of --keep.")
            return "text with many values"
        if levels.unclear:
            self.sheet.problems.append(levels.question(name))
        return features.from_levels(name, levels)

    def _choose_features(self, numbers: dict[int, Array], kept: set[int]) -> None:
        for index in self.columns:
            if index == self.goal:
                continue
            if index not in numbers:
                made = self._from_text(index, index in kept)
            elif index not in kept and dates.are_serial(self.sheet.name(index), numbers[index]):
                made = "dates"
            else:
                made = features.from_numbers(self.sheet.name(index), numbers[index])
            if isinstance(made, str):
                self.left_out[index] = made
            else:
                self.used.append(made)
        if not self.used:
            reasons = ", ".join([f"{name} ({why})" for name, why in self._reasons().items()][:10])
            self.sheet.problems.append(
                f"No feature column is left, without {reasons or 'the target'}. It needs one that "
                "varies, and --keep takes one back."
            )

    def _reasons(self) -> dict[str, str]:
        return {self.sheet.name(index): self.left_out[index] for index in sorted(self.left_out)}

    def _give_up(self, *last: str) -> NoReturn:
        problems = [*self.sheet.problems, *last]
        listed = "".join(f"\n- {problem}" for problem in problems[:_LISTED_PROBLEMS])
        first = f", of which the first {_LISTED_PROBLEMS} are" * (len(problems) > _LISTED_PROBLEMS)
        several = f"It has {len(problems):,} problems{first}:{listed}"
        raise InputError(several if len(problems) > 1 else problems[0])

    def _facts(self, goal: int, classes: tuple[str, str] | None) -> TableFacts:
        used, merged = self.used, {i: levels.merged() for i, levels in self.levels.items()}
        return TableFacts(
            rows=len(self.sheet.lines),
            columns=[name for feature in used for name in feature.names()],
            left_out=self._reasons(),
            target=self.sheet.name(goal),
            classes=classes,
            header=self.sheet.names is not None,
            filled={f.name: gaps for f in used if (gaps := int(np.isnan(next(f.expand())).sum()))},
            encoded={f.name: f.levels for f in used if isinstance(f, Categories)},
            rows_left_out=self.rows_left_out,
            merged={self.sheet.name(i): merged[i] for i in sorted(merged) if merged[i]},
        )
