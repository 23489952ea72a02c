"""What the figures of several learners share: one look for each, titles and log axes."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator

from bco_gym.report.drawing import BOUND, COLOURS, literal
from bco_gym.report.exports import SYMBOLS, printed_options

_LINES = {"two-point": "-", "one-point": ":", "multi-point": "-.", "gradient": "--"}
_BOUND_LINE = (0, (6, 1.5, 1, 1.5, 1, 1.5))
BoundLine = tuple[Sequence[float], Sequence[Any], str | None]
"""Its places, its values there, and the name that the user gave it."""
_MARKERS = "os^vD"


def learner_style(index: int, label: str, feedback: str = "two-point") -> dict[str, Any]:
    """Colours come round again with another marker, and the line tells the feedback."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": _MARKERS[index // len(COLOURS) % len(_MARKERS)],
        "ms": 3.5,
        "ls": _LINES.get(feedback, _LINES["multi-point"]),
        "label": literal(label),
    }


def legend_columns(labels: Iterable[str]) -> int:
    """As many as fit under a figure."""
    return max(1, min(3, 72 // (7 + max(map(len, labels)))))


def draw_own_bounds(
    axes: Axes, bounds: Mapping[str, BoundLine], styles: Mapping[str, Mapping[str, Any]]
) -> None:
    """Each learner's bound has its colour. One that several share is drawn once, in red."""
    learners: dict[tuple[object, ...], list[str]] = {}
    for learner, (places, values, label) in bounds.items():
        learners.setdefault((*places, *values, label), []).append(learner)
    for sharing in learners.values():
        (places, values, label), [first, *others] = bounds[sharing[0]], sharing
        shared = bool(others) or len(styles) == 1
        name = label or ("your bound" if shared else f"bound on {first}")
        colour = BOUND if shared else styles[first]["color"]
        axes.plot(places, values, color=colour, ls=_BOUND_LINE, lw=1.2, label=literal(name))


def problem_title(problem: str) -> str:
    options = (word.partition("=") for word in printed_options(problem))
    # An axis names the regret.
    options = (option for option in options if option[0] != "regret" or "," in option[2])
    words = [f"{SYMBOLS[k]} = {v}" if k in SYMBOLS else k + equals + v for k, equals, v in options]
    return textwrap.fill(", ".join(words), 52).replace("$", r"\$")


def log_axis(axes: Axes, name: Literal["x", "y"], ticks: Sequence[float] = ()) -> None:
    """A log scale with plain numbers: at these `ticks`, or else at round ones."""
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    if 0 < len(ticks) <= 8:
        axis.set_major_locator(FixedLocator(ticks))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_major_formatter(lambda x, _: f"{x:,.0f}" if 100 <= x < 1e7 else f"{x:.3g}")
    axis.set_minor_locator(NullLocator())
