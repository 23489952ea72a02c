"""Printing a command's summary for a person."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bco_gym.report.text import Grid, Lines, printable


def show(summary: Lines) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 160  # A log has no edge, and a wrapped number is hard to find.
    for part in summary:
        if isinstance(part, Grid):
            console.print(_table(part))
        elif part:
            console.print(_text(part), soft_wrap=True)


def _text(words: str) -> Text:
    """Users' names stay text: no markup, and no control codes."""
    return Text(printable(words))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(grid.header):
        table.add_column(
            title, justify="left" if index < grid.text_columns else "right", overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table
