"""A learner as a user gave it, with some of its options set to other values."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bco_gym.errors import InputError
from bco_gym.loading.spec import Spec, options_of
from bco_gym.protocols import Learner


@dataclass(frozen=True)
class Variants:
    """A learner's class, and the options that it was given."""

    source: str | None
    """What names the class in a string. None if the class itself was given."""
    factory: Any
    given: dict[str, Any]

    @classmethod
    def of(cls, learner: Any) -> "Variants":
        if isinstance(learner, str | os.PathLike):
            spec = Spec.parse("learner", os.fspath(learner))
            found = None if spec.saved else spec.find()
            if inspect.isclass(found) or inspect.isfunction(found):
                return cls(spec.source, found, spec.options)
        elif inspect.isclass(learner):
            return cls(None, learner, {})
        elif isinstance(learner, functools.partial) and inspect.isclass(learner.func):
            return cls(None, learner.func, learner.keywords)
        elif isinstance(learner, Learner) and dataclasses.is_dataclass(learner):
            names = [field.name for field in dataclasses.fields(learner) if field.init]
            return cls(None, type(learner), {name: getattr(learner, name) for name in names})
        raise InputError(
            "This takes one learner with options: a built-in name, file.py:Class, or a class. "
            "A saved policy, a model or a list has none."
        )

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that users may set. The game supplies the first two of a short form."""
        batched = inspect.isclass(self.factory) and issubclass(self.factory, Learner)
        return options_of(self.factory, [] if batched else [*options_of(self.factory)][:2])

    def with_options(self, changes: Mapping[str, Any]) -> object:
        """For `load_learner`. It is a string wherever the learner was named by one."""
        options = {**self.given, **changes}
        if self.source is None:
            return functools.partial(self.factory, **options)
        return self.source + "".join(_written(name, value) for name, value in options.items())


def _written(name: str, value: object) -> str:
    """Text has quotes only where it needs them, since a shell would take them away."""
    bare = f",{name}={value}"
    return bare if Spec.parse("learner", bare).options == {name: value} else f",{name}={value!r}"
