from dataclasses import dataclass

import numpy as np
import pytest

from bco_gym import arrays


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (37, 10)])
def test_kernels_agree_with_numpy(shape):
    rng = np.random.default_rng(0)
    a, b = (arrays.batch(rng.normal(size=shape)) for _ in range(2))
    weights, matrix = rng.normal(size=shape[0]), rng.normal(size=(shape[1], 4))
    close = np.testing.assert_allclose
    close(arrays.dot(a, b), (a * b).sum(axis=1))
    close(arrays.add_scaled(a, 2.0, weights, b), a + 2 * weights[:, None] * b)
    close(arrays.along(a, 3.0), 3 * a / np.linalg.norm(a, axis=1, keepdims=True))
    close(arrays.multiply(a, matrix), a @ matrix)
    close(arrays.row_sums(a), a.sum(axis=1))


def test_along_zero_is_the_first_axis():
    assert arrays.along(arrays.zeros(1, 3), 2.0).tolist() == [[2, 0, 0]]


def test_take_makes_independent_copies():
    @dataclass
    class State:
        points: np.ndarray
        objects: list
        constant: float

    taken = arrays.take(State(np.eye(2), [[0], [1]], 7.0), np.array([1, 1]))
    taken.objects[0].append(2)
    assert taken.points.tolist() == [[0, 1], [0, 1]]
    assert (taken.objects, taken.constant) == ([[1, 2], [1]], 7.0)


def test_take_shares_a_numpy_scalar_as_it_does_any_number():
    assert arrays.take({"level": np.float64(7)}, np.array([2, 1])) == {"level": 7}
