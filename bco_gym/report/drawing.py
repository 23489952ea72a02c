"""What the figures share: one style, and the way from a drawing to inline SVG or to a PDF."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from bco_gym.plumbing import files
from bco_gym.problem import Regret
from bco_gym.report.curves import BoundCurves, Survival
from bco_gym.report.text import bound_name

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#b8a800")
BOUND = "#b3261e"
BOUND_LINES = {"own": "-.", "sharp": "--", "paper": ":"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_STYLE: Any = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "bco-gym",
}


def literal(label: str) -> str:
    """A user's label as text. Matplotlib would read $...$ as mathematics, and hide _names."""
    shown = label if len(label) <= 36 else "…" + label[-35:]
    return ("\u200b" if shown.startswith("_") else "") + shown.replace("$", r"\$")


@contextmanager
def _our_style() -> Iterator[None]:
    """A user's matplotlibrc must not reach a figure, and is back in force afterwards.

    A glyph that the font lacks is drawn as a box, which needs no warning on top.
    """
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        yield


class NotebookFigure(Figure):
    """pyplot does not know of it, so a notebook shows it once, and only as a cell's value."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """Without pyplot's backend, a notebook could not otherwise show a figure."""
        with _our_style():
            self.savefig(png := io.BytesIO(), format="png", dpi=200)
        return png.getvalue(), {"width": round(100 * self.get_figwidth())}


class Gallery(dict[str, Markup]):
    """Figures by name, as SVG. With a folder, each is also saved there as a PDF."""

    def __init__(self, pdf_folder: Path | None = None) -> None:
        self.pdf_folder = pdf_folder

    @contextmanager
    def draw(self, name: str, title: str, size: tuple[float, float] = (4.9, 3.7)) -> Iterator[Axes]:
        with _our_style():
            figure = NotebookFigure(figsize=size, layout="constrained")
            yield figure.add_subplot(title=title)
            _label_log_axes(figure)
            self.keep(name, title, figure)

    def keep(self, name: str, title: str, figure: Figure) -> None:
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
        if self.pdf_folder:
            pdf = io.BytesIO()
            figure.set_layout_engine(None)  # It is laid out already, which takes longest.
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            files.write(self.pdf_folder / f"{name}.pdf", pdf.getvalue())
        # Inside HTML the namespaces are implied, and without them the page names no address.
        body = svg.getvalue().partition("<svg")[2]
        body = re.sub(r' xmlns(:xlink)?="[^"]*"', "", body, count=2)
        self[name] = Markup('<svg role="img" aria-label="{}"').format(title) + Markup(body)


class Sketchbook(Gallery):
    """It keeps the figures as Matplotlib's own objects, and renders none."""

    def __init__(self) -> None:
        super().__init__()
        self.figures: dict[str, Figure] = {}

    def keep(self, name: str, title: str, figure: Figure) -> None:
        self.figures[name] = figure


def settled(figure: Figure) -> Figure:
    """Ticks are made at the first rendering, and would take the style that is in force then."""
    with _our_style():
        figure.draw_without_rendering()
    return figure


def _label_log_axes(figure: Figure) -> None:
    """In plain text, as setting 10ⁿ as mathematics takes a fifth of a report's time."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(lambda x, _: power_of_ten(x))


def power_of_ten(x: float) -> str:
    """Any other number is written out."""
    digits, _, exponent = f"{x:.6e}".partition("e")
    return "10" + str(int(exponent)).translate(_RAISED) if float(digits) == 1 else f"{x:g}"


def legend_below(axes: Axes, columns: int = 2) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def draw_tail(axes: Axes, curve: Survival, label: str, colour: str) -> None:
    axes.plot(curve.x, curve.p, color=colour, label=label)
    if curve.low and curve.high:
        axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.25, lw=0)


def draw_ceiling(axes: Axes, curve: Survival | None) -> None:
    if curve:
        axes.plot(curve.x, curve.p, color="#222222", ls="-.", label="numerical ceiling under tilts")


def draw_bounds(
    axes: Axes, bounds: BoundCurves, kind: Regret, paper: bool, own: str | None
) -> None:
    """Each bound as a curve in δ. The paper's is optional, as its scale dwarfs the rest."""
    for name, limits in bounds[kind].items():
        if paper or name != "paper":
            label = literal(bound_name(name, own))
            axes.plot(limits, bounds.p, color=BOUND, ls=BOUND_LINES[name], label=label)
    axes.locator_params("x", nbins=5)
    axes.set(yscale="log", xlabel=f"{kind} regret x", ylabel="probability of regret above x")
