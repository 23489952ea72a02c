"""`replay`: a stored episode, played again."""

import io
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bco_gym.commands.function import command
from bco_gym.commands.stored import load, stored_folder
from bco_gym.commands.view import View
from bco_gym.envs import picture
from bco_gym.errors import InputError, count, one_of, unknown
from bco_gym.plumbing import files
from bco_gym.problem import PerRegret, regret_key
from bco_gym.report import frames, text
from bco_gym.runs.episode import ReplayedRound, describe, rewatch, spread_rounds
from bco_gym.runs.jobs import Job
from bco_gym.runs.records import RunRecord, load_runs, stored_regrets
from bco_gym.runs.restoring import check_inputs, restore
from bco_gym.runs.results import ProblemFacts, Result

if TYPE_CHECKING:
    from bco_gym.report.drawing import Gallery

_FRAMES = 120
_AROUND_THE_ORIGIN = ("ball", "ellipsoid", "l1-ball")


@dataclass(frozen=True)
class ReplayOptions:
    folder: str | Path
    """A folder that a command wrote. The players, domain and loss that it names are imported or
    unpickled, which can run any code, so replay only a folder that you trust."""
    _: KW_ONLY
    episode: int | None = None
    """The episode to play again. By default the one with the worst hindsight regret, or the worst
    switching, dynamic or interval regret in a run that has it."""
    learner: object = None
    """Which of the folder's learners. In Python, also the object, if no file holds it."""
    adversary: object = None
    """Which of the folder's adversaries. The worst by default."""
    data: object = None
    """The table, if it was in memory or is not found."""
    run: str | None = None
    """Which run exactly: a value of the `run` column in the folder's episodes."""
    rows: int = 20
    """The most rounds to list. As many as the horizon lists them all."""
    gif: str | Path | None = None
    """Also write the episode as an animation to this file."""


@dataclass(frozen=True)
class ReplayResult(Result):
    problem: ProblemFacts
    learner: str
    adversary: str
    run: str
    """The run's key, as in the `run` column of the folder's episodes."""
    episode: int
    """The episode's number."""
    regret: PerRegret[float]
    """The regrets of the episode as it was played again."""
    drift: str | None
    """Where and by how much the episode departs from the stored one, if it does."""
    rounds: list[ReplayedRound]
    """The listed rounds, each with its centre, its loss and the regrets so far."""
    gif: str | None
    """The path of the animation, if one was written."""
    stored_regret: PerRegret[float] | None = None
    """What the run stored for this episode. None where that piece of the folder is lost."""
    feedback: str = "two-point"


def summary(result: ReplayResult) -> text.Lines:
    def point(coordinates: list[float]) -> str:
        # A row's number must stay whole.
        shown = ", ".join(f"{x:{'d' if isinstance(x, int) else '.4g'}}" for x in coordinates[:3])
        return f"({shown}{', …' if len(coordinates) > 3 else ''})"

    rows = [
        [
            f"{row.round:,}",
            point(row.center),
            "; ".join(f"{name} {point(entries)}" for name, entries in row.move.items()),
            point(row.values),
            *(text.number(row.regret(kind)) for kind in result.regret),
        ]
        for row in result.rounds
    ]
    yield from text.problem_lines(result.problem)
    yield f"{result.learner} against {result.adversary}, episode {result.episode}"
    seen = "gradient seen" if result.feedback == "gradient" else "values seen"
    regrets = [f"{kind} regret so far" for kind in result.regret]
    yield text.Grid(["round", "centre", "adversary's move", seen, *regrets], rows, 4)
    if result.problem.domain not in _AROUND_THE_ORIGIN:
        yield "Centres are in your coordinates. Moves are in the game's, from the domain's anchor."
    if "row" in result.rounds[0].move:
        yield "Rows are counted from 0 among those that play, so they are not the file's lines."
    if result.stored_regret is None:
        yield "The folder has lost this episode's regrets, so the replay was not compared to them."
    yield result.drift or ""
    yield f"Animation: {result.gif}" if result.gif else ""


def headline(result: ReplayResult) -> str:
    kind = result.problem.moving_regret or "hindsight"
    return (
        f"Episode {result.episode} of {text.clipped(result.learner)} against "
        f"{text.clipped(result.adversary)} at {text.size(result.problem)} ends at a {kind} regret "
        f"of {text.number(result.regret[kind])}"
    ) + (", and drifts from the stored one" if result.drift else "")


def rows(result: ReplayResult) -> Iterator[frames.Row]:
    """One for each listed round, with a column for each coordinate, counted from 1."""
    for listed in result.rounds:
        vectors = {"center": listed.center, **listed.move, "leader": listed.leader}
        vectors |= {f"query_{k}": query for k, query in enumerate(listed.queries, start=1)}
        vectors["gradient_seen" if result.feedback == "gradient" else "value"] = listed.values
        row: frames.Row = {"round": listed.round}
        row |= {regret_key(kind): listed.regret(kind) for kind in result.regret}
        for name, vector in vectors.items():
            row |= {f"{name}_{k}": entry for k, entry in enumerate(vector, start=1)}
        yield row


def draw(gallery: "Gallery", result: ReplayResult) -> None:
    from bco_gym.report.drawing import COLOURS, legend_below, literal

    title = f"Episode {result.episode} against {literal(result.adversary)}"
    with gallery.draw("time", title) as axes:
        times = [listed.round for listed in result.rounds]
        for kind, colour in zip(result.regret, COLOURS, strict=False):
            regrets = [listed.regret(kind) for listed in result.rounds]
            axes.plot(times, regrets, marker="o", ms=3, lw=1.2, color=colour, label=kind)
        axes.set(xlabel="round", ylabel="regret so far")
        legend_below(axes, 3)


@command(ReplayOptions, View(summary, headline, rows, draw))
def replay(options: ReplayOptions) -> ReplayResult:
    """Play a stored run's episode again, as a table or a picture."""
    folder = stored_folder(options.folder)
    key, record = _pick(folder, options)
    job = restore(folder, record, options.learner, options.adversary, options.data)
    episode = record.worst_episode if options.episode is None else options.episode
    if (episode := count("episode", episode, least=0)) >= job.episodes:
        raise InputError(
            f"This run has episodes 0 to {job.episodes - 1}, and no episode {episode}."
        )
    if options.gif is not None and Path(options.gif).suffix.lower() != ".gif":
        raise InputError(f"--gif takes a file name that ends in .gif, not {options.gif}.")
    times = spread_rounds(job.problem.horizon, count("rows", options.rows, most=10**6))
    rounds = [describe(match) for match in rewatch(job, episode, times, quiet=False)]
    check_inputs(folder)
    regret = PerRegret.of(rounds[-1].regret, job.problem.regrets)
    stored = stored_regrets(folder, key, episode, regret)
    drifted = stored and not np.allclose(
        [*regret.values()], [*stored.values()], rtol=1e-9, atol=1e-9
    )
    if options.gif is not None:
        files.write(files.target(options.gif), _animation(job, episode))
    return ReplayResult(
        problem=ProblemFacts.of(job.problem),
        learner=record.learner.label,
        adversary=record.adversary.label,
        run=key,
        episode=episode,
        regret=regret,
        drift=_drift(job, record, stored) if stored and drifted else None,
        rounds=rounds,
        gif=None if options.gif is None else str(options.gif),
        stored_regret=stored,
        feedback=job.learner.player.feedback,
    )


def _drift(job: Job, record: RunRecord, stored: PerRegret[float]) -> str:
    """What was compared and what was found. Nothing here can tell the cause."""
    if record.witness is None:
        found = "The run stored no rounds to compare."
    elif divergence := record.witness.divergence(job):
        found = f"In the run's worst episode, {divergence}."
    else:
        found = "The run's worst episode, whose rounds are stored, plays as it did."
    regrets = " and ".join(f"{value:,.10g} {kind}" for kind, value in stored.items())
    return (
        f"This replay drifts from the stored episode, whose regrets were {regrets}. The files "
        f"that were compared are the same. {found} The cause is not known."
    )


def _pick(folder: Path, options: ReplayOptions) -> tuple[str, RunRecord]:
    runs = load_runs(folder)
    if not runs:
        raise InputError(f"{folder} holds no finished run. Give a folder that a command wrote.")
    if options.run is not None:
        return options.run, runs[one_of("run", options.run, runs)]
    learner, adversary = (
        given if isinstance(given, str) else None for given in (options.learner, options.adversary)
    )
    main = load(folder).main_run() if (folder / "result.json").exists() else None
    if main and not learner:
        learner, adversary = main.learner, adversary or main.adversary
    for role, label in (("learner", learner), ("adversary", adversary)):
        labels = {key: getattr(record, role).label for key, record in runs.items()}
        if label and label not in labels.values():
            raise unknown(f"{role} in this folder", label, dict.fromkeys(labels.values()))
        runs = {key: record for key, record in runs.items() if label in (None, labels[key])}

    def precedence(key: str) -> tuple[bool, int, float]:
        identity, mean = runs[key].identity, runs[key].mean_moving
        mean = runs[key].mean_hindsight if mean is None else mean
        return identity["purpose"] == "play", identity["problem"]["horizon"], mean

    key = max(runs, key=precedence)
    return key, runs[key]


def _animation(job: Job, episode: int) -> bytes:
    times = spread_rounds(job.problem.horizon, _FRAMES)
    scenes = [picture.scene(match, 0) for match in rewatch(job, episode, times)]
    frames = [
        picture.draw(
            job.problem.domain, shown, [s.center for s in scenes[max(0, index - 8) : index]]
        )
        for index, shown in enumerate(scenes)
    ]
    buffer, duration = io.BytesIO(), 1000 // picture.METADATA["render_fps"]
    first, *rest = (frame.quantize(32) for frame in frames)
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return buffer.getvalue()
