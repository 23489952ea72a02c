"""Matches that play in step get the episodes that each would get alone."""

import numpy as np
import pytest
from support import TABLE, match

from bco_gym import streams
from bco_gym.game.lockstep import LockstepMatches
from bco_gym.runs.chunks import Piece, lockstep_groups

TILTS = ["random", "greedy", "learned", "kink"]


def in_step(alone):
    first = alone[0]
    attacks, episodes = [game.adversary for game in alone], first.learner_stream.episodes
    return LockstepMatches(first.problem, first.learner, attacks, 0, episodes, "play")


@pytest.mark.parametrize(
    ("learner", "attacks", "options"),
    [
        ("ogd-two-point", TILTS, {}),
        ("l1-two-point", TILTS, {"noise": 0.1}),
        ("spsa", TILTS, {"domain": "simplex"}),
        ("optimistic", TILTS, {}),
        ("fkm", ["data-shuffle", "data-hardest"], TABLE),
    ],
)
def test_sharing_the_learners_draws_changes_no_bit(learner, attacks, options):
    alone = [match(learner, attack, horizon=100, **options) for attack in attacks]
    lockstep = in_step(alone)
    for until in (1, 40, 100):
        lockstep.play(until)
        for ours, theirs in zip(lockstep.matches, alone, strict=True):
            np.testing.assert_array_equal(ours.center, theirs.play(until).center)
            np.testing.assert_array_equal(ours.values, theirs.values)


def test_each_direction_is_drawn_once(monkeypatch):
    lockstep, rounds = in_step([match(adversary=name) for name in ("greedy", "leader")]), []
    draw = streams.Stream.sphere
    monkeypatch.setattr(streams.Stream, "sphere", lambda *a: rounds.append(a[1]) or draw(*a))
    lockstep.play(64)
    assert rounds == [*range(1, 65)]


@pytest.mark.parametrize(("workers", "groups"), [(1, [[1, 2], [0]]), (2, [[1], [2], [0]])])
def test_long_pieces_are_joined_only_where_no_worker_would_wait(workers, groups):
    game = match()
    players = game.problem, game.learner, (game.adversary,), 0, "play"
    pieces = [Piece(*players, range(size), size, (), 0, 4) for size in (8, 64, 64)]
    assert lockstep_groups(pieces, [1, 8, 8], workers) == groups
