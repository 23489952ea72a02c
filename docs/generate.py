"""Fills in the mechanical parts of docs/reference from the code: `make docs`.

A page marks such a part with `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is a key of
`PARTS`. Its words come from docstrings, so that `--help` and the reference say the same.
"""

import dataclasses
import functools
import inspect
import re
import types
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import bco_gym
from bco_gym.cli.app import NOT_FLAGS, field_docs
from bco_gym.commands import COMMANDS
from bco_gym.commands.options import Bounded, Stored
from bco_gym.loading.setting import RegretSetting, Setting
from bco_gym.problem import PerRegret
from bco_gym.runs.results import Pseudo, Result
from bco_gym.tables import TableOptions

REFERENCE = Path(__file__).parent / "reference"
MARKED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

# Each group of shared options is a class, less the options that it inherits from another group.
GROUPS = {
    "Problem options": (Setting, TableOptions),
    "Regret options": (RegretSetting, Setting),
    "Bound options": (Bounded, Setting),
    "Table options": (TableOptions, None),
    "Running options": (Stored, None),
}
# These attributes mean the same in every result, so they need no docstring of their own.
USUAL_ATTRIBUTES = {
    "problem": "The problem that was played.",
    "learner": "The learner's label.",
    "adversary": "The adversary's label.",
    "dim": "The dimension d.",
    "horizon": "The horizon T.",
    "delta": "The risk δ.",
    "episodes": "The number of episodes.",
    "regret": "The name of the regret that the figures are about.",
    "bounds": "The bounds on this problem.",
    "feedback": "What the learner is told, such as two-point.",
    "queries_per_round": "The learner's number of queries in each round.",
    "report": "The path of the HTML report.",
    "out": "The folder that holds the results.",
}
_own_docs = functools.cache(field_docs)


class Undocumented(Exception):
    """An option or an attribute has no docstring."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, *rows)]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) + "\n"


def as_markdown(text: str) -> str:
    """Flags, and words that Markdown would take for emphasis, are set as code."""
    code = r"`[^`]*`|(--[a-z-]+|[^\s`]*[*=][^\s`]*[^\s`.,])"
    return re.sub(code, lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def link(title: str) -> str:
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def described(schema: type, name: str, usual: str = "") -> str:
    if not (text := _own_docs(schema).get(name) or usual):
        raise Undocumented(f"Give {schema.__name__}.{name} a docstring.")
    return as_markdown(text)


def option_rows(schema: type, less: type | None = None) -> list[tuple[str, str, str]]:
    inherited = {field.name for field in dataclasses.fields(less)} if less else set()
    rows = []
    for field in dataclasses.fields(schema):
        flag, default = "--" + field.name.replace("_", "-"), field.default
        if field.name in NOT_FLAGS:
            flag = field.name
        elif default is dataclasses.MISSING:
            flag = field.name.upper()
        elif default is not False and bool in (field.type, *typing.get_args(field.type)):
            flag += f"`, `--no-{flag[2:]}"
        if isinstance(default, bool):
            shown = "on" if default else "off"
        else:
            shown = "" if default in (None, (), dataclasses.MISSING) else f"`{default}`"
        if field.name not in inherited:
            rows.append((f"`{flag}`", shown, described(schema, field.name)))
    return rows


def options() -> Iterator[str]:
    header = "option", "default", "meaning"
    for name, summary in COMMANDS.items():
        schema = getattr(bco_gym, name).options
        groups = [title for title, (group, _) in GROUPS.items() if issubclass(schema, group)]
        shared = {row for title in groups for row in option_rows(*GROUPS[title])}
        own = [row for row in option_rows(schema) if row not in shared]
        links = " and ".join(", ".join(map(link, groups)).rsplit(", ", 1))
        yield f"## `{name}`\n\n{summary}" + (f" It takes the {links}.\n" if groups else "\n")
        if own:
            yield table(header, own)
    for title, group in GROUPS.items():
        yield f"## {title}\n\n{table(header, option_rows(*group))}"


def components() -> Iterator[str]:
    listed = bco_gym.list()
    for kind in ("learners", "adversaries", "domains", "losses"):
        rows = [
            (
                f"`{entry.name}`",
                ", ".join(
                    f"`{key}`" if value in ("None", "required") else f"`{key}={value}`"
                    for key, value in entry.options.items()
                ),
                entry.about,
            )
            for entry in getattr(listed, kind)
        ]
        yield f"## {kind.title()}\n\n{table(('name', 'options', 'description'), rows)}"


def tasks() -> Iterator[str]:
    listed = bco_gym.list().tasks
    figures = "horizon", "random play", "best attack", "`reward_threshold`"
    yield table(
        ("id", "tier", "needs", *figures),
        (
            (
                *(f"[`{task.id}`](#{task.name.lower()})", task.tier, task.needs),
                *(f"{x:g}" for x in (task.options["horizon"], task.random, task.best)),
                f"{task.reward_threshold:g}",
            )
            for task in listed
        ),
    )
    for task in listed:
        picture = f"![The best known attack on {task.name}](../images/tasks/{task.name}.gif)"
        learner = f"The learner is `{task.options['learner']}`."
        yield f"\n### {task.name}\n\n{task.about} {learner}\n\n{picture}"


def call(name: str, function: Any) -> str:
    """A signature without its annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def functions() -> Iterator[str]:
    for name in dir(bco_gym):
        member = getattr(bco_gym, name)
        if name in COMMANDS or inspect.ismodule(member):
            continue
        yield f"### `{name}`\n"
        if not (inspect.isclass(member) and issubclass(member, Exception)):
            yield f"```text\n{call(f'bco_gym.{name}', member)}\n```\n"
        yield f"{inspect.getdoc(member)}\n"
        if member is bco_gym.Optimizer:
            yield members(member)


def members(kind: type, less: Sequence[str] = ()) -> str:
    rows = [
        (
            f"`{name if isinstance(member, property) else call(name, member)}`",
            " ".join((inspect.getdoc(member) or "").split()),
        )
        for name in vars(kind)
        if not name.startswith("_") and name not in less
        if isinstance(member := getattr(kind, name), property) or callable(member)
    ]
    return table(("member", "meaning"), rows)


def type_name(kind: Any, found: list[type]) -> str:
    """A type in words, with a link to each record in it. Those records are added to `found`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        found += [] if kind in found else [kind]
        return f"[{heading(kind)}](#{heading(kind).lower()})"
    if origin is typing.Literal:
        return " or ".join(f"`{value}`" for value in arguments)
    if inspect.isclass(kind) and issubclass(kind, PerRegret) and not origin:
        return f"{type_name(kind.__orig_bases__[0], found)}, and {type_name(Pseudo, found)}"
    if origin is tuple:
        return "pair"
    names = [type_name(argument, found) for argument in arguments]
    if origin in (types.UnionType, typing.Union):
        return " or ".join(names)
    if origin is PerRegret:
        return f"{names[0]} by regret"
    if origin in (list, dict):
        return f"{origin.__name__} of {names[-1]}"
    if typing.is_typeddict(kind):
        return "dict"
    return "None" if kind is types.NoneType else kind.__name__


def heading(kind: type) -> str:
    """Two pairs of records share a name, so one of each is named after its command."""
    command = {"bco_gym.runs.tails": "Tail", "bco_gym.commands.reproduce.result": "Reproduce"}
    prefix = command.get(kind.__module__, "")
    return kind.__name__ if kind.__name__.startswith(prefix) else prefix + kind.__name__


def results() -> Iterator[str]:
    found = [getattr(bco_gym, name).result for name in COMMANDS]
    everywhere = {field.name for field in dataclasses.fields(Result)}
    for kind in found:  # The list grows, as each record leads to those that it holds.
        hints = typing.get_type_hints(kind)
        rows = [
            (
                f"`{name}`",
                type_name(hints[name], found),
                described(kind, name, USUAL_ATTRIBUTES.get(name, "")),
            )
            for name in (field.name for field in dataclasses.fields(kind))
            if name not in everywhere
        ]
        yield f"## {heading(kind)}\n\n{table(('attribute', 'type', 'meaning'), rows)}"


PARTS = {part.__name__: part for part in (options, components, tasks, functions, results)}


def filled(page: str) -> str:
    def fill(found: re.Match[str]) -> str:
        return "\n".join([found[1], *PARTS[found[2]](), found[3]])

    return MARKED.sub(fill, page)


if __name__ == "__main__":
    for path in sorted(REFERENCE.glob("*.md")):
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
