"""The page of `tail`."""

from pathlib import Path

from bco_gym.commands.tail.result import BLIND_SPOT, Charts, TailResult, estimates
from bco_gym.report.drawing import (
    COLOURS,
    Gallery,
    draw_bounds,
    draw_ceiling,
    draw_tail,
    legend_below,
)
from bco_gym.report.page import write_page


def write(folder: Path, result: TailResult, charts: Charts) -> None:
    draw(figures := Gallery(), result, charts)
    shown = {"figures": figures, "estimates": estimates(result)}
    write_page(__name__, folder, result=result, charts=charts, blind_spot=BLIND_SPOT, **shown)


def draw(gallery: Gallery, result: TailResult, charts: Charts) -> None:
    kind = result.regret
    points = [point for point in result.points if point.probability]
    titles, limits = {"close": f"The tail of {kind} regret"}, charts.bounds[kind]
    if limits:
        titles["near"] = "Beside your bound" if "own" in limits else "Beside the sharp bound"
    if "paper" in limits:
        titles["paper"] = "Beside the paper's bound"
    for name, title in titles.items():
        with gallery.draw(name, title) as axes:
            draw_tail(axes, charts.curve, "estimate, with its 95% band", COLOURS[0])
            marks = [p.threshold for p in points], [p.probability or 0 for p in points]
            axes.plot(*marks, "o", ms=4, color=COLOURS[0])
            axes.set(
                yscale="log", xlabel=f"{kind} regret x", ylabel="probability of regret above x"
            )
            draw_ceiling(axes, charts.ceiling)
            if name != "close":
                draw_bounds(axes, charts.bounds, kind, name == "paper", result.bounds.label)
            axes.set_ylim(min(charts.bounds.p), 1.5)
            legend_below(axes, 1 if name == "close" else 2)
