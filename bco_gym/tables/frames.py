"""From columns that have types already to a `Sheet`: arrays, DataFrames and typed files."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bco_gym.errors import InputError
from bco_gym.tables import limits
from bco_gym.tables.sheet import Sheet


def from_object(data: Any) -> Sheet:
    """A DataFrame, an Arrow table, a matrix, or the pair (X, y)."""
    if not (isinstance(data, tuple) and len(data) == 2):
        return _matrix(data)
    features, labels = _matrix(data[0]), data[1]
    if np.shape(labels) not in ((len(features.lines),), (len(features.lines), 1)):
        raise InputError(
            f"X has {len(features.lines):,} rows, but y has the shape {np.shape(labels)}. "
            "Give one value for each row."
        )
    names = [features.name(index) for index in range(len(features.columns))]
    name = getattr(labels, "name", None) or "y"
    column = labels if hasattr(labels, "cat") else np.ravel(labels)
    return from_columns([*names, str(name)], [*features.columns, column], target=len(names))


def _matrix(data: Any) -> Sheet:
    if hasattr(data, "iloc") and data.ndim == 2:  # pandas, whose columns may mix types
        limits.check_shape(*data.shape)
        return from_columns(list(map(str, data.columns)), [column for _, column in data.items()])
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        table = pa.table(data)
        limits.check_shape(*table.shape)
        return from_arrow(table.schema, table.columns)
    if hasattr(data, "toarray"):  # SciPy's sparse matrices
        limits.check_shape(*data.shape)
        return from_array(data.toarray(order="F"))
    return from_array(data if isinstance(data, np.ndarray) else np.array(data, dtype=object))


def from_arrow(schema: pa.Schema, columns: Iterable[pa.ChunkedArray]) -> Sheet:
    """pandas adds a frame's index after its columns, where it would pass for the last one."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = ["" if name.startswith("__index_level_") else name for name in schema.names]
    own = [place for place, name in enumerate(names, 1) if name and name not in index]
    return replace(from_columns(names, columns), last=max(own, default=None))


def from_array(array: Any) -> Sheet:
    if array.dtype.names and array.ndim == 1:
        limits.check_shape(len(array), len(array.dtype.names))
        return from_columns(list(array.dtype.names), [array[name] for name in array.dtype.names])
    if array.ndim != 2:
        raise InputError(
            f"It has the shape {array.shape}, where a table has rows and columns. "
            "Give a path, a DataFrame, a matrix or the pair (X, y)."
        )
    limits.check_shape(*array.shape)
    return from_columns(None, list(array.T))


def from_columns(
    names: list[str] | None, columns: Iterable[Any], target: int | None = None
) -> Sheet:
    cells = [_numbers_or_text(_arrow(column)) for column in columns]
    rows = len(cells[0]) if cells else 0
    limits.check_shape(rows, len(cells))
    return Sheet(names, cells, np.arange(1, rows + 1), target=target)


def _arrow(column: Any) -> pa.Array:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if hasattr(getattr(column.dtype, "categories", None), "closed"):  # Bins, as from pandas.cut.
        column = column.cat.rename_categories(str)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        precision = np.float32 if column.dtype == np.float32 else np.float64
        return pa.array(np.ma.filled(np.ma.asarray(column, dtype=precision), np.nan))
    try:
        return _arrow(pa.array(column, from_pandas=True))
    except (pa.ArrowException, TypeError, OverflowError):  # Mixed types are read as text is.
        return pa.array(["" if cell is None else str(cell) for cell in np.asarray(column)])


def _numbers_or_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        text = _text(column.dictionary_decode())
        return text if pa.types.is_null(text.type) else text.dictionary_encode()
    if pa.types.is_float32(kind):  # A gap such as -999.9 must be matched in that precision.
        return column
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float64(), safe=False)
    return _text(column)


def _text(column: pa.Array) -> pa.Array:
    try:
        return pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
    except pa.ArrowException:  # Lists, pictures and the like.
        return pa.nulls(len(column))
