"""Models as users name them: `model.zip`, alone or in a run of the RL Zoo, or `file.py:name`."""

import functools
import inspect
import os
from pathlib import Path
from typing import Any

from bco_gym.adversaries.program import PROGRAM_FILE
from bco_gym.errors import InputError, unknown
from bco_gym.loading import inputs, rl_zoo
from bco_gym.loading.spec import Spec, check_options
from bco_gym.policies.actor import PolicyPlayer
from bco_gym.policies.outside.model import Model
from bco_gym.problem import Problem

_OPTIONS = ("view", "normalize", "wrap", "batched")


def path_of(spec: Spec) -> Path | None:
    """The SB3 model that it names. A folder never stands for one, as loading a model runs code."""
    folder = spec.saved
    if folder and folder.is_dir():
        if not holds_arrays(folder) and (archives := rl_zoo.models_in(folder)):
            raise InputError(
                f"{folder} holds a model and no policy of plain arrays. Loading a model can run "
                f"any code, so name its file if you trust it: {', '.join(map(str, archives[:8]))}."
            )
        return None
    return Path(os.path.expanduser(spec.source)) if spec.source.endswith(".zip") else None


def holds_arrays(folder: Path) -> bool:
    """Whether it holds a policy or a program of this package, which are data and run no code."""
    return any((folder / name).exists() for name in ("policy.json", PROGRAM_FILE))


def runs_code(spec: Spec) -> bool:
    """Whether loading it could run anything but this package's own code."""
    return not (spec.built_in or (spec.saved and spec.saved.is_dir()))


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
    """What the options leave open is taken from the RL Zoo's files, where they lie beside it."""
    for key in options.keys() - {*_OPTIONS, "trust"}:
        raise unknown("option of a model", key, [*_OPTIONS[:3], "trust", "label"])
    given = dict(options)
    if not isinstance(trusted := given.pop("trust", False), bool):
        raise InputError(f"trust= is true or false, not {trusted!r}.")
    with inputs.recording(everything=True):
        beside = rl_zoo.options_for(path, wrappers="wrap" not in given, trusted=trusted)
        return kind(path, name=name, **beside | _resolved(kind.seat, given))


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


def accept_as_played(player: Any) -> None:
    """A stored run has settled which statistics its models have, so `replay` does not ask again."""
    for member in getattr(player, "members", [player]):
        if isinstance(member, PolicyPlayer) and isinstance(member.actor.policy, Model):
            member.actor.policy.last_observations = None


def _resolved(seat: str, options: dict[str, Any]) -> dict[str, Any]:
    if "wrap" not in options:
        return options
    spec = Spec(seat, str(options["wrap"]), {})
    if spec.place == spec.source:
        raise InputError(f"wrap= names a function, as in wrap=file.py:wrap, not {spec.source!r}.")
    return options | {"wrap": spec.find()}
