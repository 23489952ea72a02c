"""The command line. Each command's flags and help come from its options dataclass."""

import contextlib
import dataclasses
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Annotated, Any, get_args

from cyclopts import App, CycloptsError, Parameter

import bco_gym
from bco_gym.cli.output import spell_out_what_cannot_be_encoded, stdout_to_stderr
from bco_gym.commands import COMMANDS
from bco_gym.errors import InputError, unknown

NOT_FLAGS = {"problems"}
_MAY_START_WITH_A_HYPHEN = {
    "comparator",
    "judge_at",
    "target",
    "positive",
    "ignore",
    "keep",
    "missing",
}
_PLAYER = "A file.py or a module is imported, and a .zip is unpickled. Either can run any code."
_IMPORTED = "A file.py or a module is imported, which runs its code."
_AS_IF_TYPED = "Code that the file names is imported or unpickled, as if you had typed its name."
_TRUST = {
    "learner": _PLAYER,
    "against": _PLAYER,
    "adversary": _PLAYER,
    "start": _PLAYER,
    "domain": _IMPORTED,
    "loss": _IMPORTED,
    "config": _AS_IF_TYPED,
    "suite": _AS_IF_TYPED,
    "scheduler": "What it sends back is unpickled, which can run any code.",
}
"""What each option that can run code adds to its help, in every command that has it."""


def main(arguments: Sequence[str] | None = None) -> None:
    spell_out_what_cannot_be_encoded()
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    try:
        _app(tokens[0] if tokens else "--help")(tokens, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        go_on = "The same command with --out set to its folder goes on."
        print("\nInterrupted.", "" if "--no-out" in tokens else go_on, file=sys.stderr)
        raise SystemExit(130) from None
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _app(first: str) -> App:
    if first not in COMMANDS and not first.startswith("-"):
        raise unknown("command", first, COMMANDS)
    app = App(
        name="bco-gym",
        help="How bad can an adaptive adversary make a bandit learner, and how rarely?",
        help_format="plaintext",
        version=lambda: metadata.version("bco-gym"),
        suppress_keyboard_interrupt=False,
        result_action="return_none",
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        # Only the command in use is imported, which keeps --help quick.
        function = _flagged(name) if name == first else lambda: None
        app.command(function, name=name, help=summary, sort_key=place)
    return app


def _flagged(name: str) -> Callable[..., None]:
    """The Python function as cyclopts needs it. Options that are not typed are not passed on."""
    from bco_gym.cli.terminal import show
    from bco_gym.report.text import model_lines

    function = getattr(bco_gym, name)

    def invoke(*positional: Any, **given: Any) -> None:
        as_json = given.pop("json", False)
        if given.pop("no_out", False):
            if "out" in given:
                raise InputError("Give --out or --no-out, not both.")
            given["out"] = False
        with stdout_to_stderr():
            result = function(*positional, **given)
        if as_json:
            print(json.dumps(result.to_json(), allow_nan=False))
        else:
            show(model_lines(result))
            show(function.summary(result))
        if getattr(result, "check_passed", None) is False:
            raise SystemExit(1)

    helps = field_docs(function.options)
    if name != "replay":  # There they only pick among stored runs, and `folder` has the warning.
        helps |= {key: f"{helps[key]} {_TRUST[key]}" for key in helps.keys() & _TRUST.keys()}
    parameters = [
        parameter.replace(annotation=_annotation(name, parameter, helps.get(key, "")))
        for key, parameter in inspect.signature(function).parameters.items()
        if key not in NOT_FLAGS
    ]
    if "out" in helps:
        parameters.append(_switch("no_out", "Leave no folder: no report, and nothing to resume."))
    parameters.append(_switch("json", "Print one JSON document, and nothing else, on stdout."))
    invoke.__dict__["__signature__"] = inspect.Signature(parameters)
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return invoke


def _switch(name: str, help: str) -> inspect.Parameter:
    annotation = Annotated[bool, Parameter(help=help, negative=())]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=annotation
    )


def _annotation(command: str, parameter: inspect.Parameter, help: str) -> Any:
    declared, default = parameter.annotation, parameter.default
    kinds = {declared, *get_args(declared)}
    grid = command in ("compare", "harden") and parameter.name in ("dim", "horizon")
    repeats = default == () or grid
    base = next((kind for kind in (bool, int, float) if kind in kinds), str)

    def convert(_: Any, tokens: Sequence[Any]) -> Any:
        values = [t.value if base is str else _number(parameter.name, t.value) for t in tokens]
        return values if repeats else values[0]

    details = Parameter(
        help=help,
        negative=None if base is bool and default is not False else (),
        show_default=default not in ((), None, False),
        converter=None if base is bool else convert,
        allow_leading_hyphen=parameter.name in _MAY_START_WITH_A_HYPHEN,
        json_list=False,
    )
    return Annotated[(list[base] if repeats else base, details)]  # type: ignore[valid-type]


def _number(name: str, text: str) -> int | float:
    """Counts may be written as 1e7. The commands refuse a fraction, which cyclopts would round."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    raise InputError(f"--{name.replace('_', '-')} must be a number, not {text!r}.")


def field_docs(schema: type) -> dict[str, str]:
    from docstring_parser import parse_from_object

    return {
        entry.arg_name: " ".join((entry.description or "").split())
        for base in reversed(schema.__mro__)
        if dataclasses.is_dataclass(base)
        for entry in parse_from_object(base).params
    }
