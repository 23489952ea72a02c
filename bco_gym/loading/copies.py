"""Checks that a user's player can be copied in the middle of an episode.

Particle splitting copies episodes. Its estimate is right only if a copy leaves its original alone,
begins where the original stood, and then goes its own way.
"""

from typing import Any

import numpy as np

from bco_gym.agents.shamir import Shamir
from bco_gym.arrays import Array
from bco_gym.errors import PlayerError
from bco_gym.game.match import Match
from bco_gym.loading.check_game import ROUNDING, CheckGame
from bco_gym.loading.contracts import SameDirections
from bco_gym.loading.short_form import COPY_REMEDY, Instances
from bco_gym.problem import Problem
from bco_gym.protocols import Attack, Learner, Player

_LAST_COPY, _LAST_ROUND = 1000, 5000
_BATCHED_REMEDY = (
    "Keep its state in arrays, lists and dataclasses with one entry for each episode, or give "
    "the state a method take(self, indices)."
)


def check_copies(problem: Problem, learner: Learner[Any], adversary: Attack) -> None:
    """Raise a `PlayerError` unless splitting can copy both players."""
    for player in (learner, adversary):
        ours = type(player).__module__.startswith("bco_gym.")
        if player.short_form or not (player.batched and ours):
            check_original_is_left_alone(problem, player)
            _check_copy_is_whole(problem, player)
            _check_copies_diverge(problem, player)


def check_original_is_left_alone(
    problem: Problem, player: Player, rounds: int = _LAST_ROUND
) -> None:
    """An episode must play the same whether or not copies of it play beside it.

    It is copied after rounds 1, 2, 4 and so on, as a player may take on a handle late.
    """
    game = _against_a_random_opponent(problem, player, rounds)
    uncopied, copied = game.match([1, 0]), game.match([0, 1])
    # The original changes places at first, which shows a state that ignores the copying.
    copied.play_round()
    _go_on_from(copied, [1, 1], with_streams=[1, 0])
    for t in range(2, game.rounds + 1):
        gap = np.abs(_last_round(copied.play(t))[0] - _last_round(uncopied.play(t))[0]).max()
        if gap > _slack(problem, player):
            raise PlayerError(
                f"{_named(player)} shares state with its copies: in round {t}, an episode plays "
                f"differently once a copy of it plays beside it. {_remedy(player)}"
            )
        if gap:  # The batch rounds by place, and from here on the game would amplify that.
            return
        if t.bit_count() == 1 and t < game.rounds:
            _go_on_from(copied, [0, 0])


def _check_copy_is_whole(problem: Problem, player: Player) -> None:
    """Given its original's random numbers, a copy must play as the original does.

    A copy may rightly seed a generator anew, or drop numbers that were drawn ahead. Then only its
    centre can be compared.
    """
    game = _against_a_random_opponent(problem, player, _LAST_ROUND)
    match, copied_at = game.match([0, 0]), min(game.rounds // 2, _LAST_COPY)
    objects = _objects(match, player)
    if objects is None:
        return
    states = [objects.generators[0].bit_generator.state]
    for t in range(1, copied_at + 1):
        states.append(_objects(match.play(t), player).generators[0].bit_generator.state)
    draws_in_each_round = all(states[t] != states[t + 1] for t in range(copied_at))
    draws_ahead = objects.has_drawn(0) and not draws_in_each_round
    _go_on_from(match, [0, 0])
    objects = _objects(match, player)
    comparable = not (draws_ahead or objects.has_drawn(1, copy=True))
    objects.generators[1].bit_generator.state = objects.generators[0].bit_generator.state
    centers = match.commit().center
    whole = np.array_equal(centers[0], centers[1])
    if not whole or (comparable and _episodes_diverge(match, min(game.rounds, 2 * copied_at))):
        raise PlayerError(
            f"{_named(player)} loses state when it is copied: with the same random numbers, a "
            "copy plays differently from its original. Let copy(self, rng) carry over all of it."
        )


def _check_copies_diverge(problem: Problem, player: Player) -> None:
    """Against an opponent that draws nothing, only the player's own draws can part its copies."""
    steady = problem.family.steady_attack
    players = (player, steady) if isinstance(player, Learner) else (SameDirections(), player)
    match = CheckGame.of(problem, *players).match()
    if _episodes_diverge(match, min(problem.horizon // 2, _LAST_COPY)):
        _go_on_from(match, [0, 0])
        if not _episodes_diverge(match, min(problem.horizon, _LAST_ROUND)):
            raise PlayerError(
                f"{_named(player)} is random, but copies of it play on alike, so rare tails cannot "
                "be estimated. Keep the `rng` that it is given on self, and draw from it in each "
                "round. Or write a method copy(self, rng), which seeds the copy from that `rng`."
            )


def _against_a_random_opponent(problem: Problem, player: Player, rounds: int) -> CheckGame:
    """The opponent draws, so that an episode and its copy meet different rounds."""
    if isinstance(player, Learner):
        return CheckGame.of(problem, player, problem.family.random_attack, rounds)
    return CheckGame.of(problem, Shamir(), player, rounds)


def _go_on_from(match: Match, places: list[int], with_streams: list[int] | None = None) -> None:
    match.resample(np.array(places))
    if with_streams:
        match.learner_stream = match.learner_stream.take(np.array(with_streams))
        match.adversary_stream = match.adversary_stream.take(np.array(with_streams))


def _last_round(match: Match) -> Array:
    """For each episode, a row with the values that were seen and the queries."""
    return np.hstack([match.values, *match.probe.points])


def _episodes_diverge(match: Match, until: int) -> bool:
    """Whether the match's two episodes differ in any round up to this one."""
    rounds = (_last_round(match.play(t)) for t in range(match.game.t, until + 1))
    return not all(np.array_equal(first, second) for first, second in rounds)


def _objects(match: Match, player: Player) -> Any:
    """A short-form player's plain objects, and None for any other player."""
    state = match.learner_state if isinstance(player, Learner) else match.adversary_state
    return state if isinstance(state, Instances) else None


def _slack(problem: Problem, player: Player) -> float:
    """A user's batched player may round by an episode's place in its batch."""
    scale = problem.lipschitz * problem.domain.outer_radius
    return 0.0 if player.short_form else ROUNDING * scale


def _named(player: Player) -> str:
    return f"The {'learner' if isinstance(player, Learner) else 'adversary'} {player.name}"


def _remedy(player: Player) -> str:
    return COPY_REMEDY if player.short_form else _BATCHED_REMEDY
