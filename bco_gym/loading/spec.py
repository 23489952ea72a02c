"""Components as users name them: `NAME`, `file.py:Class` or `module:Class`, then options."""

import ast
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from bco_gym.errors import USER_ERRORS, InputError, unknown, user_frames
from bco_gym.loading import sources
from bco_gym.loading.fingerprint import fingerprint
from bco_gym.loading.registry import REGISTRY, built_in
from bco_gym.plumbing import authors

_OPTION_START = re.compile(r",\s*(?=[A-Za-z_][\w-]*\s*=)")
_FILE_OPTIONS = ("normalize", "wrap")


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
        if not isinstance(text, str):
            raise InputError(f"The {kind} must be one name, not {text!r}.")
        folder = _leading_folder(text.strip())
        rest, *pairs = _OPTION_START.split(text.strip().removeprefix(folder))
        source, options = folder + rest, {}
        for pair in pairs:
            key, value = (part.strip() for part in pair.split("=", 1))
            if (key := key.replace("-", "_")) in options:
                raise InputError(f"The option {key!r} stands twice in {text!r}.")
            try:
                options[key] = ast.literal_eval(
                    {"true": "True", "false": "False"}.get(value, value)
                )
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                options[key] = value
            if key == "label" and not isinstance(options[key], str):
                options[key] = value
        if options.get("label") == "":
            raise InputError(f"The label in {text!r} is empty. Give a name, or leave it out.")
        return cls(kind, source, options, text.strip().removeprefix(source))

    def __str__(self) -> str:
        return self.source + self.written_options

    @property
    def built_in(self) -> bool:
        return self.source in REGISTRY[self.kind]

    @property
    def place(self) -> str:
        """The source without the name of its class: a file, a module or a saved policy."""
        named = re.fullmatch(r"(.+):[^:/\\]*", self.source)
        return named[1] if named and not os.path.exists(self.source) else self.source

    @property
    def path(self) -> Path | None:
        """The place, if it is on disk. A module may come with its folder: `lib/package.module`."""
        place, bare = self.place, self.place == self.source
        on_disk = (
            place.endswith(".py") or os.path.dirname(place) or (bare and os.path.exists(place))
        )
        return Path(os.path.expanduser(place)) if on_disk and not self.built_in else None

    @property
    def saved(self) -> Path | None:
        """The saved policy that it names."""
        return self.path if self.place == self.source and not self.source.endswith(".py") else None

    def moved(self, move: Callable[[Path], str | Path]) -> "Spec":
        """The same component, with each of its paths written another way."""
        options, pairs = dict(self.options), _OPTION_START.split(self.written_options)[1:]
        for index, key in enumerate(options):
            if key in _FILE_OPTIONS and isinstance(text := options[key], str):
                options[key] = str(Spec(self.kind, text, {}).moved(move))
                pairs[index] = f"{key}={options[key]}"
        place = str(move(self.path)) if self.path else self.place
        source = place + self.source.removeprefix(self.place)
        return Spec(self.kind, source, options, "".join(f",{pair}" for pair in pairs))

    def absolute(self) -> "Spec":
        """The same component, named so that it is found from any working folder."""
        if self.path or self.place == self.source:
            return self.moved(Path.resolve)
        spec, module = self.moved(Path.resolve), self._module()[0]
        if not authors.is_users(vars(module)) or not (file := vars(module).get("__file__")):
            return spec
        root = Path(file).resolve().parents[self.place.count(".") + hasattr(module, "__path__")]
        return replace(spec, source=str(root / self.source))

    def find(self) -> Any:
        """The class, function or model that it stands for."""
        kind, source = self.kind, self.source
        if self.built_in:
            return built_in(kind, source)
        attribute = source.removeprefix(self.place)[1:]
        if source.endswith(".py"):
            raise InputError(f"Name the class too, as in {source}:My{kind.title()}.")
        if "," in (attribute or source):
            raise InputError(f"Options are written as key=value, unlike those in {source!r}.")
        if self.place == source:
            raise unknown(kind, source, REGISTRY[kind])
        module = self._module()[0]
        found = getattr(module, attribute, None)
        if not (callable(found) or hasattr(found, "predict") or hasattr(found, "actor")):
            classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
            raise unknown(f"class in {self.place}", attribute, classes)
        return found

    def code(self) -> str | None:
        """Changes when the code that it stands for does. None for a built-in one."""
        if self.built_in:
            return None
        load = self._module()[1]
        return load.digest if load else fingerprint(self.find())

    def _module(self) -> tuple[ModuleType, sources.Load | None]:
        path = self.path
        if path and path.suffix == ".py":
            if not path.is_file():
                raise InputError(
                    f"There is no file {self.place!r} for the {self.kind}. Check the path."
                )
            load = sources.load_file(path.resolve())
            return load.project.module, load
        name, folder = (path.name, path.parent.resolve()) if path else (self.place, Path.cwd())
        # A module that the user's program has imported plays as it is in memory, as a class does.
        imported = getattr(sys.modules.get(name), "__name__", None) == name
        if (path or not imported) and (own := sources.load_module(name, folder)):
            return own.project.module, own
        try:
            return importlib.import_module(name), None
        except USER_ERRORS as error:
            raise InputError(
                f"Importing {name!r} for the {self.kind} {user_frames(error)}"
            ) from error


def folder_text(kind: str, folder: str | os.PathLike[str]) -> str:
    """A folder as an option takes it. A bare name could be a built-in's, or seem to set options."""
    text = os.fspath(folder)
    unclear = text in REGISTRY[kind] or (_OPTION_START.search(text) and not os.path.dirname(text))
    return os.path.join(os.curdir, text) if unclear else text


def _leading_folder(text: str) -> str:
    """A folder on disk may have a name such as `lr=1,seed=2`, in which no option starts."""
    ends = [found.start() for found in re.finditer(rf"[/\\]|{_OPTION_START.pattern}|$", text)]
    paths = (text[:end] for end in reversed(ends) if os.path.dirname(text[: end + 1]))
    return next((path for path in paths if os.path.isdir(os.path.expanduser(path))), "")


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
    except USER_ERRORS as error:
        raise InputError(f"Making {name} {user_frames(error)}") from error
