"""A batch of episodes with an agent in one seat or both. Every environment wraps one of these."""

import secrets
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box

from bco_gym.arrays import Array, row_sums
from bco_gym.errors import InputError, count
from bco_gym.game.match import Match
from bco_gym.loading import sources
from bco_gym.loading.contracts import vet_adversary, vet_learner
from bco_gym.loading.players import load_adversary, load_learner
from bco_gym.loading.setting import problem_from
from bco_gym.loading.short_form import ShortFormAdversary, ShortFormLearner
from bco_gym.policies.views import AdversaryView, LearnerView, adversary_view, learner_view
from bco_gym.problem import REGRETS, Problem, regret_named
from bco_gym.protocols import Adversary, Learner

MAX_NUMBERS = 10**8


def spaces(view: AdversaryView | LearnerView, problem: Problem) -> tuple[Box, Box]:
    observations, actions = view.sizes(problem)
    return Box(-1, 1, (observations,), np.float32), Box(-1, 1, (actions,), np.float32)


class Seats:
    """Deals episodes and keeps both seats' rewards. Place i of n plays episodes i, i + n, ..."""

    learner: Learner[Any]
    adversary: Adversary

    def __init__(self, problem: Problem, size: int, regret: str) -> None:
        self.problem = problem
        self.size = count("the number of environments", size, most=MAX_NUMBERS // problem.dim)
        self.regret = regret_named(regret)
        self.purpose = "play"
        self.seed, self.next_episode = secrets.randbits(63), 0
        self._match: Match | None = None

    def __getstate__(self) -> tuple[Any, ...]:
        return sources.loaded(), self.__dict__  # Users' files first, so their classes are found.

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.__dict__.update(state[1])

    @property
    def match(self) -> Match:
        if self._match is None:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        return self._match

    @property
    def over(self) -> bool:
        return self.match.game.over

    def deal(self, seed: int | None = None, episode: int | None = None) -> None:
        if isinstance(seed, list | tuple):
            raise InputError("Give one seed. Place i of n plays its episodes i, i + n, and so on.")
        if seed is not None:
            self.seed, self.next_episode = count("seed", seed, least=0, most=2**128), 0
        if episode is not None:
            self.next_episode = count("episode", episode, least=0, most=2**62)
        episodes = self.next_episode + np.arange(self.size)
        players = self.learner, self.adversary
        self._match = Match(self.problem, *players, self.seed, episodes, self.purpose)
        self.next_episode += self.size
        self.regrets: dict[str, Array] = {}
        self._counted, self._charged = np.zeros(self.size), np.zeros(self.size)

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
        self._observed = match.adversary.look(match.adversary_state, situation)
        return self._observed.features

    def finish_round(self, actions: Array | None = None) -> None:
        """Play out the round, with the seated adversary's actions if there is one."""
        match, loss = self.match, None
        if actions is not None:
            assert isinstance(match.adversary, AdversaryView)
            loss = match.adversary.loss(match.adversary_state, self._observed, actions)
        match.play_round(loss)
        if match.game.over:
            self.regrets = {f"regret_{kind}": match.game.ledger.regret(kind) for kind in REGRETS}

    def regret_increase(self) -> Array:
        """The adversary's reward. Call it once a round."""
        before = self._counted
        if self.regrets:
            self._counted = self.regrets[f"regret_{self.regret}"]
        else:
            self._counted = self.match.game.ledger.running(self.regret)
        return self._counted - before

    def learner_reward(self) -> Array:
        """Minus the charge as the learner saw it: anything more would be a third query."""
        if self.regrets:
            return self._charged - self.regrets[f"regret_{self.regret}"]
        charge = row_sums(self.match.values) / 2
        self._charged += charge
        return -charge

    def info(self, place: int) -> dict[str, float]:
        return {name: float(values[place]) for name, values in self.regrets.items()}


class Seat(Seats, ABC):
    """One agent against an opponent."""

    observation_space: Box
    action_space: Box

    @abstractmethod
    def set_opponent(self, opponent: Any) -> None:
        """Takes effect at the next reset. A list is a pool, drawn from for each episode."""

    @abstractmethod
    def observe(self) -> Array: ...

    @abstractmethod
    def step(self, actions: Array) -> Array:
        """Play a round with legal actions, and return the rewards."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Array:
        options = options or {}
        if "opponent" in options:
            self.set_opponent(options["opponent"])
        self.deal(seed, options.get("episode"))
        return self.observe()


class AdversarySeat(Seat):
    def __init__(
        self,
        size: int = 1,
        learner: Any = "ogd-two-point",
        view: str | AdversaryView | None = None,
        regret: str = "hindsight",
        problem: Problem | None = None,
        **options: Any,
    ) -> None:
        problem = problem or problem_from(options, ("learner", "view", "regret"))
        super().__init__(problem, size, regret)
        self.adversary = seated = adversary_view(view, self.problem)
        self.observation_space, self.action_space = spaces(seated, self.problem)
        self.set_opponent(learner)

    def set_opponent(self, opponent: Any) -> None:
        learner = load_learner(opponent).player
        for member in getattr(learner, "members", [learner]):
            if isinstance(member, ShortFormLearner):
                vet_learner(member, self.problem)
        self.learner = learner

    def observe(self) -> Array:
        return self.adversary_sees()

    def step(self, actions: Array) -> Array:
        self.finish_round(actions)
        return self.regret_increase()


class LearnerSeat(Seat):
    def __init__(
        self,
        size: int = 1,
        adversary: Any = None,
        view: str | None = None,
        regret: str = "hindsight",
        problem: Problem | None = None,
        **options: Any,
    ) -> None:
        problem = problem or problem_from(options, ("adversary", "view", "regret"))
        super().__init__(problem, size, regret)
        self.learner = seated = learner_view(view)
        self.observation_space, self.action_space = spaces(seated, self.problem)
        self.set_opponent(self.problem.family.default_attack if adversary is None else adversary)

    def set_opponent(self, opponent: Any) -> None:
        adversary = load_adversary(opponent).player
        for member in getattr(adversary, "members", [adversary]):
            if isinstance(member, ShortFormAdversary):
                vet_adversary(member, self.problem)
        self.adversary = adversary.against(self.problem, self.learner)

    def observe(self) -> Array:
        return self.learner_sees()

    def step(self, actions: Array) -> Array:
        self.learner_moves(actions)
        self.finish_round()
        return self.learner_reward()
