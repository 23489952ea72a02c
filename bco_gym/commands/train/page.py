"""The page of `train`."""

from pathlib import Path

import numpy as np

from bco_gym.commands.train.result import (
    Charts,
    TrainResult,
    beside_rivals,
    curve_measure,
    notes,
    option,
    sentence,
)
from bco_gym.report.drawing import BOUND, COLOURS, Gallery, legend_below, literal
from bco_gym.report.page import write_page


def write(folder: Path, result: TrainResult, charts: Charts) -> None:
    draw(figures := Gallery(), result, charts)
    shown = {"figures": figures, "rivals": beside_rivals(result)}
    words = {"sentence": sentence(result), "notes": notes(result), "option": option(result)}
    write_page(__name__, folder, result=result, charts=charts, **shown, **words)


def draw(gallery: Gallery, result: TrainResult, charts: Charts) -> None:
    mixed = not charts.levels
    where = "of the mix" if mixed else f"of T = {result.train_horizon:,}"
    with gallery.draw("curve", f"Training, on held-out episodes {where}") as axes:
        axes.plot(*np.array(result.curve).T, "o-", ms=3, color=COLOURS[0], label="the policy")
        rivals = sorted(charts.levels.items(), key=lambda level: -level[1])[
            : 3 + any(name.startswith("optimal") for name in charts.levels)
        ]
        for (name, level), colour in zip(rivals, COLOURS[1:], strict=False):
            best = name.startswith("optimal")
            label = "optimal for the mean" if best else literal(name)
            axes.axhline(level, color=BOUND if best else colour, ls="--", lw=1.2, label=label)
        axes.set(xlabel="rounds of training", ylabel=curve_measure(result, mixed))
        legend_below(axes, 3)
    shown = charts.map
    with gallery.draw("map", "The policy's move, by time and state") as axes:
        cells = np.array(shown.cells, dtype=np.float64)
        edges = np.linspace(0, 1, cells.shape[1] + 1), np.linspace(0, shown.top, len(cells) + 1)
        axes.figure.colorbar(axes.pcolormesh(*edges, cells), ax=axes, label=shown.move)
        axes.set(xlabel="share of the episode played", ylabel=shown.state)
        axes.grid(False)
