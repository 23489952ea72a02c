"""The core of an environment in which one agent plays against an opponent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from bco_gym.arrays import Array
from bco_gym.envs.core import EnvCore
from bco_gym.envs.problems import Problems, expect_arguments
from bco_gym.envs.rewards import Reward
from bco_gym.errors import InputError
from bco_gym.loading.assumptions import admitted, check_assumptions, default_attack
from bco_gym.loading.contracts import vet_adversary, vet_learner
from bco_gym.loading.copies import check_original_is_left_alone
from bco_gym.loading.players import Role, load_player
from bco_gym.loading.preparing import vectorised
from bco_gym.policies.actor import PolicyPlayer
from bco_gym.policies.outside.model import boxes
from bco_gym.policies.views import adversary_view, learner_view
from bco_gym.policies.views.full import FullView
from bco_gym.policies.views.info import blank_info, regret_info
from bco_gym.practice.viewing import predicting
from bco_gym.problem import Family, Problem, regret_key
from bco_gym.vectoriser import LEAST_BATCH

_ARGUMENTS = ("view", "regret", "reward", "threshold", "problems", "running_info", "vectorise")
_CHECKED_ROUNDS = 256
"""With fewer environments than this, a short-form opponent is quicker as plain objects."""


class OneAgentCore(EnvCore, ABC):
    role: ClassVar[Role]
    opponent_role: ClassVar[Role]
    sign: ClassVar[int]
    """1 for the seat that wants regret, and -1 for the other."""

    def __init__(
        self,
        size: int = 1,
        view: Any = None,
        regret: str = "hindsight",
        problems: Any = None,
        running_info: bool = False,
        vectorise: bool = True,
        reward: str = "regret",
        threshold: float | None = None,
        **options: Any,
    ) -> None:
        opponent = options.pop(self.opponent_role, None)
        expect_arguments(options, (self.opponent_role, *_ARGUMENTS))
        if "target" in options and "data" not in options and not problems:
            raise InputError(
                "target= names a column of the table in data=. To aim at a regret, give "
                'reward="exceeds" or reward="excess", with threshold=.'
            )
        self.reward = self._next_reward = Reward(reward, threshold)
        super().__init__(Problems(options, regret, problems), size)
        self.running_info, self.vectorise = running_info, vectorise
        self.view = self._set_view(view)
        self.observation_space, self.action_space = boxes(
            getattr(self, self.role).sizes(self.problem)
        )
        self._set_opponent(self._opponent_or_default(opponent))
        self.check_problems()

    def __getstate__(self) -> tuple[Any, ...]:
        """A copy that is made in an episode must not share the opponent's state with this one."""
        if self._match is not None:
            opponent = getattr(self._match, self.opponent_role)
            for member in getattr(opponent, "members", [opponent]):
                if member.short_form and member not in self._copiable:
                    check_original_is_left_alone(self.problem, member, _CHECKED_ROUNDS)
                    self._copiable.append(member)
        return super().__getstate__()

    @property
    def changeable(self) -> tuple[str, ...]:
        return ("opponent", self.opponent_role, "reward", "threshold", *super().changeable)

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given or changed. A model among them is the snapshot that plays."""
        opponent = dict.fromkeys(("opponent", self.opponent_role), self._given)
        reward = {"reward": self._next_reward.kind, "threshold": self._next_reward.threshold}
        return {**self.problems.options, **self.problems.pinned, **opponent, **reward}

    @property
    def longest_horizon(self) -> int | None:
        """The longest horizon, where that is known."""
        return (
            None if callable(self.problems.draw) else max(p.horizon for p in self.problems.known())
        )

    def check_name(self, name: str) -> None:
        """Raises an `InputError` if an environment with this id must be another game."""
        return None

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Array:
        self.start_episodes(seed, options)
        self.reward = self._next_reward
        return self.observe()

    def step(self, actions: Array) -> Array:
        """Play a round with legal actions, and return the rewards."""
        rewards = self._play(actions)
        if not self.reward.of_the_tail:
            return rewards
        if not self.over:
            return np.zeros(self.size)
        returns = self.reward.at_the_end(self.regrets[regret_key(self.regret)])
        return 0.0 + self.sign * returns  # Adding 0 turns the learner's -0.0 into 0.0.

    def infos(self) -> dict[str, Array]:
        """The final regrets. With `running_info`, every round has its regrets and its numbers."""
        regrets = {name: values.copy() for name, values in self.regrets.items()}
        if not self.running_info or (self.role == "adversary" and self.problem.oblivious):
            return regrets
        match = self.match
        regrets = regrets or regret_info(self.problem, match.game.ledger.running)
        if match.game.t == 1:
            last_round = blank_info(self.problem, self.size, match.learner.feedback)
        else:
            last_round = self._last_round
        return {**regrets, **last_round, "center": np.array(self._center())}

    @abstractmethod
    def observe(self) -> Array: ...

    @abstractmethod
    def _play(self, actions: Array) -> Array:
        """Play a round, and return its share of the signed regret."""

    @abstractmethod
    def _center(self) -> Array:
        """The learner's latest centre that the agent knows of."""

    @abstractmethod
    def _set_view(self, view: Any) -> Any:
        """Put the view in the agent's seat. Return it as given, or else the default's name."""

    @abstractmethod
    def _opponent_or_default(self, opponent: Any) -> Any: ...

    def _configure(self, options: Mapping[str, Any]) -> None:
        super()._configure(options)
        chosen = self.options | dict(options)
        self._next_reward = Reward(chosen["reward"], chosen["threshold"])
        for name in options.keys() & {"opponent", self.opponent_role}:
            self._set_opponent(options[name])

    def _set_opponent(self, given: Any) -> None:
        self.opponent = load_player(self.opponent_role, given).player
        problem = self.problems.known()[0]
        for member in getattr(self.opponent, "members", [self.opponent]):
            if member.short_form:
                vet = vet_learner if self.opponent_role == "learner" else vet_adversary
                vet(member, problem, rounds=_CHECKED_ROUNDS)
            elif isinstance(member, PolicyPlayer):
                member.played_with(problem)  # A model that does not fit is refused at once.
        named = given if isinstance(given, list | tuple) else [given]
        self._given = given if all(isinstance(name, str) for name in named) else self.opponent
        self._ready: dict[Problem, Any] = {}
        self._copiable: list[Any] = []
        self._prepare_opponent(problem)

    def _move_to(self, problem: Problem) -> None:
        super()._move_to(problem)
        self._prepare_opponent(problem)

    def _prepare_opponent(self, problem: Problem) -> None:
        """Preparing may be slow, so it is done only once for each problem of a list."""
        listed = not callable(self.problems.draw)
        if (opponent := self._ready.get(problem)) is None:
            opponent = self.opponent
            if self.role == "learner":
                check_assumptions(opponent, problem, _CHECKED_ROUNDS)
            if self.vectorise and self.size >= LEAST_BATCH and listed:
                opponent = vectorised(opponent, problem)
            if self.role == "learner":
                opponent = opponent.against(problem, self.learner)
            kept = self._ready.keys() & self.problems.known() if listed else ()
            self._ready = {known: self._ready[known] for known in kept} | {problem: opponent}
        setattr(self, self.opponent_role, opponent)


class AdversaryCore(OneAgentCore):
    role, opponent_role, sign = "adversary", "learner", 1

    def observe(self) -> Array:
        return self.adversary_sees()

    def _play(self, actions: Array) -> Array:
        self.finish_round(actions)
        return self.regret_increase()

    def _center(self) -> Array:
        return self._observed.situation.center

    def _set_view(self, view: Any) -> Any:
        self.adversary = self._plain_view = adversary_view(view, self.problem)
        return view or self.problem.family.views[0]

    def _prepare_opponent(self, problem: Problem) -> None:
        super()._prepare_opponent(problem)
        if isinstance(self._plain_view, FullView):
            self.adversary = predicting(self._plain_view, problem, self.learner)

    def _opponent_or_default(self, opponent: Any) -> Any:
        return self.problem.standard_learner if opponent is None else opponent


class LearnerCore(OneAgentCore):
    role, opponent_role, sign = "learner", "adversary", -1

    def observe(self) -> Array:
        return self.learner_sees()

    def _play(self, actions: Array) -> Array:
        self.learner_moves(actions)
        self.finish_round()
        return self.learner_reward()

    def _center(self) -> Array:
        started = self.match.game.t > 1
        return self.match.center if started else np.zeros((self.size, self.problem.dim))

    def _set_view(self, view: Any) -> Any:
        self.learner = learner_view(view)
        return view or "raw"

    def _opponent_or_default(self, opponent: Any) -> Any:
        problem = self.problem
        # The registered pool plays tilts, of which some watch the learner.
        if opponent == list(Family.scripts) and (problem.family.table or problem.assumptions):
            return admitted(problem.family.scripts, problem)
        return default_attack(problem) if opponent is None else opponent
