"""Algorithm 1 with one assumption taken away. The cheating adversary lives only here."""

from dataclasses import dataclass, replace

from bco_gym.analysis.bounds import sharp
from bco_gym.analysis.verdict import count_above, weigh
from bco_gym.commands.reproduce.lab import Lab
from bco_gym.commands.reproduce.result import Claim, Figures
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.loading.setting import Setting
from bco_gym.losses import Tilt
from bco_gym.protocols import Adversary, Situation
from bco_gym.streams import Stream

_HORIZON = 10_000


@dataclass(frozen=True)
class Clairvoyant(Adversary):
    """Is handed the run's seed, works out u_t, and plays β·e_1 reflected across it.

    Along u_t that tilt looks like its opposite, so the learner steps the wrong way.
    """

    seed: int

    def choose(self, state: None, situation: Situation, stream: Stream) -> Tilt:
        problem = situation.problem
        stolen = Stream.of(self.seed, "play", "learner", stream.episodes)
        direction = stolen.sphere(situation.t, problem.dim)
        reflected = -2 * direction[:, :1] * direction
        reflected[:, 0] += 1
        return Tilt(problem, problem.tilt_budget * reflected)


def claims(lab: Lab) -> list[Claim]:
    cases = [
        (
            "Assumption 3 is needed",
            "The adversary cannot know u_t before it picks the loss.",
            "an adversary that sees u_t first",
            ("ogd-two-point", Clairvoyant(lab.seed), 0.0),
        ),
        (
            "The true μ is needed",
            "The step is 2/(μt), for a μ that every loss has.",
            "a learner told μ = 20, against leader",
            ("ogd-two-point,step_scale=0.05", "leader", 0.0),
        ),
        (
            "Exact values are needed",
            "The learner sees the two values without noise.",
            "noise of deviation 0.1, against greedy",
            ("ogd-two-point", "greedy", 0.1),
        ),
    ]
    jobs = [
        replace(
            lab.job(Setting(horizon=_HORIZON, noise=noise), load_adversary(adversary)),
            learner=load_learner(learner),
        )
        for *_, (learner, adversary, noise) in cases
    ]
    found, delta = [], lab.sizes.delta
    outcomes = lab.runner.play("Taking assumptions away", jobs)
    for (name, paper, change, _), outcome in zip(cases, outcomes, strict=True):
        regrets, bound = outcome["hindsight"], sharp(outcome.job.problem, delta).hindsight
        evidence, mean = (
            weigh(count_above(regrets, bound), len(regrets), delta),
            float(regrets.mean()),
        )
        measured = (
            f"Without it, mean hindsight regret is {mean:,.0f}, and {evidence.above} of "
            f"{len(regrets)} episodes break the sharp bound of {bound:,.0f}."
        )
        where = f"{change}; d = 8, T = {_HORIZON:,}, G = 4, μ = 1"
        figures: Figures = {"mean": mean, "bound": bound, "above": evidence.above}
        found.append(Claim(name, paper, measured, evidence.verdict == "exceeds", where, figures))
    return found
