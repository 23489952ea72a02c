"""Remakes each task's animation in docs/images/tasks, from an episode of its best known attack."""

from pathlib import Path

import gymnasium
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from bco_gym.envs import picture
from bco_gym.policies.views.full import actions_of
from bco_gym.report.drawing import COLOURS
from bco_gym.tasks import TASKS
from bco_gym.tasks.experts import PUSH, Expert

IMAGES = Path(__file__).parent.parent / "docs" / "images" / "tasks"
EPISODES, TRAIL = 256, 8


def greedy(observations):
    return np.tile(actions_of(PUSH), (len(observations), 1))


def play(task, act):
    """The regrets over time, and the scenes of the episode that ends nearest to their mean."""
    envs = gymnasium.make_vec(task.id, EPISODES)

    def rounds():
        observations, _ = envs.reset(seed=0)
        for _ in range(task.options["horizon"]):
            observations, _, _, _, info = envs.step(act(observations))
            yield info["regret_hindsight"]

    regrets = np.array([*rounds()])
    typical = int(np.abs(regrets[-1] - regrets[-1].mean()).argmin())
    return regrets, typical, [picture.scene(envs.core.match, typical) for _ in rounds()]


def chart(task, best, typical):
    """An image, and the pixel at which each round of the typical episode lies in it."""
    figure = Figure(figsize=(4, picture.SIZE / 100), dpi=100, layout="constrained")
    axes = figure.add_subplot(xlabel="round", ylabel="hindsight regret", title=task.name)
    times = np.arange(1, len(best) + 1)
    axes.plot(times, best.mean(axis=1), color=COLOURS[1], label="best attack, mean")
    axes.plot(times, best[:, typical], color=COLOURS[1], lw=0.8, ls=":", label="this episode")
    axes.plot(times, play(task, greedy)[0].mean(axis=1), color="#66707c", label="greedy, mean")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    (canvas := FigureCanvasAgg(figure)).draw()
    points = axes.transData.transform(np.column_stack([times, best[:, typical]]))
    return Image.fromarray(np.asarray(canvas.buffer_rgba())), points * [1, -1] + [0, picture.SIZE]


def animate(task):
    regrets, typical, scenes = play(task, Expert(task.id).act)
    background, points = chart(task, regrets, typical)
    domain, frames = gymnasium.make(task.id).unwrapped.problem.domain, []
    for index, scene in enumerate(scenes):
        trail = [earlier.center for earlier in scenes[max(0, index - TRAIL) : index]]
        frame = Image.new("RGB", (picture.SIZE + background.width, picture.SIZE))
        frame.paste(picture.draw(domain, scene, trail))
        frame.paste(background, (picture.SIZE, 0))
        ImageDraw.Draw(frame).circle(tuple(points[index] + [picture.SIZE, 0]), 4, fill=COLOURS[1])
        frames.append(frame)
    # With one palette, a frame stores only the pixels that have changed.
    palette = frames[-1].quantize(48, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / f"{task.name}.gif", save_all=True, append_images=rest, duration=120, loop=0)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for task in TASKS.values():
        animate(task)
