"""Generated learners play every episode as their plain objects do, with no trial and no guard."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from bco_gym.vectoriser import NotVectorisable, calls, indexing, packing
from bco_gym.vectoriser.batched import Batched

GENERATED = runpy.run_path(str(Path(__file__).with_name("generated.py")))


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_no_episode_differs(first):
    outcomes = {seed: GENERATED["compare"](seed) for seed in range(first, first + 25)}
    assert [seed for seed, (same, _) in outcomes.items() if not same] == []
    assert np.mean([GENERATED["share_in_batch"](match) for _, match in outcomes.values()]) > 0.5


def joins_any_floats(monkeypatch):
    real = packing.plain_type
    monkeypatch.setattr(
        packing, "plain_type", lambda x: float if real(x) is np.float64 else real(x)
    )
    return "types"


def copies_rows(monkeypatch):
    def copied(source, key):
        return Batched(indexing.gather(source.stacked, key).copy())

    monkeypatch.setattr(indexing, "picked", copied)
    return "views"


def wraps_ints(monkeypatch):
    monkeypatch.setattr(calls, "LARGEST_INT", 2**63)
    monkeypatch.setattr(calls, "gathered", wrapped(calls.gathered))
    return "numbers"


def wrapped(gathered):
    def wrapping(answers, given):
        answers = [(x + 2**63) % 2**64 - 2**63 if type(x) is int else x for x in answers]
        return gathered(answers, given)

    return wrapping


@pytest.mark.parametrize("fault", [joins_any_floats, copies_rows, wraps_ints])
def test_the_generator_finds_a_fault_that_is_put_in(fault, monkeypatch):
    def differs(seed):
        try:
            return not GENERATED["compare"](seed, kinds=[kind])[0]
        except NotVectorisable:  # An episode that left the batch has noticed.
            return True

    kind = fault(monkeypatch)
    assert any(map(differs, range(20)))
