"""Opponents that are drawn afresh for each episode."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from bco_gym.arrays import Array, Indices, take
from bco_gym.errors import InputError
from bco_gym.losses import Loss
from bco_gym.problem import Problem
from bco_gym.protocols import Adversary, Attack, Learner, Player, Points, Probe, Situation
from bco_gym.streams import Stream

_DRAW = 63  # No member asks for this draw in round 0, so the choice is independent of its play.


@dataclass(eq=False)
class Share:
    """The episodes of a batch that one member plays."""

    member: Any
    places: Indices
    stream: Stream
    state: Any
    probe: Probe | None = None

    def take(self, indices: Indices) -> "Share":
        raise InputError("A pool's episodes cannot be copied. Name one of its members.")


def _deal(members: Sequence[Any], problem: Problem, stream: Stream) -> tuple[Share, ...]:
    choices = stream.integers(0, len(members), _DRAW)
    shares = []
    for index in np.unique(choices):
        places = np.flatnonzero(choices == index)
        member, own = members[index], stream.take(places)
        shares.append(Share(member, places, own, member.start(problem, own)))
    return tuple(shares)


def _merge(shares: Sequence[Share], parts: Sequence[Any]) -> Any:
    """The members' arrays or lists, back in the order of the batch."""
    order = np.argsort(np.concatenate([share.places for share in shares]))
    if isinstance(parts[0], list):
        joined = [entry for part in parts for entry in part]
        return [joined[index] for index in order]
    return np.asfortranarray(np.concatenate(parts)[order])


def _sum_up(pool: Player, members: Sequence[Player]) -> None:
    pool.batched = all(member.batched for member in members)
    pool.short_form = all(member.short_form for member in members)
    pool.round_bytes = max(member.round_bytes for member in members)


class LearnerPool(Learner[tuple[Share, ...]]):
    def __init__(self, members: Sequence[Learner[Any]]) -> None:
        if len({member.feedback for member in members}) != 1:
            raise InputError("A pool needs one learner or more, all with the same feedback.")
        self.members = members
        self.feedback = members[0].feedback
        _sum_up(self, members)

    def start(self, problem: Problem, stream: Stream) -> tuple[Share, ...]:
        return _deal(self.members, problem, stream)

    def center(self, state: tuple[Share, ...], t: int) -> Array:
        centers: Array = _merge(state, [share.member.center(share.state, t) for share in state])
        return centers

    def probe(self, state: tuple[Share, ...], t: int, stream: Stream) -> Points:
        probes = [share.member.probe(share.state, t, share.stream) for share in state]
        for share, probe in zip(state, probes, strict=True):
            share.probe = probe
        queries = zip(*(probe.points for probe in probes), strict=True)
        tolerance = max(getattr(probe, "tolerance", Points([]).tolerance) for probe in probes)
        return Points([_merge(state, query) for query in queries], tolerance)

    def update(
        self, state: tuple[Share, ...], t: int, probe: Probe, values: Array
    ) -> tuple[Share, ...]:
        for share in state:
            share.state = share.member.update(
                share.state, t, share.probe, take(values, share.places)
            )
        return state


class AttackPool(Attack):
    def __init__(self, members: Sequence[Attack]) -> None:
        if not members:
            raise InputError("A pool needs one adversary or more.")
        self.members = members
        _sum_up(self, members)

    def against(self, problem: Problem, learner: Learner[Any]) -> Adversary:
        return AdversaryPool([member.against(problem, learner) for member in self.members])


class AdversaryPool(AttackPool, Adversary):
    """A pool whose members are all ready to play."""

    def start(self, problem: Problem, stream: Stream) -> tuple[Share, ...]:
        return _deal(self.members, problem, stream)

    def choose(self, state: tuple[Share, ...], situation: Situation, stream: Stream) -> Loss:
        losses = [
            share.member.choose(share.state, take(situation, share.places), share.stream)
            for share in state
        ]
        if len({type(loss) for loss in losses}) > 1:
            raise InputError("The adversaries of a pool must all play the same kind of loss.")
        merged: Loss = copy.copy(losses[0])
        for field in fields(merged):
            parts = [getattr(loss, field.name) for loss in losses]
            if isinstance(parts[0], np.ndarray | list):
                setattr(merged, field.name, _merge(state, parts))
            elif field.name == "tolerance":
                setattr(merged, field.name, max(parts))
        return merged

    def observe(self, state: tuple[Share, ...], t: int, probe: Probe, values: Array) -> None:
        for share in state:
            if type(share.member).observe is not Adversary.observe:
                own = Points([take(points, share.places) for points in probe.points])
                share.member.observe(share.state, t, own, take(values, share.places))
