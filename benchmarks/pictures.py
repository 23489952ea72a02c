"""Remakes the pictures in docs/images from real runs: `python benchmarks/pictures.py`."""

from pathlib import Path

from matplotlib.figure import Figure
from measuring import call

import bco_gym
from bco_gym.commands.stress.charts import Charts as StressCharts
from bco_gym.commands.tail.result import Charts as TailCharts
from bco_gym.plumbing.files import read_typed
from bco_gym.report.drawing import BOUND, COLOURS, draw_ceiling, draw_tail

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def charts(result, kind):
    return read_typed(Path(result.out, "charts.json"), kind)


def picture(**labels):
    axes = Figure(figsize=(7, 3.6), layout="constrained").add_subplot(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e8eb")
    return axes


def save(axes, name):
    axes.figure.legend(frameon=False, loc="outside lower center", ncols=2)
    axes.figure.savefig(IMAGES / name, dpi=110)


def stress():
    result = call("stress", learner="ogd-two-point,step=0.01", tune_rounds=0, episodes=256)
    axes = picture(xlabel="round", ylabel="hindsight regret, worst attack", ylim=(0, 4500))
    names = "Algorithm 1 with a constant step", "Algorithm 1", "never moving"
    for player, name, colour in zip(
        charts(result, StressCharts).players, names, COLOURS, strict=False
    ):
        curve = player.over_time.hindsight
        least, _, median, _, most = curve.bands
        axes.fill_between(curve.times, least, most, color=colour, alpha=0.25, lw=0)
        axes.plot(curve.times, median, color=colour, label=name)
    axes.axhline(result.bounds.sharp.hindsight, color=BOUND, ls="--", label="sharp bound, δ = 0.01")
    save(axes, "stress.png")


def tails():
    axes = picture(xlabel="fixed regret x, at d = 8 and T = 256", ylabel="P(regret > x)")
    attacks = {"greedy, the best in the mean": "greedy"} | {
        f"gambler for δ = {delta}": f"gambler,regret=fixed,delta={delta}"
        for delta in ("0.01", "1e-6")
    }
    for (name, attack), colour in zip(attacks.items(), COLOURS, strict=False):
        result = call("tail", adversary=attack, regret="fixed", horizon=256, down_to=1e-7)
        draw_tail(axes, charts(result, TailCharts).curve, name, colour)
    draw_ceiling(axes, charts(result, TailCharts).ceiling)
    axes.set(yscale="log", ylim=(1e-7, 2), xlim=(270, 480))
    save(axes, "tail.png")


def episode():
    result = call("run", adversary="learned", dim=2, horizon=100, episodes=16)
    bco_gym.replay(result.out, gif=IMAGES / "episode.gif")


if __name__ == "__main__":
    stress()
    tails()
    episode()
