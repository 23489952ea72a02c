"""The page of `reproduce`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from bco_gym.analysis.statistics import Mean
from bco_gym.commands.reproduce.result import (
    ATTACKS_PLAYED,
    MEANING,
    Charts,
    Figures,
    ReproduceResult,
    tally,
)
from bco_gym.problem import REGRETS
from bco_gym.report import text
from bco_gym.report.drawing import BOUND, COLOURS, Gallery, legend_below
from bco_gym.report.page import write_page


def write(folder: Path, result: ReproduceResult, charts: Charts) -> None:
    draw(figures := Gallery(folder / "figures"), result, charts)
    rows = [
        [str(row["dim"])]
        + [
            f"{text.with_error(Mean(*mean))} ({text.number(limit)})"
            for mean, limit in zip(row["means"], row["limits"], strict=True)
        ]
        for claim in result.claims
        for row in claim.figures.get("regrets", ())
    ]
    shown = {"figures": figures, "regrets": text.Grid(["d", *REGRETS, "pseudo"], rows)}
    measured = [row for claim in result.claims for row in claim.figures.get("regrets", ())]
    ranked_by = "mean" if all("attacks" in row for row in measured) else "quantile"
    shown |= {"attacks": ATTACKS_PLAYED, "meaning": MEANING, "ranked_by": ranked_by}
    write_page(__name__, folder, result=result, charts=charts, tally=tally(result), **shown)


def draw(gallery: Gallery, result: ReproduceResult, charts: Charts) -> None:
    sweeps = [claim for claim in result.claims if "symbol" in claim.figures]
    for index, claim in enumerate(sweeps, start=1):
        with gallery.draw(f"growth-{index}", f"{claim.name}, at {claim.problem}") as axes:
            _growth(axes, claim.figures)
    steps = [claim for claim in result.claims if "lost" in claim.figures]
    with gallery.draw("slack", "What each step of the proof gives away", (9.8, 2.4)) as axes:
        bars = axes.barh(
            [c.name for c in steps], [c.figures["lost"] for c in steps], color=COLOURS[0]
        )
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(xlabel="allowed, less measured")
        axes.margins(x=0.12)
        axes.invert_yaxis()


def _growth(axes: Axes, sweep: Figures) -> None:
    for kind, colour in zip(REGRETS, COLOURS, strict=False):
        own = sweep[kind]  # type: ignore[literal-required]
        x, y, low, high = np.array([own["x"], own["quantile"], own["low"], own["high"]])
        reach = np.abs([y - low, high - y])
        axes.errorbar(x, y, reach, color=colour, marker="o", ms=3.5, label=f"{kind} regret")
    if len(x) > 1:
        axes.set_ylim(
            axes.get_ylim() if sweep["logarithmic"] else (min(0, y.min()), 1.25 * y.max())
        )
        fine = np.geomspace(x[0], x[-1], 100)
        if sweep["logarithmic"]:  # The square root that has the same two ends.
            rival = y[0] + (y[-1] - y[0]) * (fine**0.5 - x[0] ** 0.5) / (x[-1] ** 0.5 - x[0] ** 0.5)
            axes.plot(fine, rival, color=BOUND, ls=":", label="rival: a square root")
            axes.set_xscale("log")
        else:
            for name, power, style in (
                ("paper", sweep["power"], "--"),
                ("rival", sweep["rival"], ":"),
            ):
                label = f"{name}: the power {power}"
                axes.plot(fine, y[0] * (fine / x[0]) ** power, color=BOUND, ls=style, label=label)
    axes.set(xlabel=sweep["symbol"], ylabel="quantile of regret")
    legend_below(axes)
