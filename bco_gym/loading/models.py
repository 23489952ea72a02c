"""Models as users name them: `model.zip`, a run of the RL Zoo, or `file.py:name`."""

import functools
import inspect
import sys
from pathlib import Path
from typing import Any

from bco_gym.errors import InputError, unknown
from bco_gym.loading import inputs, zoo
from bco_gym.loading.spec import Spec, check_options
from bco_gym.policies.actor import PolicyPlayer
from bco_gym.problem import Problem

_OPTIONS = ("view", "normalize", "wrap", "batched")


def load(kind: type[PolicyPlayer], spec: Spec, label: str) -> PolicyPlayer | None:
    """None if the spec names no model, but a class, a factory or a policy that `train` saved."""
    options = {key: value for key, value in spec.options.items() if key != "label"}
    if path := Path(spec.source).expanduser() if spec.source.endswith(".zip") else spec.saved:
        return _from_file(kind, path, options, label) if _holds_model(path) else None
    found = spec.find()
    if isinstance(found, PolicyPlayer):
        if not isinstance(found, kind):
            raise InputError(f"{spec.source} plays the other seat. It is no {kind.seat}.")
        if options:
            raise InputError(f"{spec.source} is ready to play, and takes no option but label.")
        return found
    return _from_object(kind, found, options, label) if _is_policy(found) else None


def played_with(player: Any, label: str, problem: Problem) -> dict[str, str]:
    """The view and the wrappers of a model, or of each in a pool, by its seat and its name."""
    found = {}
    for member in getattr(player, "members", [player]):
        if isinstance(member, PolicyPlayer) and (words := member.played_with(problem)):
            found[f"{member.seat} {label if member is player else member.name}"] = words
    return found


def _holds_model(path: Path) -> bool:
    """Whether it is an SB3 model or a folder with one, and so no policy that `train` saved."""
    if path.is_dir():
        return not (path / "policy.json").exists() and any(path.glob("*.zip"))
    return path.suffix == ".zip"


def _is_policy(found: object) -> bool:
    """Whether it maps observations to actions, where a player's class or factory makes players."""
    if not inspect.isfunction(found):
        made = found.func if isinstance(found, functools.partial) else found
        return not inspect.isclass(made) and (made is found or _is_policy(made))
    parameters = list(inspect.signature(found).parameters.values())
    needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(needed) == 1 and needed[0].name != "problem"


def _from_file(
    kind: type[PolicyPlayer], path: Path, options: dict[str, Any], name: str
) -> PolicyPlayer:
    """What the options leave open is taken from the Zoo's files, where they lie beside it."""
    for key in options.keys() - set(_OPTIONS):
        raise unknown("option of a model", key, [*_OPTIONS[:3], "label"])
    # The archive may name a class of the user's, such as a features extractor.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    with inputs.recording(everything=True):
        model = zoo.model_in(path) if path.is_dir() else path
        return kind(model, name=name, **zoo.options_for(model) | _resolved(kind.seat, options))


def _from_object(
    kind: type[PolicyPlayer], found: Any, options: dict[str, Any], name: str
) -> PolicyPlayer:
    """A function's further parameters are options too."""
    own = {key: value for key, value in options.items() if key not in _OPTIONS}
    if inspect.isfunction(found):
        check_options(name, found, own, "observation")
        found = functools.partial(found, **own)
    elif own:
        raise unknown("option of a model", min(own), [*_OPTIONS, "label"])
    shared = {key: value for key, value in options.items() if key in _OPTIONS}
    with inputs.recording(everything=True):
        return kind(found, name=name, **_resolved(kind.seat, shared))


def _resolved(seat: str, options: dict[str, Any]) -> dict[str, Any]:
    if "wrap" not in options:
        return options
    spec = Spec(seat, str(options["wrap"]), {})
    if spec.place == spec.source:
        raise InputError(f"wrap= names a function, as in wrap=file.py:wrap, not {spec.source!r}.")
    return options | {"wrap": spec.find()}
