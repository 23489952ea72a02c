"""A command's folder: one config, one writer, and the files that its numbers depend on."""

import errno
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from bco_gym.errors import InputError
from bco_gym.loading import inputs
from bco_gym.plumbing import files


@dataclass(frozen=True)
class Config:
    config: dict[str, Any]
    """All that decides the numbers, but for `inputs`."""
    options: dict[str, Any]
    """As the user typed them."""
    package_version: str
    inputs: dict[str, str] = field(default_factory=dict)
    """The digest of each file that users' code has read, by its path from the folder."""

    @classmethod
    def of(cls, folder: Path) -> "Config":
        return files.read_typed(folder / "config.json", cls)

    @property
    def command(self) -> str:
        return str(self.config.get("command"))

    def changed(self, read: dict[Path, str]) -> list[str]:
        """The files just read that have the name of a stored input, but not its content."""
        known: dict[str, set[str]] = {}
        for name, digest in self.inputs.items():
            known.setdefault(Path(name).name, set()).add(digest)
        return [
            path.name
            for path, digest in read.items()
            if path.name in known
            and digest != inputs.WRITTEN
            and not known[path.name] & {digest, inputs.WRITTEN}
        ]


@contextmanager
def open_folder(
    out: str | Path | None, command: str, config: dict[str, Any], options: dict[str, Any]
) -> Iterator[Path]:
    """A new folder, or `out` if it is empty or holds the same config. It is locked meanwhile."""
    folder = _new_folder(command) if out is None else Path(out)
    if folder.is_file() or (_entries(folder) and not (folder / "config.json").exists()):
        raise InputError(f"{folder} exists and holds other things. Choose a new or empty --out.")
    config = json.loads(json.dumps({"command": command, **config}))
    stored, reads = Config(config, options, files.stamp()["package_version"]), inputs.current()

    def save() -> None:
        stored.inputs.update({relative(path, folder): d for path, d in reads.digests.items()})
        files.write_json(folder / "config.json", stored)

    with ExitStack() as closing:
        if out is None:
            closing.callback(_remove_if_unused, folder)
        closing.enter_context(_locked(folder))
        if _entries(folder) and not _is_unused(folder):
            stored.inputs.update(_resumed(folder, stored, reads.digests))
        save()
        closing.callback(reads.listeners.remove, save)
        reads.listeners.append(save)
        yield folder


def _is_unused(folder: Path) -> bool:
    """Whether it holds a config of ours and no result yet."""
    return _entries(folder) == ["config.json"] and bool(Config.of(folder))


def _remove_if_unused(folder: Path) -> None:
    if _is_unused(folder):
        shutil.rmtree(folder)


def relative(path: Path, folder: Path) -> str:
    """A path as a folder stores it. It always holds a slash, unlike a built-in's name."""
    if path.anchor != folder.resolve().anchor:  # Another drive, on Windows.
        return path.as_posix()
    steps = Path(os.path.relpath(path, folder.resolve())).as_posix()
    return steps if steps.startswith("../") else f"./{steps}"


def locate(stored: Path, folder: Path, module: bool = False) -> Path:
    """Where a stored path leads now. What is found there is still checked by its content.

    It is looked for from the folder. If that was moved alone, or the path is absolute, then its
    longest ending is looked for above the folder, and from the working folder.
    """

    def exists(path: Path) -> bool:
        top = path.parent / path.name.partition(".")[0]  # A module's name has dots for slashes.
        return path.exists() or (module and (top.is_dir() or top.with_suffix(".py").exists()))

    direct = (folder / stored).resolve()
    parts = [part for part in stored.parts if part not in ("..", stored.anchor)]
    homes = [*folder.resolve().parents, Path.cwd()]
    near = (home.joinpath(*parts[start:]) for home in homes for start in range(len(parts)))
    # An absolute path may lead to the original, where this folder is part of a copy.
    copied = stored.is_absolute() and not folder.resolve().is_relative_to(stored.parent)
    first = [] if copied else [direct]
    return next(filter(exists, itertools.chain(first, near)), direct)


def _resumed(folder: Path, now: Config, read: dict[Path, str]) -> dict[str, str]:
    """The inputs of a folder that may be resumed."""
    before = Config.of(folder)
    if before.package_version != now.package_version:
        raise InputError(
            f"{folder} was written by bco-gym {before.package_version}, which alone can go on with "
            "it. Choose another --out."
        )
    differences = _differences(before.config, now.config)
    current = {*read.values(), inputs.WRITTEN}
    differences += before.changed(read) or [
        Path(name).name
        for name, digest in before.inputs.items()
        if digest not in current and digest != inputs.digest_of(locate(Path(name), folder))
    ]
    if differences:
        raise InputError(
            f"{folder} holds results of another config, which differs in: "
            f"{', '.join(differences)}. A changed file counts too. Choose another --out."
        )
    for leftover in folder.rglob(files.PARTIAL + "*"):
        leftover.unlink(missing_ok=True)
    return {name: digest for name, digest in before.inputs.items() if digest not in read.values()}


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = _acquire(folder / ".lock")
    except Timeout:
        raise InputError(
            f"Another command is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write {folder}: {error.strerror}. Choose another --out."
        ) from None
    try:
        yield
    finally:
        if not isinstance(lock, SoftFileLock):  # That one removes its own file.
            with suppress(OSError):  # Removed while it is held, so no other writer can hold it.
                Path(lock.lock_file).unlink()
        lock.release()


def _acquire(path: Path) -> BaseFileLock:
    """The system's own lock, which it lifts when the process ends, however that ends.

    Some cluster disks have none. There a file marks the writer, and is cleared once that has died.
    """
    lock: BaseFileLock = FileLock(path, blocking=False)
    try:
        lock.acquire()
        if not isinstance(lock, SoftFileLock):
            return lock
        # After ENOSYS filelock makes a mark itself, but some releases let the next writer erase it.
        lock.release()
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP):
            raise
        path.unlink(missing_ok=True)
    lock = SoftFileLock(path.with_name(".writer"), blocking=False)
    try:
        lock.acquire()
    except Timeout:  # A try that finds a dead writer's mark only clears it.
        lock.acquire()
    return lock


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
