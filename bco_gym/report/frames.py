"""Results as flat rows, for a DataFrame or a CSV file."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bco_gym.errors import require
from bco_gym.problem import Regret
from bco_gym.runs.results import ProblemFacts, RunResult

Row = dict[str, object]
_PROBLEM_COLUMNS = ("dim", "horizon", "lipschitz", "mu", "noise", "domain", "loss")
_COMPARATOR_LIMITS = ("switches", "path_length", "window")


def frame(rows: Iterable[Row]) -> Any:
    """A point has no place in a cell, so it is left out. An unknown number is NaN."""
    table = require("pandas", "pandas").DataFrame(rows := list(rows))
    points = {name for row in rows for name, cell in row.items() if isinstance(cell, list)}
    unknown = {name: math.nan for name in table if table[name].isna().all()}
    return table.assign(**unknown).drop(columns=[*points])


def flat(cells: Mapping[str, object], prefix: str = "") -> Row:
    """With two columns for each interval."""
    row: Row = {}
    for name, cell in cells.items():
        if isinstance(cell, tuple):
            row |= {f"{prefix}{name}_low": cell[0], f"{prefix}{name}_high": cell[1]}
        else:
            row[prefix + name] = cell
    return row


def problem_columns(problem: ProblemFacts) -> Row:
    limits = [name for name in _COMPARATOR_LIMITS if getattr(problem, name) is not None]
    return {name: getattr(problem, name) for name in (*_PROBLEM_COLUMNS, *limits)}


def run_row(run: RunResult, bounds_on: Callable[[Regret], dict[str, float]] | None = None) -> Row:
    """The players, each regret's summary with its bounds, and then the problem."""
    row: Row = {"learner": run.learner, "adversary": run.adversary, "episodes": run.episodes}
    for kind, summary in run.regret.items():
        row |= flat(vars(summary), f"{kind}_")
        bounds = (bounds_on or run.bounds.on)(kind)
        row |= {f"{kind}_bound_{name}": limit for name, limit in bounds.items()}
    row |= flat(vars(run.regret.pseudo), "pseudo_")
    row |= flat(vars(run.variation), "variation_") if run.variation else {}
    row |= {"delta": run.delta, "seed": run.seed, "certified": run.certified}
    return row | problem_columns(run.problem)
