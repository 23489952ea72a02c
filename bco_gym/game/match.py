"""Two players at one game. Every command and every environment drives this loop."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from bco_gym.arrays import Array, Indices, take
from bco_gym.errors import USER_ERRORS, InputError, PlayerError, user_frames
from bco_gym.game.assumptions import blank_round, blank_situation
from bco_gym.game.cost import rough_seconds
from bco_gym.game.rules import Game
from bco_gym.losses import Loss
from bco_gym.plumbing.authors import is_ours
from bco_gym.problem import Problem
from bco_gym.protocols import (
    Attack,
    Learner,
    Probe,
    Situation,
    as_center,
    as_probe,
    queries_per_round,
)
from bco_gym.streams import Stream

MAX_EPISODE_BYTES = 600_000_000
_BATCH_BYTES = 150_000_000
_CACHED_NUMBERS = 32_768
_SHARED_ARRAYS = ("anchor", "features", "targets")
"""The arrays that players may read in a user's own domain or family. Others stay writable."""

# Freeing one large block tells glibc to keep freed memory. Otherwise it hands each round's arrays
# back to the system, and takes page faults to get them again.
np.empty(30_000_000, np.uint8)


class Match:
    """A batch of episodes. `purpose` keeps the streams of training, screening and play apart."""

    situation: Situation
    center: Array
    """This and the next three attributes describe the last round that was played."""
    loss: Loss
    probe: Probe
    values: Array

    def __init__(
        self,
        problem: Problem,
        learner: Learner[Any],
        attack: Attack,
        seed: int,
        episodes: Indices,
        purpose: str = "play",
        learner_slice: Learner[Any] | None = None,
    ) -> None:
        """A `learner_slice` moves for the learner, from a batch that other matches share."""
        _check_memory(16 * problem.dim * queries_per_round(learner.feedback, problem.dim))
        adversary = attack.against(make_read_only(problem).as_aimed, learner)
        self.problem, self.learner, self.adversary = problem, learner_slice or learner, adversary
        self.learner_stream, self.adversary_stream, noise = (
            Stream.of(seed, purpose, role, episodes)
            for role in ("learner", "adversary", "environment")
        )
        self.game = Game(problem, learner, noise, adversary.name)
        # Both players get the same array of centres, so a user's player is watched for changing it.
        self._watch_learner, self._watch_adversary = not is_ours(learner), not is_ours(adversary)
        self._conform = adversary.conforms
        player = self.game.learner
        try:
            self.learner_state = self.learner.start(problem, self.learner_stream)
            player = self.game.adversary
            self.adversary_state = adversary.start(problem, self.adversary_stream)
        except USER_ERRORS as error:
            self._fail(player, 0, error)

    def commit(self) -> Situation:
        """Open the round, if it is not open yet, with the learner's centres."""
        game = self.game
        if game.turn != "pose":
            try:
                center = as_center(self.learner.center(self.learner_state, game.t))
            except USER_ERRORS as error:
                self._fail(game.learner, game.t, error)
            self.situation = game.commit(center)
            watched = self._watch_learner or self._watch_adversary
            self._committed = center.copy(order="F") if watched else center
        return self.situation

    def shown(self, situation: Situation) -> Situation:
        """What this problem lets the adversary see of a situation."""
        return blank_situation(situation) if self.problem.oblivious else situation

    def play_round(
        self, loss: Loss | None = None, record: Callable[[Probe, Array], None] | None = None
    ) -> None:
        """One round. An agent in the adversary's seat brings its own `loss`.

        `record` gets the queries and values before the learner's update can change them in place.
        """
        game, situation = self.game, self.shown(self.commit())
        t, player = game.t, game.adversary
        try:
            if loss is None:
                loss = self.adversary.choose(self.adversary_state, situation, self.adversary_stream)
            if self._watch_adversary:
                self._check_center(player, "It must leave situation.center as it is: copy it.")
            loss = game.pose(loss, self._conform)
            player = game.learner
            # Only now is the direction drawn: Assumption 3 of the paper.
            given = self.learner.probe(self.learner_state, t, self.learner_stream)
            probe = as_probe(given)
            if self._watch_learner:
                self._check_center(player, "That blinds the adversary. Move it in update().")
            values = game.query(probe)
            if record:
                record(probe, values)
            player = game.adversary
            shown = values.copy(order="F") if self._watch_adversary else values
            seen = blank_round(probe, values) if self.problem.oblivious else (probe, shown)
            self.adversary.observe(self.adversary_state, t, *seen)
            player = game.learner
            self.learner_state = self.learner.update(self.learner_state, t, given, values)
        except USER_ERRORS as error:
            self._fail(player, t, error)
        self.center, self.loss, self.probe, self.values = self._committed, loss, probe, values

    def play(self, until: int | None = None) -> "Match":
        """Play to the end of round `until`, which is the last by default."""
        for _ in range(self.game.t - 1, self.problem.horizon if until is None else until):
            self.play_round()
        return self

    def resample(self, indices: Indices) -> None:
        """Let each place go on from the chosen episode's past, with the place's own streams."""
        self.game.resample(indices)
        self.learner_state = take(self.learner_state, indices)
        self.adversary_state = take(self.adversary_state, indices)

    def check_plainly(self) -> int:
        """After the last round: play some episodes of a vectorised player again as plain objects.

        Returns how many. Call it before any figure of the match is reported.
        """
        places = np.arange(len(self.learner_stream))
        checked = (
            self.learner.check_plainly(self.learner_state, self.learner_stream, places),
            self.adversary.check_plainly(self.adversary_state, self.adversary_stream, places),
        )
        return len(np.union1d(*checked))

    def capacity(self) -> int:
        """After a round: the most episodes that one batch can hold in memory to the last round."""
        footprint = self.game.ledger.footprint() + 16 * self.problem.dim * len(self.probe.points)
        _check_memory(footprint)
        kept = (self.learner.round_bytes + self.adversary.round_bytes) * self.problem.horizon
        return max(1, int(_BATCH_BYTES / (footprint + kept / 4)))  # Players may hold 600 MB.

    @property
    def batched(self) -> bool:
        return self.learner.batched and self.adversary.batched

    @property
    def certified(self) -> bool:
        """After a round: whether G and μ hold by construction."""
        return self.loss.certified and self.problem.family.certified

    def batch_size(self) -> int:
        """The fastest batch: large enough to hide Python's overhead, small enough for the cache."""
        cached = min(4096, max(64, _CACHED_NUMBERS // self.problem.dim // 16 * 16))
        return min(cached if self.batched else 128, self.capacity())

    def seconds(self, episodes: int, batches: int = 1) -> float:
        return rough_seconds(self.problem, episodes, self.learner, self.adversary, batches=batches)

    def _check_center(self, player: str, remedy: str) -> None:
        center, committed = self.situation.center, self._committed
        if (moved := center != committed).any() and (moved := moved & ~np.isnan(committed)).any():
            episode = int(self.learner_stream.episodes[moved.any(axis=1).argmax()])
            fault = f"it moved the center in place, after it was committed. {remedy}"
            raise PlayerError.at(player, episode, self.game.t, fault)

    def _fail(self, player: str, t: int, error: BaseException) -> NoReturn:
        if isinstance(error, InputError):
            raise error
        episode = int(self.learner_stream.episodes[0])
        raise PlayerError.at(player, episode, t, f"it {user_frames(error)}") from error


def make_read_only(problem: Problem) -> Problem:
    """Every episode shares the problem, so a player that writes to it must fail at that line."""
    problem.curvature  # noqa: B018  (It is made on first use.)
    parts = problem, problem.domain, problem.shrunk_domain, problem.family, problem.family.table
    for part in filter(None, parts):
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray) and (name in _SHARED_ARRAYS or is_ours(part)):
                value.setflags(write=False)
    return problem


def _check_memory(footprint: float) -> None:
    if footprint > MAX_EPISODE_BYTES:
        raise InputError(
            f"One episode would need {footprint / 1e9:.1f} GB, past the limit of "
            f"{MAX_EPISODE_BYTES / 1e9:.1f} GB. Lower --horizon or --dim."
        )


def checkpoint_rounds(horizon: int, early: int, even: int) -> Indices:
    """Rounds from the first to the last: `early` on a log scale, and `even` on a plain one."""
    times = np.concatenate([np.geomspace(1, horizon, early), np.linspace(1, horizon, even)])
    return np.unique(times.round().astype(np.int64))


def dry_run(problem: Problem, learner: Learner[Any], attack: Attack, seed: int = 0) -> Match:
    """Two rounds of two episodes, which fail on most bad input and show what a batch costs."""
    match = Match(problem, learner, attack, seed, np.arange(2)).play(2)
    match.game.ledger.regrets()
    return match
