"""TensorBoard logs of a training run."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

Log = Callable[[int, dict[str, float]], None]


@contextmanager
def tensorboard(folder: Path | None) -> Iterator[Log]:
    """Logs figures by the rounds played. The policy search also runs without TensorBoard."""
    if folder is None or find_spec("tensorboard") is None:
        yield lambda rounds, figures: None
        return
    from tensorboard.summary import Writer

    with closing(Writer(str(folder))) as writer:

        def log(rounds: int, figures: dict[str, float]) -> None:
            for name, value in figures.items():
                writer.add_scalar(name, value, rounds)
            writer.flush()

        yield log
