"""What an attack exploits. Each finding is a measurement, and no attack's name has a say."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from bco_gym.explanation.gauges import LAGS, LEAST_TWINS, Gauges
from bco_gym.explanation.simplifications import with_levels_times, without
from bco_gym.moves.language import BENDS, LEVELS
from bco_gym.moves.program import Program
from bco_gym.prediction import DirectionPredictor
from bco_gym.problem import Problem
from bco_gym.protocols import Feedback
from bco_gym.report.text import number, percent
from bco_gym.search.worst_case import WorstCase

ABLATIONS: dict[str, Callable[[Program], Program]] = {
    "whole": lambda program: program,
    "no levels": partial(without, LEVELS),
    "low levels": partial(with_levels_times, 0.01),
    "no bends": partial(without, (*BENDS, "query")),
    "no kinks": partial(without, ("kink",)),
}
_NEEDED = 1.5
"""A part is needed if the attack forces so many times more with it than without."""


@dataclass(frozen=True)
class Finding:
    kind: str
    """The name of the weakness, such as noisy-steps."""
    text: str
    """The weakness and its measurement, in words."""


@dataclass(frozen=True)
class Examination:
    problem: Problem
    feedback: Feedback
    gauges: Gauges
    ablations: Mapping[str, float]
    """What the counterexample forces after each of `ABLATIONS`. Empty where there is none."""
    predictor: DirectionPredictor | None

    def findings(self) -> Iterator[Finding]:
        yield from self._needs()
        hidden = [*self._directions()]
        yield from hidden
        yield from self._probes()
        # The steps may cost nothing beside the queries, and at a kink no one slope is the true one.
        if self.gauges.probing < 0.9 * self.gauges.regret and not self._without("no kinks"):
            responses = [*self._responses()] if self.gauges.twins >= LEAST_TWINS else []
            yield from responses
            # A centre that gets nowhere is explained already if the slope is hidden or unheard.
            if not (hidden or responses or self._without("no bends")):
                yield from self._drift()

    @property
    def _when(self) -> str:
        return "In rounds {:,} to {:,}".format(*self.gauges.rounds)

    @property
    def _stalls(self) -> bool:
        """Whether there was a way downhill, which the centre hardly took."""
        return self.gauges.pull > 0.05 and self.gauges.progress < 0.3

    def _without(self, ablation: str) -> str:
        """Both figures in words, where the part is needed."""
        whole, rest = self.ablations.get("whole", 0.0), self.ablations.get(ablation, np.inf)
        return f"from {number(whole)} to {number(rest)}" if whole > _NEEDED * max(rest, 0) else ""

    def _needs(self) -> Iterator[Finding]:
        if fall := self._without("no levels"):
            low = number(self.ablations["low levels"])
            yield Finding(
                "level-sensitive",
                "A constant added to the loss changes no regret, but it changes what this learner "
                f"does. Without its constants the attack's regret falls {fall}, and with a "
                f"hundredth of them it is {low}.",
            )
        if fall := self._without("no kinks"):
            yield Finding(
                "one-sided-differences",
                "The learner takes a kink at its centre for a slope, as a difference to one side "
                f"does. Without its kinks the attack's regret falls {fall}.",
            )

    def _directions(self) -> Iterator[Finding]:
        if self.feedback not in ("one-point", "two-point"):
            return
        seen, fall = self.predictor, self._without("no bends")
        if seen and seen.explained - seen.explained_by_bias >= (0.02 if fall else 0.05):
            yield Finding(
                "foreseeable-directions",
                f"{seen.explained:.0%} of each direction can be foreseen from {seen.source}.",
            )
        elif self.gauges.attention < 0.5:
            yield Finding(
                "blind-direction",
                f"{self._when}, the queries saw {self.gauges.attention:.1%} as much of the "
                "gradient as uniform directions would.",
            )
        elif fall:
            yield Finding(
                "mixes-rounds",
                "Its directions could not be foreseen, yet the attack gains by reacting to earlier "
                f"queries: without that its regret falls {fall}. So a step depends on an earlier "
                "round's query, as if the loss had stood still.",
            )

    def _probes(self) -> Iterator[Finding]:
        gauges, usual = self.gauges, self.problem.probe_radius
        if gauges.probing > gauges.regret / 4 > 0 and gauges.radius > 2 * usual:
            # One query needs a wide radius to keep its variance down.
            rival = "" if self.feedback == "one-point" else f" Algorithm 1's lie at {usual:.2g}."
            yield Finding(
                "wide-probes",
                f"{self._when}, the queries lay {gauges.radius:.2g} from the centre, and that "
                f"alone cost {number(gauges.probing)} of the {number(gauges.regret)} that were "
                f"lost.{rival}",
            )

    def _responses(self) -> Iterator[Finding]:
        gauges, rule = self.gauges, "1/(μt)" if self.problem.mu else "D/(G√(dt))"
        if stretches := self.problem.stretches:
            rule = f"D/(G√(dn)) for stretches of n = {self.problem.horizon // stretches:,} rounds"
        tried = f"{self._when}, the learner was told the opposite slope in one round at a time."
        if gauges.ignored + gauges.undone > 0.25:
            fates = {
                f"its centres stayed exactly the same, for up to {LAGS} rounds": gauges.ignored,
                "its centre moved, but was back on its old path a round later": gauges.undone,
            }
            told = (
                f"In {percent(x)} of the tries, {fate}." for fate, x in fates.items() if x > 0.1
            )
            yield Finding("ignores-rounds", " ".join([tried, *told]))
            tried = f"{self._when}, the other tries showed how it answers a slope."
        if gauges.ignored + gauges.undone > 0.9 or self.feedback == "one-point":
            return
        if gauges.agreement < -0.5:
            yield Finding("steps-uphill", f"{tried} Its centre answered by moving uphill.")
            return
        times = f"{gauges.gain:,.0f}" if gauges.gain > 10 else f"{gauges.gain:.2g}"
        size = f"Its centre answered with {times} times the textbook step of {rule}"
        late = f", and half of that came only after {gauges.delay + 1:.0f} rounds"
        size += late if gauges.delay > 0 else ""
        if gauges.gain < 0.4 or (gauges.delay > (0 if self._stalls else 3) and gauges.gain < 4):
            yield Finding("slow-to-move", f"{tried} {size}.")
        elif gauges.gain > 4:
            yield Finding("noisy-steps", f"{tried} {size}.")
        if gauges.power < 0.5 and gauges.gain <= 4:  # K cuts long steps short, whatever the slope.
            yield Finding(
                "distorts-slopes",
                f"{self._when}, its steps hardly grew with the slope that it measured: they went "
                f"as its power {round(gauges.power, 1) + 0.0:g}, where an unbiased step goes as "
                "its power 1. Many flat losses can thus outweigh a few steep ones.",
            )

    def _drift(self) -> Iterator[Finding]:
        gauges = self.gauges
        if not self._stalls or gauges.twins < LEAST_TWINS or self.feedback == "one-point":
            return
        went = (
            f"{self._when}, the centre answered each slope, yet on average it went "
            f"{percent(max(gauges.progress, 0))} as far downhill as projected descent would."
        )
        if gauges.at_wall > 0.7:
            yield Finding(
                "wrong-projection",
                f"{went} It stayed at K's wall, in a place that a true projection leaves.",
            )
        else:
            yield Finding("biased-steps", f"{went} So something other than the slope pulls it.")


def rare_failure(case: WorstCase, usual_most: float) -> Iterator[Finding]:
    """A few episodes that end far above the rest, and above all of the baseline's."""
    kind, failures = case.objective.regret, []
    for sample in (case.fresh[kind], *(trial[kind] for trial in case.trials)):
        low, median, high = np.quantile(sample, [0.15, 0.5, 0.85])
        failed = sample[sample > max(1.5 * usual_most, high + abs(median) / 2 + 5 * (high - low))]
        if len(failed):
            failures.append((float(failed.max()), len(failed), len(sample), float(median)))
    if failures:
        most, count, episodes, middle = max(failures)
        yield Finding(
            "rare-failure",
            f"Under one attack, {count:,} of {episodes:,} episodes ended far above the rest, at up "
            f"to {number(most)} where the median was {number(middle)}.",
        )
