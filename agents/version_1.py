"""The learners whose defaults have changed since format version 1, and how they played then."""

_EXACT: dict[str, object] = {"assumed_noise": 0}
_OLD_DEFAULTS: dict[str, dict[str, object]] = {
    "adx": _EXACT,
    "adx-multipoint": _EXACT,
    "shamir": _EXACT,
    "spsa": _EXACT,
    "fkm": {"theorem": 1, **_EXACT},
    "optimistic": {"step_scale": 1, **_EXACT},
    "l1-two-point": {"probes": "algorithm-1", **_EXACT},
}


def as_it_played(learner: str) -> str:
    """Today's string for a stored one. None of these options existed, so none can stand twice."""
    options = _OLD_DEFAULTS.get(learner.partition(",")[0].strip(), {})
    return learner + "".join(f",{name}={value}" for name, value in options.items())
