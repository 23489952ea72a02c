"""Short-form learners as one batch, against their plain objects."""

import runpy
from functools import partial

import numpy as np
from measuring import EXAMPLES, call, main, match, row, seconds

from bco_gym.vectoriser import vectorise

MyLearner = runpy.run_path(str(EXAMPLES / "my_learner.py"))["MyLearner"]
HORIZON = 1000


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


def stress():
    """Both get the budgets of a batched learner. A small run first compiles the kernels."""
    learners = f"{EXAMPLES}/my_learner.py:MyLearner", "ogd-two-point"
    call("stress", learner=learners[0], horizon=64, tune_rounds=10**5)
    ours, built_in = seconds(*(partial(call, "stress", learner=x) for x in learners), repeats=1)
    shown = f"{ours / built_in:.1f}× the time ({ours:.0f} against {built_in:.0f} s)"
    row("default `stress` on the example, against Algorithm 1", shown, "3×", ours <= 3 * built_in)


def vectorised():
    compare("`examples/my_learner.py`", MyLearner, 25)
    compare("a learner that branches in most rounds", Branching, 10)
    compare("the same with a list that keeps growing", Recording, 10)
    stress()


if __name__ == "__main__":
    main([vectorised])
