"""The page of `harden`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from bco_gym.commands.harden.result import (
    Charts,
    HardenResult,
    Profile,
    changes_table,
    cycles_table,
    data_lines,
    notes,
    sentence,
)
from bco_gym.report.drawing import BOUND, COLOURS, Gallery, legend_below, literal
from bco_gym.report.page import write_page
from bco_gym.report.styles import log_axis


def write(folder: Path, result: HardenResult, charts: Charts) -> None:
    draw(figures := Gallery(folder / "figures"), result, charts)
    shown = {
        "sentence": sentence(result),
        "notes": notes(result),
        "data": data_lines(result),
        "changes": changes_table(result),
        "cycles": cycles_table(result),
    }
    write_page(__name__, folder, result=result, charts=charts, figures=figures, **shown)


def draw(gallery: Gallery, result: HardenResult, charts: Charts) -> None:
    for place, profile in enumerate(result.profiles, start=1):
        title = f"The worst case against {literal(profile.range.name)}"
        with gallery.draw(f"option-{place}", title) as axes:
            _draw(axes, result, profile)


def _draw(axes: Axes, result: HardenResult, profile: Profile) -> None:
    span, best = profile.range, result.best_values[profile.range.name]
    values, worst = np.array(profile.values), np.array(profile.worst, dtype=float)
    axes.plot(values, worst, color=COLOURS[0], marker="o", ms=3.5)
    chosen = f"the best found: {best}" + (f", at the {profile.edge} edge" if profile.edge else "")
    axes.axvline(best, color=COLOURS[1], ls="--", label=chosen)
    if (failed := values[np.isnan(worst)]).size:
        top = axes.get_xaxis_transform()
        axes.plot(failed, [0.97] * len(failed), "x", color=BOUND, transform=top, label="it failed")
    if span.log:
        log_axis(axes, "x")
    if 0 < 10 * np.nanmin(worst) < np.nanmax(worst):
        log_axis(axes, "y")
    axes.set(xlabel=literal(span.name), ylabel=result.measure)
    legend_below(axes)
