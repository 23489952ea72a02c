"""The one place that decides what kind of player a user has given."""

import dataclasses
import functools
import inspect
import os
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.adversaries.program import PROGRAM_FILE, ProgramAdversary
from bco_gym.agents.policy import PolicyLearner
from bco_gym.errors import InputError
from bco_gym.loading import fingerprint as fingerprints
from bco_gym.loading import models
from bco_gym.loading.minimize import Minimiser, MinimizeLearner
from bco_gym.loading.pool import AttackPool, LearnerPool
from bco_gym.loading.project import PREFIX
from bco_gym.loading.short_form import ShortFormAdversary, ShortFormLearner
from bco_gym.loading.spec import Spec, check_options, construct, folder_text, options_of
from bco_gym.loading.unsaved import UnsavedPlayer, player_in
from bco_gym.policies.saved import Policy
from bco_gym.protocols import Attack, Learner, Player

Role = Literal["learner", "adversary"]
P = TypeVar("P", bound=Player, covariant=True)
_POLICIES: dict[Role, type[PolicyLearner | PolicyAdversary]] = {
    "learner": PolicyLearner,
    "adversary": PolicyAdversary,
}


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a player came from."""

    spec: Spec | None
    """Finds it again from any working folder. None for an object that exists only in memory."""
    made_from: object
    code: str = ""
    """Its identity, where that comes from files or a built-in name."""

    @functools.cached_property
    def fingerprint(self) -> str:
        return fingerprints.fingerprint(self.made_from)

    def matches(self, identity: str) -> bool:
        """A class passed in Python may come back from its file, or under another Python."""
        if identity.startswith(fingerprints.KIND):
            return identity == self.fingerprint
        return (
            identity == self.code or identity.startswith(sys.implementation.name) or not self.code
        )


@dataclass(frozen=True)
class Loaded(Generic[P]):
    """A player with what results need to name it, find it again and notice a change in it."""

    player: P
    label: str
    origins: tuple[Origin, ...]
    """One, or a pool's several."""

    @property
    def specs(self) -> list[Spec]:
        """Empty unless all of it can be found again."""
        specs = [origin.spec for origin in self.origins if origin.spec]
        return specs if len(specs) == len(self.origins) else []

    @property
    def built_in(self) -> bool:
        return bool(self.specs) and all(spec.built_in for spec in self.specs)

    @property
    def trusted(self) -> bool:
        """Whether all the code that it runs is this package's, so that it needs no checks."""
        ours = (
            (o.spec and o.spec.built_in)
            or (o.code and isinstance(o.made_from, Policy | ProgramAdversary))
            for o in self.origins
        )
        return all(ours) and self.player.batched

    @property
    def identity(self) -> str:
        return "\n".join(origin.code or origin.fingerprint for origin in self.origins)

    def matches(self, identity: str) -> bool:
        parts = identity.split("\n")
        return len(parts) == len(self.origins) and all(map(Origin.matches, self.origins, parts))


def load_learner(given: object) -> Loaded[Learner[Any]]:
    return load_player("learner", given)


def load_adversary(given: object) -> Loaded[Attack]:
    return load_player("adversary", given)


def at_delta(attack: Loaded[Attack], delta: float) -> Loaded[Attack]:
    """An attack on a quantile, aimed at the command's δ unless it was given one of its own."""
    if not (attack.specs and attack.player.aims_at_delta) or "delta" in attack.specs[0].options:
        return attack
    aimed = load_adversary(f"{attack.specs[0]},delta={delta!r}")
    return dataclasses.replace(aimed, label=attack.label)


def load_player(role: Role, given: Any) -> Loaded[Any]:
    if isinstance(given := player_in(given), UnsavedPlayer):
        return _from_unsaved(role, given)
    if isinstance(given, Spec):
        return _from_spec(role, given)
    if isinstance(given, os.PathLike) and os.path.isdir(given):
        given = folder_text(role, given)
    if isinstance(given, str | os.PathLike):
        return _from_spec(role, Spec.parse(role, os.fspath(given)))
    if isinstance(given, list | tuple):
        members = [load_player(role, member) for member in given]
        pool = LearnerPool if role == "learner" else AttackPool
        return Loaded(
            pool([member.player for member in members]),
            f"pool({' '.join(member.label for member in members)})",
            tuple(origin for member in members for origin in member.origins),
        )
    if inspect.isclass(given):
        return _from_class(role, given, {})
    if isinstance(given, functools.partial) and inspect.isclass(given.func) and not given.args:
        return _from_class(role, given.func, given.keywords)
    if inspect.isfunction(given) and list(options_of(given))[:2] == ["problem", "rng"]:
        return Loaded(
            _build(Spec(role, given.__name__, {}), given), given.__name__, (Origin(None, given),)
        )
    if not isinstance(given, Learner if role == "learner" else Attack):
        if not (hasattr(given, "predict") or callable(given)):
            raise InputError(
                f"A {type(given).__name__} object is no {role}. Pass the class itself, so that "
                "each episode gets a new object, or a name, a model or a policy function."
            )
        given = _POLICIES[role](given)
    label = repr(given) if dataclasses.is_dataclass(given) else given.name
    return Loaded(given, label, (Origin(None, given),))


def told_apart(players: Iterable[Loaded[P]]) -> list[Loaded[P]]:
    """Each player once, with a prime added to a label that another one has."""
    labelled: dict[str, Loaded[P]] = {}
    for player in players:
        label = player.label
        while label in labelled and labelled[label].identity != player.identity:
            label += "'"
        labelled[label] = dataclasses.replace(player, label=label)
    return list(labelled.values())


def _from_unsaved(role: Role, given: UnsavedPlayer) -> Loaded[Any]:
    with tempfile.TemporaryDirectory() as folder:
        saved = given.save(folder)
        try:
            loaded = load_player(role, saved)
        except InputError:
            raise InputError(f"{given} plays the other seat. It is no {role}.") from None
    origins = tuple(dataclasses.replace(origin, spec=None) for origin in loaded.origins)
    return Loaded(loaded.player, given.label, origins)


def _from_spec(role: Role, spec: Spec) -> Loaded[Any]:
    label = str(spec.options.get("label", spec))
    options = {key: value for key, value in spec.options.items() if key != "label"}
    if path := models.path_of(spec):
        model = models.from_file(_POLICIES[role], path, options, label)
        return Loaded(model, label, (Origin(spec.absolute(), model),))
    if spec.saved:
        if options:
            raise InputError(f"A saved policy takes no option but label, unlike {str(spec)!r}.")
        if role == "adversary" and (spec.saved / PROGRAM_FILE).exists():
            program = ProgramAdversary.load(spec.saved)
            return Loaded(program, label, (Origin(spec.absolute(), program, program.digest),))
        player = _POLICIES[role].load(spec.saved)
        policy = player.actor.policy
        return Loaded(player, label, (Origin(spec.absolute(), policy, policy.digest),))
    factory = spec.find()
    if models.is_policy(factory):
        model = models.from_object(_POLICIES[role], factory, options, label)
        return Loaded(model, label, (Origin(spec.absolute(), model),))
    if "label" in options_of(factory):
        options = spec.options
    player = _build(dataclasses.replace(spec, options=options), factory)
    name = spec.source if spec.built_in else f"{spec.source.rpartition(':')[2]} {spec.code()}"
    code = "" if fingerprints.KIND in name else f"{name} {sorted(options.items())}"
    return Loaded(
        player, label, (Origin(spec.absolute(), (factory, sorted(options.items())), code),)
    )


def _from_class(role: Role, kind: type, given: dict[str, Any]) -> Loaded[Any]:
    name, home = kind.__name__, inspect.getmodule(kind)
    if home and issubclass(kind, Minimiser):  # It goes by the name that it was assigned to.
        name = next((key for key, value in vars(home).items() if value is kind), name)
    options = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
    spec = Spec(role, name, options, "".join(f",{key}={value!r}" for key, value in options.items()))
    named = None
    if home and home.__name__ != "__main__" and getattr(home, name, None) is kind:
        in_package = home.__package__ and not home.__name__.startswith(PREFIX)
        place = home.__name__ if in_package else getattr(home, "__file__", None)
        literal = repr(Spec.parse(role, str(spec)).options) == repr(options)
        named = (
            dataclasses.replace(spec, source=f"{place}:{name}").absolute()
            if place and literal
            else None
        )
    origin = Origin(named, (kind, sorted(options.items())))
    return Loaded(_build(spec, kind), str(spec), (origin,))


def _build(spec: Spec, factory: Any) -> Any:
    if inspect.isclass(factory) and issubclass(factory, Learner | Attack):
        if issubclass(factory, Learner) != (spec.kind == "learner"):
            raise InputError(f"{spec.source} plays the other seat. It is no {spec.kind}.")
        if getattr(factory, "global_rng", False):
            raise InputError(
                f"{spec.source} sets global_rng, but a batch has only one set of global "
                "generators. Draw from the `stream` that it is passed, or use the short form."
            )
        return construct(spec.source, factory, spec.options)
    check_options(spec.source, factory, spec.options, "problem", "rng")
    adapter = ShortFormLearner if spec.kind == "learner" else ShortFormAdversary
    if spec.kind == "learner" and inspect.isclass(factory) and issubclass(factory, Minimiser):
        adapter = MinimizeLearner
    return adapter(str(spec), functools.partial(factory, **spec.options), factory)
