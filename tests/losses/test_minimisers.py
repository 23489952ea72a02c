import cvxpy
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracle import minimum
from support import DOMAINS, TABLE, match, regrets

from bco_gym.losses import solvers

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
ROUNDS = 20
FITS = {
    "logistic": lambda p, y: cvxpy.logistic(-cvxpy.multiply(y, p)),
    "ridge": lambda p, y: cvxpy.square(p - y) / 2,
    "hinge": lambda p, y: cvxpy.pos(1 - cvxpy.multiply(y, p)),
    "absolute": lambda p, y: cvxpy.abs(p - y),
}


class Corner:
    """A user's own non-smooth function."""

    def __init__(self, problem, rng):
        self.mu, self.rng, self.tip = problem.mu, rng, rng.normal(0.3, 0.4, problem.dim)
        self.problem = problem

    def choose(self, t, x):
        return Corner(self.problem, self.rng)

    def value(self, x):
        return self.mu / 2 * (x @ x) + np.abs(x - self.tip).sum()

    def gradient(self, x):
        return self.mu * x + np.sign(x - self.tip)


def check(spec, fit, **options):
    """`fit(loss, x)` is one round's loss, without its quadratic term."""
    game = match(
        "ogd-two-point" if options["mu"] else "shamir",
        episodes=1,
        domain=spec,
        horizon=200,
        **options,
    )
    problem, domain = game.problem, game.problem.domain
    user = cvxpy.Variable(len(domain.anchor))
    x = (domain.to_user(np.eye(domain.dim)) - domain.anchor) @ (user - domain.anchor)
    total = sum(fit(game.play(t).loss, x) for t in range(1, ROUNDS + 1))
    total += ROUNDS / 2 * problem.curvature @ cvxpy.square(x)
    least = minimum(total, spec, user)
    point, regret = game.game.ledger.best_point()
    assert domain.contains(point[0])
    user.value = domain.anchor
    gain, slack = regret[0] - game.game.ledger.fixed[0], 1e-6 * max(1, abs(regret[0]))
    assert gain == pytest.approx(total.value - least, abs=slack)
    user.value = domain.to_user(point[0])
    assert total.value == pytest.approx(least, abs=slack)


@pytest.mark.parametrize("spec", DOMAINS)
@settings(max_examples=3)
@example(seed=1, mu=0.0)
@given(seed=st.integers(0, 1000), mu=st.sampled_from([0.05, 1.0]))
def test_tilts_kinks_and_functions_agree_with_cvxpy(spec, seed, mu):
    shared = {"seed": seed, "mu": mu, "dim": 3}
    for loss in ("quadratic", "ill-conditioned"):
        check(spec, lambda f, x: f.tilts[0] @ x, adversary="leader", loss=loss, **shared)
    check(spec, lambda f, x: cvxpy.abs(f.tilts[0] @ x - f.offsets[0]), adversary="kink", **shared)
    check(spec, lambda f, x: cvxpy.norm1(x - f.functions[0].tip), adversary=Corner, **shared)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(30, 3))
    rows = np.column_stack([features, features @ [1, -2, 0.5] + rng.normal(size=30) > 0])
    path = tmp_path_factory.mktemp("table") / "rows.csv"
    np.savetxt(path, rows, delimiter=",", header="a,b,c,y", comments="")
    return path


@pytest.mark.parametrize("spec", [spec for spec in DOMAINS if spec != "simplex"])
@pytest.mark.parametrize("loss", FITS)
@settings(max_examples=3)
@example(seed=1, mu=0.0)
@given(seed=st.integers(0, 1000), mu=st.sampled_from([0.01, 1.0]))
def test_rows_agree_with_cvxpy(table, spec, loss, seed, mu):
    def fit(played, x):
        family, row = played.problem.family, played.rows[0]
        return FITS[loss](family.features[row] @ x, family.targets[row])

    check(spec, fit, adversary="data-shuffle", data=table, target="y", loss=loss, seed=seed, mu=mu)


@pytest.mark.parametrize("loss", FITS)
@pytest.mark.parametrize("spec", ["ball,radius=30", "box,low=-0.5,high=0.5"])
def test_without_mu_correlated_columns_agree_with_cvxpy(spec, loss):
    game = match("shamir", "data-shuffle", 1, mu=0, domain=spec, loss=loss, horizon=300, **TABLE)
    ledger, family, x = game.play().game.ledger, game.problem.family, cvxpy.Variable(30)
    used = np.flatnonzero(ledger.total.counts[0])
    fits = FITS[loss](family.features[used] @ x, family.targets[used])
    total = ledger.total.counts[0, used] @ fits
    least, regret = minimum(total, spec, x), ledger.regret("hindsight")[0]
    x.value = np.zeros(30)
    assert regret == pytest.approx(ledger.fixed[0] + total.value - least, rel=1e-6)


def test_where_the_ascent_on_kinks_stalls_the_other_solver_gives_the_same_regret(monkeypatch):
    options = {"adversary": "kink", "dim": 3, "episodes": 1}
    usual = regrets(**options)
    monkeypatch.setattr(solvers, "_ascend", lambda *_: None)
    assert regrets(**options) == pytest.approx(usual, rel=solvers.GAP)
