"""The one place that decides what kind of player a user has given."""

import dataclasses
import functools
import inspect
import os
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from bco_gym.adversaries.policy import PolicyAdversary
from bco_gym.agents.policy import PolicyLearner
from bco_gym.errors import InputError
from bco_gym.loading import sources
from bco_gym.loading.pool import AdversaryPool, LearnerPool
from bco_gym.loading.short_form import ShortFormAdversary, ShortFormLearner
from bco_gym.loading.spec import Spec, check_options, construct, options_of
from bco_gym.protocols import Adversary, Learner, Player

Role = Literal["learner", "adversary"]
P = TypeVar("P", bound=Player, covariant=True)


@dataclass(frozen=True)
class Loaded(Generic[P]):
    """A player with what results need to name it, find it again and notice a change in it."""

    player: P
    label: str
    specs: tuple[Spec, ...] = ()
    """One, or a pool's several. None for an object that exists only in memory."""
    code: str = ""

    @property
    def built_in(self) -> bool:
        return bool(self.specs) and all(spec.built_in for spec in self.specs)

    @functools.cached_property
    def identity(self) -> str:
        """Computed late for an object in memory, as only stored results need it."""
        player = self.player
        if self.code.strip():
            return self.code
        return sources.digest(player.fingerprint() if hasattr(player, "fingerprint") else player)


def load_learner(given: object) -> Loaded[Learner[Any]]:
    return load_player("learner", given)


def load_adversary(given: object) -> Loaded[Adversary]:
    return load_player("adversary", given)


def load_player(role: Role, given: Any) -> Loaded[Any]:
    if isinstance(given, str | os.PathLike):
        return _from_spec(role, Spec.parse(role, os.fspath(given)))
    if isinstance(given, list | tuple):
        members = [load_player(role, member) for member in given]
        pool = LearnerPool if role == "learner" else AdversaryPool
        findable = all(len(member.specs) == 1 for member in members)
        return Loaded(
            pool([member.player for member in members]),
            f"pool({' '.join(member.label for member in members)})",
            tuple(member.specs[0] for member in members if findable),
            " ".join(member.code for member in members),
        )
    if inspect.isclass(given):
        return _from_class(role, given, {})
    if isinstance(given, functools.partial) and inspect.isclass(given.func):
        return _from_class(role, given.func, given.keywords)
    if inspect.isfunction(given) and list(options_of(given))[:2] == ["problem", "rng"]:
        return Loaded(_build(Spec(role, given.__name__, {}), given), given.__name__)
    if not isinstance(given, Learner if role == "learner" else Adversary):
        if not (hasattr(given, "predict") or callable(given)):
            raise InputError(
                f"A {type(given).__name__} object is no {role}. Pass the class itself, so that "
                "each episode gets a new object, or a name, a model or a policy function."
            )
        given = _POLICIES[role](given)
    return Loaded(given, repr(given) if dataclasses.is_dataclass(given) else given.name)


_POLICIES: dict[Role, type[PolicyLearner | PolicyAdversary]] = {
    "learner": PolicyLearner,
    "adversary": PolicyAdversary,
}


def _from_spec(role: Role, spec: Spec) -> Loaded[Any]:
    if spec.folder:
        if spec.options:
            raise InputError(f"A saved policy takes no options, but {str(spec)!r} has some.")
        player = _POLICIES[role].load(spec.folder)
        return Loaded(player, str(spec), (spec.absolute(),), player.actor.policy.digest)
    factory, name = spec.find(), spec.source.rpartition(":")[2]
    code = name if spec.built_in else f"{name} {sources.digest(factory)}"
    code += f" {sorted(spec.options.items())}"
    return Loaded(_build(spec, factory), str(spec), (spec.absolute(),), code)


def _from_class(role: Role, kind: type, options: dict[str, Any]) -> Loaded[Any]:
    name, file = kind.__name__, sources.file_of(kind)
    spec = Spec(role, name, options, "".join(f",{key}={value!r}" for key, value in options.items()))
    findable = file and kind.__module__ != "__main__" and kind.__qualname__ == name
    specs = (dataclasses.replace(spec, source=f"{file}:{name}"),) if findable else ()
    code = f"{name} {sources.digest(kind)} {sorted(options.items())}"
    return Loaded(_build(spec, kind), str(spec), specs, code)


def _build(spec: Spec, factory: Any) -> Any:
    if inspect.isclass(factory) and issubclass(factory, Learner | Adversary):
        if issubclass(factory, Learner) != (spec.kind == "learner"):
            raise InputError(f"{spec.source} plays the other seat. It is no {spec.kind}.")
        return construct(spec.source, factory, spec.options)
    check_options(spec.source, factory, spec.options, "problem", "rng")
    adapter = ShortFormLearner if spec.kind == "learner" else ShortFormAdversary
    return adapter(str(spec), functools.partial(factory, **spec.options), factory)
