"""`replay`: a stored episode, played again."""

import io
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from bco_gym.commands.function import command
from bco_gym.commands.stored import load
from bco_gym.envs import picture
from bco_gym.errors import InputError, count, one_of, unknown
from bco_gym.loading.players import Loaded, Role, load_player
from bco_gym.loading.setting import Setting
from bco_gym.plumbing import files
from bco_gym.problem import REGRETS, PerRegret
from bco_gym.report import text
from bco_gym.runs.episode import Round, describe, rewatch, spread_rounds
from bco_gym.runs.jobs import Job
from bco_gym.runs.records import INSIDE, PlayerRecord, RunRecord, load_runs
from bco_gym.runs.results import ProblemFacts, Result

_FRAMES = 120


@dataclass(frozen=True)
class ReplayOptions:
    folder: str | Path
    """A folder that run, stress, train or compare wrote."""
    _: KW_ONLY
    episode: int | None = None
    """The episode to play again. The one with the worst hindsight regret by default."""
    learner: object = None
    """Which of the folder's learners. In Python, also the object, if no file holds it."""
    adversary: object = None
    """Which of the folder's adversaries. The worst by default."""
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
    episode: int
    regret: PerRegret[float]
    rounds: list[Round]
    gif: str | None


def summary(result: ReplayResult) -> text.Lines:
    def point(coordinates: list[float]) -> str:
        shown = ", ".join(f"{x:.4g}" for x in coordinates[:3])
        return f"({shown}{', …' if len(coordinates) > 3 else ''})"

    rows = [
        [
            f"{row.round:,}",
            *map(point, (row.center, row.values)),
            *map(text.number, (row.regret_fixed, row.regret_hindsight)),
        ]
        for row in result.rounds
    ]
    yield from text.problem_lines(result.problem)
    yield f"{result.learner} against {result.adversary}, episode {result.episode}"
    yield text.Grid(["round", "centre", "values seen", *REGRETS], rows, 3)
    yield f"Animation: {result.gif}" if result.gif else ""


@command(ReplayOptions, summary)
def replay(options: ReplayOptions) -> ReplayResult:
    """Play a stored run's episode again, as a table or a picture."""
    folder = Path(options.folder)
    key, record = _pick(folder, options)
    job = _job(folder, record, options)
    episode = record.worst_episode if options.episode is None else options.episode
    if (episode := count("episode", episode, least=0)) >= job.episodes:
        raise InputError(
            f"This run has episodes 0 to {job.episodes - 1}, and no episode {episode}."
        )
    if options.gif is not None and Path(options.gif).suffix.lower() != ".gif":
        raise InputError(f"--gif takes a file name that ends in .gif, not {options.gif}.")
    times = spread_rounds(job.problem.horizon, count("rows", options.rows, most=10**6))
    rounds = [describe(match) for match in rewatch(job, episode, times, quiet=False)]
    if options.gif is not None:
        files.write(Path(options.gif), _animation(job, episode))
    return ReplayResult(
        problem=ProblemFacts.of(job.problem),
        learner=record.learner.label,
        adversary=record.adversary.label,
        run=key,
        episode=episode,
        regret=PerRegret(rounds[-1].regret_fixed, rounds[-1].regret_hindsight),
        rounds=rounds,
        gif=None if options.gif is None else str(options.gif),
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
        identity, mean = runs[key].identity, runs[key].mean_hindsight
        return identity["purpose"] == "play", identity["problem"]["horizon"], mean

    key = max(runs, key=precedence)
    return key, runs[key]


def _job(folder: Path, record: RunRecord, options: ReplayOptions) -> Job:
    stored, setting = record.identity, Setting(**record.setting)
    problem = setting.problem()
    learner = _player("learner", folder, record.learner, options.learner)
    adversary = _player("adversary", folder, record.adversary, options.adversary)
    job = Job(
        setting, problem, learner, adversary, stored["seed"], stored["episodes"], stored["purpose"]
    )
    for part in ("problem", "learner", "adversary"):
        if job.identity.get(part) != stored.get(part):
            raise InputError(
                f"The {part}'s file has changed since this run, so the episode would be another. "
                "Restore the file, or make a new run."
            )
    return job


def _player(role: Role, folder: Path, record: PlayerRecord, given: object) -> Loaded[Any]:
    if given is None or isinstance(given, str):
        given = record.spec
    if given is None:
        raise InputError(
            f"The {role} {record.label} was an object that no file holds. "
            f"Pass it again, as in bco_gym.replay(folder, {role}=...)."
        )
    if isinstance(given, str) and given.startswith(INSIDE):
        given = folder.resolve() / given
    return load_player(role, given)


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
