"""From a file to a `Sheet`. The file's content tells its format, whatever its name."""

import bz2
import gzip
import io
import itertools
import lzma
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from bco_gym.errors import InputError, one_of
from bco_gym.tables import frames, limits
from bco_gym.tables.arff import from_arff
from bco_gym.tables.delimited import from_delimited
from bco_gym.tables.grid import Grid
from bco_gym.tables.numerals import spell
from bco_gym.tables.options import TableOptions
from bco_gym.tables.sheet import Sheet, plain
from bco_gym.tables.text import decode

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_PREAMBLE = re.compile(rb"[%#].*|[-+.\deE]*")
"""A line that does not tell the format: a comment, or the bare label of a row of zeros."""
_ARFF = re.compile(rb"@relation\s", re.IGNORECASE)
_LIBSVM = re.compile(rb"(?!\d+-\d)[-+.,\deE]+[ \t]+(?:qid|[1-9]\d*|0):[-+.\d]")
"""A label and an entry. A date and a time look much the same."""
_ENDS = b",;|\t\n"
"""What may end a cell. The last ends a row."""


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
    if opening.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("It is an xls workbook, or one with a password. Save it as xlsx or CSV.")
    zipped = opening.startswith(b"PK\x03\x04")
    if zipped and _is_workbook(path):
        return _workbook(path, options)
    opener = next((o for magic, o in _PACKINGS.items() if opening.startswith(magic)), open)
    text = decode(_unpack(path, _open_only_file if zipped else opener), options.encoding)
    lines = map(bytes.strip, io.BytesIO(text))
    first = next(itertools.filterfalse(_PREAMBLE.fullmatch, lines), b"")
    if _ARFF.match(first):
        return from_arff(text)
    if _LIBSVM.match(first):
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


def _is_workbook(path: Path) -> bool:
    with _reading("a zip archive or an xlsx workbook"), zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        return "[Content_Types].xml" in archive.namelist()


def _open_only_file(path: Path, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # The archive stays open until its file is closed.
        # macOS and Windows add folders and hidden files of their own to an archive.
        names = [n for n in archive.namelist() if not re.search(r"(^|/)(\.[^/]*|Thumbs\.db|)$", n)]
        if "mimetype" in names:
            raise InputError("It is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise InputError(
                f"It is a zip archive of {len(names):,} files, such as {', '.join(names[:5])!r}. "
                "Unpack it, and give the table itself."
            )
        return archive.open(names[0])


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


def _libsvm(text: bytes) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    with _reading("LIBSVM"):
        sparse, labels = load_svmlight_file(io.BytesIO(text), zero_based=True)
    first = int(sparse.indices.min(initial=1) > 0)
    limits.check_shape(len(labels), sparse.shape[1] - first + 1)
    names = ["label", *(f"feature {index}" for index in range(first, sparse.shape[1]))]
    return frames.from_columns(names, [labels, *sparse.toarray(order="F").T[first:]], target=0)


def _parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    with _reading("Parquet"), closing(parquet.ParquetFile(path)) as file:
        limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_cells(
            sum(g.column(i).num_values for g in groups for i in range(g.num_columns))
        )
        return frames.from_arrow(file.schema_arrow, _parquet_columns(file))


def _parquet_columns(file: Any) -> Iterator[pa.ChunkedArray]:
    """One at a time, so that the table is never held both as it is stored and as it is read."""
    size, seen = 0, Counter[str]()
    for name in file.schema_arrow.names:
        chunks = []
        for batch in file.iter_batches(4096, columns=[name], use_threads=False):
            chunks.append(batch.column(batch.schema.get_all_field_indices(name)[seen[name]]))
            size += chunks[-1].get_total_buffer_size()
            limits.check_bytes(size)  # Repeated text grows far past its stored size.
        yield pa.chunked_array(chunks or [pa.nulls(0)])
        seen[name] += 1


def _workbook(path: Path, options: TableOptions) -> Sheet:
    import openpyxl

    with _reading("an xlsx workbook"), path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        page = book[_sheet_name(book, options)]
        merges, grid = list(_merges(page)), Grid.of(_rows(page))
    sheet = grid.sheet(options, separator=None)
    # Only the top cell of a merged range holds the value that all its rows show.
    sources = defaultdict[int, Any](lambda: np.arange(len(sheet.lines)))
    for merge in merges:
        top, end = sheet.lines.searchsorted([merge.min_row, merge.max_row + 1])
        if end > top + 1 and sheet.lines[top] == merge.min_row:
            sources[merge.min_col - 1][top:end] = top
    columns = [c.take(sources[i]) if i in sources else c for i, c in enumerate(sheet.columns)]
    return replace(sheet, columns=columns, merged=bool(sources))


def _merges(page: Any) -> Iterator[Any]:
    """Row by row, openpyxl shows neither merged ranges nor which empty cells hold a formula."""
    from openpyxl.worksheet.cell_range import CellRange

    for _, part in ElementTree.iterparse(page._get_source()):
        if part.tag.endswith("}mergeCell"):
            yield CellRange(part.get("ref"))
        elif part.tag.endswith("}row"):
            for cell in part.iterfind("*/{*}f/.."):
                if not cell.findtext("{*}v") and cell.get("t") != "str":  # Text may be empty.
                    raise InputError(
                        f"The formula in cell {cell.get('r')} has no saved value. Open the "
                        "workbook in a spreadsheet program, and save it again."
                    )
            part.clear()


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
