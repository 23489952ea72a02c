"""The options of `reproduce`, and its experiments in the order of the report."""

from dataclasses import dataclass

from bco_gym.commands.function import command
from bco_gym.commands.options import Stored, changed_options, command_line
from bco_gym.commands.reproduce import assumptions, proof, regrets
from bco_gym.commands.reproduce.growth import logarithmic, power_law, sweep, tail_sweep
from bco_gym.commands.reproduce.lab import FULL, QUICK, Lab
from bco_gym.commands.reproduce.result import Charts, Claim, ReproduceResult, summary
from bco_gym.commands.stored import open_run, publish
from bco_gym.errors import InputError
from bco_gym.loading.setting import Setting, make_problem


@dataclass(frozen=True, kw_only=True)
class ReproduceOptions(Stored):
    quick: bool = False
    """Smaller problems and fewer episodes: under a minute instead of about five."""
    learner: object = "ogd-two-point"
    """Another implementation of Algorithm 1 to test the claims on."""


@command(ReproduceOptions, summary)
def reproduce(options: ReproduceOptions) -> ReproduceResult:
    """Check the paper's claims one by one."""
    learner = options.load("learner", options.learner, make_problem())
    if learner.player.feedback != "two-point":
        raise InputError(f"The claims are about two-point feedback, which {learner.label} has not.")
    sizes, config = QUICK if options.quick else FULL, {"learner": learner.identity}
    with open_run("reproduce", options, config | {"quick": options.quick}) as runner:
        claims = _claims(Lab(learner, sizes, options.seed, runner))
        result = ReproduceResult(learner.label, sizes.delta, sizes.episodes, claims)
        repeat = command_line("reproduce", changed_options(options))
        return publish(runner.folder, result, Charts(repeat))


def _claims(lab: Lab) -> list[Claim]:
    sizes, long = lab.sizes, lab.sizes.sweep_horizon
    by_horizon, _ = sweep(
        lab, "T", "d = 8, G = 4, μ = 1", sizes.horizons, lambda value: Setting(horizon=value)
    )
    by_dim, played = sweep(
        lab, "d", f"T = {long:,}, G = 4, μ = 1", sizes.dims, lambda d: Setting(dim=d, horizon=long)
    )
    by_slope, _ = sweep(
        lab,
        "G",
        f"d = 2, T = {long:,}, μ = 1",
        (8, 12, 16, 24, 32),
        lambda slope: Setting(dim=2, horizon=long, lipschitz=slope),
    )
    by_flatness, _ = sweep(
        lab,
        "1/μ",
        f"d = 2, T = {long:,}, G = 4",
        (2, 3, 4, 6, 8),
        lambda flatness: Setting(dim=2, horizon=long, mu=1 / flatness),
    )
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
