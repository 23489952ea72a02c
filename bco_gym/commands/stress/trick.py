"""One episode of the counterexample, drawn over time so that its trick can be seen."""

import numpy as np
from matplotlib.axes import Axes

from bco_gym.commands.stress.charts import Trick
from bco_gym.report.drawing import COLOURS, Gallery, legend_below


def draw_trick(gallery: Gallery, trick: Trick) -> None:
    path = trick.path
    centers, leaders, tilts = map(np.array, (path.centers, path.leaders, path.tilts))
    reach = np.abs(path.wall).max()
    # The tilts share the axis of the points, with the longest as long as K is wide.
    scale = reach / (np.linalg.norm(tilts, axis=1).max() or 1.0)
    for place, name in enumerate(path.axes):
        with gallery.draw(f"trick-{place}", f"Along {name}") as axes:
            tilt = scale * tilts[:, place]
            axes.plot(
                path.times, tilt, ".", color=COLOURS[2], ms=3, label=f"the tilt × {scale:.2g}"
            )
            axes.plot(path.times, centers[:, place], color=COLOURS[0], lw=1.2, label="the centre")
            best = "the best point so far"
            axes.plot(path.times, leaders[:, place], "--", color=COLOURS[1], lw=1.5, label=best)
            axes.set_ylim(-1.1 * reach, 1.3 * reach)
            _mark_phases(axes, trick)
            legend_below(axes, 3)
    if path.levels and any(path.levels):
        with gallery.draw("trick-level", "The constant added to the loss") as axes:
            axes.plot(path.times, path.levels, ".", color=COLOURS[3], ms=3)
            axes.margins(y=0.15)
            _mark_phases(axes, trick)
    with gallery.draw("trick-regret", "The regret so far") as axes:
        axes.plot(path.times, path.regrets or [], color=COLOURS[0])
        axes.margins(y=0.15)
        _mark_phases(axes, trick)


def _mark_phases(axes: Axes, trick: Trick) -> None:
    """A short opening would vanish on a plain scale."""
    horizon, starts = trick.path.times[-1], trick.starts
    axes.set(xlabel="round", xlim=(1, horizon))
    if brief := len(starts) > 1 and starts[1] < horizon / 25:
        axes.set(xscale="log", xlabel="round, on a log scale")
    ends = [*starts[1:], horizon]
    for number, (start, end) in enumerate(zip(starts, ends, strict=True), start=1):
        if number % 2 == 0:
            axes.axvspan(start, end, color="#000000", alpha=0.06, lw=0)
        if len(starts) > 1:
            middle, top = (
                (start * end) ** 0.5 if brief else (start + end) / 2,
                axes.get_xaxis_transform(),
            )
            axes.text(middle, 0.98, f"step {number}", transform=top, ha="center", va="top", size=8)
