"""Two players at one game. Every command and every environment is a view of this loop."""

from typing import Any, NoReturn

import numpy as np

from bco_gym.arrays import Array, Indices, take
from bco_gym.errors import InputError, PlayerError, user_frames
from bco_gym.game.cost import is_quick, rough_seconds
from bco_gym.game.rules import Game
from bco_gym.losses import Loss
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Learner, Probe, Situation
from bco_gym.streams import Stream

MAX_EPISODE_BYTES = 600_000_000
_BATCH_BYTES = 150_000_000
_CACHED_NUMBERS = 32_768


class Match:
    """A batch of episodes. `purpose` keeps the streams of training, screening and play apart."""

    situation: Situation
    center: Array
    """With `loss`, `probe` and `values`: the last round that was played."""
    loss: Loss
    probe: Probe
    values: Array

    def __init__(
        self,
        problem: Problem,
        learner: Learner[Any],
        adversary: Adversary,
        seed: int,
        episodes: Indices,
        purpose: str = "play",
    ) -> None:
        adversary = adversary.against(problem, learner)
        self.problem, self.learner, self.adversary = problem, learner, adversary
        self.learner_stream, self.adversary_stream, noise = (
            Stream.of(seed, purpose, role, episodes)
            for role in ("learner", "adversary", "environment")
        )
        self.game = Game(problem, learner.feedback, noise, learner.name, adversary.name)
        player = self.game.learner
        try:
            self.learner_state = learner.start(problem, self.learner_stream)
            player = self.game.adversary
            self.adversary_state = adversary.start(problem, self.adversary_stream)
        except Exception as error:
            self._fail(player, 0, error)

    def commit(self) -> Situation:
        """Open the round, if it is not open yet, with the learner's centres."""
        game = self.game
        if game.turn != "pose":
            try:
                center = self.learner.center(self.learner_state, game.t)
            except Exception as error:
                self._fail(game.learner, game.t, error)
            self.situation = game.commit(center)
        return self.situation

    def play_round(self, loss: Loss | None = None) -> None:
        """One round. An agent in the adversary's seat brings its own `loss`."""
        game, situation = self.game, self.commit()
        t, player = game.t, game.adversary
        try:
            if loss is None:
                loss = self.adversary.choose(self.adversary_state, situation, self.adversary_stream)
            game.pose(loss)
            player = game.learner
            # Only now is the direction drawn: Assumption 3 of the paper.
            probe = self.learner.probe(self.learner_state, t, self.learner_stream)
            values = game.query(probe)
            player = game.adversary
            self.adversary.observe(self.adversary_state, t, probe, values)
            player = game.learner
            self.learner_state = self.learner.update(self.learner_state, t, probe, values)
        except Exception as error:
            self._fail(player, t, error)
        self.center, self.loss, self.probe, self.values = situation.center, loss, probe, values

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

    def capacity(self) -> int:
        """After a round: the most episodes that one batch can hold in memory to the last round."""
        total, dim = self.game.ledger.total, self.problem.dim
        assert total is not None
        footprint = total.footprint() + 16 * dim * len(self.probe.points)
        if footprint > MAX_EPISODE_BYTES:
            raise InputError(
                f"One episode would need {footprint / 1e9:.1f} GB, past the limit of "
                f"{MAX_EPISODE_BYTES / 1e9:.1f} GB. Lower --horizon or --dim."
            )
        return max(1, _BATCH_BYTES // footprint)

    @property
    def batched(self) -> bool:
        return self.learner.batched and self.adversary.batched

    @property
    def quick(self) -> bool:
        return is_quick(self.problem, self.learner, self.adversary)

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

    def _fail(self, player: str, t: int, error: Exception) -> NoReturn:
        if isinstance(error, InputError):
            raise error
        episode = int(self.learner_stream.episodes[0])
        raise PlayerError.at(player, episode, t, f"it {user_frames(error)}") from error


def landmarks(horizon: int, early: int, even: int) -> Indices:
    """Rounds from the first to the last: `early` on a log scale, and `even` on a plain one."""
    times = np.concatenate([np.geomspace(1, horizon, early), np.linspace(1, horizon, even)])
    return np.unique(times.round().astype(np.int64))


def dry_run(problem: Problem, learner: Learner[Any], adversary: Adversary, seed: int = 0) -> Match:
    """Two rounds of two episodes: they meet most bad input at once, and tell what a batch costs."""
    match = Match(problem, learner, adversary, seed, np.arange(2)).play(2)
    match.game.ledger.best_point()
    return match
