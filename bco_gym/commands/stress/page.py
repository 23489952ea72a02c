"""The page of `stress`."""

import shlex
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from bco_gym.commands.stress.charts import Charts, EpisodePath
from bco_gym.commands.stress.result import (
    StressResult,
    against_bounds,
    baseline_name,
    beside_baselines,
    counterexample_line,
    scale_line,
    search_line,
    variation_line,
)
from bco_gym.commands.stress.trick import draw_trick
from bco_gym.commands.stress.wording import short
from bco_gym.loading.registry import REGISTRY, about
from bco_gym.report import text
from bco_gym.report.curves import BoundCurves
from bco_gym.report.drawing import (
    BOUND,
    BOUND_LINES,
    COLOURS,
    Gallery,
    draw_bounds,
    draw_ceiling,
    draw_tail,
    legend_below,
    literal,
)
from bco_gym.report.page import write_page


def write(folder: Path, result: StressResult, charts: Charts) -> None:
    draw(figures := Gallery(folder / "figures"), result, charts)
    names = (run.adversary.partition(",")[0] for run in result.attacks)
    episode = ["--episode", str(charts.path.episode)] if result.regret != "hindsight" else []
    write_page(
        __name__,
        folder,
        result=result,
        charts=charts,
        figures=figures,
        short=short,
        counterexample_figure=counterexample_line(result),
        rivals=text.listed([baseline_name(name) for name in result.baselines if name != "idle"]),
        scale=scale_line(result) or variation_line(result),
        search=search_line(result),
        beside_baselines=beside_baselines(result),
        against_bounds=against_bounds(result),
        evidence=_evidence(result),
        attacks=_attacks(result),
        notes={name: about("adversary", name) for name in names if name in REGISTRY["adversary"]},
        replay=shlex.join(["bco-gym", "replay", str(folder), *episode]),
    )


def _attacks(result: StressResult) -> text.Grid:
    runs = [(short(run.adversary), run) for run in result.attacks]
    main = result.problem.moving_regret or "hindsight"
    grid = text.rivals("attack", runs, main)
    if not (result.trials and result.verdict) or result.statistic == "mean":
        return grid
    order = sorted(range(len(runs)), key=lambda k: -runs[k][1].regret[main].mean)
    for row, place in zip(grid.rows, order, strict=True):
        found = max(filter(None, result.trials[place].values()), key=lambda part: part.gravity)
        row.insert(1, f"{found.above:,} of {found.episodes:,}")
    grid.header.insert(1, "episodes above the bound")
    return grid


def _evidence(result: StressResult) -> text.Grid:
    rows = [
        [
            *(kind, found.verdict, found.method),
            short(found.attack or result.worst[kind].adversary),
            *(
                (text.number(found.mean), f"{found.episodes:,}")
                if result.statistic == "mean"
                else (
                    text.interval(result.worst[kind].regret[kind].quantile_ci),
                    f"{found.above:,} of {found.episodes:,}",
                )
            ),
            text.interval(found.limits),
        ]
        for kind, found in result.evidence.items()
        if found
    ]
    columns = ["quantile's 95% interval", "episodes above the bound", "limits on that probability"]
    if result.statistic == "mean":
        columns = ["mean", "episodes", "limits on the mean"]
    return text.Grid(["regret", "verdict", "method", "attack", *columns], rows, 4)


def draw(gallery: Gallery, result: StressResult, charts: Charts) -> None:
    labels = [literal(result.name), *(baseline_name(player.label) for player in charts.players[1:])]
    players = list(zip(charts.players, labels, COLOURS, strict=False))
    for kind in result.worst:
        with gallery.draw(
            f"time-{kind}", f"{kind.title()} regret, each under its worst attack"
        ) as axes:
            judged, reach = dict(list(result.bounds_on(kind).items())[:1]), list[float]()
            for player, label, colour in players:
                curve = player.over_time[kind]
                times, (least, low, median, high, most) = curve.times, curve.bands
                axes.fill_between(times, least, most, color=colour, alpha=0.15, lw=0)
                axes.fill_between(times, low, high, color=colour, alpha=0.3, lw=0)
                axes.plot(times, median, color=colour, label=label, zorder=3 - len(reach) / 10)
                reach.append(max(most))
            for name, limit in judged.items():
                named = literal(text.bound_name(name, result.bounds.label))
                axes.axhline(limit, color=BOUND, ls=BOUND_LINES[name], label=named)
            # The idle learner's line may leave the frame, or the others would lie flat.
            bottom = min(0, *(min(p.over_time[kind].bands[0]) for p, *_ in players))
            axes.set(xlabel="round", ylabel="regret so far")
            axes.set_ylim(bottom, 1.15 * max(1e-9, *judged.values(), reach[0], *reach[:-1]))
            legend_below(axes)
    titles = {"sharp": "{} regret's tail", "paper": "The same, on the paper's scale"}
    scales = [*titles] if result.bounds.paper and "fixed" in result.worst else ["sharp"]
    for scale in scales if result.statistic == "quantile" else ():
        for kind in result.worst:
            with gallery.draw(f"tail-{scale}-{kind}", titles[scale].format(kind.title())) as axes:
                drawn = {name: charts.bounds[kind][name] for name in result.bounds_on(kind)}
                edge = 1.5 * max(next(iter(drawn.values()), [np.inf]))
                for index, (player, label, colour) in enumerate(players):
                    split = charts.split.get(kind) if index == 0 else None
                    tail = split if split and split.x else player.tail[kind]
                    if index == 0 or scale == "paper" or min(tail.x) < edge:
                        draw_tail(axes, tail, label, colour)
                draw_ceiling(axes, charts.ceilings.get(kind))
                curves = BoundCurves(charts.bounds.p, **{kind: drawn})
                draw_bounds(axes, curves, kind, scale == "paper", result.bounds.label)
                axes.axhline(result.worst[kind].delta, color="#555555", lw=0.8, label="δ")
                legend_below(axes, 2 if charts.ceilings.get(kind) else 3)
    if charts.path.regrets:
        with gallery.draw(
            "lost", f"{result.regret.title()} regret in each tenth of the game"
        ) as axes:
            _lost(axes, result, charts)
    if charts.trick:
        draw_trick(gallery, charts.trick)
    path = charts.path
    with gallery.draw("path", "The path through K") as axes:
        _path(axes, path)
    with gallery.draw("gap", "How far the learner is from the leader") as axes:
        axes.plot(path.times, path.gaps, color=COLOURS[0], lw=1)
        axes.set(xscale="log", xlabel="round", ylabel="distance", ylim=(0, None))


def _lost(axes: Axes, result: StressResult, charts: Charts) -> None:
    edges = np.linspace(0, result.problem.horizon, 11)
    curves = [player.over_time[result.regret] for player in charts.players[:2]]
    other = charts.players[1].label
    bars = [
        ("the median episode", curves[0].times, curves[0].bands[2], COLOURS[0]),
        ("the worst episode", charts.path.times, charts.path.regrets or [], COLOURS[5]),
        (baseline_name(other), curves[1].times, curves[1].bands[2], COLOURS[1]),
    ][: 2 if other == "idle" else 3]
    width = 0.8 * edges[1] / len(bars)
    for place, (label, times, regrets, colour) in enumerate(bars):
        gains = np.diff(np.interp(edges, [0, *times], [0, *regrets]))
        starts = edges[:-1] + 0.1 * edges[1] + place * width
        axes.bar(starts, gains, width, align="edge", color=colour, label=label)
    axes.set(xlabel="round", ylabel="regret added")
    legend_below(axes, 3)


def _path(axes: Axes, path: EpisodePath) -> None:
    centers, leaders = np.array(path.centers).T, np.array(path.leaders).T
    axes.fill(*np.array(path.wall).T, facecolor="#f1f3f6", edgecolor="#66707c", label="K")
    axes.plot(*centers, color=COLOURS[0], lw=0.4, alpha=0.35)
    dots = axes.scatter(centers[0], centers[1], c=path.times, s=7, norm="log", zorder=3, lw=0)
    axes.plot(*leaders, color=COLOURS[5], lw=1.2, zorder=4, label="the leader")
    axes.plot(*leaders[:, -1], "*", color=COLOURS[5], ms=11, mec="white", zorder=5, label="its end")
    axes.figure.colorbar(dots, ax=axes, label="the learner's centre, by round")
    axes.set(aspect="equal")
    axes.grid(False)
    legend_below(axes, 3)
