"""Learners that are written by a seeded grammar, to be played as a batch and as plain objects.

Each statement changes the learner's state, most often in a rare branch. The type and the last bits
of all of that state then move its centre, so any difference shows in the game.
"""

import math
import random
import re

import numpy as np

import bco_gym
from bco_gym.errors import PlayerError
from bco_gym.game.match import Match
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.vectoriser.players import VectorisedLearner

EPISODES, HORIZON, DIM = 32, 20, 3

# A word in capitals is replaced by one of its lines, which are separated by `|`.
WORDS = {
    "N": "self.a | self.b | self.c",
    "V": "self.v | self.w",
    "M": "self.m | self.n",
    "K": "self.rng.integers(3) | int(self.rng.integers(3)) | np.argmax(self.u) | self.t % 3 | -1",
    "LITERAL": """0 | 1 | 2 | -3 | 0.0 | -0.0 | 0.5 | 2.0 | True | False | np.float64(0)
        | np.int64(2) | np.True_ | np.float64(1.5)""",
    "DRAW": """self.rng.random() | self.rng.normal() | self.rng.integers(-2, 3)
        | self.rng.choice(3) | self.rng.uniform(-1, 2) | self.rng.exponential(2.0)
        | self.rng.binomial(3, 0.4)
        | self.rng.choice([0.5, 2.0], p=[0.3, 0.7]) | self.rng.poisson(1.5) | self.rng.laplace()""",
    "ATOM": "N | N | N | slope | float(slope) | self.t | LITERAL | DRAW | V[K] | M[K, K]",
    "X": """ATOM | ATOM | (ATOM + ATOM) | (ATOM * ATOM) | (1.0 * ATOM - ATOM) | abs(ATOM)
        | min(ATOM, ATOM) | max(ATOM, ATOM, LITERAL) | (ATOM > ATOM) | (ATOM == ATOM)
        | ATOM / (1 + abs(ATOM)) | (ATOM // 2) | (ATOM % 3) | float(ATOM) | bool(ATOM)
        | abs(float(slope)) ** 0.3 | np.tanh(1.0 * ATOM) | math.atan(ATOM) | int(3 * slope % 5)
        | (ARRAY @ ARRAY) | np.linalg.norm(ARRAY) | ARRAY.sum() | np.mean(ARRAY) | sum(ARRAY)
        | np.clip(ATOM, -1, 1) | round(slope) | (ATOM if TEST else ATOM) | (ATOM or ATOM)
        | np.maximum(ATOM, ATOM) | sorted([ATOM, ATOM, ATOM])[1] | ARRAY.max()""",
    "VIEW": """M[K] | M[:, K] | M.T[K] | V[::-1] | V[:] | np.asarray(V) | M.ravel()[2:5] | V
        | V.reshape(1, 3)[0] | M[K][::-1] | M.reshape(-1)[::4] | np.flip(V)
        | np.atleast_2d(V)[0]""",
    "ARRAY": """V | V | self.u | VIEW | VIEW | (V + self.u) | (slope * self.u) | np.tanh(VIEW)
        | (M @ self.u) | np.zeros(3) | np.eye(3)[K] | self.rng.normal(size=3) | V.copy()
        | np.array([1.0 * ATOM, ATOM, ATOM]) | np.where(self.u > 0, V, 0.5) | M.sum(axis=0)
        | V[self.rng.permutation(3)] | np.roll(V, 1) | (TABLE[K] + 0) | np.sort(VIEW)""",
    "TEST": "slope > 0 | self.u[0] > 0.5 | self.t % 4 == 0 | N > ATOM | RARELY | self.t > 12",
    "RARELY": """self.rng.random() < 0.01 | self.rng.random() < 0.05 | self.u[1] > 0.96
        | (self.t == 9 and self.rng.random() < 0.2) | (self.t > 14 and self.u[2] < -0.9)""",
    "WHEN": "True | TEST | RARELY | RARELY",
}
STATEMENTS = {
    "types": """N = X | N = LITERAL | N += ATOM | N = N + N | N, N = N, X | N = N * LITERAL
        | N = (N > 0) + (N > 1) | N = 1.0 if type(N) == float else 2 | N = hasattr(N, "dtype")
        | N = np.where(TEST, N, 1) | N = self.scale(X)""",
    "numbers": """N = 2**62; self.big = 2**61 | self.big += self.big
        | self.big *= int(slope > 0) + 7
        | self.big = 3 ** (self.t + 20 * int(slope > 0)) | N = math.inf | N = math.nan
        | self.big = int(slope * 1e17) | self.best = min(self.best, slope) | self.best = math.inf
        | self.best = float(slope); N = [self.best] == [self.best] | self.mark = None
        | self.mark = slope | N = 1 if self.mark is None else self.mark | N = self.is_unset()""",
    "errors": """N = self.tried(lambda: 1 / N) | N = self.tried(lambda: math.sqrt(N))
        | N = self.tried(lambda: [1.0, 2, True][N]) | N = self.tried(lambda: float(N) ** 400)
        | N = self.tried(lambda: int(N)) | N = self.tried(lambda: N.size)
        | N = self.tried(lambda: V[int(4 * self.u[0])]) | N = self.tried(lambda: N % N)
        | N = self.tried(lambda: np.linalg.inv(M)[0, 0]) | N = self.tried(lambda: -N)""",
    "views": """V = VIEW | V = ARRAY | M[K] = ARRAY | M[K][K] += 1 | M[:, K] *= 0.5 | V[K] = X
        | V += 0.1 * self.u | V *= 0.5 | M += np.outer(self.u, self.u) | M = M.T | M = M.copy()
        | V[:] = ARRAY | V[V > 0] = slope | row = VIEW; M[K] = self.u; N = row[0] | M = M
        | row = VIEW; row += slope | np.multiply(V, 0.5, out=V) | V.sort() | V[1:] = V[:-1]
        | np.fill_diagonal(M, slope) | V[self.rng.permutation(3)] = self.u | self.rng.shuffle(V)""",
    "containers": """self.log.append(X) | self.log = self.log[-2:] | N = self.log[-1]
        | N = len(self.log) | N = self.log[0] | self.recent.append(X) | N = max(self.recent)
        | self.table[K] = X | N = self.table.get(K, LITERAL) | self.table.pop(K, None)
        | self.table[LITERAL] = 1 | self.kept.append(VIEW) | V = self.kept[-1]
        | self.kept[-1][0] = X
        | self.part = copy.deepcopy(self.part) | self.part.total += ATOM | self.part.row = VIEW
        | self.part.row[K] += 1 | self.log *= 1 + int(len(self.log) < 3) | N = X in self.recent
        | gain = X; self.scale = lambda x: gain * x | self.rng.shuffle(self.log)""",
    "hidden": """N = self.rng.spawn(1)[0].random() | N = self.cached() | N = self.once
        | self.seen.add(int(slope > 0)); N = len(self.seen) | N = next(self.ticks)
        | N = copy.deepcopy(self.rng).random() | N = float(f"{slope:.2f}") | N = len(str(N))
        | N = float(np.float32(slope)) | N = np.asarray(V).base is None""",
}
_LEARNER = """
import collections, copy, functools, itertools, math, types
import numpy as np

TABLE = np.arange(9.0).reshape(3, 3)
TYPES = (bool, int, np.float64, float, np.bool_, np.int64, np.ndarray)


def rank(x):
    for place, kind in enumerate(TYPES):
        if isinstance(x, kind):
            return place


class Generated:
    def __init__(self, problem, rng):
        self.problem, self.rng, self.t, self.center = problem, rng, 0, np.zeros(3)
        self.a, self.b, self.c, self.big, self.best, self.mark = {start}, 1, math.inf, None
        self.v, self.w, self.m, self.n = np.ones(3), np.zeros(3), np.eye(3), TABLE.copy()
        self.log, self.recent, self.table = [0.5], collections.deque([1], maxlen=3), {{}}
        self.kept, self.part = [self.v], types.SimpleNamespace(total=0, row=np.ones(3))

    def __getattr__(self, name):
        made = {{"seen": set, "ticks": lambda: itertools.count()}}
        if name not in made:
            raise AttributeError(name)
        return vars(self).setdefault(name, made[name]())

    def scale(self, x):
        return x

    def is_unset(self):
        return self.best is math.inf

    def tried(self, work):
        try:
            return work()
        except Exception:
            return 0.25

    @functools.cache
    def cached(self):
        return self.rng.random()

    @functools.cached_property
    def once(self):
        return self.rng.random()

    def ask(self):
        normal = self.rng.standard_normal(3)
        self.u = normal / np.linalg.norm(normal)
        return self.center + 0.01 * self.u, self.center - 0.01 * self.u

    def tell(self, values):
        self.t += 1
        slope = (values[0] - values[1]) / 0.02
{body}
        state = [self.a, self.b, self.c, self.log[-1], self.recent[-1], self.part.total]
        ranks = sum([rank(x) * weight for weight, x in enumerate(state, 1)])
        state += [self.big % 1009, *self.table, *self.table.values()]
        arrays = [self.v, self.w, self.kept[-1], self.part.row, self.m @ self.u, self.u @ self.n]
        bits = np.sin(1e9 * np.concatenate([np.array(state, dtype=float), *arrays]))
        gain = (ranks + np.where(bits == bits, bits, 0.5).sum()) / 100
        self.center = 0.98 * self.problem.domain.project(self.center - gain * slope * self.u)
"""


def _expanded(text, chance):
    def word(found):
        return _expanded(_one_of(WORDS[found[0]], chance), chance)

    return re.sub(rf"\b({'|'.join(WORDS)})\b", word, text)


def _one_of(lines, chance):
    return chance.choice(lines.split("|")).strip()


def source(seed, kinds=tuple(STATEMENTS)):
    """The text of a file with the class `Generated`."""
    chance, body = random.Random(seed), []
    kinds = chance.sample(kinds, min(len(kinds), chance.randint(1, 3)))
    for _ in range(chance.randint(3, 8)):
        kind = chance.choice(kinds)
        # What a batch cannot do must be rare, or the batch would be empty after the first round.
        body.append("if RARELY:" if kind in ("errors", "hidden") else "if WHEN:")
        body.append("    " + _one_of(STATEMENTS[kind], chance))
        if chance.random() < 0.3:
            body += ["elif TEST:", "    " + _one_of(STATEMENTS["types"], chance)]
    text = _expanded("\n".join(" " * 8 + line for line in body), chance)
    return _LEARNER.format(body=text, start=_expanded("LITERAL, LITERAL, LITERAL", chance))


def plain_player(text):
    scope = {"__name__": "__main__"}
    exec(compile(text, "generated_learner.py", "exec"), scope)
    return load_learner(scope["Generated"]).player


def played(learner, resampled=False):
    """The match, and each episode's centres. Those are None if the learner itself fails."""
    problem, adversary = bco_gym.make_problem(dim=DIM, horizon=HORIZON), load_adversary("greedy")
    match, centers = Match(problem, learner, adversary.player, 0, np.arange(EPISODES)), []
    try:
        with np.errstate(all="ignore"):
            for t in range(1, HORIZON + 1):
                centers.append(match.play(t).center.copy())
                if resampled and t in (7, 14):
                    match.resample(np.random.default_rng(t).integers(EPISODES, size=EPISODES))
    except PlayerError:
        return match, None
    return match, np.hstack(centers)


def always_batched(plain, seed):
    """With no trial to refuse it, and no clock to end its batch."""
    player = VectorisedLearner(plain)
    player.lookback = {"log": math.inf if seed % 3 else 2, "kept": 1}
    return player


def share_in_batch(match):
    groups = getattr(match.learner_state, "groups", [])
    return sum(len(group.places) for group in groups) / EPISODES


def compare(seed, batched=always_batched, kinds=tuple(STATEMENTS)):
    """Whether all episodes are the same both ways, and the match that was played as a batch."""
    text = source(seed, kinds)
    # Newer versions of Python cannot copy the iterator.
    resampled = seed % 4 == 0 and "ticks)" not in text
    _, theirs = played(plain_player(text), resampled)
    match, ours = played(batched(plain_player(text), seed), resampled)
    return np.array_equal(ours, theirs), match
