"""The domains as cvxpy sees them, written from their definitions in the user's coordinates."""

import cvxpy
import numpy as np

from bco_gym.loading.spec import Spec


def constraints(spec, x):
    parsed = Spec.parse("domain", spec)
    name, options = parsed.source, parsed.options
    limits = {key: np.array(value) for key, value in options.items()}
    if name == "box":
        return [x >= limits["low"], x <= limits["high"]]
    if name == "polytope":
        return [limits["A"] @ x <= limits["b"]]
    if name == "simplex":
        return [x >= 0, cvxpy.sum(x) == 1]
    scale = limits.get("axes", limits.get("radius", 1))
    return [cvxpy.norm(x / scale, 1 if name == "l1-ball" else 2) <= 1]


def minimum(objective, spec, x):
    tolerances = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-10)
    problem = cvxpy.Problem(cvxpy.Minimize(objective), constraints(spec, x))
    return problem.solve(cvxpy.CLARABEL, **tolerances)
