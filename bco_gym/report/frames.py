"""Results as flat rows, for a DataFrame or a CSV file."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from bco_gym.errors import require
from bco_gym.problem import Regret
from bco_gym.runs.results import ProblemFacts, RunResult

Row = dict[str, object]
_PROBLEM_COLUMNS = (
    *("dim", "horizon", "lipschitz", "mu", "noise", "domain", "inner_radius", "outer_radius"),
    *("loss", "oblivious", "smooth_only"),
)
_LIMITS = ("switches", "path_length", "window", "loss_bound", "variation_bound")


def frame(rows: Iterable[Row]) -> Any:
    """A point is written as `--comparator` takes it. An unknown number is NaN."""
    cells = [{name: _cell(value) for name, value in row.items()} for row in rows]
    table = require("pandas", "pandas").DataFrame(cells)
    return table.assign(**{name: math.nan for name in table if table[name].isna().all()})


def _cell(value: object) -> object:
    return ",".join(map(repr, value)) if isinstance(value, list) else value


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
    limits = [name for name in _LIMITS if getattr(problem, name) is not None]
    return {name: getattr(problem, name) for name in (*_PROBLEM_COLUMNS, *limits)}


def run_row(run: RunResult, own_regret: Regret | None = None) -> Row:
    """The players, each regret's summary with its bounds, and then the problem."""
    row: Row = {"learner": run.learner, "adversary": run.adversary, "episodes": run.episodes}
    for kind, summary in run.regret.items():
        row |= flat(vars(summary), f"{kind}_")
        bounds = run.bounds.on(kind, own_regret or run.own_regret)
        row |= {f"{kind}_bound_{name}": limit for name, limit in bounds.items()}
    row |= flat(vars(run.regret.pseudo), "pseudo_")
    row |= flat(vars(run.variation), "variation_") if run.variation else {}
    row |= {"bounds_are_on": run.bounds.statistic, "within_theorem": run.within_theorem}
    row |= {"delta": run.delta, "seed": run.seed, "certified": run.certified}
    row |= {"comparator": run.comparator}
    return row | problem_columns(run.problem)
