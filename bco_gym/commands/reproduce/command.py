"""The options of `reproduce`, and its experiments in the order of the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bco_gym.commands.function import command
from bco_gym.commands.options import Stored, changed_options, command_line
from bco_gym.commands.reproduce import assumptions, proof, regrets
from bco_gym.commands.reproduce.growth import (
    RISKY,
    episodes_at,
    logarithmic,
    power_law,
    sweep,
    tail_sweep,
)
from bco_gym.commands.reproduce.lab import ATTACKS, FULL, QUICK, Lab, Sizes
from bco_gym.commands.reproduce.result import (
    Charts,
    Claim,
    ReproduceResult,
    headline,
    rows,
    summary,
)
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.view import View
from bco_gym.errors import InputError
from bco_gym.loading.setting import Setting, make_problem
from bco_gym.problem import REGRETS
from bco_gym.runs.estimate import REPORT, Workload
from bco_gym.search.gamblers import unaimed


@dataclass(frozen=True, kw_only=True)
class ReproduceOptions(Stored):
    quick: bool = False
    """Play smaller problems and fewer episodes, in about a fifth of the time."""
    learner: object = "ogd-two-point"
    """Another implementation of Algorithm 1 to test the claims on."""


@command(ReproduceOptions, View(summary, headline, rows, report_figures))
def reproduce(options: ReproduceOptions) -> ReproduceResult:
    """Check the paper's claims one by one."""
    learner = options.load("learner", options.learner, make_problem())
    if learner.player.feedback != "two-point":
        raise InputError(f"The claims are about two-point feedback, which {learner.label} has not.")
    sizes, config = QUICK if options.quick else FULL, {"learner": learner.identity}
    with open_run("reproduce", options, config | {"quick": options.quick}) as runner:
        lab = Lab(learner, sizes, options.seed, runner)
        runner.announce(_workload(lab))
        claims = _claims(lab)
        result = ReproduceResult(learner.label, sizes.delta, sizes.episodes, claims)
        repeat = command_line("reproduce", changed_options(options))
        return publish(options, runner.folder, result, Charts(repeat))


Ladder = tuple[str, str, Sequence[float], Callable[[Any], Setting]]
"""The symbol that varies, what is held, its values, and the problem at each."""


def _ladders(sizes: Sizes) -> list[Ladder]:
    long, at = sizes.sweep_horizon, f"T = {sizes.sweep_horizon:,}"
    plane = partial(Setting, dim=2, horizon=long)
    return [
        ("T", "d = 8, G = 4, μ = 1", sizes.horizons, lambda value: Setting(horizon=value)),
        ("d", f"{at}, G = 4, μ = 1", sizes.dims, lambda dim: Setting(dim=dim, horizon=long)),
        ("G", f"d = 2, {at}, μ = 1", (8, 12, 16, 24, 32), lambda slope: plane(lipschitz=slope)),
        ("1/μ", f"d = 2, {at}, G = 4", (2, 3, 4, 6, 8), lambda flatness: plane(mu=1 / flatness)),
    ]


def _workload(lab: Lab) -> Workload:
    """The sweeps, beside which the other claims take little time."""
    for *_, values, setting in _ladders(lab.sizes):
        for value in values:
            yield from lab.workload(setting(value), ATTACKS, lab.sizes.delta, lab.sizes.episodes)
    for delta in lab.sizes.deltas:
        for kind in REGRETS:
            yield from lab.workload(RISKY, [unaimed(kind)], delta, episodes_at(delta))
    yield REPORT


def _claims(lab: Lab) -> list[Claim]:
    swept = [sweep(lab, *ladder) for ladder in _ladders(lab.sizes)]
    (by_horizon, _), (by_dim, played), (by_slope, _), (by_flatness, _) = swept
    by_risk = tail_sweep(lab)
    return [
        logarithmic("log T", "The quantile of regret grows like log T, not √T.", by_horizon),
        power_law(
            "d, not d²", "It grows like d, where earlier bounds have d².", by_dim, 1, rival=2
        ),
        power_law("G²", "It grows like G², where convex losses have G.", by_slope, 2, rival=1),
        power_law("1/μ", "It grows like 1/μ, where convex losses have no μ.", by_flatness, 1, 0),
        logarithmic("log(1/δ)", "It grows at most like log(1/δ), not like 1/√δ.", by_risk),
        regrets.side_by_side(by_dim, lab.worst_means(played)),
        regrets.price_of_hindsight(by_dim),
        regrets.least_constant([by_horizon, by_dim, by_slope, by_flatness, by_risk]),
        *proof.claims(lab),
        *assumptions.claims(lab),
    ]
