"""From users' options to a `Problem`."""

import inspect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.agents.probing import checked_radius
from bco_gym.arrays import Array, repeat
from bco_gym.domains import Domain
from bco_gym.domains.base import DEFAULT_DIM
from bco_gym.domains.custom import CustomDomain, check_domain
from bco_gym.errors import InputError, count, one_of, positive, unknown
from bco_gym.game.accounts import ACCOUNTS, account_named
from bco_gym.game.match import make_read_only
from bco_gym.loading.fingerprint import fingerprint
from bco_gym.loading.spec import Spec, construct, options_of
from bco_gym.losses import RowFamily
from bco_gym.problem import ASSUMPTIONS, MAX_HORIZON, MOVING, REGRETS, Family, Problem, Regret
from bco_gym.tables import Table, TableOptions, read_table

DEFAULT_LIPSCHITZ = 4.0


@dataclass(frozen=True, kw_only=True)
class Setting(TableOptions):
    """The options that describe a problem."""

    dim: int | None = None
    """The dimension d. It is 8, unless the table or the domain's options set it."""
    horizon: int = 10_000
    """The number of rounds T."""
    lipschitz: float | None = None
    """The Lipschitz constant G. It is 4, unless the table or the loss sets it."""
    mu: float = 1.0
    """The strong convexity μ. Give 0 for losses that are merely convex."""
    domain: Any = "ball"
    """The set K, as in ball,radius=1 or box,half_width=0.5."""
    comparator: str | Sequence[float] | None = None
    """The fixed comparator's coordinates, as in -0.5,0,0. By default it is the domain's anchor, or
    the worst point that is found where a command searches for attacks on fixed regret."""
    loss: str | None = None
    """The family of losses. It is quadratic by default, and logistic or ridge for a table."""
    noise: float = 0.0
    """The standard deviation of Gaussian noise on the values that the learner sees. The built-in
    bounds do not cover noise."""
    oblivious: bool = False
    """The adversary may know the algorithm, but sees nothing of the episode that it plays."""
    smooth_only: bool = False
    """The adversary plays only smooth losses."""
    loss_bound: float | None = None
    """The bound M: the adversary keeps every loss between -M and M on K."""
    variation_bound: float | None = None
    """The most gradient variation V that the adversary may spend in an episode."""
    judge_at: str | Sequence[float] | None = None
    """Count fixed regret against this point, while attacks still aim at the comparator."""

    def problem(self) -> Problem:
        horizon = count("horizon", self.horizon, most=MAX_HORIZON)
        mu = positive("mu", self.mu, or_zero=True)
        if self.data is not None and (self.dim is not None or self.lipschitz is not None):
            raise InputError(
                "With --data, d and G come from the table. Drop --dim and --lipschitz."
            )
        table = read_table(self)
        domain = make_domain(self.domain, table.features.shape[1] if table else self.dim)
        if table and domain.dim != table.features.shape[1]:
            raise InputError("A table's losses need a domain of full dimension, not the simplex.")
        family = _family(self.loss, table)
        if isinstance(family, RowFamily):
            lipschitz = family.lipschitz(mu, domain.outer_radius)
        elif self.lipschitz is not None:
            lipschitz = positive("lipschitz", self.lipschitz)
        else:  # Uneven curvature leaves the tilt as much room as it has by default.
            lipschitz = DEFAULT_LIPSCHITZ + (family.condition - 1) * mu * domain.outer_radius
        noise = positive("noise", self.noise, or_zero=True)
        comparator = _comparator(self.comparator, domain)
        judged = None if self.judge_at is None else _comparator(self.judge_at, domain)
        constants = domain, horizon, lipschitz, mu, comparator, family, noise
        problem = Problem(*constants, **self._assumptions())
        problem = problem if judged is None else make_read_only(problem).judged_at(judged)
        checked_radius(problem.probe_radius, problem)  # Users' learners may take it too.
        return make_read_only(problem)

    def judged_at(self, problem: Problem, point: Array) -> tuple["Setting", Problem]:
        """Both, with fixed regret counted at this point. It is rounded, so that it can be typed."""
        domain = problem.domain
        digits = 4 - math.floor(math.log10(domain.inner_radius))
        for shrink in (1.0, 1 - 1e-4, 1 - 1e-3):
            typed = (domain.to_user(shrink * point).round(digits) + 0.0).tolist()
            with suppress(InputError):
                judged = _comparator(typed, domain)
                return replace(self, judge_at=typed), problem.judged_at(judged)
        typed = domain.to_user_inside(repeat(point, 1))[0].tolist()
        judged = _comparator(typed, domain)
        return replace(self, judge_at=typed), problem.judged_at(judged)

    def _assumptions(self) -> dict[str, Any]:
        checked: dict[str, Any] = {}
        for name in ASSUMPTIONS:
            value = getattr(self, name)
            if name.endswith("_bound"):
                checked[name] = None if value is None else positive(name, value)
            elif isinstance(value, bool | np.bool_):
                checked[name] = bool(value)
            else:
                raise InputError(f"{name} must be true or false, not {value!r}.")
        return checked

    @property
    def trusted(self) -> bool:
        """Whether the domain and the losses are built in."""
        named = {"domain": self.domain, "loss": self.loss or "quadratic"}
        return all(isinstance(v, str) and Spec.parse(k, v).built_in for k, v in named.items())

    def setting(self) -> "Setting":
        """Just the problem's options, where this is a command's larger set."""
        return Setting(**{field.name: getattr(self, field.name) for field in fields(Setting)})

    def changed(self) -> dict[str, Any]:
        """The problem's options that differ from their defaults, as plain values."""
        options = {}
        for field in fields(Setting):
            value = self.shown(field.name)
            if isinstance(value, np.ndarray | np.generic):
                value = value.tolist()
            if isinstance(value, list | tuple):
                value = np.array(value).tolist() or field.default
            elif not isinstance(value, str | int | float | None):
                value = str(value) if isinstance(value, Path) else _class_name(value)
            if value != field.default:
                options[field.name] = value
        return options

    def describe(self) -> str:
        changed = {"dim": self.dim, "horizon": self.horizon} | self.changed()
        shown = {
            k: Path(str(v)).name if k == "data" else v for k, v in changed.items() if v is not None
        }
        return " ".join(f"{name}={value}" for name, value in shown.items())

    def moved(self, move: Callable[[Path], str | Path]) -> dict[str, Any]:
        """The changed options, with each path written another way."""
        options = self.changed()
        for name in options.keys() & {"domain", "loss"}:
            if isinstance(getattr(self, name), str):
                options[name] = str(Spec.parse(name, options[name]).absolute().moved(move))
        if isinstance(self.data, str | Path):
            options["data"] = str(move(Path(self.data).resolve()))
        return options

    def identity(self, problem: Problem) -> dict[str, Any]:
        """What must be equal for two runs to be on the same problem, wherever the files lie."""
        domain = problem.domain
        shape = domain.shape if isinstance(domain, CustomDomain) else domain
        # These keys are left out unless they are in use, as in the results of formats 1 and 2.
        newer = problem.assumptions
        newer |= {"regrets": repr(problem.extra_regrets)} if problem.extra_regrets else {}
        newer |= {"episode_bound": problem.episode_bound.name} if problem.episode_bound else {}
        if problem.judged_point is not None:
            newer["judge_at"] = problem.judged_point.tolist()
        return newer | {
            "dim": problem.dim,
            "horizon": problem.horizon,
            "lipschitz": problem.lipschitz,
            "mu": problem.mu,
            "noise": problem.noise,
            "comparator": problem.comparator.tolist() if problem.comparator.any() else None,
            "data": problem.family.table and problem.family.table.digest,
            "domain": _identity("domain", self.domain, shape),
            "loss": _identity("loss", self.loss or "", problem.family),
        }


@dataclass(frozen=True, kw_only=True)
class RegretSetting(Setting):
    """A problem's options, for a command or an environment that can keep any registered regret."""

    regret: str = "hindsight"
    """The regret: hindsight, fixed, switching, dynamic or interval. The first two are always
    measured."""
    switches: int | None = None
    """The limit S on how often the comparator of switching regret may change."""
    path_length: float | None = None
    """The limit P on how far the comparator of dynamic regret may travel in all."""
    window: int | None = None
    """The length B of the longest interval that interval regret looks at. It is T by default."""

    @property
    def regret_name(self) -> Regret:
        return one_of("regret", Spec.parse("regret", self.regret).source, ACCOUNTS)

    def problem(self) -> Problem:
        problem = super().problem()
        name = self.regret_name
        account = construct(name, account_named(name), self._account_options())
        account.check_fits(problem)
        if name in REGRETS:
            return problem
        options = dict(sorted(vars(account).items()))  # As checked, so that 4 and 4.0 are one.
        return make_read_only(replace(problem, extra_regrets={name: options}))

    def _account_options(self) -> dict[str, Any]:
        """They may also follow the regret's name, as in switching,switches=4."""
        options = dict(Spec.parse("regret", self.regret).options) if self.regret else {}
        for kind, option in MOVING.items():
            flag, given = "--" + option.replace("_", "-"), getattr(self, option)
            if given is not None and kind != self.regret_name:
                raise InputError(f"{flag} goes with --regret {kind}, not with {self.regret_name}.")
            if given is not None and option in options and options[option] != given:
                raise InputError(f"{flag} differs from the {option} in --regret. Give only one.")
            options |= {} if given is None else {option: given}
            if kind == self.regret_name != "interval" and option not in options:
                raise InputError(f"--regret {kind} needs {flag}, which limits its comparator.")
        return options

    def checked(self) -> Setting:
        """As `setting`, which would pass over a limit that goes with another regret."""
        self._account_options()
        return self.setting()

    def setting(self) -> Setting:
        if self.regret_name in REGRETS:
            return super().setting()
        return RegretSetting(**{f.name: getattr(self, f.name) for f in fields(RegretSetting)})

    def changed(self) -> dict[str, Any]:
        if self.regret_name in REGRETS:
            return super().changed()
        limits = {name: getattr(self, name) for name in MOVING.values()}
        given = {name: np.array(n).tolist() for name, n in limits.items() if n is not None}
        return super().changed() | {"regret": self.regret} | given


def make_problem(**options: Any) -> Problem:
    """A problem from the options that the commands share: `dim`, `horizon`, `domain` and so on."""
    return problem_from(options)


def problem_from(options: dict[str, Any], others: Sequence[str] = ()) -> Problem:
    """`others` are the caller's own options, which a misspelt name may have meant."""
    known = [field.name for field in fields(RegretSetting)]
    for name in options.keys() - set(known):
        raise unknown("option", name, [*others, *known])
    return RegretSetting(**options).problem()


def make_domain(given: Any, dim: int | None) -> Domain:
    """A domain from its name and options, or from a user's class or object."""
    dim = None if dim is None else count("dim", dim)
    if isinstance(given, str):
        spec = Spec.parse("domain", given)
        if spec.built_in:
            made: Domain = construct(spec.source, spec.find(), spec.options, dim)
            return made
        given = _shape(spec.source, spec.find(), spec.options, dim)
    elif inspect.isclass(given):
        given = _shape(given.__name__, given, {}, dim)
    domain = given if isinstance(given, Domain) else CustomDomain(given, dim)
    if dim not in (None, len(domain.anchor)):
        raise InputError(f"The domain has {len(domain.anchor)} coordinates, but dim is {dim}.")
    check_domain(domain)
    return domain


def _shape(name: str, factory: Any, options: dict[str, Any], dim: int | None) -> Any:
    takes_dim = list(options_of(factory))[:1] == ["dim"]
    return construct(name, factory, options, *([dim or DEFAULT_DIM] if takes_dim else []))


def _family(given: str | None, table: Table | None) -> Family:
    default = "quadratic" if table is None else "logistic" if table.facts.classes else "ridge"
    spec = Spec.parse("loss", given or default)
    name, factory = spec.source, spec.find()
    if not (inspect.isclass(factory) and issubclass(factory, Family)):
        raise InputError(
            f"{name} is no family of losses. A table's loss subclasses bco_gym.losses.RowFamily. "
            "Any other function is played by an adversary of your own, which returns it."
        )
    if issubclass(factory, RowFamily) != (table is not None):
        remedy = "does not go with --data" if table else "needs --data and --target"
        raise InputError(f"The loss {name!r} {remedy}.")
    family: Family = construct(name, factory, spec.options, *([table] if table else []))
    family.certified = spec.built_in
    return family


def _comparator(given: str | Sequence[float] | None, domain: Domain) -> Array:
    if given is None:
        return np.zeros(domain.dim)
    try:
        entries: Any = given.strip("[]() ").split(",") if isinstance(given, str) else given
        point = np.array(entries, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(
            f"The comparator must be numbers, as in -0.5,0,0, not {given!r}."
        ) from None
    if point.shape != domain.anchor.shape:
        raise InputError(
            f"The comparator needs {len(domain.anchor)} coordinates, not {point.size}."
        )
    centered = domain.from_user(point)
    if not (np.isfinite(centered).all() and domain.contains(centered)):
        nearest = domain.to_user(domain.project(np.nan_to_num(centered, posinf=0, neginf=0)))
        shown = ",".join(f"{coordinate:.15g}" for coordinate in nearest[:16])
        raise InputError(f"The comparator is outside K. The nearest point inside is {shown}.")
    return centered


def _class_name(value: Any) -> str:
    return f"<{getattr(value, '__name__', type(value).__name__)} object>"


def _identity(kind: str, given: Any, made: object) -> list[Any]:
    if not isinstance(given, str):
        return [type(made).__name__, fingerprint(given)]
    spec = Spec.parse(kind, given)
    return [type(made).__name__, repr(sorted(spec.options.items())), spec.code() if given else None]
