"""From a good program to programs that may be better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from bco_gym.moves.language import DIRECTIONS, LEVELS, LIMITS, NEUTRAL, PARTS, SIGNALS, Move
from bco_gym.moves.program import Phase, Program, Rhythm, Trigger, parts_of
from bco_gym.problem import Problem
from bco_gym.search.drawing import Drawing, with_move

MOST_PHASES = 4


@dataclass(frozen=True)
class Mutations:
    draw: Drawing
    donors: Sequence[Program]
    """Other good programs, which may lend a phase."""

    def child(self, program: Program) -> Program:
        weights: dict[Callable[[Program], Program], float] = {
            self.nudge_move: 20,
            self.nudge_rule: 20,
            self.nudge_start: 10,
            self.add_direction: 8,
            self.add_direction_everywhere: 3,
            self.new_move: 8,
            self.new_rule: 6,
            self.add_level: 3,
            self.add_bend: 3,
            self.drop_parts: 6,
            self.drop_phase: 4,
            self.add_lure: 4,
            self.add_opening: 8,
            self.finish_with_push: 4,
            self.split_phase: 4,
            self.borrow_phase: 3,
            self.turn_aim: 6,
        }
        for _ in range(self.draw.rng.choice((1, 1, 1, 2, 2, 3))):
            program = tidy(self.draw.pick(weights)(program), self.draw.problem)
        return program

    def nudge_move(self, program: Program) -> Program:
        def nudged(move: Move) -> Move:
            name, step = self.draw.rng.choice([*parts_of(move), "size"]), self._step()
            value = getattr(move, name)
            if name in LEVELS[:-1]:
                return move._replace(**{name: value * math.exp(6 * step)})
            return move._replace(**{name: value + 2 * step * max(abs(value), 0.1)})

        return self._in_a_move(program, nudged)

    def add_direction_everywhere(self, program: Program) -> Program:
        """A drift in all moves moves the leader, and hardly changes what the phases do."""
        name, step = self.draw.rng.choice(("aim", "side", "chase", "mean_tilt")), 2 * self._step()
        return program.with_moves(lambda move: move._replace(**{name: getattr(move, name) + step}))

    def add_direction(self, program: Program) -> Program:
        name = self.draw.rng.choice([*DIRECTIONS, "aim", "aim", "chase", "center", "side", "hold"])

        def mixed(move: Move) -> Move:
            return move._replace(**{name: getattr(move, name) + 3 * self._step()})

        return self._in_a_move(program, mixed)

    def new_move(self, program: Program) -> Program:
        """Half of the time, the new tilt keeps the old move's level."""

        def replaced(move: Move) -> Move:
            kept = LEVELS if self.draw.rng.random() < 0.5 else ()
            return self.draw.move()._replace(**{name: getattr(move, name) for name in kept})

        return self._in_a_move(program, replaced)

    def drop_parts(self, program: Program) -> Program:
        def plainer(move: Move) -> Move:
            dropped = (name for name in parts_of(move) if self.draw.rng.random() < 0.4)
            return move._replace(**{name: getattr(NEUTRAL, name) for name in dropped})

        return self._in_a_move(program, plainer)

    def add_level(self, program: Program) -> Program:
        return self.draw.applied(program, self.draw.level(), self._place(program))

    def add_bend(self, program: Program) -> Program:
        return self.draw.applied(program, self.draw.bend(), self._place(program))

    def nudge_rule(self, program: Program) -> Program:
        ruled = [k for k, phase in enumerate(program.phases) if phase.rule]
        if not ruled:
            return self.nudge_move(program)
        place = self.draw.rng.choice(ruled)
        phase, rule = program.phases[place], program.phases[place].rule
        assert rule is not None
        rule = self._rhythm_near(rule) if isinstance(rule, Rhythm) else self._trigger_near(rule)
        return _with_phase(program, place, phase._replace(rule=rule))

    def new_rule(self, program: Program) -> Program:
        place = self._place(program)
        phase = program.phases[place]
        drawn = self.draw.phase(phase.start)
        special = phase.special if phase.rule and self.draw.rng.random() < 0.6 else drawn.special
        return _with_phase(program, place, phase._replace(special=special, rule=drawn.rule))

    def nudge_start(self, program: Program) -> Program:
        if len(program.phases) == 1:
            return self.add_lure(program)
        place = self.draw.rng.randrange(1, len(program.phases))
        before, phase = program.phases[place - 1 : place + 1]
        shift = before.start + self._count_near(phase.start - before.start) - phase.start
        # The later phases either keep their lengths, or their places.
        moved = range(place, len(program.phases) if self.draw.rng.random() < 0.5 else place + 1)
        phases = (
            p._replace(start=p.start + shift * (k in moved)) for k, p in enumerate(program.phases)
        )
        return program._replace(phases=tuple(phases))

    def drop_phase(self, program: Program) -> Program:
        place, phases = self._place(program), program.phases
        return program._replace(phases=phases[:place] + phases[place + 1 :] or phases)

    def add_lure(self, program: Program) -> Program:
        """A learner that is first drawn to the far wall, and then stalled, loses twice as much."""
        length = self.draw.rounds(1, self.draw.problem.horizon / 4)
        lure = Phase(1, Move(aim=self.draw.rng.choice((-1.0, -1.0, 1.0))))
        return self._after(lure, length, program)

    def add_opening(self, program: Program) -> Program:
        """A spell of one move may spoil the learner's state, which the program then exploits."""
        draw = self.draw
        length = draw.rng.choice((draw.rounds(2, draw.problem.horizon / 2), 1 + draw.late() // 2))
        lent = draw.rng.choice(draw.rng.choice(self.donors).phases)._replace(start=1)
        opening = lent if draw.rng.random() < 0.3 else Phase(1, draw.opening())
        return self._after(opening, length, program)

    def finish_with_push(self, program: Program) -> Program:
        """The opening may have broken the learner for good, and a plain push then gains most."""
        start = 1 + self.draw.rounds(2)
        kept = (phase for phase in program.phases if phase.start < start)
        return program._replace(phases=(*kept, Phase(start, Move(aim=self.draw.sign()))))

    def split_phase(self, program: Program) -> Program:
        """From some round on, the phase goes on reversed, changed, or as a new one."""
        start = 1 + self.draw.rng.choice((self.draw.rounds(), self.draw.late()))
        phase = [p for p in program.phases if p.start <= start][-1]._replace(start=start)
        alone = program._replace(phases=(phase,))
        changes = (_reversed, self.nudge_move, self.nudge_rule, self.add_direction)
        [changed] = self.draw.rng.choice(changes)(alone).phases
        changed = self.draw.pick({changed: 4, self.draw.phase(start): 1})
        return program._replace(phases=(*program.phases, changed))

    def borrow_phase(self, program: Program) -> Program:
        lent = self.draw.rng.choice(self.draw.rng.choice(self.donors).phases)
        place = self._place(program)
        return _with_phase(program, place, lent._replace(start=program.phases[place].start))

    def turn_aim(self, program: Program) -> Program:
        """A little to one side, towards the axes that it favours already, or anywhere."""
        rng, aim = self.draw.rng, program.aim
        spread = self.draw.between(0.05, 1) * max(map(abs, aim))
        aims = {
            tuple(entry + rng.gauss(0, spread) for entry in aim): 4,
            tuple(entry**3 for entry in aim): 1,
            self.draw.aim(): 2,
        }
        tip = rng.choice((program.tip, program.tip + self._step(), self.draw.tip()))
        return program._replace(aim=self.draw.pick(aims), tip=min(max(tip, -1.0), 1.0))

    def _after(self, opening: Phase, length: int, program: Program) -> Program:
        """The program's phases either wait for the opening, or keep their places."""
        delay = self.draw.rng.choice((0, length))
        later = (p._replace(start=max(p.start + delay, length + 1)) for p in program.phases)
        return program._replace(phases=(opening, *later))

    def _rhythm_near(self, rule: Rhythm) -> Rhythm:
        period = max(2, self._count_near(rule.period))
        nearby = {
            rule._replace(period=period): 3,
            rule._replace(period=period, span=max(1, round(rule.span * period / rule.period))): 2,
            rule._replace(span=self._count_near(rule.span)): 5,
            rule._replace(shift=self._count_near(rule.shift + 1) - 1): 3,
            rule._replace(growth=max(1.0, rule.growth + self._step() * rule.growth / 2)): 0.7,
            rule._replace(span_grows=not rule.span_grows): 0.5 * (rule.growth > 1),
        }
        return self.draw.pick(nearby)

    def _trigger_near(self, rule: Trigger) -> Trigger:
        scale = SIGNALS[rule.signal].scale or 0.3
        threshold = rule.threshold + 2 * self._step() * max(abs(rule.threshold), scale / 4)
        nearby = {
            rule._replace(threshold=threshold): 5,
            rule._replace(linger=self._count_near(rule.linger)): 3,
        }
        return self.draw.pick(nearby)

    def _count_near(self, count: int) -> int:
        step = self._step()
        return max(1, count + int(math.copysign(max(1, abs(count * math.expm1(2 * step))), step)))

    def _step(self) -> float:
        return self.draw.between(0.02, 0.6) * self.draw.rng.gauss()

    def _place(self, program: Program) -> int:
        """A phase. The longer ones are likelier."""
        weights = [math.sqrt(length) for length in lengths(program, self.draw.problem.horizon)]
        return self.draw.rng.choices(range(len(weights)), weights)[0]

    def _in_a_move(self, program: Program, change: Callable[[Move], Move]) -> Program:
        """In one move, or sometimes alike in both moves of a phase."""
        place = self._place(program)
        phase = program.phases[place]
        which = self.draw.rng.randrange(len(phase.moves))
        return _with_phase(program, place, with_move(phase, which, change(phase.moves[which])))


def lengths(program: Program, horizon: int) -> list[int]:
    """Of the phases, in rounds."""
    starts = [phase.start for phase in program.phases]
    return [max(1, b - a) for a, b in zip(starts, [*starts[1:], horizon + 1], strict=True)]


def tidy(program: Program, problem: Problem) -> Program:
    """Legal, short enough to print, and without what does nothing."""
    by_start = {max(1, p.start): p for p in program.phases if p.start <= problem.horizon}
    ordered = [by_start[start] for start in sorted(by_start)] or [program.phases[0]]
    # One episode's losses are all of one kind, and a table's rows have neither level nor shape.
    unplayed: tuple[str, ...] = ("cone",) if any(move.kink for move in program.moves) else ()
    unplayed = ("hold", *LEVELS, "cone", "kink") if problem.family.table else unplayed
    phases: list[Phase] = []
    for phase in ordered[:MOST_PHASES]:
        usual, special = _tidy_move(phase.usual, unplayed), _tidy_move(phase.special, unplayed)
        rule = _tidy_rule(phase.rule) if special != usual else None
        phase = Phase(phase.start if phases else 1, usual, special if rule else NEUTRAL, rule)
        if not phases or phase[1:] != phases[-1][1:]:
            phases.append(phase)
    longest = max(map(abs, program.aim))
    aim = tuple(round(entry / longest, 2) + 0.0 for entry in program.aim)
    has_cone = any(move.cone for phase in phases for move in phase.moves)
    return Program(tuple(phases), aim, round(program.tip, 3) + 0.0 if has_cone else 0.0)


@lru_cache(maxsize=8192)
def _tidy_move(move: Move, unplayed: tuple[str, ...]) -> Move:
    values = dict(zip(PARTS, move, strict=True)) | dict.fromkeys(unplayed, 0.0)
    largest = max(abs(values[name]) for name in DIRECTIONS)
    if not largest or values["size"] <= 0:
        values |= dict.fromkeys((*DIRECTIONS, "size", "across", "kink"), 0.0)
        values |= dict.fromkeys(("bend_last", "bend_older", "bend_next"), 0.0)
    for name, value in values.items():
        if value:
            low, high = LIMITS[name]
            value = value / largest if name in DIRECTIONS else min(max(value, low), high)
            values[name] = rounded(value)
    return Move(**values)


def _tidy_rule(rule: Rhythm | Trigger | None) -> Rhythm | Trigger | None:
    if isinstance(rule, Trigger):
        return rule._replace(threshold=rounded(rule.threshold))
    if rule and (growth := rounded(rule.growth)) > 1:
        return rule._replace(growth=growth)
    return rule and Rhythm(rule.period, min(rule.span, max(1, rule.period - 1)), rule.shift)


def rounded(value: float, digits: int = 3) -> float:
    """To so many significant digits, and never to -0."""
    return float(f"{value:.{digits}g}") + 0.0


def _reversed(program: Program) -> Program:
    [phase] = program.phases
    usual, special = (move._replace(aim=-move.aim) for move in (phase.usual, phase.special))
    return program._replace(phases=(phase._replace(usual=usual, special=special),))


def _with_phase(program: Program, place: int, phase: Phase) -> Program:
    return program._replace(phases=(*program.phases[:place], phase, *program.phases[place + 1 :]))
