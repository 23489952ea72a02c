"""Each word of the language as plain NumPy, for a program that is written out as a class.

These lines are for a person to read, and a test holds them to what the interpreter plays.
"""

from typing import NamedTuple


class Snippet(NamedTuple):
    value: str = ""
    """The word's value in `choose`, once its lines have run."""
    needs: tuple[str, ...] = ()
    start: tuple[str, ...] = ()
    """Lines of `__init__`."""
    look: tuple[str, ...] = ()
    """Lines of `choose` before the move."""
    after: tuple[str, ...] = ()
    """Lines of `choose` after it."""
    observe: tuple[str, ...] = ()
    helper: tuple[str, ...] = ()
    """A function beside the class."""


def _cosine(first: str, second: str) -> Snippet:
    return Snippet(f"{SNIPPETS[first].value} @ {SNIPPETS[second].value}", (first, second))


# A snippet comes after all that it needs. Names in braces are filled in from the problem.
SNIPPETS = {
    "aim": Snippet("AIM"),
    "side": Snippet("SIDE"),
    "unit": Snippet(
        helper=(
            "def unit(vector, otherwise=0.0):",
            "    length = np.linalg.norm(vector)",
            "    return np.where(length > 1e-12, vector / np.maximum(length, 1e-12), otherwise)",
        )
    ),
    "bent": Snippet(
        helper=("def bent(vector, along, by):", "    return vector + by * (vector @ along) * along")
    ),
    "cut": Snippet(
        helper=(
            "def cut(vector, most):",
            "    return vector * np.minimum(1.0, most / (np.linalg.norm(vector) + 1e-300))",
        )
    ),
    "total": Snippet(start=("self.total = 0 * AIM",), after=("self.total = self.total + tilt",)),
    "best": Snippet(
        needs=("total",), look=("best = self.problem.domain.project(-self.total / {stiffness})",)
    ),
    "center": Snippet("outwards", ("unit",), look=("outwards = unit({offset}, AIM)",)),
    "leader": Snippet(
        "across", ("center", "best"), look=("across = unit(best - (best @ outwards) * outwards)",)
    ),
    "chase": Snippet("from_best", ("unit", "best"), look=("from_best = unit(x - best, AIM)",)),
    "move": Snippet(look=("move, self.x = x - (self.x if t > 1 else x), x",)),
    "step": Snippet(
        "self.step",
        ("unit", "move"),
        start=("self.step = AIM",),
        look=("self.step = unit(move, self.step)",),
    ),
    "trail": Snippet(
        start=("self.trail = 0 * AIM",),
        look=("drift = x - self.trail", "self.trail = self.trail + drift / 16"),
    ),
    "drift": Snippet("unit(drift, AIM)", ("unit", "trail")),
    "mean_tilt": Snippet("unit(self.total)", ("unit", "total")),
    "last_tilt": Snippet(
        "self.last", ("unit",), start=("self.last = AIM",), after=("self.last = unit(tilt, AIM)",)
    ),
    "turn": Snippet("((self.last @ AIM) * SIDE - (self.last @ SIDE) * AIM)", ("last_tilt", "side")),
    "commitment": Snippet(after=("self.center = x",)),
    "offset": Snippet(observe=("offset = {queried}",)),
    "older": Snippet(
        "self.older", start=("self.older = 0 * AIM",), observe=("self.older = self.query",)
    ),
    "query": Snippet(
        "self.query",
        ("unit", "offset"),
        start=("self.query = 0 * AIM",),
        observe=("self.query = unit(offset)",),
    ),
    "noise": Snippet("noise", ("unit",), look=("noise = unit(self.rng.standard_normal(len(x)))",)),
    "corner": Snippet("unit(self.problem.domain.project(8 * {D} * outwards) - x)", ("center",)),
    "blind_axis": Snippet(
        "blind",
        ("offset",),
        start=("self.probed = 0 * AIM",),
        look=(
            "least = self.probed.min()",
            "neglect = 1 - len(x) * least / (self.probed.sum() + 1e-300)",
            "blind = np.where(self.probed == least, np.copysign(neglect, x), 0.0)",
        ),
        observe=("self.probed = self.probed + offset**2",),
    ),
    "usual": Snippet(
        look=("usual = self.problem.lipschitz / self.problem.stiffness(max(t - 1, 1))",)
    ),
    "surge": Snippet(
        "surge",
        ("move", "usual"),
        start=("self.pace = 0.0",),
        look=(
            "surge = np.linalg.norm(move) / (self.pace + 1e-6 * usual)",
            "self.pace = self.pace + (np.linalg.norm(move) - self.pace) / 16",
        ),
    ),
    "still_for": Snippet(
        "self.still",
        ("move",),
        start=("self.still = 0",),
        look=("self.still = np.where(np.linalg.norm(move) > 1e-12, 0, self.still + 1)",),
    ),
    "calm_for": Snippet(
        "self.calm",
        ("surge",),
        start=("self.calm = 0",),
        look=("self.calm = np.where(surge > 3, 0, self.calm + 1)",),
    ),
    "values": Snippet(
        start=("self.value = self.rise = 0.0",),
        observe=(
            "self.rise = values.mean() / {GD} - self.value",
            "self.value = values.mean() / {GD}",
        ),
    ),
    "slope": Snippet(
        "self.slope",
        start=("self.slope = 0.0",),
        observe=(
            "apart = np.linalg.norm(queries[0] - queries[-1]) + 1e-300",
            "self.slope = np.abs(values[0] - values[-1]) / apart / self.problem.lipschitz",
        ),
    ),
}
SIGNAL_SNIPPETS = {
    **{
        name: SNIPPETS[name]._replace(needs=(name,))
        for name in ("surge", "still_for", "calm_for", "slope")
    },
    "stride": Snippet("np.linalg.norm(move) / usual", ("move", "usual")),
    "drift": Snippet("np.linalg.norm(drift) / (self.pace + 1e-6 * usual)", ("trail", "surge")),
    "distance": Snippet("np.linalg.norm(x - best) / {D}", ("best",)),
    "step_center": _cosine("step", "center"),
    "step_leader": _cosine("step", "leader"),
    "step_tilt": _cosine("step", "last_tilt"),
    "drift_center": _cosine("drift", "center"),
    "drift_leader": _cosine("drift", "leader"),
    "tilt_center": _cosine("last_tilt", "center"),
    "tilt_leader": _cosine("last_tilt", "leader"),
    "position": Snippet("({offset}) @ AIM / {D}"),
    "position_side": Snippet("({offset}) @ SIDE / {D}", ("side",)),
    "lead": Snippet("(x - best) @ AIM / {D}", ("best",)),
    "radius": Snippet("np.linalg.norm({offset}) / {D}"),
    "step_aim": _cosine("step", "aim"),
    "drift_aim": _cosine("drift", "aim"),
    "query_aim": _cosine("query", "aim"),
    "probed": Snippet("len(x) * (self.query @ AIM) ** 2", ("query",)),
    "repeated": Snippet("len(x) * (self.query @ self.older) ** 2", ("query", "older")),
    "value": Snippet("self.value", ("values",)),
    "rise": Snippet("self.rise", ("values",)),
    "coin": Snippet("self.rng.random()"),
}
"""The regrets so far and the forecasts are missing, as a short-form class is not shown them."""
