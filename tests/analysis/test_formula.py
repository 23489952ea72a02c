import math
import os

import pytest

from bco_gym import InputError, bound

PROBLEM = {"dim": 3, "horizon": 100, "lipschitz": 5, "mu": 2, "domain": "box", "delta": 0.1}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("3*G*D*sqrt(d*T)", 15 * 0.75**0.5 * 300**0.5),
        (" d*G^2/mu*log(T/delta) + r", 37.5 * math.log(1000) + 0.5),
        (250, 250),
        (lambda T, G, scale=2: scale * G * T, 1000),
        (lambda **symbols: symbols["mu"], 2),
    ],
)
def test_a_formula_or_a_function_is_worked_out_on_the_problem(given, expected):
    assert bound(bound=given, **PROBLEM).to_json()["bounds"]["own"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "given",
    [
        *("__import__('os').mkdir('ran')", "T.real", "[T][0]", "T; 1", "sqrt", "'1'*3", ""),
        *("9**9**9**9", "1/(T-T)", "sqrt(-T)", "-T", "n*T", "3G", "1+" * 999 + "1"),
        *(lambda horizon: 1, lambda T: 1 / 0, lambda T: math.nan),
    ],
)
def test_anything_else_is_refused_and_never_run(given):
    with pytest.raises(InputError, match="bound"):
        bound(bound=given)
    assert not os.listdir()
