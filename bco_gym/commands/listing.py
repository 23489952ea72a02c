"""`list`: the built-in components."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass

from bco_gym.commands.function import command
from bco_gym.commands.view import View
from bco_gym.loading.registry import REGISTRY, about, built_in
from bco_gym.loading.spec import options_of
from bco_gym.report.frames import Row
from bco_gym.report.text import Grid, Lines
from bco_gym.runs.results import Result
from bco_gym.tasks import TASKS, Task


@dataclass(frozen=True)
class ListOptions:
    pass


@dataclass(frozen=True)
class Component:
    name: str
    """The name by which options take it."""
    about: str
    """What it is."""
    options: dict[str, str]
    """Each option with its default."""


@dataclass(frozen=True)
class ListResult(Result):
    learners: builtins.list[Component]
    """The built-in learners."""
    adversaries: builtins.list[Component]
    """The built-in adversaries."""
    domains: builtins.list[Component]
    """The built-in domains."""
    losses: builtins.list[Component]
    """The built-in families of losses."""
    tasks: builtins.list[Task]
    """The tasks of the RL benchmark."""


def summary(result: ListResult) -> Lines:
    for kind in ("learners", "adversaries", "domains", "losses"):
        entries: builtins.list[Component] = getattr(result, kind)
        rows = [
            [entry.name, " ".join(f"{k}={v}" for k, v in entry.options.items()), entry.about]
            for entry in entries
        ]
        yield kind.title()
        yield Grid(["name", "options", "about"], rows, 3)
    yield (
        "An option that is None is not in use, or follows from the problem. In a command, an "
        "attack's delta is that command's --delta unless you set it."
    )
    yield "Tasks of the RL benchmark"
    tasks = [[t.id, t.tier, t.needs, t.about, str(t.random), str(t.best)] for t in result.tasks]
    yield Grid(["id", "tier", "needs", "about", "random", "best"], tasks, 4)
    yield "A task's score is 0 at the mean regret of random play, and 1 at the best known attack's."


def headline(result: ListResult) -> str:
    return ", ".join(f"{len(entries)} {kind}" for kind, entries in _lists(result).items())


def rows(result: ListResult) -> Iterator[Row]:
    """One for each entry of each list."""
    for kind, entries in _lists(result).items():
        for entry in entries:
            row: Row = {"kind": kind, **vars(entry)}
            if isinstance(entry, Component | Task):
                row["options"] = " ".join(f"{k}={v}" for k, v in entry.options.items())
            yield row


def _lists(result: ListResult) -> dict[str, builtins.list[object]]:
    return {kind: part for kind, part in vars(result).items() if isinstance(part, builtins.list)}


@command(ListOptions, View(summary, headline, rows))
def list(options: ListOptions) -> ListResult:
    """List the learners, adversaries, domains and losses, with their options, and the RL tasks."""
    kinds = ("learner", "adversary", "domain", "loss")
    learners, adversaries, domains, losses = (
        [_describe(kind, name) for name in REGISTRY[kind]] for kind in kinds
    )
    return ListResult(learners, adversaries, domains, losses, [*TASKS.values()])


def _describe(kind: str, name: str) -> Component:
    factory = built_in(kind, name)
    options = {
        key: "required" if parameter.default is parameter.empty else str(parameter.default)
        for key, parameter in options_of(factory, ("dim", "table")).items()
    }
    return Component(name, about(kind, name), options)
