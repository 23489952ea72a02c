"""A program in words: one step for each phase."""

import numpy as np

from bco_gym.losses.raised import level_unit
from bco_gym.moves.language import DIRECTIONS, SIGNALS, Move
from bco_gym.moves.observer import side_of
from bco_gym.moves.program import Phase, Program, Rhythm, Trigger
from bco_gym.problem import Problem

_DIRECTIONS = {
    "center": "the way from the comparator to the centre",
    "leader": "the best point's part across the centre's direction",
    "chase": "the way from the best point so far to the centre",
    "step": "the centre's last move",
    "drift": "the centre's recent drift",
    "mean_tilt": "the mean tilt so far",
    "last_tilt": "the last tilt",
    "turn": "the last tilt turned by a right angle",
    "query": "the last query's direction",
    "noise": "a fresh random direction",
    "corner": "the way from the centre to the far corner of K on its side",
    "blind_axis": "the axis that has been probed least",
}
_BENDS = {"bend_last": "the last query", "bend_older": "the query before the last"}
_LONGEST_VECTOR = 8


def steps(program: Program, problem: Problem) -> list[str]:
    words = _Words(program, problem)
    lasts = [*(phase.start - 1 for phase in program.phases[1:]), None]
    return [words.phase(phase, last) for phase, last in zip(program.phases, lasts, strict=True)]


class _Words:
    def __init__(self, program: Program, problem: Problem) -> None:
        self.problem, self.tip, self.aim = problem, program.tip, np.array(program.aim)
        self.side = side_of(self.aim[None] / np.linalg.norm(self.aim))[0]

    def phase(self, phase: Phase, last: int | None) -> str:
        if last is None:
            when = f"From round {phase.start:,}" if phase.start > 1 else "In every round"
        else:
            when = (
                f"Round {last:,}" if last == phase.start else f"Rounds {phase.start:,} to {last:,}"
            )
        step = f"{when}: {self.move(phase.usual)}."
        if phase.rule:
            rule = (
                _rhythm(phase.rule) if isinstance(phase.rule, Rhythm) else self.trigger(phase.rule)
            )
            step += f" But {rule}, {self.move(phase.special)}."
        return step

    def trigger(self, rule: Trigger) -> str:
        after = f", and for {rule.linger - 1:,} more rounds" if rule.linger > 1 else ""
        if rule.signal == "coin":
            chance = 1 - rule.threshold if rule.above else rule.threshold
            return f"with a chance of {chance:.3g} in each round{after}"
        words = SIGNALS[rule.signal].words.replace("the aim", vector(self.aim))
        words = words.replace("the side", vector(self.side)).replace("leader", "best point")
        if rule.signal.endswith("_for") and not rule.above and 0 < rule.threshold <= 1:
            return f"whenever the centre has just {words.rpartition(' ')[2]}{after}"
        return (
            f"whenever {words} is {'above' if rule.above else 'below'} {rule.threshold:.3g}{after}"
        )

    def move(self, move: Move) -> str:
        clauses = [*self._tilt(move), *self._shapes(move), *self._levels(move)]
        return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))

    def _tilt(self, move: Move) -> list[str]:
        weights = {name: weight for name in DIRECTIONS if (weight := getattr(move, name))}
        length = move.size * (1 - move.cone) * self.problem.tilt_budget
        if not (weights and length):
            flat = "make the loss flat at the centre" if move.hold == 1 else "do not tilt"
            return [flat] if move.hold in (0, 1) else [self._hold(move)]
        strength = "" if move.size == 1 else f" with a slope of {length:.3g}"
        verb = "play the row whose gradient goes furthest" if self.problem.family.table else "tilt"
        clauses = [f"{verb}{strength} {self._mix(weights)}"]
        if move.across and weights.keys() - {"aim"}:
            part = f"{move.across:.0%} of the other directions' part along {vector(self.aim)}"
            clauses += [f"remove {part}"]
        for name, query in _BENDS.items():
            if (factor := 1 + getattr(move, name)) != 1:
                change = {0: "remove", -1: "reverse"}.get(factor, "multiply")
                by = f" by {factor:.3g}" if change == "multiply" else ""
                clauses += [f"{change} the tilt's part along {query}{by}"]
        return [*clauses, self._hold(move)] if move.hold else clauses

    def _mix(self, weights: dict[str, float]) -> str:
        fixed = {"aim": self.aim, "side": self.side}
        terms = []
        for name, weight in sorted(weights.items(), key=lambda item: -abs(item[1])):
            words = vector(np.sign(weight) * fixed[name]) if name in fixed else _DIRECTIONS[name]
            way = "against" if weight < 0 and name not in fixed else "along"
            terms.append(f"{way} {words}" + (f" (weight {abs(weight):.3g})" * (len(weights) > 1)))
        return " and ".join(terms)

    def _hold(self, move: Move) -> str:
        share = "" if move.hold == 1 else f"{move.hold:.0%} of "
        return f"cancel {share}the bowl's slope at the centre"

    def _shapes(self, move: Move) -> list[str]:
        clauses = []
        if move.cone:
            towards = vector(np.sign(self.tip) * self.aim)
            tip = f"{abs(self.tip):.0%} of the way to the wall along {towards}"
            slope = move.cone * self.problem.tilt_budget
            clauses += [
                f"add a cone of slope {slope:.3g} with its tip {tip if self.tip else 'at 0'}"
            ]
        if move.kink:
            where = "at" if move.kink == 1 else "just behind"
            clauses += [f"fold the tilt back in a kink {where} the centre"]
        return clauses

    def _levels(self, move: Move) -> list[str]:
        unit = level_unit(self.problem)

        def change(level: float) -> str:
            return f"{'raise' if level > 0 else 'lower'} the loss by {abs(level) * unit:.3g}"

        clauses = {
            change(move.level): move.level,
            f"{change(move.ramp)} more in each round": move.ramp,
            f"add ±{abs(move.flicker) * unit:.3g} at random": move.flicker,
            f"{change(move.echo)} if the last query lay along {vector(self.aim)} and do the "
            "opposite if not": move.echo,
            f"take {move.still:.0%} of the value at the centre off the loss": move.still,
        }
        return [clause for clause, used in clauses.items() if used]


def _rhythm(rule: Rhythm) -> str:
    span = "the first round" if rule.span == 1 else f"the first {rule.span:,} rounds"
    if rule.growth == 1:
        start = f", counted from round {rule.shift + 1:,}" if rule.shift else ""
        return f"in {span} of every {rule.period:,}{start}"
    grows = "the same share" if rule.span_grows else "as many"
    return (
        f"in {span} of a period of {rule.period:,} from round {rule.shift + 1:,}, and in {grows} "
        f"of each later period, which is {rule.growth:g} times as long as the last"
    )


def vector(entries: np.ndarray) -> str:
    """Short ones in full. The file has the entries of a long one."""
    used = np.flatnonzero(entries)
    if len(entries) <= _LONGEST_VECTOR:
        return "(" + ", ".join(f"{entry + 0.0:.2g}" for entry in entries).replace("-", "−") + ")"
    if len(used) == 1:
        return f"{'−' * int(entries[used[0]] < 0)}e_{used[0] + 1}"
    return f"a fixed vector that begins {vector(entries[:3])}"
