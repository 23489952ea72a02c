import numpy as np
import pytest
from scipy import stats
from support import standard_errors_from

from bco_gym import streams
from bco_gym.streams import Stream

MANY = Stream.of(0, "test", "role", np.arange(100_000))


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [  # The known answers that Philox's authors publish.
        ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_philox_gives_its_published_answers(counter, key, expected):
    assert list(streams.philox(*map(np.uint64, counter + key))) == expected


def test_the_series_agree_with_numpy():
    words = np.random.default_rng(0).integers(2**32, size=(200, 2))
    for radial, angular in [*words, (0, 0), (2**32 - 1, 2**32 - 1)]:
        radius = np.sqrt(-2 * np.log((radial + 0.5) / 2**32))
        angle = ((angular >> 1) + 0.5) * np.pi / 2**31 - np.pi / 2
        expected = radius * np.sin(angle), radius * np.cos(angle) * (-1) ** angular
        found = streams._on_circle(streams._squared_radius(np.uint32(radial)), np.uint32(angular))
        assert found == pytest.approx(expected, abs=1e-9)


def test_normals_and_uniforms_have_their_laws():
    for column in MANY.normal(1, 5).T:
        assert stats.kstest(column, "norm").pvalue > 1e-4
    assert stats.kstest(MANY.uniform(1)[:, 0], "uniform").pvalue > 1e-4
    assert stats.chisquare(np.bincount(MANY.integers(1, 7))).pvalue > 1e-4


@pytest.mark.parametrize("dim", [2, 3, 8, 33])
def test_the_sphere_has_the_right_second_and_fourth_moments(dim):
    points = MANY.sphere(5, dim)
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1, rtol=1e-14)
    for column in (points[:, 0], points[:, -1]):
        assert standard_errors_from(column, 0) < 4
        assert standard_errors_from(column**2, 1 / dim) < 4
        assert standard_errors_from(column**4, 3 / (dim * (dim + 2))) < 4


def test_one_dimension_gives_signs():
    assert set(MANY.sphere(1, 1).ravel()) == {-1.0, 1.0}


def test_an_episode_is_the_same_in_any_batch():
    alone = MANY.take(np.array([777]))
    assert np.array_equal(alone.sphere(9, 13)[0], MANY.sphere(9, 13)[777])


def test_seeds_roles_rounds_and_draws_share_nothing():
    episodes = np.arange(1000)
    base = Stream.of(0, "play", "learner", episodes)
    others = [(1, "play", "learner"), (0, "play", "adversary"), (0, "train", "learner")]
    samples = [base.uniform(1), base.uniform(2), base.uniform(1, draw=1)]
    samples += [Stream.of(*names, episodes).uniform(1) for names in others]
    assert len(np.unique(samples)) == 6000


@pytest.mark.parametrize("width", [1, 4, 7])
def test_episodes_that_repeat_share_one_draw_of_the_same_numbers(width, monkeypatch):
    episodes = np.array([5, 2**40, 5, 0, 0, 5, 2**40, 0])
    stream = Stream.of(0, "test", "role", episodes)
    plain = Stream(stream.key, episodes)
    for method in ("uniform", "normal", "sphere"):
        shared, own = (getattr(s, method)(3, width, draw=1) for s in (stream, plain))
        assert shared.flags.f_contiguous
        assert (shared == own).all()
    assert (stream.take(np.array([1, 3])).sphere(3, width) == plain.sphere(3, width)[[1, 3]]).all()
    drawn = []
    monkeypatch.setattr(streams, "_sphere", lambda _, asked, *rest: drawn.extend(asked) or own)
    stream.sphere(3, width)
    assert drawn == [0, 5, 2**40]
