"""The options and steps of `compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from bco_gym.commands.compare.ranking import leaderboard
from bco_gym.commands.compare.result import Charts, CompareResult, Course, headline, rows, summary
from bco_gym.commands.compare.sequence import one_sequence, played_under
from bco_gym.commands.function import command
from bco_gym.commands.options import changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.sweeping import SweepOptions, entries_on
from bco_gym.commands.view import View
from bco_gym.errors import InputError
from bco_gym.loading.players import load_learner, told_apart
from bco_gym.loading.setting import Setting
from bco_gym.runs.estimate import REPORT
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.results import RunResult
from bco_gym.search.claim import claimed_regret
from bco_gym.search.worst_case import WorstCase
from bco_gym.streams import derive
from bco_gym.sweeps.entries import Entry, distinct_problems, refusal
from bco_gym.sweeps.suite import PROBLEM_OPTIONS, SUITES, Suite
from bco_gym.sweeps.sweep import Sweep

MAX_CELLS = 100_000


@dataclass(frozen=True, kw_only=True)
class FieldOptions(SweepOptions):
    """What `compare` and `harden` share."""

    learner: object = ()
    """A learner, named as in `stress`. May be given several times. Yours join the suite's, unless
    you also name a built-in one. Add ,label=NAME to name one in the tables and figures."""
    adversary: object = ()
    """Attacks that replace the suite's, where in `stress` they are added. May be given several
    times. The search for more still runs, unless --tune-rounds is 0."""
    dim: Sequence[int] | int | None = None  # type: ignore[assignment]
    """The dimension d. May be given several times. With no dim and no horizon, the suite's problems
    are played."""
    horizon: Sequence[int] | int | None = None  # type: ignore[assignment]
    """The number of rounds T. May be given several times."""
    mu: float | None = None  # type: ignore[assignment]
    """The strong convexity μ, by default the suite's. At 0, its learners that need μ are left
    out."""
    noise: float | None = None  # type: ignore[assignment]
    """The deviation of Gaussian noise on the values that a learner sees, by default the suite's."""
    domain: Any = None
    """The set K, as in ball,radius=1 or box,half_width=0.5, by default the suite's."""
    problems: Sequence[dict[str, Any]] = ()
    """In a config file or in Python: a list of problems, each a table of problem options."""
    suite: str | Path = "standard-v2"
    """The suite, which fills in all that is not given: standard-v2, convex-v1, noisy-v1,
    drifting-v1, gradual-v1, standard-v1, or your own TOML file."""
    episodes: int | None = None
    """The episodes for each learner, attack and problem. The suite sets the default."""
    tune_rounds: int | None = None
    """The most rounds that the search for attacks may play, for each learner and problem: the
    suite's on its own problems, and else as many as in `stress`. 0 turns it off."""
    regret: str | None = None  # type: ignore[assignment]
    """The regret to rank by: hindsight, switching, dynamic or interval, or fixed or pseudo, which
    are against the worst comparator unless you give one. The suite's by default."""
    bound: object = ()
    """A formula as in `stress`, to draw in the figures. Add ,label=NAME to name it. With
    ,learner=LABEL it is for that learner alone, and may be given once for each."""

    def on_suite(self, suite: Suite) -> tuple[Self, Suite]:
        """Both, once they agree on the regret."""
        regret = self.regret or suite.regret
        claimed_regret(regret)
        return replace(self, regret=regret), replace(suite, regret=regret)

    def settings(self, suite: Suite) -> list[Setting]:
        """The suite's problems, as these options change them."""
        changed = changed_options(self).keys() & {*PROBLEM_OPTIONS}
        given = {name: getattr(self, name) for name in changed}
        return suite.settings(given, several(self.problems))

    def search_rounds(self, suite: Suite) -> int | None:
        """A built-in suite's rounds were chosen for its own sizes. None leaves it to `Budget`."""
        if self.tune_rounds is not None:
            return self.tune_rounds
        resized = changed_options(self).keys() & {"dim", "horizon", "data", "problems"}
        return None if resized and self.suite in SUITES else suite.tune_rounds


@dataclass(frozen=True, kw_only=True)
class CompareOptions(FieldOptions):
    sequence: object = None
    """An oblivious attack under which a figure shows all learners. By default it is the first such
    --adversary, or else stretches, or data-order for a table."""


@command(CompareOptions, View(summary, headline, rows, report_figures))
def compare(options: CompareOptions) -> CompareResult:
    """Play learners against adversaries over a grid of problems, and rank them."""
    changed = changed_options(options)
    options, suite = options.on_suite(Suite.load(str(options.suite)))
    sweep, entries = _sweep(options, suite), list(_entries(options, suite))
    options.check_bounded([entry.learner.label for entry in entries])
    problems = {entry.setting.describe(): entry.problem for entry in entries}
    sequences = {
        name: one_sequence(options, options.sequence, problem) for name, problem in problems.items()
    }
    bounds = [options.for_learner(e.learner.label).bounds(e.problem).own for e in entries]
    config = sweep.config(entries) | {"summary": [options.delta, options.constant, bounds]}

    def summed_up(outcome: Outcome) -> RunResult:
        return outcome.result(options.for_learner(outcome.job.learner.label).yardstick)

    with open_run("compare", options, config) as runner:
        cases = dict(zip(entries, sweep.play(entries, runner, [REPORT]), strict=True))
        played = [case for case in cases.values() if isinstance(case, WorstCase)]
        screened = [trial.largest for case in played for trial in case.trials]
        harmless = {"learner", "suite", "seed", "vectorise", "delta", "constant", "bound"}
        result = CompareResult(
            suite=str(options.suite) if changed.keys() <= {*harmless, "sequence"} else None,
            regret=options.regret_name,
            leaderboard=leaderboard(cases),
            runs=[*map(summed_up, screened)],
            finals=[summed_up(case.fresh) for case in played],
            run_problems=[outcome.job.setting.describe() for outcome in screened],
        )
        if changed.pop("problems", None):
            changed["config"] = str(options.config or "YOUR-PROBLEMS.toml")
        together = played_under(cases, sequences, runner)
        charts = Charts(
            families={entry.setting.describe(): _family(entry) for entry in entries},
            repeat=command_line("compare", changed),
            courses=[
                Course.of(case, final.bounds)
                for case, final in zip(played, result.finals, strict=True)
            ],
            one_sequence=[Course.of_regret(outcome, result.regret) for outcome in together],
            losses=[*map(Course.of_loss, together)],
        )
        return publish(options, runner.folder, result, charts)


def _sweep(options: CompareOptions, suite: Suite) -> Sweep:
    """Every attack gets all of the user's episodes, as the tables show each one's mean."""
    episodes, screening = suite.episodes, suite.screening_episodes
    if options.episodes is not None:
        episodes, screening = options.episodes, None
    return Sweep(
        episodes=episodes,
        screening_episodes=episodes if screening is None else screening,
        tune_rounds=options.search_rounds(suite),
        seed=options.seed,
        vectorise=options.vectorise,
        traced=True,
    )


def _entries(options: CompareOptions, suite: Suite) -> Iterator[Entry]:
    named = told_apart(map(load_learner, several(options.learner)))
    joining = () if any(learner.built_in for learner in named) else suite.learner
    learners = told_apart([*named, *map(load_learner, joining)])
    settings = options.settings(suite)
    if len(settings) * len(learners) * max(10, len(several(options.adversary))) > MAX_CELLS:
        raise InputError(f"The sweep is past the limit of {MAX_CELLS:,} cells. Split it up.")
    if not (settings and learners):
        raise InputError("There is nothing to compare. Name a learner and a problem.")
    for setting, problem in distinct_problems(settings):
        playing = []
        for place, learner in enumerate(learners):
            if not (error := refusal(learner, problem)):
                playing.append(learner)
            elif place < len(named) or options.suite not in SUITES:
                raise error
        attacks = suite.attacks(setting)
        yield from entries_on(options, setting, problem, playing, suite_attacks=attacks)


def _family(entry: Entry) -> str:
    """What the problem is apart from d and T."""
    identity = entry.setting.identity(entry.problem) | {"dim": None, "horizon": None}
    if entry.setting.lipschitz is None:
        del identity["lipschitz"]  # It may follow from d.
    return f"{derive(repr(identity)):016x}"
