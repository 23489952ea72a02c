"""Tables as CSV, and text as LaTeX. A user's words stay words in both."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bco_gym.plumbing import files
from bco_gym.report.text import NONE

SYMBOLS = {"dim": "d", "horizon": "T", "lipschitz": "G", "mu": "μ", "noise": "σ"}
SYMBOLS |= {"switches": "S", "path_length": "P", "window": "B"}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}", NONE: "--"}  # After \\, these would be its arguments.
)


def problem_options(problem: str) -> list[str]:
    """The parts of a problem's description. A path in one may hold spaces."""
    return re.split(r" (?=\w+=|#\d)", problem)


def printed_options(problem: str) -> list[str]:
    """The same for a title or a caption, where `dim` becomes the d of the game."""
    options = problem_options(problem)
    if "domain=simplex" not in options:
        return options
    return [re.sub(r"(?<=^dim=)\d+$", lambda n: str(int(n[0]) - 1), word) for word in options]


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0] if rows else [])
    writer.writerows(map(_inert, row.values()) for row in rows)
    files.write(path, text.getvalue().encode())


def latex(text: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    escaped = text.translate(_LATEX)
    return str(unicode_to_latex(escaped, non_ascii_only=True, unknown_char_warning=False))


def _inert(cell: object) -> object:
    """A spreadsheet would run a name that begins like a formula."""
    formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if formula else cell
