from pathlib import Path

import numpy as np
import pytest

from bco_gym import InputError
from bco_gym.arrays import batch
from bco_gym.policies.saved import Network, Policy

RNG = np.random.default_rng(0)
LAYERS = RNG.normal(size=(1, 11, 5)), RNG.normal(size=(1, 6, 2))
POLICY = Policy("adversary", "invariant", (Network(LAYERS),))


def test_a_saved_policy_computes_what_numpy_does():
    seen, (first, second) = batch(RNG.normal(size=(9, 10))), (layer[0] for layer in LAYERS)
    POLICY.save(Path("saved"), "test")
    expected = np.tanh(seen @ first[:-1] + first[-1]) @ second[:-1] + second[-1]
    np.testing.assert_allclose(Policy.load(Path("saved"), "adversary")(seen, 2), expected)


@pytest.mark.parametrize("name", ["policy.json", "policy.npz"])
@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b"[1]"])
def test_a_damaged_policy_is_named(name, damage):
    POLICY.save(Path("saved"), "test")
    file = Path("saved", name)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        Policy.load(Path("saved"), "adversary")


def test_a_policy_for_the_other_seat_is_refused():
    POLICY.save(Path("saved"), "test")
    with pytest.raises(InputError, match="adversary's seat"):
        Policy.load(Path("saved"), "learner")


@pytest.mark.parametrize("run", [1, 2, 8, 21])
def test_variants_that_share_a_batch_act_to_the_last_bit_as_each_does_alone(run):
    rng = np.random.default_rng(0)
    layer, seen = rng.normal(size=(3, 11, 5)), np.asfortranarray(rng.normal(size=(3 * run, 10)))
    together = Network((layer,))(seen)
    for variant in range(3):
        alone = Network((layer[variant : variant + 1],))(np.asfortranarray(np.tile(seen, (3, 1))))
        own = slice(variant * run, (variant + 1) * run)
        assert (together[own] == alone[own]).all()


def test_a_rough_policy_differs_by_rounding_alone():
    sizes = np.geomspace(1e-9, 1e3, 2000)[:, None]
    seen = batch(sizes * np.random.default_rng(1).normal(size=(2000, 10)))
    exact, rough = POLICY(seen, 2), POLICY.roughly()(seen, 2)
    assert (exact != rough).any()
    np.testing.assert_allclose(rough, exact, rtol=0, atol=5e-15)
