"""A command's folder, which holds the results of one config."""

import itertools
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bco_gym.errors import InputError
from bco_gym.plumbing import files


@dataclass(frozen=True)
class _Stored:
    config: dict[str, Any]
    package_version: str


def open_folder(
    out: str | Path | None, command: str, config: dict[str, Any], options: dict[str, Any]
) -> Path:
    """A folder for this config: a new one, or `out` if it is empty or holds the same config.

    `config` is all that decides the numbers. `options` is what the user typed, kept for reading.
    """
    config = json.loads(json.dumps({"command": command, **config}))
    folder = _new_folder(command) if out is None else Path(out)
    if (folder / "config.json").exists() and not is_unused(folder):
        stored = files.read_typed(folder / "config.json", _Stored)
        before = stored.config | {"package_version": stored.package_version}
        now = config | {"package_version": files.stamp()["package_version"]}
        if differences := _differences(before, now):
            raise InputError(
                f"{folder} holds results of another config, which differs in: "
                f"{', '.join(differences)}. A changed file counts too. Choose another --out."
            )
        for leftover in folder.rglob(files.PARTIAL + "*"):
            leftover.unlink(missing_ok=True)
    elif folder.is_file() or (_entries(folder) and not is_unused(folder)):
        raise InputError(f"{folder} exists and holds other things. Choose a new or empty --out.")
    else:
        files.write_json(folder / "config.json", {"config": config, "options": options})
    return folder


def command_of(folder: Path) -> str:
    return str(files.read_typed(folder / "config.json", _Stored).config.get("command"))


def is_unused(folder: Path) -> bool:
    """Whether it holds a config of ours and no result yet."""
    return _entries(folder) == ["config.json"] and "config" in files.read_json(
        folder / "config.json"
    )


def _entries(folder: Path) -> list[str]:
    return [entry.name for entry in folder.glob("*") if not entry.name.startswith(".")]


def _new_folder(command: str) -> Path:
    name = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        folder = Path("results") / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            if not folder.is_dir():
                raise InputError(f"Cannot make {folder}: {error.strerror}. Give --out.") from None
        else:
            break
    return folder


def _differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    names = []
    for key in sorted(before.keys() | now.keys()):
        old, new = before.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            names += _differences(old, new)
        elif old != new:
            names.append(key)
    return names
