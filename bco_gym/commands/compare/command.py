"""The options and steps of `compare`."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from bco_gym.commands.compare.result import Charts, CompareResult, summary
from bco_gym.commands.compare.suites import SUITES, Suite
from bco_gym.commands.compare.sweep import Entry, Sweep, leaderboard
from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Stored, budget, changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish
from bco_gym.errors import InputError, one_of, unknown
from bco_gym.loading.players import Loaded, load_learner, told_apart
from bco_gym.loading.setting import Setting
from bco_gym.problem import regret_named
from bco_gym.protocols import Learner
from bco_gym.runs.jobs import MAX_EPISODES

MAX_CELLS = 100_000


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Stored, Bounded):
    learner: object = ()
    """May be given several times. Yours join the suite's, unless you also name a built-in one."""
    adversary: object = ()
    """May be given several times. The scripts and `learned` by default."""
    dim: Sequence[int] | int | None = None  # type: ignore[assignment]
    """May be given several times. With no dim and no horizon, the suite's problems are played."""
    horizon: Sequence[int] | int | None = None  # type: ignore[assignment]
    """May be given several times."""
    problems: Sequence[dict[str, Any]] = ()
    """In a config file or in Python: a list of problems, each a table of the options above."""
    suite: str = "standard-v1"
    """The versioned suite that fills in whatever is not given."""
    episodes: int | None = None
    """For each learner, attack and problem."""
    tune_rounds: int | None = None
    """Rounds for tuning an attack against each learner on each problem. 0 turns it off."""
    regret: str = "hindsight"
    """The regret to rank by: hindsight or fixed."""


@command(CompareOptions, summary)
def compare(options: CompareOptions) -> CompareResult:
    """Play learners against adversaries over a grid of problems, and rank them."""
    standard, regret = SUITES[one_of("suite", options.suite, SUITES)], regret_named(options.regret)
    episodes = budget("episodes", options.episodes, standard.episodes, most=MAX_EPISODES)
    rounds = budget("tune_rounds", options.tune_rounds, standard.tune_rounds, least=0)
    learners, settings = _learners(options, standard), _settings(options, standard)
    if len(settings) * len(learners) * max(10, len(several(options.adversary))) > MAX_CELLS:
        raise InputError(f"The sweep is past the limit of {MAX_CELLS:,} cells. Split it up.")
    entries, identities = [], []
    for setting in settings:
        problem = setting.problem()
        own = options.bounds(problem).own
        named = several(options.adversary) or problem.family.attacks
        attacks = options.load_all("adversary", named, problem)
        for attack, learner in itertools.product(attacks, learners):
            attack.player.against(problem, learner.player)  # A misfit is no learner's crash.
        entries += [Entry(setting, problem, learner, attacks) for learner in learners]
        identities.append([setting.identity(problem), own, [attack.identity for attack in attacks]])
    config = {
        "problems_and_attacks": identities,
        "learners": [[learner.label, learner.identity] for learner in learners],
        "episodes": episodes,
        "tune_rounds": rounds,
        "summary": [regret, options.delta, options.constant],
    }
    with open_run("compare", options, config) as runner:
        cases = Sweep(episodes, rounds, regret, options.seed, options.vectorise).play(
            entries, runner
        )
        screened = [outcome for case in cases.values() for outcome in case.screened]
        finals = [outcome for case in cases.values() for outcome in case.worst.values()]
        changed = changed_options(options)
        kept = changed.keys() <= {"learner", "suite", "seed", "vectorise", "delta", "constant"}
        result = CompareResult(
            suite=options.suite if kept else None,
            regret=regret,
            leaderboard=leaderboard(cases, regret),
            runs=[outcome.result(options.yardstick) for outcome in screened],
            finals=[outcome.result(options.yardstick) for outcome in finals],
            run_problems=[outcome.job.setting.describe() for outcome in screened],
        )
        if changed.pop("problems", None):
            changed["config"] = str(options.config or "YOUR-PROBLEMS.toml")
        families = {s.describe(): replace(s, dim=None, horizon=0).describe() for s in settings}
        return publish(runner.folder, result, Charts(families, command_line("compare", changed)))


def _learners(options: CompareOptions, standard: Suite) -> list[Loaded[Learner[Any]]]:
    named = [load_learner(given) for given in several(options.learner)]
    if not any(learner.built_in for learner in named):
        named += map(load_learner, standard.learners)
    return told_apart(named)


def _settings(options: CompareOptions, standard: Suite) -> list[Setting]:
    known = [field.name for field in fields(Setting)]
    shared = {name: getattr(options, name) for name in known}
    settings = {}
    for own in several(options.problems) or [{}]:
        if not isinstance(own, dict):
            raise InputError("Each of `problems` is a table of options, as [[problems]] makes.")
        for name in own.keys() - set(known):
            raise unknown("option of a problem", name, known)
        merged = shared | own
        dims, horizons = several(merged["dim"]), several(merged["horizon"])
        sizes: list[tuple[Any, Any]] = list(
            itertools.product(dims or [None], horizons or [Setting.horizon])
        )
        if not (dims or horizons or own):
            # A table, a comparator or a domain's own coordinates leave only the horizon free.
            free = merged["data"] is None and merged["comparator"] is None
            free = free and isinstance(merged["domain"], str) and "[" not in merged["domain"]
            sizes = [(dim if free else None, horizon) for dim, horizon in standard.problems]
        for dim, horizon in sizes:
            setting = Setting(**merged | {"dim": dim, "horizon": horizon})
            settings[setting.describe()] = setting
    return list(settings.values())
