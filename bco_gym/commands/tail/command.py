"""The options and steps of `tail`."""

from collections.abc import Sequence
from dataclasses import dataclass

from bco_gym.commands.function import command
from bco_gym.commands.options import budget, changed_options, command_line, several
from bco_gym.commands.run import Pairing
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.tail.result import Charts, TailResult, headline, rows, summary
from bco_gym.commands.view import View
from bco_gym.errors import InputError, probability, real
from bco_gym.optimum.ceiling import ceiling_seconds
from bco_gym.report import text
from bco_gym.report.curves import Survival, bound_curves
from bco_gym.runs.estimate import REPORT, Chores, Workload
from bco_gym.runs.jobs import Job
from bco_gym.runs.results import ProblemFacts
from bco_gym.runs.tails import SMALLEST, Point, Tail, decades, default_max_rounds, splitting_games

_USUAL_CHANCE = 1e-4
"""What the estimate of the time takes a threshold's probability to be."""
_EXPLANATIONS = {
    "impossible": "Impossible: no learner's regret can pass γT, the most that T rounds can cost.",
    "unreached": "Unreached: too few particles got that far. That gives no limit on its chance.",
    "degenerate": "Degenerate: a few repeats would carry the whole estimate, so none is given.",
}


@dataclass(frozen=True, kw_only=True)
class TailOptions(Pairing):
    threshold: Sequence[float] | float = ()
    """A regret x for which to estimate P(regret > x). May be given several times."""
    down_to: float | None = None
    """Follow the tail down to this probability: 1e-6 unless thresholds are given."""
    max_rounds: int | None = None
    """The most rounds to play: 4e9, or 1e8 for plain Python and tables. Raise it to go on."""
    ceiling: bool = True
    """Draw the ceiling of ogd-two-point on a ball, which can take minutes to compute."""


@command(TailOptions, View(summary, headline, rows, report_figures))
def tail(options: TailOptions) -> TailResult:
    """Estimate P(regret > x) far into the tail, by particle splitting."""
    regret = options.regret_name
    thresholds = [real("threshold", value) for value in several(options.threshold)]
    default = None if thresholds else 1e-6
    least = default if options.down_to is None else probability("down_to", options.down_to)
    if least and least < SMALLEST:
        raise InputError(f"down_to is {least:g}, below the limit of {SMALLEST:g}.")
    job = options.job(1)
    rounds = budget("max_rounds", options.max_rounds, default_max_rounds(job), most=2**63 - 1)
    aim = [regret, thresholds, least]
    config = {**job.identity, "problem": options.identity(job.problem), "aim": aim}
    with open_run("tail", options, config) as runner:
        levels = decades(least) if least else []
        runner.announce(
            _workload(job, [*levels, *[_USUAL_CHANCE] * len(thresholds)], rounds, options)
        )
        runner.play("Playing one episode", [job])  # It tells a resumed folder if the code changed.
        estimator = Tail(job, regret, runner, rounds)
        found = estimator.estimate(thresholds, levels)
        points = [estimator.point(x) for x in [*thresholds, *dict.fromkeys(found)]]
        result = TailResult(
            problem=ProblemFacts.of(job.problem),
            learner=job.learner.label,
            adversary=job.adversary.label,
            regret=regret,
            delta=options.delta,
            bounds=options.bounds(job.problem),
            points=points,
            rounds=estimator.rounds,
            rounds_wanted=estimator.rounds_wanted or None,
            notes=_notes(estimator, points, [max(x, least or 0) for x in levels[len(found) :]]),
        )
        lowest = min([point.probability for point in points if point.probability], default=1e-3)
        limits = bound_curves(job.problem, options.yardstick, lowest / 10)
        repeat = command_line("tail", changed_options(options))
        ceiling = Survival.ceiling(job, regret, lowest / 10) if options.ceiling else None
        charts = Charts(Survival.split(estimator), limits, repeat, ceiling)
        return publish(options, runner.folder, result, charts)


def _workload(job: Job, levels: list[float], rounds: int, options: TailOptions) -> Workload:
    learner = job.learner.player
    yield splitting_games(job.problem, learner, job.dry_run.adversary, levels, rounds)
    yield Chores(ceiling_seconds(job.problem, learner, options.regret_name) * options.ceiling)
    yield REPORT


def _notes(estimator: Tail, points: list[Point], unreached: list[float]) -> list[str]:
    statuses = {point.status for point in points}
    notes = [note for status, note in _EXPLANATIONS.items() if status in statuses]
    if not estimator.job.dry_run.certified:
        notes.append(text.UNCERTIFIED)
    if estimator.rounds_wanted:
        notes.append(
            f"It stopped at --max-rounds {estimator.max_rounds:,}. Going on would take about "
            f"--max-rounds {estimator.rounds_wanted:.1e}. Under the same --out, finished work is "
            "kept."
        )
    elif unreached:
        notes.append(
            f"The particles could not reach a probability of {unreached[0]:.2g}. Regret may "
            "hardly vary here, have a hard limit, or rise too suddenly to be followed."
        )
    return notes
