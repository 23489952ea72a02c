import numpy as np
import pytest

from bco_gym.analysis.laws import Laws

X = np.geomspace(256, 4096, 5)


@pytest.mark.parametrize(
    ("y", "best"), [(120 * np.log(X) - 300, "log"), (9 * X**0.5, "power"), (1e5 / X, "power")]
)
def test_the_true_law_fits_better(y, best):
    laws = Laws.fit(X, y, y / 500)
    assert (laws.best, laws.clear) == (best, True)
    assert laws.curve(X) == pytest.approx(y)


def test_the_powers_interval_covers_it_19_times_in_20():
    rng, y = np.random.default_rng(0), 9 * X**0.5
    fits = [Laws.fit(X, y * rng.normal(1, 0.02, 5), 0.02 * y).power[1] for _ in range(400)]
    assert np.mean([low < 0.5 < high for low, high in fits]) > 0.95 - 3 * (0.05 * 0.95 / 400) ** 0.5
    assert np.mean([low < 0.55 < high for low, high in fits]) < 0.2


def test_noise_or_a_flat_line_leaves_the_choice_unclear():
    assert not Laws.fit(X, 9 * X**0.5, 0.9 * X**0.5).clear
    assert not Laws.fit(X, np.full(5, 7.0), np.zeros(5)).clear


def test_two_points_or_a_negative_one_give_no_law():
    assert Laws.fit(X[:2], X[:2], np.ones(2)) is None
    assert Laws.fit(X, X - 300, np.ones(5)) is None
