"""The space of gamblers, which has one number to search: the target."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bco_gym.adversaries.gambler import AimedGambler, can_gamble, safe_attack
from bco_gym.game.cost import is_vectorised, rough_seconds
from bco_gym.game.lockstep import LockstepMatches
from bco_gym.game.match import dry_run
from bco_gym.game.pilot import pilot
from bco_gym.policies.views.gambling import GamblingView
from bco_gym.practice.fits import measure_par, par_episodes
from bco_gym.problem import REGRETS, Problem, Regret
from bco_gym.protocols import Learner
from bco_gym.runs.steps import Computation, Steps, once, results_of

_TRIES = 5
_LEAST_WINS = 30
_PAR_EPISODES = 64
"""The most that measuring par plays."""
_OUT_OF_REACH = 1.3
"""No gambler catches up with an attack that forces so many times its first target."""


class Gamble(NamedTuple):
    name: str
    """As `--adversary` takes it. With a target and a par, it fits nothing when it is played."""
    target: float
    rounds: int


def gambled_regrets(problem: Problem) -> list[Regret]:
    """The gambler knows only the static ones."""
    return [kind for kind in REGRETS if kind in problem.attacked_regrets and can_gamble(problem)]


def unaimed(regret: Regret) -> str:
    return f"gambler,regret={regret}"


def aim_gambler(
    problem: Problem,
    learner: Learner[Any],
    regret: Regret,
    delta: float,
    *,
    episodes: int,
    rounds: int,
    known: float,
    name: str,
) -> Steps[Gamble]:
    """Each try gets up to so many `episodes`. `known` is what another attack forces already."""
    if (par := (yield from measure_pars(problem, learner, rounds, name)).get(regret)) is None:
        return Gamble(f"{unaimed(regret)},delta={delta!r}", -math.inf, 0)
    episodes = min(episodes, (rounds // problem.horizon - _PAR_EPISODES) // _TRIES)
    work = partial(_aim, problem, learner, regret, delta, par, episodes, known)
    most = _TRIES * episodes
    seconds = rough_seconds(problem, most, learner, batches=2)
    aiming = Computation(f"{name} gambler {regret}", work, seconds, most * problem.horizon)
    [found] = yield from results_of([aiming])
    target = float(found["target"])
    played = _PAR_EPISODES + int(found["tries"]) * episodes
    spec = f"{unaimed(regret)},target={target:.6g},par={par:.6g}"
    return Gamble(spec, target, played * problem.horizon)


def measure_pars(
    problem: Problem, learner: Learner[Any], rounds: int, name: str
) -> Steps[dict[Regret, float]]:
    """For each regret that is gambled on, unless so many `rounds` would not pay for it."""
    if rounds // problem.horizon < _PAR_EPISODES or not gambled_regrets(problem):
        return {}
    return (yield from once(f"{name} par", _pars(problem, learner, name)))


def _pars(problem: Problem, learner: Learner[Any], name: str) -> Steps[dict[Regret, float]]:
    """A vectorised learner meets the safe attacks in one batch, as either alone would not pay."""
    regrets, episodes = gambled_regrets(problem), par_episodes(problem, learner)
    room = dry_run(problem, learner, safe_attack("fixed")).batch_size()
    works: dict[str, Callable[[], dict[str, float]]] = {
        regret: partial(_par_alone, problem, learner, regret) for regret in regrets
    }
    if is_vectorised(learner) and len(regrets) * episodes <= room:
        works = {"all": partial(_pars_in_step, problem, learner, regrets)}
    episodes = episodes * len(regrets) // len(works)
    cost = rough_seconds(problem, episodes, learner), episodes * problem.horizon
    results = yield from results_of(
        [Computation(f"{name} par {part}", work, *cost) for part, work in works.items()]
    )
    return {regret: float(par) for result in results for regret, par in result.items()}


def _par_alone(problem: Problem, learner: Learner[Any], regret: Regret) -> dict[str, float]:
    return {regret: measure_par(problem, learner, safe_attack(regret), regret)}


def _pars_in_step(
    problem: Problem, learner: Learner[Any], regrets: Sequence[Regret]
) -> dict[str, float]:
    """These are the very episodes of `measure_par`."""
    attacks, episodes = [*map(safe_attack, regrets)], np.arange(par_episodes(problem, learner))
    lockstep = LockstepMatches(problem, learner, attacks, 0, episodes, "pilot")
    lockstep.play(problem.horizon)
    ledgers = zip(regrets, (match.game.ledger for match in lockstep.matches), strict=True)
    return {regret: float(ledger.regret(regret).mean()) for regret, ledger in ledgers}


def _aim(
    problem: Problem,
    learner: Learner[Any],
    regret: Regret,
    delta: float,
    par: float,
    episodes: int,
    known: float,
) -> dict[str, float]:
    """By bisection. Where that would see too few wins, the target is the default above par."""
    target = GamblingView(regret, delta, par=par).aim(problem).target
    # Twice the chance that was asked for keeps the quantile clear of the losers.
    chance = min(2 * delta, 0.5)
    if episodes * chance < _LEAST_WINS or known > _OUT_OF_REACH * target:
        return {"target": target, "tries": 0}
    reached, factor = {}, 2.0
    for _ in range(_TRIES):
        gambler = AimedGambler(regret, target, par).roughly()
        regrets = pilot(problem, learner, gambler, regret, episodes)
        reached[target] = level = float(np.quantile(regrets, 1 - chance))
        target = par + (target - par) * (factor if level > target else 1 / factor)
        factor = math.sqrt(factor)
    return {"target": max(reached, key=reached.__getitem__), "tries": _TRIES}
