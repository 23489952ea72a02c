"""Components as users name them: `NAME`, `file.py:Class` or `module:Class`, then options."""

import ast
import importlib
import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bco_gym.errors import InputError, unknown, user_frames
from bco_gym.loading import sources
from bco_gym.loading.registry import REGISTRY, built_in

_OPTION_START = re.compile(r",\s*(?=[A-Za-z_][\w-]*\s*=)")


@dataclass(frozen=True)
class Spec:
    """A component's string, parsed. `str` gives it back."""

    kind: str
    """learner, adversary, domain or loss."""
    source: str
    options: dict[str, Any]
    written_options: str = ""

    @classmethod
    def parse(cls, kind: str, text: str) -> "Spec":
        """An option's value is a Python literal, or else plain text."""
        source, *pairs = _OPTION_START.split(text.strip())
        options = {}
        for pair in pairs:
            key, value = (part.strip() for part in pair.split("=", 1))
            if (key := key.replace("-", "_")) in options:
                raise InputError(f"The option {key!r} stands twice in {text!r}.")
            try:
                options[key] = ast.literal_eval(
                    {"true": "True", "false": "False"}.get(value, value)
                )
            except (ValueError, SyntaxError, TypeError):
                options[key] = value
        return cls(kind, source, options, text.strip().removeprefix(source))

    def __str__(self) -> str:
        return self.source + self.written_options

    @property
    def built_in(self) -> bool:
        return self.source in REGISTRY[self.kind]

    @property
    def file(self) -> Path | None:
        """The Python file that it names."""
        place = self.source.rpartition(":")[0]
        return Path(place).expanduser() if place.endswith(".py") else None

    @property
    def folder(self) -> Path | None:
        """The saved policy that it names."""
        source = self.source
        if self.built_in or not source or source.endswith(".py"):
            return None
        return (
            Path(source) if Path(source).is_dir() or ("/" in source and ":" not in source) else None
        )

    def absolute(self) -> "Spec":
        """The same component, named so that it is found from any working folder."""
        if self.file:
            return replace(self, source=f"{self.file.resolve()}:{self.source.rpartition(':')[2]}")
        return replace(self, source=str(self.folder.resolve())) if self.folder else self

    def find(self) -> Any:
        """The class or function that it stands for."""
        kind, source = self.kind, self.source
        if self.built_in:
            return built_in(kind, source)
        place, colon, attribute = source.rpartition(":")
        if source.endswith(".py"):
            raise InputError(f"Name the class too, as in {source}:My{kind.title()}.")
        if "," in (attribute if colon else source):
            raise InputError(f"Options are written as key=value, unlike those in {source!r}.")
        if not (colon and place):
            raise unknown(kind, source, REGISTRY[kind])
        if self.file:
            if not self.file.is_file():
                raise InputError(f"There is no file {place!r} for the {kind}. Check the path.")
            module = sources.Source(str(self.file.resolve()), self.file.read_bytes()).load()
        else:
            sources.allow_imports_from(Path.cwd())
            try:
                module = importlib.import_module(place)
            except Exception as error:
                failure = f"Importing {place!r} for the {kind} {user_frames(error)}"
                raise InputError(failure) from error
        if not callable(getattr(module, attribute, None)):
            classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
            raise unknown(f"class in {place}", attribute, classes)
        return getattr(module, attribute)


def options_of(factory: Any, supplied: Sequence[str] = ()) -> dict[str, inspect.Parameter]:
    """The options that users may set: the parameters other than those that the game supplies."""
    parameters = inspect.signature(factory).parameters
    return {name: parameter for name, parameter in parameters.items() if name not in supplied}


def check_options(name: str, factory: Any, options: dict[str, Any], *arguments: Any) -> None:
    signature = inspect.signature(factory)
    known = options_of(factory, list(signature.parameters)[: len(arguments)])
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for key in options.keys() - known.keys():
            raise unknown(f"option of {name}", key, known)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        given = ", ".join([*map(str, arguments), *options])
        raise InputError(f"{name}{signature} cannot be made from ({given}): {error}.") from None


def construct(name: str, factory: Any, options: dict[str, Any], *arguments: Any) -> Any:
    check_options(name, factory, options, *arguments)
    try:
        return factory(*arguments, **options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Making {name} {user_frames(error)}") from error
