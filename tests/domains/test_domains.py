import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import minimum
from support import DOMAINS, EXAMPLES, regrets

from bco_gym import InputError, check_domain
from bco_gym.domains import polytope
from bco_gym.loading.setting import make_domain

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def check_projection(spec, domain, point):
    x, target = cvxpy.Variable(len(domain.anchor)), domain.to_user(point)
    distance = minimum(cvxpy.norm(x - target), spec, x)
    projected = domain.project(point)
    assert domain.contains(projected)
    assert np.linalg.norm(projected - point) == pytest.approx(distance, abs=1e-7)
    # No point of K lies beyond the plane through the projection, which pins the point itself.
    normal = (target - domain.to_user(projected)) / max(distance, 1)
    assert minimum(normal @ (domain.to_user(projected) - x), spec, x) > -1e-7


@pytest.mark.parametrize("spec", DOMAINS)
@given(st.lists(st.floats(-3, 3).map(lambda x: round(x, 4)), min_size=3, max_size=3))
def test_projections_agree_with_cvxpy(spec, coordinates):
    domain = make_domain(spec, 3)
    check_projection(spec, domain, np.array(coordinates[: domain.dim]))


@pytest.mark.parametrize("spec", DOMAINS)
def test_lowest_points_agree_with_cvxpy_even_near_a_tie(spec):
    domain = make_domain(spec, 3)
    slopes = np.array([[0.3, -2, 1], [1, 1, 1 - 1e-7], [1e-7, 0, 1], [1, 2, 1], [0, 0, 0]])
    slopes = np.asfortranarray(slopes[:, : domain.dim])
    user = cvxpy.Variable(3)
    x = (domain.to_user(np.eye(domain.dim)) - domain.anchor) @ (user - domain.anchor)
    for slope, point in zip(slopes, domain.lowest(slopes), strict=True):
        assert domain.contains(point)
        assert slope @ point == pytest.approx(minimum(slope @ x, spec, user), abs=1e-9)
        assert (domain.lowest(slope[None])[0] == point).all()


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_random_polytopes_agree_with_cvxpy(seed, dim):
    rng = np.random.default_rng(seed)
    normals = np.vstack([rng.normal(size=(3 * dim, dim)), np.eye(dim), -np.eye(dim)])
    limits = rng.uniform(0.2, 2, len(normals)) + normals @ rng.normal(size=dim)
    spec = f"polytope,A={normals.tolist()},b={limits.tolist()}"
    domain = make_domain(spec, None)
    check_domain(domain)
    check_projection(spec, domain, 3 * rng.normal(size=dim))


@pytest.mark.parametrize(
    ("spec", "dim", "inner", "outer", "anchor"),
    [
        ("box,low=[0,1],high=[2,5]", None, 1, 5**0.5, [1, 3]),
        ("ellipsoid,axes=[2,0.5]", None, 0.5, 2, [0, 0]),
        ("l1-ball", 4, 0.5, 1, [0] * 4),
        ("simplex", 3, 6**-0.5, (2 / 3) ** 0.5, [1 / 3] * 3),
        ("polytope,A=[[-1,0],[0,-1],[3,4]],b=[0,0,12]", None, 1, 10**0.5, [1, 1]),
    ],
)
def test_radii_and_anchors(spec, dim, inner, outer, anchor):
    domain = make_domain(spec, dim)
    check_domain(domain)
    assert [domain.inner_radius, domain.outer_radius, *domain.anchor] == pytest.approx(
        [inner, outer, *anchor], abs=1e-8
    )


class Disc:
    anchor, inner_radius, outer_radius = (5.0, 5.0), 1.0, 1.0

    def project(self, x):
        return 5 + (x - 5) / max(1, np.linalg.norm(x - 5))


def test_a_users_projection_plays_as_the_built_in_one():
    np.testing.assert_allclose(
        regrets(adversary="random", domain=Disc), regrets(adversary="random", dim=2), rtol=1e-9
    )
    assert make_domain(f"{EXAMPLES}/my_domain.py:Cylinder", None).dim == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inner_radius": 1.2}, "Lower inner_radius"),
        ({"outer_radius": 0.9}, "Raise outer_radius"),
        (
            {"outer_radius": 2, "project": lambda _, x: 5 + (x - 5) / max(1, np.abs(x - 5).max())},
            "nearest point",
        ),
    ],
)
def test_the_check_catches_wrong_domains(change, message):
    with pytest.raises(InputError, match=message):
        make_domain(type("Wrong", (Disc,), change), None)


@pytest.mark.parametrize("slides", [False, True])
def test_a_large_polytope_gets_the_same_anchor_and_radii_by_the_quicker_method(slides, monkeypatch):
    rng = np.random.default_rng(0)
    normals = np.vstack([np.eye(12), -np.eye(12), rng.normal(size=(60, 12))])
    limits = np.concatenate([np.full(24, 2.0), rng.uniform(2, 5, 60)])
    limits[[0, 12]] = 0.01 if slides else 2
    direct = polytope.Polytope(A=normals, b=limits)
    monkeypatch.setattr(polytope, "_LARGE", 0)
    quick = polytope.Polytope(A=normals, b=limits)
    assert quick.inner_radius == pytest.approx(direct.inner_radius)
    room = (limits - normals @ quick.anchor) / np.linalg.norm(normals, axis=1)
    assert room.min() == pytest.approx(quick.inner_radius)
    if not slides:  # Where the inner ball can slide, any of its places is a right anchor.
        assert quick.anchor == pytest.approx(direct.anchor, abs=1e-7)
        assert quick.outer_radius == pytest.approx(direct.outer_radius)


@pytest.mark.parametrize("spec", DOMAINS)
def test_a_projection_is_the_same_in_any_batch_and_leaves_its_input_alone(spec):
    domain, rng = make_domain(spec, 3), np.random.default_rng(0)
    points = np.asfortranarray(rng.normal(size=(70, domain.dim)) * np.logspace(-2, 3, 70)[:, None])
    given = points.copy(order="F")
    together = domain.nearest(points)
    assert (points == given).all()
    assert (together == [domain.project(point) for point in points]).all()
    assert (together == domain.nearest_overwriting(given)).all()


@pytest.mark.parametrize("spec", DOMAINS)
def test_a_pair_is_held_exactly_when_both_of_its_queries_are_inside(spec):
    domain, rng, answers = make_domain(spec, 3), np.random.default_rng(0), set()
    for center, direction in rng.normal(size=(300, 2, 1, domain.dim)) * domain.inner_radius / 2:
        inside = all(domain.contains(center + side * 0.7 * direction)[0] for side in (1, -1))
        assert domain.holds_pairs(center, direction, 0.7) == inside
        answers.add(inside)
    assert answers == {True, False}
    assert not domain.holds_pairs(np.nan * center, direction, 0.0)
    assert not domain.holds_pairs(0 * center, np.nan * direction, 0.1)
