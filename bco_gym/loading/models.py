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


def path_of(spec: Spec) -> Path | None:
    """The SB3 model or the folder with one that it names. A folder of `train` is neither."""
    if spec.source.endswith(".zip"):
        return Path(spec.source).expanduser()
    folder = spec.saved
    holds_one = folder and not (folder / "policy.json").exists() and any(folder.glob("*.zip"))
    return folder if holds_one else None


def is_policy(found: Any) -> bool:
    """Whether it maps observations to actions, where a player's class or factory makes players."""
    if inspect.isclass(found):
        return False
    if isinstance(found, PolicyPlayer) or hasattr(found, "predict") or hasattr(found, "forward"):
        return True
    parameters = inspect.signature(found).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(needed) == 1 and needed[0].name != "problem"


def from_file(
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


def from_object(
    kind: type[PolicyPlayer], found: Any, options: dict[str, Any], name: str
) -> PolicyPlayer:
    """A function's further parameters are options too."""
    if isinstance(found, PolicyPlayer):
        if not isinstance(found, kind):
            raise InputError(f"{name} plays the other seat. It is no {kind.seat}.")
        if options:
            raise InputError(f"{name} is ready to play, and takes no option but label.")
        return found
    own = {key: value for key, value in options.items() if key not in _OPTIONS}
    if inspect.isfunction(found):
        check_options(name, found, own, "observation")
        found = functools.partial(found, **own)
    elif own:
        raise unknown("option of a model", min(own), [*_OPTIONS, "label"])
    shared = {key: value for key, value in options.items() if key in _OPTIONS}
    with inputs.recording(everything=True):
        return kind(found, name=name, **_resolved(kind.seat, shared))


def played_with(player: Any, label: str, problem: Problem) -> dict[str, str]:
    """The view and the wrappers of a model, or of each in a pool, by its seat and its name."""
    found = {}
    for member in getattr(player, "members", [player]):
        if isinstance(member, PolicyPlayer) and (words := member.played_with(problem)):
            found[f"{member.seat} {label if member is player else member.name}"] = words
    return found


def _resolved(seat: str, options: dict[str, Any]) -> dict[str, Any]:
    if "wrap" not in options:
        return options
    spec = Spec(seat, str(options["wrap"]), {})
    if spec.place == spec.source:
        raise InputError(f"wrap= names a function, as in wrap=file.py:wrap, not {spec.source!r}.")
    return options | {"wrap": spec.find()}
