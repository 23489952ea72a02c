"""Typed results. Their fields are the keys of the JSON that `--json` prints."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import bco_gym
from bco_gym.analysis.bounds import Bounds
from bco_gym.analysis.statistics import Mean, Summary
from bco_gym.errors import InputError
from bco_gym.loading.registry import name_of
from bco_gym.loading.unsaved import UnsavedPlayer
from bco_gym.plumbing import files
from bco_gym.plumbing.brief import Brief
from bco_gym.problem import MOVING, PerRegret, Problem, Regret
from bco_gym.tables import TableFacts

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Attachments:
    """What a result holds of its folder, beside its fields. None of it is in the JSON."""

    charts: dict[str, Any] | None = None
    """The content of charts.json."""
    players: dict[Any, UnsavedPlayer] = field(default_factory=dict)
    """With `out=False`, the players that the folder would have held."""


@dataclass(frozen=True)
class Result(Brief):
    """A subclass is named for its command, whose `View` says how it is shown."""

    models: dict[str, str] = field(default_factory=dict, kw_only=True)
    """The view and the wrappers that each outside model was played with."""
    _attachments = Attachments()  # With any annotation, msgspec would store it.

    def to_json(self) -> dict[str, Any]:
        return files.to_json(self)

    def to_frame(self) -> Any:
        """The main table as a pandas DataFrame, with one number or word in each cell."""
        return self._view().frame(self)

    def plot(self, name: str | None = None) -> "Figure":
        """The main figure, or the one of `plot_names()` that is asked for."""
        figure: Figure = self._view().figure(self, name)
        return figure

    def plot_names(self) -> list[str]:
        return list(self._view().figure_names(self))

    @property
    def players(self) -> Mapping[Any, str | UnsavedPlayer]:
        """What the command found or trained, each as `adversary=` or `learner=` takes it."""
        return dict(self._attachments.players) or self.player_folders()

    def __repr__(self) -> str:
        return str(self._view().line(self))

    def _repr_html_(self) -> str:
        return str(self._view().html(self))

    def _view(self) -> Any:
        return getattr(bco_gym, self.command_name()).view

    @classmethod
    def command_name(cls) -> str:
        return cls.__name__.removesuffix("Result").lower()

    def main_run(self) -> "RunResult | None":
        """The run that the result is chiefly about, which `replay` shows by default."""
        return None

    def main_figure(self) -> str | None:
        """The name of the figure that `plot` gives, where that is not the report's first."""
        return None

    def player_folders(self) -> dict[Any, str]:
        """Where each of `players` is saved."""
        return {}

    def as_player(self) -> str | UnsavedPlayer:
        """What plays, where the result itself is given as a learner or an adversary."""
        names = ", ".join(map(repr, [*self.players][:8]))
        hint = f" Give one of its `players`, whose keys are {names}." if names else ""
        raise InputError(f"The result of `{self.command_name()}` is no player.{hint}")

    def located(self, folder: Path | None) -> Self:
        """The same result, with its paths in this folder. Without a folder it has no paths."""
        paths = {"out": folder, "report": folder and folder / "report.html"}
        own: dict[str, Any] = {n: p and str(p) for n, p in paths.items() if hasattr(self, n)}
        return replace(self, **own)

    def attached(self, attachments: Attachments) -> Self:
        result = replace(self)
        object.__setattr__(result, "_attachments", attachments)
        return result

    def stored_charts(self) -> dict[str, Any]:
        """The numbers behind the report's figures."""
        if self._attachments.charts is not None:
            return self._attachments.charts
        if (folder := getattr(self, "out", None)) is None:
            raise InputError("This copy of a result has no figures. Use the one that was returned.")
        return files.read_json(Path(folder, "charts.json"))


@dataclass(frozen=True)
class ProblemFacts(Brief):
    dim: int
    horizon: int
    lipschitz: float
    """The Lipschitz constant G."""
    mu: float
    """The strong convexity μ."""
    inner_radius: float
    """The radius r of a ball inside K."""
    outer_radius: float
    """The radius D of a ball around K."""
    domain: str
    """The domain's name."""
    loss: str
    """The name of the family of losses."""
    noise: float
    """The standard deviation σ of the noise on each value."""
    table: TableFacts | None
    """How the table was read, if there is one."""
    switches: int | None = None
    """The limit S, if the run was held to switching regret."""
    path_length: float | None = None
    """The limit P, if the run was held to dynamic regret."""
    window: int | None = None
    """The limit B, if the run was held to interval regret."""
    oblivious: bool = False
    """Whether the adversary was oblivious."""
    smooth_only: bool = False
    """Whether the adversary played only smooth losses."""
    loss_bound: float | None = None
    """The bound M on the losses, if there is one."""
    variation_bound: float | None = None
    """The bound on the gradient variation V, if there is one."""

    @property
    def moving_regret(self) -> Regret | None:
        return next((k for k, limit in MOVING.items() if getattr(self, limit) is not None), None)

    @classmethod
    def of(cls, problem: Problem) -> "ProblemFacts":
        domain, table = problem.domain, problem.family.table
        return cls(
            problem.dim,
            problem.horizon,
            problem.lipschitz,
            problem.mu,
            domain.inner_radius,
            domain.outer_radius,
            name_of("domain", domain),
            name_of("loss", problem.family),
            problem.noise,
            table.facts if table else None,
            problem.switches,
            problem.path_length,
            problem.window,
            **problem.assumptions,
        )


@dataclass(frozen=True)
class Pseudo(Mean):
    """Its `mean` reads high on average, as its point is fitted to the episodes that it judges."""

    held_out: float | None = None
    """A second estimate, against a point that is fitted to other episodes. It is too low on
    average, whereas `mean` is too high."""


class Regrets(PerRegret[Summary]):
    """A summary of each regret that the run kept, and the pseudo-regret.

    Pseudo-regret has a mean but no value for an episode, so it is not among the keys. It is empty
    for kinks and users' functions, where it would need every loss of every episode.
    """

    def __init__(self, pseudo: Pseudo, **summaries: Summary) -> None:
        super().__init__(**summaries)
        self.pseudo = pseudo

    def replacing(self, kind: Regret, summary: Summary) -> "Regrets":
        return Regrets(self.pseudo, **{**self, kind: summary})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regrets) and self.to_json() == other.to_json()

    def to_json(self) -> dict[str, Any]:
        return {**self, "pseudo": self.pseudo}

    @classmethod
    def from_json(cls, document: dict[str, Any], entry_type: Any = Summary) -> Self:
        summaries = dict(document)
        pseudo = files.convert(summaries.pop("pseudo", None), Pseudo)
        return cls(pseudo, **PerRegret.from_json(summaries, entry_type))


@dataclass(frozen=True)
class Liberties:
    """What it took to play a function in callback form, over all episodes of a run."""

    rounds: int
    """The rounds of all episodes."""
    queries: int
    """The queries of all episodes."""
    projected_queries: int
    """The queries that lay outside K by more than 1e-6·D, and were answered at its nearest
    point."""
    stale_centers: int
    """The rounds for which no callback gave a centre. The mean of the last queries stood in."""
    rounds_after_return: int
    """The rounds that began after the function had returned, and stayed at its last point."""
    lagging: bool
    """Whether the points that the function gives its callback trail its queries, by fewer than five
    rounds. A longer lag is refused."""


@dataclass(frozen=True)
class RunResult(Result):
    problem: ProblemFacts
    learner: str
    adversary: str
    episodes: int
    seed: int
    """The seed of all randomness."""
    delta: float
    certified: bool
    """Whether G and μ hold by construction. It is False for a loss of your own."""
    within_theorem: bool
    """Whether the bounds are theorems here: Algorithm 1, certified losses and no noise."""
    feedback: str
    queries_per_round: int
    bounds: Bounds
    rounds_per_second: float
    """The speed at which the run was played. Runs that were played in step share one figure."""
    regret: Regrets
    """A summary of each regret that was measured, and the pseudo-regret as `pseudo`."""
    optimum: float | None = None
    """The dynamic program's own value, where the adversary is `optimal`."""
    vectorised: bool = False
    """Whether the short-form learner, or else the short-form adversary, played as one batch."""
    out: str | None = None
    optimum_regret: Regret | None = None
    """The regret whose mean `optimum` is. Formats 1 and 2 do not store it."""
    checked_plainly: int = 0
    """How many episodes of a vectorised player were also played by plain objects."""
    from_minimize: Liberties | None = None
    """How the function was played, for a learner that `from_minimize` made."""
    comparator: list[float] | None = None
    """The point of the fixed regret, unless that is the anchor. Formats 1 and 2 do not store it."""
    variation: Mean | None = None
    """The gradient variation V, where the bound or the problem has it."""
    own_regret: Regret | None = None
    """The regret that your own bound is on, where you named one."""
