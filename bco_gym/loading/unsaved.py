"""A policy or a program that a command made with `out=False`, and that no folder holds."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bco_gym.errors import InputError
from bco_gym.plumbing import files

_SAVED = ("policy.*", "program.*", "predictor.*")
"""The files of a policy or a program, among all else that a command's folder holds."""


@dataclass(frozen=True)
class UnsavedPlayer:
    """It plays wherever its folder would, and as that folder would."""

    label: str
    contents: dict[str, bytes] = field(repr=False)
    """The files of that folder, by their names."""

    @classmethod
    def read(cls, label: str, folder: Path) -> "UnsavedPlayer":
        paths = (path for pattern in _SAVED for path in sorted(folder.glob(pattern)))
        return cls(label, {path.name: path.read_bytes() for path in paths})

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write it to a new or empty folder, which `--adversary` or `--learner` then takes."""
        place = files.expanded(folder)
        with files.path_errors():
            if place.is_file() or any(place.glob("*")):
                raise InputError(f"{place} exists and holds other things. Choose a new folder.")
        for name, content in self.contents.items():
            files.write(place / name, content)
        return place


def player_in(given: Any) -> Any:
    """The result of `train` stands for its policy. Anything else stands for itself."""
    stands_for = getattr(type(given), "as_player", None)
    return stands_for(given) if stands_for else given
