"""From a file to a `Sheet`. The file's content tells its format, whatever its name."""

import bz2
import gzip
import io
import itertools
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bco_gym.errors import InputError, one_of
from bco_gym.tables import frames, limits
from bco_gym.tables.delimited import from_delimited
from bco_gym.tables.grid import Grid
from bco_gym.tables.numerals import spell
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet, plain

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"),
]
_ARFF = re.compile(rb"(?:\s|%.*)*+@relation\s", re.IGNORECASE)
# Rows of zeros are a bare label, and may come first.
_LIBSVM = re.compile(rb"(?:\s|#.*|[-+.\deE]+[ \t]*\n)*+[-+.,\deE]+[ \t]+(?:qid|[1-9]\d*|0):[-+.\d]")
_ENDS = b",;|\t\n"
"""What may end a cell. The last ends a row."""
_HEAD = 100_000
_READABLE = "Save it as CSV, LIBSVM, ARFF, Parquet, xlsx or npy."


def from_file(path: Path, options: TableOptions) -> Sheet:
    if not path.is_file():
        raise InputError("There is no such file. Check the path.")
    with _reading("a file"), path.open("rb") as file:
        opening = file.read(8)
    if opening.startswith(b"PAR1"):
        return _parquet(path)
    if opening.startswith(b"\x93NUMPY"):
        with _reading("an array of numbers"):
            return frames.from_array(np.load(path, mmap_mode="r", allow_pickle=False))
    if opening.startswith(b"PK\x03\x04"):
        return _workbook(path, options)
    opener = next((o for magic, o in _PACKINGS.items() if opening.startswith(magic)), open)
    text = _decode(_unpack(path, opener), options)
    if _ARFF.match(text):
        return _arff(text)
    if _LIBSVM.match(text):
        return _libsvm(text)
    return from_delimited(text, options)


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Turns whatever a library raises on a damaged file into a message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).rstrip(".")
        raise InputError(f"It cannot be read as {kind}: {cause}. Save it again.") from None


def _unpack(path: Path, opener: Callable[..., Any]) -> bytes:
    """The file's bytes. Separators are counted on the way, so too large a table stops early."""
    limits.check_bytes(path.stat().st_size)
    content, ends = io.BytesIO(), np.zeros(len(_ENDS) + 1, dtype=np.int64)
    with _reading("a file"), opener(path, "rb") as file:
        while block := file.read(2**22):
            content.write(block)
            codes = np.frombuffer(block, np.uint8)
            spaced_numbers = (codes[:-1] - ord("0") < 10) & (codes[1:] == ord(" "))
            ends += [*map(np.count_nonzero, (spaced_numbers, *(codes == end for end in _ENDS)))]
            limits.check_bytes(content.tell())
            limits.check_cells(ends[:-1].max() + ends[-1] - limits.MAX_COLUMNS)  # Less a header.
    return content.getvalue()


def _decode(content: bytes, options: TableOptions) -> bytes:
    """The text in UTF-8, with one kind of line end."""
    from charset_normalizer import from_bytes

    names = [plain(name) for key in ("target", "ignore", "keep") for name in options.texts(key)]

    def merit(reading: Any) -> tuple[bool, int]:
        """A table has few letters to tell code pages by, but the user has spelt some of them."""
        head = plain(content[:_HEAD].decode(reading.encoding, errors="ignore"))
        return reading.encoding == "utf_8" and "\0" not in head, sum(n in head for n in names)

    readings = from_bytes(
        content, cp_isolation=options.texts("encoding") or _ENCODINGS, threshold=1
    )
    text = str(max(readings, key=merit, default="\0"))
    if "\0" in text:
        encoded = f" in the encoding {options.encoding!r}" if options.encoding else ""
        raise InputError(f"It is not a table of text{encoded}. {_READABLE}")
    return text.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _libsvm(text: bytes) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    with _reading("LIBSVM"):
        sparse, labels = load_svmlight_file(io.BytesIO(text), zero_based=True)
    first = int(sparse.indices.min(initial=1) > 0)
    limits.check_shape(len(labels), sparse.shape[1] - first + 1)
    names = ["label", *(f"feature {index}" for index in range(first, sparse.shape[1]))]
    return frames.from_columns(names, [labels, *sparse.toarray(order="F").T[first:]], target=0)


def _arff(text: bytes) -> Sheet:
    import arff

    # The library knows no dates and no comment after a type, and it would truncate an `integer`.
    declaration = rb"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""
    start = re.search(rb"(?im)^[ \t]*@data\b|\Z", text)
    head, body = text[: start.start()], text[start.start() :]  # type: ignore[union-attr]
    head = re.sub(declaration + rb"date\b.*", rb"\1string", head)
    head = re.sub(declaration + rb"integer\b", rb"\1numeric", head)
    head = re.sub(declaration + rb"(\w+|\{.*\})[ \t]*%.*", rb"\1\2", head)
    lines = io.TextIOWrapper(io.BytesIO(head + body), encoding="utf-8")
    with _reading("ARFF"):
        document = arff.load(lines, return_type=arff.DENSE_GEN)
        names, kinds = zip(*document["attributes"], strict=True)
        limits.check_shape(body.count(b"\n") - 1, len(names))
        types = [pa.float64() if kind in ("NUMERIC", "REAL") else pa.string() for kind in kinds]
        row_type = pa.struct([(str(index), kind) for index, kind in enumerate(types)])
        rows = pa.array(map(tuple, document["data"]), row_type)
    columns = [
        column.dictionary_encode() if isinstance(kind, list) else column
        for column, kind in zip(rows.flatten(), kinds, strict=True)
    ]
    return frames.from_columns(list(names), columns)


def _parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    with _reading("Parquet"), closing(parquet.ParquetFile(path)) as file:
        limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_cells(
            sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        )
        batches, size = [], 0
        for batch in file.iter_batches(4096):  # Repeated text grows far past its stored size.
            batches.append(batch)
            limits.check_bytes(size := size + batch.get_total_buffer_size())
        table = pa.Table.from_batches(batches, file.schema_arrow)
    # pandas adds a frame's unnamed index at the end, where it would pass for the last column.
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return frames.from_columns(table.column_names, table.columns)


def _workbook(path: Path, options: TableOptions) -> Sheet:
    import openpyxl

    with _reading("an xlsx workbook"), path.open("rb") as file:
        limits.check_bytes(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        grid = Grid.of(_rows(book[_sheet_name(book, options)]))
    return grid.sheet(options, separator=None)


def _sheet_name(book: Any, options: TableOptions) -> str:
    if options.sheet is not None:
        return one_of("sheet", str(options.sheet), [sheet.title for sheet in book.worksheets])
    tops = {
        sheet.title: [cells for _, cells in itertools.islice(_rows(sheet), 100)]
        for sheet in book.worksheets
    }
    tables = [name for name, top in tops.items() if sum(sum(map(bool, r)) > 1 for r in top) > 1]
    wanted = set(map(plain, options.texts("target")))
    naming = [name for name in tables if wanted & {plain(c) for row in tops[name] for c in row}]
    chosen = (naming if not any(map(str.isdecimal, wanted)) else []) or tables or list(tops)[:1]
    if len(chosen) > 1:
        raise InputError(f"Several sheets hold a table: {', '.join(chosen)}. Give one as --sheet.")
    return str(chosen[0])


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    for line, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield line, ["" if c is None else spell(c) if isinstance(c, float) else str(c) for c in row]
