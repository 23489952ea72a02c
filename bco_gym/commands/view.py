"""How a command's result shows itself: in a terminal, in a notebook, to pandas and as a figure."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bco_gym.errors import InputError, one_of
from bco_gym.report import text
from bco_gym.report.cell import cell_html
from bco_gym.report.frames import Row, frame
from bco_gym.runs.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bco_gym.report.drawing import Gallery

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class View(Generic[R]):
    """A command gives these four functions. The methods are the same for every command."""

    summary: Callable[[R], text.Lines]
    """What the terminal prints, and a notebook shows."""
    headline: Callable[[R], str]
    """The outcome in one line, with any caveat without which it would mislead."""
    rows: Callable[[R], Iterable[Row]]
    draw: Callable[["Gallery", R], None] | None = None
    """It draws all the figures."""

    def line(self, result: R) -> str:
        return f"<{type(result).__name__}: {text.printable(self.headline(result))}>"

    def html(self, result: R) -> str:
        headline = self.headline(result)
        return cell_html(headline, chain(text.model_lines(result), self.summary(result)))

    def frame(self, result: R) -> Any:
        return frame(self.rows(result))

    def figure_names(self, result: R) -> list[str]:
        return [*self._figures(result)]

    def figure(self, result: R, name: str | None) -> "Figure":
        from bco_gym.report.drawing import settled

        if not (figures := self._figures(result)):
            raise InputError(f"This {type(result).__name__} has nothing to draw. Try to_frame().")
        name = result.main_figure() or next(iter(figures)) if name is None else name
        return settled(figures[one_of("figure", name, figures)])

    def _figures(self, result: R) -> dict[str, "Figure"]:
        from bco_gym.report.drawing import Sketchbook  # Matplotlib is slow to import.

        sketchbook = Sketchbook()
        if self.draw:
            self.draw(sketchbook, result)
        return sketchbook.figures
