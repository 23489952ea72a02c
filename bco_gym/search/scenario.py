"""Where a worst case is sought, and the attacks that are played there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bco_gym.loading.players import Loaded, load_adversary, told_apart
from bco_gym.loading.setting import Setting
from bco_gym.problem import Problem, Regret
from bco_gym.protocols import Attack, Learner
from bco_gym.runs.jobs import Job
from bco_gym.search.claim import Comparator
from bco_gym.search.discovery import Found
from bco_gym.search.trials import Trial


def is_found(label: str) -> bool:
    """Whether it is the label of a policy or a program that the search may find."""
    return bool(re.fullmatch("(tuned|program)(-[a-z]+)*", label))


@dataclass(frozen=True, eq=False)
class Scenario:
    """A problem, with all else that is the same for every learner that is tried on it."""

    setting: Setting
    problem: Problem
    attacks: Sequence[Loaded[Attack]]
    """The named ones."""
    seed: int
    comparator: Comparator = "given"
    traced: bool = False
    """Whether the fresh episodes also record their regret over time."""
    prefix: str | None = None
    """A found attack is saved in the command's folder, under this and its label. By default that is
    in `tuned/`, under a name that no other search has."""
    main_regret: Regret = "hindsight"
    """The labels of the attacks that are found for any other regret end in its name."""
    screened: Sequence[Trial] = ()
    """Earlier trials of this learner. An attack that was far behind in them is not played again."""

    def job(
        self, learner: Loaded[Learner[Any]], attack: Loaded[Attack], episodes: int, purpose: str
    ) -> Job:
        game = self.setting, self.problem, learner, attack
        return Job(*game, self.seed, episodes, purpose, self.traced)

    def joined_by(
        self, found: Sequence[Found], folder: Path, prefix: str
    ) -> tuple[list[Loaded[Attack]], dict[str, str]]:
        """All the attacks to screen, and by their labels the places where new ones were saved."""
        # A user's own attack gives way to a found one, whose label is also its folder's name.
        attacks = [
            replace(attack, label=f"{attack.label}'") if is_found(attack.label) else attack
            for attack in self.attacks
        ]
        saved = {}

        def is_there(name: str) -> bool:
            identity = load_adversary(name).identity
            return any(attack.identity == identity for attack in attacks)

        for name, kind, attack, same_as in found:
            if isinstance(attack, str):
                attacks += [] if is_there(attack) else [load_adversary(attack)]
                continue
            label = name if kind == self.main_regret else f"{name}-{kind}"
            saved[label] = place = (prefix if self.prefix is None else self.prefix) + label
            attack.save(folder / place, "found by bco-gym's search")
            if not (same_as and is_there(same_as)):
                attacks.append(replace(load_adversary(folder / place), label=label))
        return told_apart(attacks), saved
