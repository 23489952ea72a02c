import numpy as np
import pytest
from support import TABLE, Plain, match, regrets, standard_errors_from

from bco_gym import PlayerError
from bco_gym.commands.reproduce.assumptions import Clairvoyant
from bco_gym.loading.registry import REGISTRY


def alignment(adversary, learner="ogd-two-point"):
    """Each episode's mean of d·⟨b, u⟩²/|b|², which is 1 unless the tilt knows of u."""
    game, total = match(learner, adversary, 512, horizon=32), 0
    for t in range(1, 33):
        plus, minus = game.play(t).probe.points
        tilts, u = game.loss.tilts, (plus - minus) / (2 * game.problem.probe_radius)
        total = total + 8 * (tilts * u).sum(axis=1) ** 2 / (tilts**2).sum(axis=1)
    return total / 32


class Copycat:
    """Draws as `Plain` does, and would know its direction if the two shared a seed."""

    def __init__(self, problem, rng):
        self.inner = Plain(problem, rng)

    def choose(self, t, x):
        return 3 * self.inner.direction()


class Peeker(Clairvoyant):
    def choose(self, state, situation, stream):
        loss = super().choose(state, situation, stream)
        loss.tilts[:, 0] -= 3
        loss.tilts /= 2
        return loss


HONEST = [name for name in REGISTRY["adversary"] if not name.startswith(("data", "optimal"))]
HONEST = [*(name for name in HONEST if name not in ("cone", "phases")), "phases,chase=1"]  # Tilts.


@pytest.mark.parametrize("adversary", HONEST)
def test_no_adversary_sees_the_direction_early(adversary):
    assert standard_errors_from(alignment(adversary), 1) < 4


def test_short_form_players_share_no_randomness():
    assert standard_errors_from(alignment(Copycat, Plain), 1) < 4


def test_the_leak_test_catches_a_cheat():
    assert alignment(Peeker(0)).mean() == pytest.approx(8)


def test_a_leak_forces_the_reference_regret():
    assert regrets(adversary=Clairvoyant(0), horizon=4000).mean() / 4000 == pytest.approx(
        4.5, rel=0.1
    )


def test_the_learner_is_asked_only_after_the_adversary_has_moved():
    calls = []

    class Learner(Plain):
        def ask(self):
            calls.append("ask")
            return super().ask()

    class Adversary(Copycat):
        def choose(self, t, x):
            calls.append("choose")
            return super().choose(t, x)

        def observe(self, queries, values):
            calls.append("observe")

    match(Learner, Adversary, 1).play(2)
    assert calls == ["choose", "ask", "observe"] * 2


def test_moves_out_of_turn_are_refused():
    game = match().play(1)
    with pytest.raises(RuntimeError, match="out of turn"):
        game.game.query(game.probe)


@pytest.mark.parametrize(
    ("adversary", "options"),
    [
        ("random", {}),
        ("learned", {"dim": 13}),
        ("leader", {"domain": "simplex", "dim": 4, "noise": 0.01}),
        ("kink", {"loss": "kink"}),
        ("greedy", {"loss": "ill-conditioned"}),
        ("data-hardest", TABLE),
        ("data-shuffle", TABLE | {"loss": "hinge"}),
    ],
)
def test_an_episode_is_bit_for_bit_the_same_alone(adversary, options):
    together = regrets(adversary=adversary, episodes=37, **options)
    assert regrets(adversary=adversary, episodes=[21], **options)[0] == together[21]


def test_noise_reaches_the_learner_but_not_the_charge():
    quiet, noisy = (match("idle", "constant", 4000, noise=noise).play() for noise in (0, 0.5))
    assert np.array_equal(quiet.game.ledger.fixed, noisy.game.ledger.fixed)
    assert standard_errors_from(((noisy.values - quiet.values) ** 2).ravel(), 0.25) < 4


@pytest.mark.parametrize(
    ("tilt", "message"),
    [(np.full(8, 1.1), "over the budget"), (np.full(8, np.nan), "NaN"), (np.zeros(3), "shape")],
)
def test_a_bad_tilt_names_the_player_episode_and_round(tilt, message):
    class Bad(Copycat):
        def choose(self, t, x):
            return tilt if t == 3 else 0 * x

    with pytest.raises(PlayerError, match=f"adversary Bad, episode 5, round 3: .*{message}"):
        regrets(adversary=Bad, episodes=[5])
