"""The page of `stress`."""

import shlex

import numpy as np
from matplotlib.axes import Axes

from bco_gym.commands.stress.charts import Charts, EpisodePath
from bco_gym.commands.stress.judging import reason
from bco_gym.commands.stress.result import BASELINES, StressResult, against_bounds, beside_baselines
from bco_gym.loading.registry import REGISTRY, about
from bco_gym.problem import REGRETS
from bco_gym.report import text
from bco_gym.report.drawing import (
    BOUND,
    COLOURS,
    Gallery,
    draw_bounds,
    draw_tail,
    legend_below,
    literal,
)
from bco_gym.report.page import write_page


def write(result: StressResult, charts: Charts) -> None:
    names = (run.adversary.partition(",")[0] for run in result.attacks)
    write_page(
        __name__,
        result.report,
        result=result,
        charts=charts,
        figures=_figures(result, charts),
        reason=reason(result.worst, result.evidence, result.verdict, result.informative),
        beside_baselines=beside_baselines(result),
        against_bounds=against_bounds(result),
        evidence=_evidence(result),
        attacks=text.rivals("attack", [(run.adversary, run) for run in result.attacks]),
        notes={name: about("adversary", name) for name in names if name in REGISTRY["adversary"]},
        replay=shlex.join(["bco-gym", "replay", result.out]),
    )


def _evidence(result: StressResult) -> text.Grid:
    rows = [
        [
            *(kind, found.verdict, found.method),
            text.interval(result.worst[kind].regret[kind].quantile_ci),
            f"{found.above:,} of {found.episodes:,}",
            text.interval(found.limits),
        ]
        for kind, found in result.evidence.items()
    ]
    header = ["regret", "verdict", "by", "quantile's 95% interval"]
    header += ["episodes above the sharp bound", "limits on that probability"]
    return text.Grid(header, rows, 3)


def _figures(result: StressResult, charts: Charts) -> Gallery:
    gallery = Gallery()
    players = [
        (player, BASELINES.get(player.label) or literal(player.label), colour)
        for player, colour in zip(charts.players, COLOURS, strict=False)
    ]
    for kind in REGRETS:
        with gallery.draw(f"time-{kind}", f"{kind.title()} regret over time") as axes:
            sharp, reach = result.bounds.on(kind)["sharp"], list[float]()
            for player, label, colour in players:
                curve = player.over_time[kind]
                times, (least, low, median, high, most) = curve.times, curve.bands
                axes.fill_between(times, least, most, color=colour, alpha=0.15, lw=0)
                axes.fill_between(times, low, high, color=colour, alpha=0.3, lw=0)
                axes.plot(times, median, color=colour, label=label, zorder=3 - len(reach) / 10)
                reach.append(max(most))
            axes.axhline(sharp, color=BOUND, ls="--", label="sharp bound")
            # The idle learner's line may leave the frame, or the others would lie flat.
            bottom = min(0, *(min(p.over_time[kind].bands[0]) for p, *_ in players))
            axes.set(xlabel="round", ylabel="regret so far")
            axes.set_ylim(bottom, 1.15 * max(sharp, reach[0], *reach[:-1]))
            legend_below(axes)
    for scale, title in (
        ("sharp", "{} regret's tail"),
        ("paper", "The same, on the paper's scale"),
    ):
        for kind in REGRETS:
            with gallery.draw(f"tail-{scale}-{kind}", title.format(kind.title())) as axes:
                edge = 1.5 * max(charts.bounds[kind]["sharp"])
                for index, (player, label, colour) in enumerate(players):
                    split = charts.split.get(kind) if index == 0 else None
                    tail = split if split and split.x else player.tail[kind]
                    if index == 0 or scale == "paper" or min(tail.x) < edge:
                        draw_tail(axes, tail, label, colour)
                draw_bounds(axes, charts.bounds, kind, paper=scale == "paper")
                axes.axhline(result.worst[kind].delta, color="#555555", lw=0.8, label="δ")
                legend_below(axes, 3)
    path = charts.path
    with gallery.draw("path", "The path through K") as axes:
        _path(axes, path)
    with gallery.draw("gap", "How far the learner is from the leader") as axes:
        axes.plot(path.times, path.gaps, color=COLOURS[0], lw=1)
        axes.set(xscale="log", xlabel="round", ylabel="distance", ylim=(0, None))
    return gallery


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
