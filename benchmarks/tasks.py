"""Fills the table of the RL benchmark, and draws its learning curves.

Each finished run is kept in `--out`, so the command resumes where it stopped. It runs one again
when its task or its settings have changed, but not for other changes to the code.
"""

import argparse
import csv
import hashlib
import json
import time
from pathlib import Path

import joblib
import numpy as np
import task_players
from matplotlib.figure import Figure

from bco_gym.analysis.statistics import half_width, standard_error
from bco_gym.report.drawing import COLOURS
from bco_gym.tasks import SOLVED, TASKS

PLAYERS = {
    "random": ("random play", task_players.random_play),
    "greedy": ("`greedy`", task_players.greedy),
    "ppo": ("PPO", task_players.trained),
    "ppo_lstm": ("RecurrentPPO", task_players.trained),
    "search": ("default search", task_players.search),
}
NAMES = {task.name: task for task in TASKS.values()}
UNSOLVED = 0.7


def record(task, player, seed, steps, out):
    """One player's regret on one task, from the folder if it is there."""
    arguments = {}
    if player in task_players.ALGORITHMS:
        settings = task_players.zoo_settings(task, player)
        settings["n_timesteps"] = steps or settings["n_timesteps"]
        arguments = {"algorithm": player, "settings": settings}
    key = hashlib.sha256(json.dumps([task.options, arguments]).encode()).hexdigest()[:8]
    path = out / "runs" / f"{task.name}-{player}-{seed}-{key}.json"
    if not path.exists():
        began = time.process_time()
        found = PLAYERS[player][1](task, seed, **arguments)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found | {"seconds": time.process_time() - began}))
    return json.loads(path.read_text())


def scores(task, runs):
    return task.score(np.array([run["regret"] for run in runs]))


def cell(values):
    """The mean over the seeds, with Student's 95% interval."""
    error = standard_error(values)
    reach = "" if error is None else f" ± {half_width(error, len(values)):.2f}"
    return f"{round(values.mean(), 2) + 0:.2f}{reach}"


def table(results, players):
    yield "| task | tier | " + " | ".join(PLAYERS[player][0] for player in players) + " |"
    yield "|---" * (2 + len(players)) + "|"
    for name, runs in results.items():
        cells = [cell(scores(NAMES[name], runs[player])) for player in players]
        yield f"| {name} | {NAMES[name].tier} | " + " | ".join(cells) + " |"
    if "ppo" in players:
        means = np.array(
            [scores(NAMES[name], runs["ppo"]).mean() for name, runs in results.items()]
        )
        yield (
            f"\nPPO reaches {SOLVED} on {(means >= SOLVED).sum()} of these {len(means)} tasks, "
            f"and stays under {UNSOLVED} on {(means < UNSOLVED).sum()}."
        )


def write_scores(results, path):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["task", "player", "seed", "regret", "score", "seconds"])
        for name, by_player in results.items():
            for player, runs in by_player.items():
                for seed, run in enumerate(runs):
                    figures = run["regret"], NAMES[name].score(run["regret"]), run["seconds"]
                    writer.writerow([NAMES[name].id, player, seed, *figures])


def curves(results):
    """A panel for each task. A band holds all the seeds, and other players are level lines."""
    columns = min(3, len(results))
    rows = -(-len(results) // columns)
    figure = Figure(figsize=(max(3.2 * columns, 7), 2.3 * rows + 0.8), layout="constrained")
    colours = dict(zip(("ppo", "ppo_lstm", "search", "greedy"), COLOURS, strict=False))
    for place, (name, by_player) in enumerate(results.items(), start=1):
        task, axes = NAMES[name], figure.add_subplot(rows, columns, place)
        for player in filter(by_player.__contains__, colours):
            runs = by_player[player]
            style = {"color": colours[player], "label": PLAYERS[player][0].strip("`")}
            if player not in task_players.ALGORITHMS:
                axes.axhline(scores(task, runs).mean(), ls="--", lw=1.2, **style)
                continue
            points = np.array([run["curve"] for run in runs])
            steps, scored = points[0, :, 0] / 1000, task.score(points[:, :, 1])
            axes.plot(steps, scored.mean(axis=0), **style)
            axes.fill_between(steps, scored.min(0), scored.max(0), color=colours[player], alpha=0.2)
        axes.set(title=f"{name} ({task.tier})", ylim=(-0.1, 1.1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e8eb")
    figure.supxlabel("thousands of training steps")
    figure.supylabel("score")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=NAMES, default=[*NAMES])
    parser.add_argument("--players", nargs="+", choices=PLAYERS, default=[*PLAYERS])
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0 up")
    parser.add_argument("--steps", type=int, help="of training, in place of the RL Zoo files' own")
    parser.add_argument("--workers", type=int, default=-1, help="by default one for each core")
    parser.add_argument("--out", type=Path, default=Path("results/tasks"))
    given = parser.parse_args()
    if given.seeds < 1 or (given.steps is not None and given.steps < 1):
        parser.error("--seeds and --steps must be at least 1.")
    tasks, players = [*dict.fromkeys(given.tasks)], [*dict.fromkeys(given.players)]
    cells = [(n, p, seed) for seed in range(given.seeds) for n in tasks for p in players]
    runs = joblib.Parallel(given.workers, verbose=10)(
        joblib.delayed(record)(NAMES[name], player, seed, given.steps, given.out)
        for name, player, seed in cells
    )
    results = {name: {player: [] for player in players} for name in tasks}
    for (name, player, _), run in zip(cells, runs, strict=True):
        results[name][player].append(run)
    text = "\n".join(table(results, players))
    (given.out / "table.md").write_text(text + "\n", "utf-8")
    write_scores(results, given.out / "scores.csv")
    curves(results).savefig(given.out / "curves.png", dpi=100)
    print(f"{text}\n\nThe table, each seed's score and the learning curves are in {given.out}.")


if __name__ == "__main__":
    main()
