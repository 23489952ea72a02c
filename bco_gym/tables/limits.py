"""How large a table may be. Each check comes before the memory that it guards is taken."""

from bco_gym.errors import InputError

MAX_CELLS = 100_000_000
MAX_COLUMNS = 100_000
MAX_BYTES = 2_500_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"Unpacked, it is past the limit of {MAX_BYTES / 1e9:g} GB. Use fewer rows or columns."
        )


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"It is past the limit of {MAX_CELLS:,} cells, zeros included. "
            "Use fewer rows or columns."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"It has {columns:,} columns, past the limit of {MAX_COLUMNS:,}. Use fewer columns."
        )
    check_cells(rows * columns)
