"""`render`: make a folder's report again."""

from dataclasses import dataclass
from pathlib import Path

from bco_gym.commands.function import command
from bco_gym.commands.stored import make_page, stored_folder
from bco_gym.commands.view import View
from bco_gym.report.text import Lines
from bco_gym.runs.results import Result


@dataclass(frozen=True)
class RenderOptions:
    folder: str | Path
    """A folder that any command but run wrote."""


@dataclass(frozen=True)
class RenderResult(Result):
    report: str


def summary(result: RenderResult) -> Lines:
    yield f"Report: {result.report}"


def headline(result: RenderResult) -> str:
    return f"Made {result.report} again"


@command(RenderOptions, View(summary, headline, lambda result: [{"report": result.report}]))
def render(options: RenderOptions) -> RenderResult:
    """Make a folder's report, tables and figures again, without playing anything."""
    return RenderResult(str(make_page(stored_folder(options.folder))))
