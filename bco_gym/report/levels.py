"""Figures of a few levels of regret, for the commands that have no report."""

from collections.abc import Mapping

import numpy as np

from bco_gym.analysis.statistics import figure_of
from bco_gym.problem import REGRETS, Regret
from bco_gym.report import text
from bco_gym.report.drawing import BOUND, BOUND_LINES, COLOURS, Gallery, legend_below, literal
from bco_gym.report.styles import log_axis
from bco_gym.runs.results import RunResult


def draw_run(gallery: Gallery, run: RunResult) -> None:
    """Each regret's mean, quantile and largest value, beside the bound that would be judged."""
    title = f"{literal(run.learner)} against {literal(run.adversary)}"
    marks = {"mean": ("mean", "o"), "quantile": (text.quantile_name(run.delta), "s")}
    height = 1.7 + 0.55 * len(run.regret)
    with gallery.draw("regrets", f"{title}\n{text.size(run.problem)}", (6.0, height)) as axes:
        named: set[str] = set()

        def once(label: str) -> str:
            """The legend leaves out an empty label."""
            first = label not in named
            named.add(label)
            return label if first else ""

        for place, (kind, summary) in enumerate(run.regret.items()):
            for order, (statistic, (label, marker)) in enumerate(marks.items()):
                figure, (low, high) = figure_of(summary, statistic)
                if figure is not None:
                    level, colour = place + 0.2 * (order - 1), COLOURS[order]
                    axes.plot(figure, level, marker, ms=5, color=colour, label=once(label))
                    if low is not None and high is not None:
                        axes.hlines(level, low, high, color=colour)
            largest = once(f"largest of {run.episodes:,}")
            axes.plot(summary.max, place + 0.2, "^", ms=5, color=COLOURS[2], label=largest)
            for name, limit in [*run.bounds.on(kind, run.own_regret).items()][:1]:
                caveat = "" if run.within_theorem or name == "own" else ", as a yardstick"
                caveat = " on the mean" * (run.bounds.statistic == "mean") + caveat
                bound = once(literal(text.bound_name(name, run.bounds.label)) + caveat)
                ends = place - 0.4, place + 0.4
                axes.vlines(limit, *ends, color=BOUND, ls=BOUND_LINES[name], label=bound)
        axes.set_yticks(range(len(run.regret)), [*run.regret])
        axes.set(xlabel="regret, with 95% intervals", ylim=(len(run.regret) - 0.5, -0.5))
        axes.grid(False, axis="y")
        legend_below(axes, 4)


def draw_limits(
    gallery: Gallery, title: str, limits: Mapping[str, Mapping[Regret, float | None]]
) -> None:
    """As dots on a log scale, since the paper's bound dwarfs the rest."""
    with gallery.draw("bounds", title, (6.0, 1.4 + 0.35 * len(limits))) as axes:
        places = np.arange(len(limits))
        for kind, colour, marker, shift in zip(REGRETS, COLOURS, "os", (-0.12, 0.12), strict=False):
            values = np.array([limit[kind] for limit in limits.values()], dtype=float)
            axes.plot(values, places + shift, marker, ms=5, color=colour, label=f"{kind} regret")
        axes.set_yticks(places, [*limits])
        axes.set_ylim(len(limits) - 0.5, -0.5)
        if all(x is None or x > 0 for limit in limits.values() for x in limit.values()):
            log_axis(axes, "x")
        legend_below(axes)
