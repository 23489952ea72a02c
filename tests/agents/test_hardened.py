import numpy as np
import pytest
from support import DOMAINS, TABLE, match, regrets, standard_errors_from

from bco_gym.agents.common import NeedsMu


@pytest.mark.parametrize("rival", ["ogd-two-point", "adx", "shamir", "spsa"])
def test_it_beats_its_rivals_under_the_learned_attack(rival):
    ours, theirs = (
        regrets(name, "learned", 128, dim=4, horizon=512) for name in ("hardened", rival)
    )
    assert ours.mean() < theirs.mean()
    assert standard_errors_from(theirs - ours, 0) > 3


@pytest.mark.parametrize("mu", [1, 0.01])
def test_it_is_free_of_scale(mu):
    """Lengths 4 times and losses 32 times as large give 32 times the regret."""
    scaled = {"domain": "ball,radius=4", "lipschitz": 32, "mu": 2 * mu}
    plain = regrets("hardened", "constant", mu=mu)
    np.testing.assert_allclose(regrets("hardened", "constant", **scaled), 32 * plain, rtol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        *({"domain": domain, "dim": 3, "adversary": "constant"} for domain in DOMAINS),
        {"dim": 1, "adversary": "constant"},
        {"adversary": "constant", "noise": 0.1},
        {"adversary": "constant", "loss": "ill-conditioned"},
        {"adversary": "data-shuffle", "mu": 0.1, **TABLE},
    ],
)
def test_it_learns_on_every_domain_and_loss(options):
    ours, idle = (regrets(name, horizon=256, **options).mean() for name in ("hardened", "idle"))
    assert ours < 0.75 * idle


def test_its_radius_follows_the_noise_and_it_needs_mu():
    quiet, noisy = (match("hardened", noise=noise).play(1).probe.radius for noise in (0, 0.1))
    assert quiet == 1 / 64 < noisy / 5
    with pytest.raises(NeedsMu):
        match("hardened", mu=0)
