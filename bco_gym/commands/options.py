"""The options that commands share, and the command line that repeats them."""

import dataclasses
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bco_gym.analysis.bounds import PROVED_CONSTANT, Bounds, Yardstick
from bco_gym.errors import count, positive, probability
from bco_gym.loading.players import Loaded, Role, at_delta, load_player, told_apart
from bco_gym.loading.preparing import prepared
from bco_gym.loading.setting import Setting
from bco_gym.loading.unsaved import UnsavedPlayer, player_in
from bco_gym.problem import Problem

_UNREPEATED = ("out", "workers", "scheduler", "quiet", "config")


@dataclass(frozen=True, kw_only=True)
class Bounded(Setting):
    delta: float = 0.01
    """The risk δ: bounds and quantiles hold with probability 1 - δ."""
    constant: float = PROVED_CONSTANT
    """The constant C_abs of the paper's bounds, which the paper leaves open. 9 is proved to be
    enough."""
    bound: object = None
    """Your own bound: a formula in d, T, G, mu, D, r, delta, the noise sigma, the loss bound M,
    the gradient variation V and the comparator's S, P or B, as in 3*G*D*sqrt(d*T). Add
    ,label=NAME to name it in the tables and figures."""

    @property
    def yardstick(self) -> Yardstick:
        delta, constant = probability("delta", self.delta), positive("constant", self.constant)
        return Yardstick(delta, constant, self.bound)

    def bounds(self, problem: Problem) -> Bounds:
        return self.yardstick.bounds(problem)

    def identity(self, problem: Problem) -> dict[str, Any]:
        held = {"delta": self.delta, "constant": self.constant, "bound": self.bounds(problem).own}
        return super().identity(problem) | held


@dataclass(frozen=True, kw_only=True)
class Configurable:
    config: str | Path | None = None
    """A TOML file with the same options. Those given here take precedence."""


@dataclass(frozen=True, kw_only=True)
class Stored(Configurable):
    seed: int = 0
    """The seed of all randomness."""
    workers: int | None = None
    """The number of processes, by default one for each core. It never changes a result."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run on instead."""
    out: str | Path | Literal[False] | None = None
    """The folder for results, by default a new one in results/. The same config resumes there."""
    quiet: bool = False
    """Show no progress."""
    vectorise: bool = True
    """Play a short-form class as one batch. Without it, each episode gets its own object, and the
    default budgets are smaller."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", count("seed", self.seed, least=0))

    def load(self, role: Role, given: object, problem: Problem) -> Loaded[Any]:
        """A player that is checked, and ready to play this problem."""
        return self.load_all(role, [given], problem)[0]

    def load_all(self, role: Role, given: Iterable[object], problem: Problem) -> list[Loaded[Any]]:
        players = [load_player(role, each) for each in given]
        if role == "adversary" and isinstance(self, Bounded):
            players = [at_delta(player, self.yardstick.delta) for player in players]
        return [prepared(player, problem, self.vectorise) for player in told_apart(players)]


def budget(name: str, given: int | None, default: int, least: int = 1, most: int = 10**12) -> int:
    """A count that the user may leave to us."""
    return count(name, default if given is None else given, least, most)


def several(value: Any) -> list[Any]:
    """An option that may be given once or several times."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def changed_options(options: Any) -> dict[str, Any]:
    """The options that differ from their defaults, as text and numbers."""

    def plain(value: Any) -> Any:
        if isinstance(value := player_in(value), UnsavedPlayer):
            return "FOLDER"
        if isinstance(value, dict):
            return {name: plain(entry) for name, entry in value.items()}
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, list | tuple):
            return [plain(entry) for entry in value]
        if isinstance(value, str | int | float | Path | None):
            return str(value) if isinstance(value, Path) else value
        return f"FILE.py:{getattr(value, '__name__', type(value).__name__)}"

    shown = options.shown if isinstance(options, Setting) else options.__getattribute__
    values = {f.name: (plain(shown(f.name)), plain(f.default)) for f in dataclasses.fields(options)}
    return {
        n: value
        for n, (value, default) in values.items()
        if value != default and n not in _UNREPEATED
    }


def command_line(name: str, options: dict[str, Any]) -> str:
    words = ["bco-gym", name]
    for option, value in options.items():
        flag = "--" + option.replace("_", "-")
        if option in ("comparator", "judge_at") and not isinstance(value, str):
            value = ",".join(map(str, several(value)))
        for entry in several(value):
            entry = int(entry) if isinstance(entry, float) and entry.is_integer() else entry
            switch = flag if entry else flag.replace("--", "--no-")
            words += [switch] if isinstance(entry, bool) else [flag, str(entry)]
    return shlex.join(words)
