"""The page of `compare`, whose figures are also saved as PDF."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm

from bco_gym.commands.compare.result import (
    Charts,
    CompareResult,
    Course,
    Standing,
    data_lines,
    leaderboards,
    notes,
)
from bco_gym.commands.compare.tables import write_tables
from bco_gym.commands.stress.wording import short
from bco_gym.problem import Regret
from bco_gym.report.drawing import Gallery, legend_below, literal
from bco_gym.report.page import write_page
from bco_gym.report.styles import (
    draw_own_bounds,
    learner_style,
    legend_columns,
    log_axis,
    problem_title,
)
from bco_gym.runs.results import RunResult

_MOST_MAPS = 24
_FAR_APART = 3
"""Learners that end so many times below the highest get a closer look."""
Styles = dict[str, dict[str, Any]]


def write(folder: Path, result: CompareResult, charts: Charts) -> None:
    draw(figures := Gallery(folder / "figures"), result, charts)
    write_tables(folder, result, charts)
    shown = {"figures": figures, "leaderboards": leaderboards(result)}
    lines = {"notes": notes(result), "data": data_lines(result)}
    write_page(__name__, folder, result=result, charts=charts, **shown, **lines)


def draw(gallery: Gallery, result: CompareResult, charts: Charts) -> None:
    kind = result.regret
    scored = [row for row in result.leaderboard if row.score is not None]
    feedbacks = {row.learner: row.feedback for row in result.leaderboard}
    styles = {name: learner_style(k, name, feedbacks[name]) for k, name in enumerate(feedbacks)}
    height = 3.9 + 0.09 * len(styles)
    for index, name in enumerate(list(charts.families)[:_MOST_MAPS], start=1):
        for figure, courses in charts.by_time.items():
            own = {course.learner: course for course in courses if course.problem == name}
            if drawn := [own[learner] for learner in styles if learner in own]:
                _draw_by_time(gallery, f"{figure}-{index}", drawn, styles, kind)
    for axis, held, symbol, other in (("horizon", "dim", "T", "d"), ("dim", "horizon", "d", "T")):
        slices: dict[tuple[str, int], list[Standing]] = {}
        for row in scored:
            slices.setdefault((charts.families[row.problem], getattr(row, held)), []).append(row)
        varied = [rows for rows in slices.values() if len({getattr(row, axis) for row in rows}) > 1]
        for index, rows in enumerate(varied[:6], start=1):
            title = f"Worst regret found against {symbol}, at {other} = {getattr(rows[0], held):,}"
            with gallery.draw(f"regret-by-{axis}-{index}", title, (4.9, height)) as axes:
                _growth(axes, rows, axis, styles, charts.courses)
                axes.set(xlabel=symbol, ylabel=f"mean {kind} regret")
    for index, name in enumerate(list(dict.fromkeys(result.run_problems))[:_MOST_MAPS], start=1):
        runs = [r for r, at in zip(result.runs, result.run_problems, strict=True) if at == name]
        order = [row.learner for row in scored if row.problem == name]
        runs = [run for run in runs if run.learner in order]
        if not runs:  # Formats 1 and 2 kept the runs of a learner that failed later.
            continue
        size = 9.8, 1.7 + 0.32 * len(order)
        with gallery.draw(f"heat-map-{index}", problem_title(name), size) as axes:
            _heat_map(axes, runs, order, kind)


def _draw_by_time(
    gallery: Gallery, name: str, courses: list[Course], styles: Styles, kind: Regret
) -> None:
    """On plain axes from round 0. Where learners end far apart, the best get a closer look too."""
    worst, of_loss = name.startswith("regret-by-time"), name.startswith("loss")
    heading = (
        "Each under its own worst attack" if worst else f"All under {literal(courses[0].attack)}"
    )
    ends = sorted(course.columns["mean"][-1] for course in courses)
    leading = [c for c in courses if c.columns["mean"][-1] <= ends[-1] / _FAR_APART]
    closer = len(leading) > 1 and not of_loss and ends[-1] > 0
    views = {name: (heading, courses)}
    views |= {f"{name}-closer": (f"{heading}: the best, closer", leading)} if closer else {}
    for key, (words, drawn) in views.items():
        labels = [_label(course, worst) for course in drawn]
        columns = legend_columns(labels)
        rows = (len(labels) + len({(c.bound, c.bound_label) for c in drawn if c.bound})) / columns
        title = f"{words}\n{problem_title(drawn[0].problem)}"
        with gallery.draw(key, title, (4.9, 3.7 + 0.18 * rows)) as axes:
            for course, label in zip(drawn, labels, strict=True):
                _course(axes, course, styles[course.learner] | {"label": label})
            bounded = {
                c.learner: ([0, c.columns["round"][-1]], [c.bound] * 2, c.bound_label)
                for c in drawn
                if c.bound
            }
            draw_own_bounds(axes, bounded, styles)
            axes.set(xlabel="round", ylabel="cumulative loss" if of_loss else f"{kind} regret")
            axes.set_xlim(left=0)
            legend_below(axes, columns)


def _label(course: Course, with_attack: bool) -> str:
    attack = f" ({literal(short(course.attack))})" if with_attack else ""
    return literal(course.learner) + attack


def _course(axes: Axes, course: Course, style: dict[str, Any]) -> None:
    rounds, means, lows, highs = ([0, *course.columns[n]] for n in ("round", "mean", "low", "high"))
    axes.plot(rounds, means, **style, lw=1.2, markevery=[len(means) - 1])
    axes.fill_between(rounds, lows, highs, color=style["color"], alpha=0.15, lw=0)


def _growth(
    axes: Axes, rows: list[Standing], axis: str, styles: Styles, courses: list[Course]
) -> None:
    """On a linear axis, as regret can be negative. One far above the rest leaves the frame."""
    peaks = []
    for learner, style in styles.items():
        if own := [row for row in rows if row.learner == learner]:
            points = sorted((getattr(row, axis), row.score, row.ci[1]) for row in own)
            sizes, scores, highs = np.array(points, dtype=float).T
            peaks.append(scores.max())
            axes.errorbar(sizes, scores, np.nan_to_num(highs - scores), **style)
    sizes_of, bounded = {row.problem: getattr(row, axis) for row in rows}, {}
    for learner in styles:
        held = [c for c in courses if c.learner == learner and c.bound and c.problem in sizes_of]
        if held := sorted(held, key=lambda course: sizes_of[course.problem]):
            places = [sizes_of[course.problem] for course in held]
            bounded[learner] = places, [course.bound for course in held], held[0].bound_label
    draw_own_bounds(axes, bounded, styles)
    if 0 < 2.5 * np.median(peaks) < max(peaks) and len(peaks) > 3:
        axes.set_ylim(min(0, *(row.score or 0 for row in rows)), 2.5 * float(np.median(peaks)))
    log_axis(axes, "x", sorted({getattr(row, axis) for row in rows}))
    legend_below(axes, legend_columns(style["label"] for style in styles.values()))


def _heat_map(axes: Axes, runs: list[RunResult], learners: list[str], kind: Regret) -> None:
    attacks = list(dict.fromkeys(run.adversary for run in runs))
    means = np.full((len(learners), len(attacks)), np.nan)
    for run in runs:
        means[learners.index(run.learner), attacks.index(run.adversary)] = run.regret[kind].mean
    reach = max(float(np.nanmax(np.abs(means))), 1e-9)
    shade = SymLogNorm(reach / 10, vmin=-reach, vmax=reach)
    axes.pcolormesh(means, cmap="RdBu_r", norm=shade, edgecolors="white", lw=1)
    for (row, column), mean in np.ndenumerate(means):
        dark = abs(float(shade(np.nan_to_num(mean))) - 0.5) > 0.3
        text = "" if np.isnan(mean) else f"{mean:,.0f}" if abs(mean) >= 100 else f"{mean:.3g}"
        weight = "bold" if mean == np.nanmax(means[row], initial=-np.inf) else "normal"
        colour = "white" if dark else "black"
        axes.text(
            column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, weight=weight
        )
    axes.set_xticks(np.arange(len(attacks)) + 0.5, map(literal, attacks), rotation=25, ha="right")
    axes.set_yticks(np.arange(len(learners)) + 0.5, map(literal, learners))
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines[:].set_visible(False)
