"""A batch of episodes with an agent in one seat or both. Every environment wraps one of these."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from bco_gym.arrays import Array, row_sums
from bco_gym.envs.problems import PROBLEM_OPTIONS, Problems
from bco_gym.errors import InputError, count, unknown
from bco_gym.game.ledger import Ledger
from bco_gym.game.match import Match
from bco_gym.loading import sources
from bco_gym.policies.views import AdversaryView, LearnerView
from bco_gym.policies.views.info import round_info
from bco_gym.problem import Problem, regret_key
from bco_gym.protocols import Adversary, Learner, Probe

MAX_NUMBERS = 10**8
_MAX_RECORD_BYTES = 4e9


class EnvCore:
    """Starts episodes and works out rewards. Environment i of n plays episodes i, i + n, ..."""

    learner: Learner[Any]
    adversary: Adversary
    running_info = False
    """Whether each round's queries and values are kept for `info`."""

    def __init__(self, problems: Problems, size: int) -> None:
        self.problems, self.problem = problems, problems.known()[0]
        self.size = count("the number of environments", size, most=MAX_NUMBERS // self.problem.dim)
        self.regret = problems.regret_name
        self.purpose = "play"
        # Drawn at the first reset, so that copies of a new environment do not play alike.
        self.seed: int | None = None
        self.next_episode = 0
        self._match: Match | None = None

    def __getstate__(self) -> tuple[Any, ...]:
        # Users' files are unpickled first, so that the classes in them can be found.
        return sources.loaded(), self.__dict__

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, attributes = state
        self.__dict__.update(attributes)

    @property
    def match(self) -> Match:
        if self._match is None:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        return self._match

    @property
    def over(self) -> bool:
        return self.match.game.over

    @property
    def changeable(self) -> tuple[str, ...]:
        """The options that `configure` takes."""
        return ("episode", "problems", *PROBLEM_OPTIONS)

    def configure(self, options: Mapping[str, Any]) -> None:
        """Change options from the next reset on."""
        for name in options.keys() - set(self.changeable):
            raise unknown("option to change", name, self.changeable)
        with self._all_or_nothing():
            self._configure(options)

    def start_episodes(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        if isinstance(seed, list | tuple):
            raise InputError("Give one seed. Place i of n plays its episodes i, i + n, and so on.")
        with self._all_or_nothing():
            if seed is not None:
                self.seed, self.next_episode = count("seed", seed, least=0, most=2**128), 0
            elif self.seed is None:
                self.seed = secrets.randbits(63)
            if options:
                self.configure(options)
            self._move_to(self.problems.at(self.seed, self.next_episode))
            episodes = self.next_episode + np.arange(self.size)
            players = self.learner, self.adversary
            self._match = Match(self.problem, *players, self.seed, episodes, self.purpose)
        self.next_episode += self.size
        self.regrets: dict[str, Array] = {}
        self._regret_so_far, self._charge_so_far = np.zeros(self.size), np.zeros(self.size)

    def expect_move(self) -> None:
        if self.over:
            raise ResetNeeded("The episode has ended. Call reset() before the next step.")

    def learner_sees(self) -> Array:
        match = self.match
        assert isinstance(match.learner, LearnerView)
        return match.learner.look(match.learner_state, match.game.t)

    def learner_moves(self, actions: Array) -> None:
        match = self.match
        assert isinstance(match.learner, LearnerView)
        match.learner.act(match.learner_state, match.game.t, actions)

    def adversary_sees(self) -> Array:
        match = self.match
        assert isinstance(match.adversary, AdversaryView)
        # After the end there is no next centre, so the last one stands in.
        situation = replace(match.situation, t=match.game.t) if match.game.over else match.commit()
        self._observed = match.adversary.look(match.adversary_state, match.shown(situation))
        return self._observed.features

    def finish_round(self, actions: Array | None = None) -> None:
        """Play out the round, with the actions of an agent in the adversary's seat if any."""
        match, loss = self.match, None
        if actions is not None:
            assert isinstance(match.adversary, AdversaryView)
            loss = match.adversary.loss(match.adversary_state, self._observed, actions)
        match.play_round(loss, self._record if self.running_info else None)
        if match.game.over:
            self.regrets = {regret_key(k): v for k, v in match.game.ledger.regrets().items()}

    def regret_increase(self) -> Array:
        """The adversary's reward. Call it once a round."""
        before = self._regret_so_far
        if self.regrets:
            self._regret_so_far = self.regrets[regret_key(self.regret)]
        elif not self.problem.oblivious:  # An earlier reward would tell it about the episode.
            self._regret_so_far = self.match.game.ledger.running(self.regret)
        return self._regret_so_far - before

    def learner_reward(self) -> Array:
        """Minus the charge as the learner saw it: anything more would be a third query."""
        if self.regrets:
            return self._charge_so_far - self.regrets[regret_key(self.regret)]
        charge = row_sums(self.match.values) / 2
        self._charge_so_far += charge
        return -charge

    def info(self, place: int) -> dict[str, float]:
        return {name: float(values[place]) for name, values in self.regrets.items()}

    def check_problems(self) -> None:
        for problem in self.problems.known():
            self._check(problem)

    def _record(self, probe: Probe, values: Array) -> None:
        self._last_round = round_info(probe, values)

    def _configure(self, options: Mapping[str, Any]) -> None:
        if "episode" in options:
            self.next_episode = count("episode", options["episode"], least=0, most=2**62)
        pinned = {name: value for name, value in options.items() if name in PROBLEM_OPTIONS}
        if "problems" in options:
            self.problems = replace(self.problems, draw=options["problems"], pinned=pinned)
        elif pinned:
            self.problems = replace(self.problems, pinned={**self.problems.pinned, **pinned})
        self.check_problems()

    def _move_to(self, problem: Problem) -> None:
        if problem is not self.problem:
            self._check(problem)
            self.problem = problem

    def _check(self, problem: Problem) -> None:
        """An agent's spaces are fixed, so every problem must give it the same ones."""
        count("the number of environments", self.size, most=MAX_NUMBERS // problem.dim)
        if (size := self.size * Ledger.empty(problem, 1).record_bytes()) > _MAX_RECORD_BYTES:
            raise InputError(
                f"This regret keeps every round, and {self.size:,} environments would need "
                f"{size / 1e9:.1f} GB. Use fewer, or lower the horizon."
            )
        for view in self._views():
            if isinstance(view, AdversaryView):
                view.check_fits(problem)
            if view.sizes(problem) != view.sizes(self.problem):
                raise InputError(
                    "This problem would change the agent's spaces. To vary d, use a view that "
                    "does not depend on it: any but raw. Kinks and plain tilts do not mix."
                )

    def _views(self) -> Sequence[AdversaryView | LearnerView]:
        players = self.learner, self.adversary
        return [player for player in players if isinstance(player, AdversaryView | LearnerView)]

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except Exception:
            self.__dict__ = before
            raise
