"""What the commands that sweep share: their entries, and what they say of each search."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from bco_gym.analysis.bounds import Yardstick
from bco_gym.analysis.formula import without_option
from bco_gym.commands.options import Bounded, Stored, several
from bco_gym.errors import InputError, one_of
from bco_gym.loading.assumptions import admitted
from bco_gym.loading.players import Loaded
from bco_gym.loading.setting import Setting
from bco_gym.problem import Problem
from bco_gym.protocols import Learner
from bco_gym.search.claim import ClaimSetting, check_pseudo, comparator_for
from bco_gym.search.named import tail_attacks, usual_attacks
from bco_gym.search.objective import Objective, Statistic
from bco_gym.search.worst_case import SearchReport, WorstCase
from bco_gym.sweeps.entries import Entry

T = TypeVar("T")
_MOST_NAMED = 6


@dataclass(frozen=True, kw_only=True)
class SweepOptions(Stored, Bounded, ClaimSetting):
    """Each command declares these with its own help. `bound` may hold one for each learner."""

    adversary: object = ()

    @property
    def yardstick(self) -> Yardstick:
        """With the bound that is for all learners."""
        return replace(super().yardstick, own=self._bounds().get(None))

    def for_learner(self, label: str) -> Self:
        bounds = self._bounds()
        return replace(self, bound=bounds.get(label, bounds.get(None)))

    def check_bounded(self, labels: Sequence[str]) -> None:
        for label in filter(None, self._bounds()):
            one_of("learner of a --bound", label, labels)

    def _bounds(self) -> dict[str | None, object]:
        """By the label of the learner that each is for. Python may give just that dict."""
        if isinstance(self.bound, dict):
            return self.bound
        given = [without_option(bound, "learner") for bound in several(self.bound)]
        bounds = {learner: bound for bound, learner in given}
        if len(bounds) < len(given):
            raise InputError(
                "A learner can be held to only one bound. Say whose each is, as in "
                "--bound 'sqrt(T),learner=pbgd'."
            )
        return bounds


def entries_on(
    options: SweepOptions,
    setting: Setting,
    problem: Problem,
    learners: Sequence[Loaded[Learner[Any]]],
    *,
    quantile: bool = False,
    searched: bool = True,
    suite_attacks: Sequence[object] = (),
) -> list[Entry]:
    """One for each learner. A quantile is that of the options' δ, and is sought as in `stress`."""
    regret, own = options.regret_name, several(options.adversary)
    check_pseudo(setting, options.regret, "quantile" if quantile else "mean")
    # A suite's attacks were chosen for its own problems, and others may assume more.
    listed = admitted(suite_attacks, problem)
    if listed and problem.moving_regret and "stretches" not in listed:
        listed.append("stretches")
    names = own or listed or usual_attacks(problem)
    names += tail_attacks(problem, searched) if quantile and not own else []
    attacks, usual = options.load_all("adversary", names, problem), not (own or suite_attacks)
    comparator = comparator_for(setting, regret) if regret == "fixed" else "given"

    def entry(learner: Loaded[Learner[Any]]) -> Entry:
        yardstick, objective = options.for_learner(learner.label).yardstick, Objective(regret)
        if quantile:
            # By default, `stress` judges the sharp bound on both regrets.
            bounds = yardstick.bounds(problem).judged(None if regret == "hindsight" else regret)
            objective = Objective(regret, Statistic(options.delta), (*bounds.items(),))
        own_bound = quantile and yardstick.own is not None
        return Entry(setting, problem, learner, attacks, objective, usual, own_bound, comparator)

    return [*map(entry, learners)]


def succeeded(results: Sequence[T | InputError]) -> list[T]:
    """All of them. The first failure is raised."""
    for result in results:
        if isinstance(result, InputError):
            raise result
    return [result for result in results if not isinstance(result, InputError)]


def attack_folder(case: WorstCase) -> str | None:
    """Where the worst attack is saved within the command's folder, if the search found it."""
    return case.saved.get(case.fresh.job.adversary.label)


def located_attack(saved: str | None, folder: Path | None) -> str | None:
    """An `attack_folder`, once the command's folder is this one."""
    return str(folder.joinpath(*Path(saved).parts[-2:])) if saved and folder else None


def search_columns(search: SearchReport | None) -> dict[str, object]:
    """For a CSV file, whose rows all need the same columns."""
    values = asdict(search) if search else dict.fromkeys(f.name for f in fields(SearchReport))
    return {f"search_{name}": value for name, value in values.items()}


class Searched(Protocol):
    @property
    def search(self) -> SearchReport | None: ...

    @property
    def search_failure(self) -> str | None: ...


def search_notes(figures: Sequence[tuple[str, Searched]]) -> list[str]:
    """What may have left these figures too low. Each comes with the words that name it."""
    lines = []
    if unsettled := [name for name, own in figures if own.search and own.search.unsettled]:
        lines.append(
            f"The search for attacks has not settled for {_listed(unsettled)}. The true worst case "
            "may be higher there, and more --tune-rounds may find it."
        )
    if figures and all(own.search and own.search.spread is None for _, own in figures):
        lines.append("Only the named attacks were played, as --tune-rounds is 0.")
    if failed := {name: own.search_failure for name, own in figures if own.search_failure}:
        lines.append(
            f"The search left out constants above GD for {_listed([*failed])}, as the learner "
            f"failed once they were added to its losses. {next(iter(failed.values()))}"
        )
    return lines


def _listed(names: Sequence[str]) -> str:
    """With semicolons, as a learner's name may hold commas."""
    more = len(names) - _MOST_NAMED
    return "; ".join(names[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
