"""Short-form learners as one batch, against their plain objects."""

import contextlib
import runpy
import time
from functools import partial
from unittest import mock

import numpy as np
from measuring import EXAMPLES, call, main, match, row, seconds

from bco_gym.game.match import Match
from bco_gym.runs.witness import Witness
from bco_gym.vectoriser import NotVectorisable, vectorise

MyLearner = runpy.run_path(str(EXAMPLES / "my_learner.py"))["MyLearner"]
HORIZON = 1000
SIZES = [(20, 32), (20, 256), (500, 32), (500, 96), (500, 160), (500, 512), (4000, 96)]


class Branching(MyLearner):
    """It clips steep slopes and slows down where it turns, so episodes part ways in most rounds."""

    last = None

    def tell(self, values):
        self.t += 1
        gradient = self.problem.dim * (values[0] - values[1]) / (2 * self.radius**2) * self.offset
        length = np.linalg.norm(gradient)
        if length > self.problem.lipschitz:
            gradient = gradient * (self.problem.lipschitz / length)
        if self.last is not None and gradient @ self.last < 0:
            self.gain = max(1.0, 0.9 * self.gain)
        else:
            self.gain = min(2.0, 1.1 * self.gain)
        self.last = gradient
        moved = self.center - self.gain / (self.problem.mu * self.t) * gradient
        self.center = self.shrink * self.problem.domain.project(moved / self.shrink)


class Recording(Branching):
    """It also keeps its whole past."""

    def tell(self, values):
        super().tell(values)
        vars(self).setdefault("history", []).append((self.center, values[0]))


def compare(work, learner, target):
    """Each side plays `greedy` at the batch size that a command would give it."""
    game = match(2, learner, horizon=HORIZON)
    sides = [game.learner, vectorise(game.learner, game.problem)]
    sizes = [match(2, side, horizon=HORIZON).play(1).batch_size() for side in sides]
    times = seconds(
        *(
            lambda side=side, size=size: match(size, side, horizon=HORIZON).play()
            for side, size in zip(sides, sizes, strict=True)
        ),
        repeats=2,
    )
    plain, ours = (1e9 * taken / (size * HORIZON) for taken, size in zip(times, sizes, strict=True))
    shown = f"{plain / ours:.0f}× as fast ({ours:.0f} against {plain:,.0f} ns a round)"
    row(f"{work}, against its plain objects", shown, f"{target}×", plain / ours >= target)


def guards():
    """In one process, so that the time inside the checks can be told from the rest."""
    options = {"learner": f"{EXAMPLES}/my_learner.py:MyLearner", "workers": 1}
    call("stress", horizon=64, tune_rounds=10**5, **options)
    inside = []

    def timed(owner, name):
        check = getattr(owner, name)

        def work(*arguments):
            began = time.process_time()
            answer = check(*arguments)
            inside.append(time.process_time() - began)
            return answer

        return mock.patch.object(owner, name, work)

    with timed(Match, "check_plainly"), timed(Witness, "check_played"):
        began = time.process_time()
        call("stress", **options)
        whole = time.process_time() - began
    share = sum(inside) / whole
    shown = f"{share:.1%} ({sum(inside):.1f} of {whole:.0f} s)"
    row("the guards' share of a default `stress` on the example", shown, "15%", share <= 0.15)


class Logs(MyLearner):
    """Each call of a batch copies its dict, but only after 400 rounds."""

    def tell(self, values):
        super().tell(values)
        if self.t > 400:
            vars(self).setdefault("log", {})[self.t] = {"center": self.center}


class Samples(MyLearner):
    """It writes to a random row of a large array, and then branches."""

    def __init__(self, problem, rng):
        super().__init__(problem, rng)
        self.samples = np.zeros((2000, problem.dim))

    def tell(self, values):
        super().tell(values)
        self.samples[self.rng.integers(len(self.samples))] = self.center
        self.gain = 1.5 if values[0] > values[1] else 1.4


class LeavesOneByOne(MyLearner):
    def tell(self, values):
        super().tell(values)
        if self.t > 400 and self.rng.random() < 5 / self.problem.horizon:
            self.rng.spawn(1)


class LeavesAtTheEnd(MyLearner):
    def tell(self, values):
        super().tell(values)
        if self.t == self.problem.horizon > 400:
            self.rng.spawn(1)


class BranchesAndLeavesAtTheEnd(LeavesAtTheEnd, Branching):
    pass


def awkward():
    """Learners that pass a trial of 400 rounds, and are then bad for a batch."""
    learners = [MyLearner, Branching, Logs, Samples, LeavesOneByOne, LeavesAtTheEnd]
    for learner in [*learners, BranchesAndLeavesAtTheEnd]:
        ratios = {}
        for horizon, episodes in SIZES:
            game = match(2, learner, dim=3, horizon=min(horizon, 400))
            with contextlib.suppress(NotVectorisable):
                sides = [game.learner, vectorise(game.learner, game.problem)]
                games = [partial(match, episodes, x, dim=3, horizon=horizon) for x in sides]
                plain, ours = seconds(*(lambda new=new: new().play() for new in games), repeats=2)
                ratios[horizon, episodes] = ours / plain
        (horizon, episodes), worst = max(ratios.items(), key=lambda item: item[1])
        shown = f"{worst:.2f}× the time, for {episodes} episodes of {horizon} rounds"
        row(
            f"`{learner.__name__}` at its worst, against plain objects", shown, "1.3×", worst <= 1.3
        )


def growth():
    """The time of plain objects is in proportion to the horizon."""
    for learner in (MyLearner, Recording):
        games = []
        for horizon in (500, 5000):
            game = match(2, learner, dim=3, horizon=horizon)
            player = vectorise(game.learner, game.problem)
            games.append(partial(match, 1024, player, dim=3, horizon=horizon))
        short, long = seconds(*(lambda new=new: new().play() for new in games), repeats=2)
        shown = f"{long / short:.1f}× the time"
        row(f"`{learner.__name__}` at 10× the horizon", shown, "about 10×", long <= 12 * short)


def generated():
    """With no trial, no clock and no guard."""
    grammar = runpy.run_path(str(EXAMPLES.parent / "tests" / "vectoriser" / "generated.py"))
    differing, shares = [], []
    for seed in range(3000):
        same, game = grammar["compare"](seed)
        differing += [] if same else [seed]
        shares.append(grammar["share_in_batch"](game))
    shown = f"{len(differing)} differ {differing or ''}, and {np.mean(shares):.0%} of episodes stay"
    row("3,000 generated learners, against their plain objects", shown, "0", not differing)


def vectorised():
    compare("`examples/my_learner.py`", MyLearner, 25)
    compare("a learner that branches in most rounds", Branching, 10)
    compare("the same with a list that keeps growing", Recording, 10)


if __name__ == "__main__":
    main([vectorised, guards, awkward, growth, generated])
