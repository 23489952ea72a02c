"""The comparison's tables as CSV and LaTeX."""

import csv
import io
from pathlib import Path
from typing import Any

from bco_gym.commands.compare.result import CompareResult, leaderboards
from bco_gym.plumbing import files
from bco_gym.report.text import NONE, Grid

Row = dict[str, object]

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$", NONE: "--"}
)


def write_tables(result: CompareResult, folder: Path) -> None:
    standings = []
    for row in result.leaderboard:
        flat: Row = {}
        for name, value in vars(row).items():
            ends = isinstance(value, tuple)
            flat |= {f"{name}_low": value[0], f"{name}_high": value[1]} if ends else {name: value}
        standings.append(flat)
    runs = []
    for problem, run in zip(result.run_problems, result.runs, strict=True):
        flat = {"problem": problem, "learner": run.learner, "adversary": run.adversary}
        flat |= {"queries_per_round": run.queries_per_round, "episodes": run.episodes}
        for kind, found in run.regret.items():
            flat |= {f"{kind}_mean": found.mean, f"{kind}_se": found.se}
            flat |= {f"{kind}_quantile": found.quantile}
        runs.append(flat)
    files.write(folder / "leaderboard.csv", _csv(standings))
    files.write(folder / "runs.csv", _csv(runs))
    boards = (_latex(title, grid) for title, grid in leaderboards(result).items())
    files.write(folder / "leaderboard.tex", "\n".join(boards).encode())


def _csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0] if rows else [])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue().encode()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run a name that begins like a formula."""
    formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if formula else cell


def _latex(title: str, grid: Grid) -> str:
    columns = "l" * grid.text_columns + "r" * (len(grid.header) - grid.text_columns)
    header, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\"
        for row in (grid.header, *grid.rows)
    )
    caption = rf"\caption{{Worst-case regret, {title.translate(_LATEX)}.}}"
    body = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join(
        [r"\begin{table}\centering\small", caption, *body, r"\end{tabular}", r"\end{table}", ""]
    )
