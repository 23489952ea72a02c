"""From a function of an options dataclass to the function that users call."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from bco_gym.commands.view import View
from bco_gym.errors import InputError, unknown
from bco_gym.loading import inputs
from bco_gym.plumbing import files
from bco_gym.plumbing.progress import silenced
from bco_gym.runs.results import Result
from bco_gym.vectoriser import NotVectorisable

P = ParamSpec("P")
Options = TypeVar("Options")
R = TypeVar("R", bound=Result)
# Numbers and components have checks of their own.
_CHECKED_HERE = {bool: "true or false", str | None: "text", str | Path | None: "a path"}
_PATHS = ("out", "data", "suite", "gif")


def command(
    options: Callable[P, Options], view: View[R]
) -> Callable[[Callable[[Options], R]], Callable[P, R]]:
    """The command line finds `options` and `summary` on the function, and `load` its `result`.

    That result finds its `view` there.
    """

    def decorate(body: Callable[[Options], R]) -> Callable[P, R]:
        signature, result = inspect.signature(options), inspect.signature(body).return_annotation

        @functools.wraps(body)
        def function(*positional: Any, **given: Any) -> R:
            if isinstance(given.get("config"), str | Path):
                given = _read_config(files.expanded(given["config"])) | given
            given = _plain(given)
            for name in given.keys() - signature.parameters.keys():
                raise unknown("option", name, signature.parameters)
            for name, value in given.items():
                declared = signature.parameters[name].annotation
                if declared in _CHECKED_HERE and not isinstance(value, declared):
                    raise InputError(f"{name} must be {_CHECKED_HERE[declared]}, not {value!r}.")
                if name == "out" and not (value is False or isinstance(value, str | Path | None)):
                    raise InputError(f"out must be a path, or false for no folder, not {value!r}.")
                if name in _PATHS and isinstance(value, str | Path):
                    path = files.expanded(value)
                    given[name] = str(path) if str(value).startswith("~") else value
            with files.path_errors(), inputs.recording(), silenced(bool(given.get("quiet"))):
                try:
                    return body(options(*positional, **given))
                except NotVectorisable as refusal:  # It passed its trial, but not the whole game.
                    print(refusal, file=sys.stderr)
                return body(options(*positional, **given | {"vectorise": False}))

        vars(function).update(
            __signature__=signature.replace(return_annotation=result),
            options=options,
            summary=view.summary,
            view=view,
            result=result,
        )
        return function

    return decorate


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays, as from `np.arange`, as Python's own."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value) is dict:
        return {name: entry if name == "data" else _plain(entry) for name, entry in value.items()}
    return [*map(_plain, value)] if type(value) in (list, tuple, range) and value else value


def _read_config(path: Path) -> dict[str, Any]:
    document = files.read_toml(path, "config")
    return {name.replace("-", "_"): value for name, value in document.items()}
