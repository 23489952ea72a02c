"""A command's summary as the HTML of a notebook's cell.

It has no style sheet, so its tables look as the notebook's others do, in any theme.
"""

from html import escape

from bco_gym.report.text import Grid, Lines

_MOST_TABLES = 5
_MOST_ROWS = 25
_LEFT = ' style="text-align:left"'
# Notebooks would read the $...$ in a user's label as mathematics.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def cell_html(headline: str, summary: Lines) -> str:
    parts = [part for part in summary if part]
    tables = [place for place, part in enumerate(parts) if isinstance(part, Grid)]
    if len(tables) > _MOST_TABLES:  # Only their titles stand between a summary's many tables.
        left_out = f"to_frame() has the rows of {len(tables) - _MOST_TABLES:,} more tables."
        parts[tables[_MOST_TABLES - 1] + 1 : tables[-1] + 1] = [left_out]
    body = "".join(_table(part) if isinstance(part, Grid) else _line(part) for part in parts)
    return f'<div class="{_NO_MATHEMATICS}"><p><strong>{escape(headline)}</strong></p>{body}</div>'


def _line(words: str) -> str:
    indent = ' style="margin-left:2em"' if words.startswith(" ") else ""
    return f"<p{indent}>{escape(words)}</p>"


def _table(grid: Grid) -> str:
    def row(tag: str, cells: list[str]) -> str:
        shown = (
            f"<{tag}{_LEFT if place < grid.text_columns else ''}>{escape(cell)}</{tag}>"
            for place, cell in enumerate(cells)
        )
        return f"<tr>{''.join(shown)}</tr>"

    rows = "".join(row("td", cells) for cells in grid.rows[:_MOST_ROWS])
    table = f"<table><thead>{row('th', grid.header)}</thead><tbody>{rows}</tbody></table>"
    more = len(grid.rows) - _MOST_ROWS
    return table + (_line(f"to_frame() has {more:,} more rows.") if more > 0 else "")
