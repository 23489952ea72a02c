import pytest
from support import TABLE

from bco_gym import InputError, make_problem
from bco_gym.problem import least_horizon


def test_the_least_horizons():
    assert [least_horizon(r) for r in (1, 0.5, 0.1, 0.01)] == [6, 15, 115, 1687]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 14, "domain": "box"}, "least horizon that works is 15"),
        ({"lipschitz": 0.5}, "below μD"),
        ({"horizon": 2.5}, "whole number"),
        ({"horizon": 10**9}, "past the limit"),
        ({"dim": 10**6}, "past the limit"),
        ({"mu": -1}, "0 or more"),
        ({"mu": float("nan")}, "finite"),
        ({"horzon": 5}, "Did you mean 'horizon'"),
        ({"domain": "bal"}, "Did you mean 'ball'"),
        ({"domain": "ball,radus=2"}, "Did you mean 'radius'"),
        ({"dim": 2, "comparator": "1,1"}, "outside K"),
        ({"comparator": "0,0"}, "needs 8 coordinates"),
        ({"dim": 3, "domain": "box,low=[0,0],high=[1,1]"}, "2 coordinates"),
        ({"domain": "polytope,A=[[1,0],[0,1]],b=[1,1]"}, "unbounded"),
        ({"loss": "ridge"}, "needs --data"),
        ({"data": TABLE["data"]}, "needs --target"),
        (TABLE | {"dim": 3}, "come from the table"),
    ],
)
def test_bad_problems_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        make_problem(**options)


def test_the_comparator_is_in_the_users_coordinates():
    problem = make_problem(domain="box,low=[0,1],high=[2,3]", comparator="2,1.5")
    assert problem.comparator.tolist() == [1, -0.5]
