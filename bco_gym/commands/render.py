"""`render`: make a folder's report again."""

from dataclasses import dataclass
from pathlib import Path

from bco_gym.commands.function import command
from bco_gym.commands.stored import make_page
from bco_gym.plumbing import files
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


@command(RenderOptions, summary)
def render(options: RenderOptions) -> RenderResult:
    """Make a folder's report, tables and figures again, without playing anything."""
    return RenderResult(str(make_page(files.expanded(options.folder))))
