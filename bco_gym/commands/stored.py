"""A command's folder: opening it, publishing the result there, and reading that back."""

import contextlib
import importlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import bco_gym
from bco_gym.commands import COMMANDS
from bco_gym.commands.options import Stored, changed_options
from bco_gym.errors import InputError, one_of
from bco_gym.loading import inputs
from bco_gym.plumbing import files
from bco_gym.runs.folder import Config, open_folder
from bco_gym.runs.results import Result
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.vectoriser import NotVectorisable

R = TypeVar("R", bound=Result)
_DISCARDED_BATCHES = ".vectorised"


@contextlib.contextmanager
def open_run(name: str, options: Stored, config: dict[str, Any]) -> Iterator[Runner]:
    """A runner on the command's folder. `config` is all that decides the numbers, but the seed."""
    config = config | {"seed": options.seed, "vectorise": options.vectorise}
    if (
        options.vectorise
        and options.out
        and (reason := Path(options.out, _DISCARDED_BATCHES, "why")).exists()
    ):
        raise NotVectorisable(reason.read_bytes().decode())
    with (
        Workers(options.workers, options.scheduler) as workers,
        open_folder(options.out, name, config, changed_options(options)) as folder,
    ):
        try:
            yield Runner(folder, workers)
        except NotVectorisable as refusal:
            # What the batches gave so far is in doubt, and the command will begin again.
            files.write(folder / _DISCARDED_BATCHES / "why", str(refusal).encode())
            for entry in list(folder.glob("[!.]*")):
                if entry.name != "config.json":
                    entry.rename(folder / _DISCARDED_BATCHES / entry.name)
            raise


def publish(folder: Path, result: R, charts: object = None) -> R:
    """Store a result with what its figures need, and make the page from just those files."""
    result = replace(result, models=inputs.current().models)
    if charts:
        files.write_json(folder / "charts.json", charts)
    files.write_json(folder / "result.json", result.located(Path()))
    if charts:
        make_page(folder)
    return result.located(folder)


def load(folder: str | Path) -> Any:
    """A folder's result, as the typed object that its command returned."""
    folder = files.expanded(folder)
    kind = getattr(bco_gym, one_of("command", Config.of(folder).command, COMMANDS)).result
    return files.read_typed(folder / "result.json", kind).located(folder)


def make_page(folder: Path) -> Path:
    """The `page` module of the folder's command has its `Charts`, and a function to `write` it."""
    result, name = load(folder), Config.of(folder).command
    if name == "run":
        raise InputError(
            f"{folder} is from `run`, which has no report. `replay` shows its episodes."
        )
    page = importlib.import_module(f"bco_gym.commands.{name}.page")
    page.write(result, files.read_typed(folder / "charts.json", page.Charts))
    return folder / "report.html"
