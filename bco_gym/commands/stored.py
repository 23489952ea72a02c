"""A command's folder: opening it, publishing the result there, and reading that back."""

import contextlib
import importlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

import bco_gym
from bco_gym.commands import COMMANDS
from bco_gym.commands.options import Stored, changed_options
from bco_gym.errors import InputError, one_of
from bco_gym.loading import inputs
from bco_gym.loading.unsaved import UnsavedPlayer
from bco_gym.plumbing import files
from bco_gym.runs.folder import Config, open_folder
from bco_gym.runs.results import Attachments, Result
from bco_gym.runs.runner import Runner
from bco_gym.runs.workers import Workers
from bco_gym.vectoriser import NotVectorisable

if TYPE_CHECKING:
    from bco_gym.report.drawing import Gallery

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
        _place(options) as out,
        open_folder(out, name, config, changed_options(options)) as folder,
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


@contextlib.contextmanager
def _place(options: Stored) -> Iterator[str | Path | None]:
    """With `out=False` the command works in a temporary folder, so its numbers are the same."""
    if options.out is False:
        with tempfile.TemporaryDirectory(prefix="bco-gym-") as folder:
            yield folder
    else:
        yield options.out


def publish(options: Stored, folder: Path, result: R, charts: object = None) -> R:
    """Store a result with what its figures need, and make the page from just those files.

    With `out=False`, the result takes along what it needs of the folder, which is about to go.
    """
    result = replace(result, models=inputs.current().models)
    numbers = files.to_json(charts) if charts else None
    if options.out is False:
        players = {
            key: UnsavedPlayer.read(key if isinstance(key, str) else "found", Path(saved))
            for key, saved in result.located(folder).player_folders().items()
        }
        return result.located(None).attached(Attachments(numbers, players))
    if numbers:
        files.write_json(folder / "charts.json", numbers)
    files.write_json(folder / "result.json", result.located(Path()))
    if numbers:
        make_page(folder)
    return result.located(folder).attached(Attachments(numbers))


def stored_folder(given: object) -> Path:
    """The folder that a user named, for a command that reads one."""
    if given is None:
        raise InputError("There is no folder. A result that was made with out=False has none.")
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Give a folder, such as a result's `out`, not {given!r}.")
    return files.expanded(given)


def load(folder: str | Path) -> Any:
    """A folder's result, as the typed object that its command returned."""
    folder = stored_folder(folder)
    kind = getattr(bco_gym, one_of("command", Config.of(folder).command, COMMANDS)).result
    result = files.read_typed(folder / "result.json", kind).located(folder)
    # Where there are no charts, or they are damaged, only drawing them is refused.
    with contextlib.suppress(InputError):
        return result.attached(Attachments(result.stored_charts()))
    return result


def make_page(folder: Path) -> Path:
    result = load(folder)
    if result.command_name() == "run":
        raise InputError(
            f"{folder} is from `run`, which has no report. `replay` shows its episodes."
        )
    page, charts = _page_of(result)
    page.write(folder, result, charts)
    return folder / "report.html"


def report_figures(gallery: "Gallery", result: Result) -> None:
    """Draw the figures of the result's report."""
    page, charts = _page_of(result)
    page.draw(gallery, result, charts)


def _page_of(result: Result) -> tuple[ModuleType, Any]:
    """A command's `page` module has its `Charts`, and functions to `draw` them and to `write`."""
    page = importlib.import_module(f"bco_gym.commands.{result.command_name()}.page")
    try:
        return page, files.convert(result.stored_charts(), page.Charts)
    except msgspec.ValidationError as error:
        raise files.damaged(Path(getattr(result, "out", ""), "charts.json"), error) from None
