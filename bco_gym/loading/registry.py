"""The built-in names. Each is imported only when it is used."""

import pkgutil
from typing import Any

REGISTRY = {
    "learner": {
        "ogd-two-point": "agents.ogd_two_point:OgdTwoPoint",
        "hardened": "agents.hardened:Hardened",
        "idle": "agents.idle:Idle",
        "adx": "agents.adx:Adx",
        "adx-multipoint": "agents.adx_multipoint:AdxMultipoint",
        "shamir": "agents.shamir:Shamir",
        "l1-two-point": "agents.l1_two_point:L1TwoPoint",
        "l2-two-point": "agents.l2_two_point:L2TwoPoint",
        "forward": "agents.forward:Forward",
        "optimistic": "agents.optimistic:Optimistic",
        "spsa": "agents.spsa:Spsa",
        "pbgd": "agents.pbgd:Pbgd",
        "covering": "agents.covering:Covering",
        "fkm": "agents.fkm:Fkm",
        "adx-one-point": "agents.adx_one_point:AdxOnePoint",
        "residual": "agents.residual:Residual",
        "ogd": "agents.ogd:Ogd",
        "zinkevich": "agents.zinkevich:Zinkevich",
        "ader": "agents.ader:Ader",
        "nevergrad": "agents.nevergrad:Nevergrad",
        "cyclic": "agents.flawed.cyclic:Cyclic",
        "skipping": "agents.flawed.skipping:Skipping",
        "windup": "agents.flawed.windup:Windup",
        "repeating": "agents.flawed.repeating:Repeating",
        "clipping": "agents.flawed.clipping:Clipping",
        "stopping": "agents.flawed.stopping:Stopping",
        "jamming": "agents.flawed.jamming:Jamming",
        "restarting": "agents.flawed.restarting:Restarting",
    },
    "adversary": {
        "constant": "adversaries.constant:Constant",
        "random": "adversaries.random_tilt:Random",
        "alternating": "adversaries.alternating:Alternating",
        "switch": "adversaries.switch:Switch",
        "stretches": "adversaries.stretches:Stretches",
        "greedy": "adversaries.greedy:Greedy",
        "leader": "adversaries.leader:Leader",
        "lower-bound": "adversaries.lower_bound:LowerBound",
        "kink": "adversaries.kink:PlacedKink",
        "crease": "adversaries.crease:Crease",
        "cone": "adversaries.cone:SteepCone",
        "levels": "adversaries.levels:Levels",
        "forecast": "adversaries.forecast:Forecast",
        "phases": "adversaries.phases:Phases",
        "learned": "adversaries.learned:Learned",
        "gambler": "adversaries.gambler:Gambler",
        "optimal": "adversaries.optimal:Optimal",
        "data-order": "adversaries.data_order:DataOrder",
        "data-shuffle": "adversaries.data_shuffle:DataShuffle",
        "data-hardest": "adversaries.data_hardest:DataHardest",
    },
    "domain": {
        "ball": "domains.ball:Ball",
        "box": "domains.box:Box",
        "ellipsoid": "domains.ellipsoid:Ellipsoid",
        "l1-ball": "domains.l1_ball:L1Ball",
        "simplex": "domains.simplex:Simplex",
        "polytope": "domains.polytope:Polytope",
    },
    "loss": {
        "quadratic": "losses.quadratic:Quadratic",
        "ill-conditioned": "losses.quadratic:IllConditioned",
        "kink": "losses.kink:Kinked",
        "logistic": "losses.logistic:Logistic",
        "ridge": "losses.ridge:Ridge",
        "hinge": "losses.hinge:Hinge",
        "absolute": "losses.absolute:Absolute",
    },
}


def built_in(kind: str, name: str) -> Any:
    return pkgutil.resolve_name(f"bco_gym.{REGISTRY[kind][name]}")


def about(kind: str, name: str) -> str:
    """The first paragraph of a built-in's docstring."""
    return " ".join((built_in(kind, name).__doc__ or "").split("\n\n")[0].split())


def name_of(kind: str, made: object) -> str:
    """The built-in name of an object, or else the name of its class."""
    place = f"{type(made).__module__.removeprefix('bco_gym.')}:{type(made).__name__}"
    names = [name for name, target in REGISTRY[kind].items() if target == place]
    return names[0] if names else type(made).__name__
