"""The page of `growth`, with its figures as PDF and its points as CSV."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from bco_gym.commands.growth.result import (
    Charts,
    GrowthResult,
    data_lines,
    failures,
    laws_table,
    notes,
    point_row,
    points_table,
    verdicts,
)
from bco_gym.report.drawing import Gallery, legend_below, literal
from bco_gym.report.exports import write_csv
from bco_gym.report.page import write_page
from bco_gym.report.styles import draw_own_bounds, learner_style, log_axis, problem_title


def write(folder: Path, result: GrowthResult, charts: Charts) -> None:
    laws = result.located(Path()).laws
    write_csv(folder / "growth.csv", [point_row(law, p) for law in laws for p in law.points])
    shown = {"laws": laws_table(result), "points": points_table(result), "notes": notes(result)}
    shown |= {"failures": failures(result), "data": data_lines(result)}
    shown |= {"verdicts": verdicts(result)}
    draw(figures := Gallery(folder / "figures"), result, charts)
    write_page(__name__, folder, result=result, charts=charts, figures=figures, **shown)


def draw(gallery: Gallery, result: GrowthResult, charts: Charts) -> None:
    regrets = [point.regret for law in result.laws for point in law.points]
    title, size = problem_title(result.held), (4.9, 3.7 + 0.1 * len(result.laws))
    if regrets and min(regrets) > 0:
        with gallery.draw("growth-log-log", title, size) as axes:
            _draw(axes, result, whole=True)
            log_axis(axes, "y")
    with gallery.draw("growth-semi-log", title, size) as axes:
        _draw(axes, result, whole=False)
    if any(law.rate and any(law.rate.slopes) for law in result.laws):
        with gallery.draw("growth-against-bound", title, size) as axes:
            _draw_against_bound(axes, result)


def _draw_against_bound(axes: Axes, result: GrowthResult) -> None:
    """Regret that has the bound's rate lies on a straight line here."""
    for index, law in enumerate(result.laws):
        if law.rate:
            x, y, low, high = np.array([(p.bound, p.regret, *p.ci) for p in law.points]).T
            style = learner_style(index, law.learner)
            style["ls"] = "none"
            style["label"] += f": {law.verdict}"
            axes.plot(x, law.rate.offset + law.rate.factor * x, color=style["color"], lw=1.2)
            axes.errorbar(x, y, np.abs([y - low, high - y]), **style)
    names = {law.bound_label or str(law.bound) for law in result.laws if law.rate}
    name = literal(names.pop()) if len(names) == 1 else "each learner's bound"
    axes.set(xlabel=name, ylabel=result.measure)
    legend_below(axes)


def _symbol(result: GrowthResult) -> str:
    """For use between dollar signs. An option's name is upright, and its underscores stay."""
    name = result.symbol.replace("_", r"\_")
    return name if len(name) == 1 else rf"\mathrm{{{name}}}"


def _draw(axes: Axes, result: GrowthResult, whole: bool) -> None:
    for index, law in enumerate(result.laws):
        if not law.points:
            continue
        x, y, low, high = np.array([(p.x, p.regret, *p.ci) for p in law.points]).T
        style = learner_style(index, law.learner)
        style["ls"] = "none"
        if fits := law.fits:
            fine = np.geomspace(x[0], x[-1], 100)
            axes.plot(fine, fits.curve(fine), color=style["color"], lw=1.2)
            power = f"${_symbol(result)}^{{{fits.power[0]:.2f}}}$"
            style["label"] += f": {power}" if fits.best == "power" else f": log ${_symbol(result)}$"
            style["label"] += "" if fits.clear else ", not clearly"
            style["label"] += ", saturated" if law.saturated else ""
        axes.errorbar(x, y, np.abs([y - low, high - y]), **style)
    _draw_idle(axes, result, whole)
    bounds = {
        law.learner: ([p.x for p in law.points], [p.bound for p in law.points], law.bound_label)
        for law in result.laws
        if any(point.bound for point in law.points)
    }
    styles = {law.learner: learner_style(k, law.learner) for k, law in enumerate(result.laws)}
    draw_own_bounds(axes, bounds, styles)
    log_axis(axes, "x", sorted({point.x for law in result.laws for point in law.points}))
    axes.set(xlabel=f"${_symbol(result)}$", ylabel=result.measure)
    legend_below(axes)


def _draw_idle(axes: Axes, result: GrowthResult, whole: bool) -> None:
    """Unless it is drawn `whole`, it leaves the frame where it would flatten the rest."""
    points = [point for law in result.laws for point in law.points]
    idle = {point.x: point.idle for point in points if point.idle and point.idle > 0}
    if not idle:
        return
    x, y = np.array(sorted(idle.items())).T
    top = max(max(point.ci[1], point.bound or 0) for point in points)
    cut = not whole and 0 < 2 * top < y.max()
    if cut and y.min() > 1.2 * top:
        return
    label = f"idle (never moves), mean {result.laws[0].idle_regret}"
    axes.plot(x, y, color="#777777", ls=":", lw=1.2, label=label)
    if cut:
        axes.set_ylim(min(0, *(point.ci[0] for point in points)), 1.2 * top)
