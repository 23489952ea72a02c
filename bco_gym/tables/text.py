"""From the bytes of a text file to UTF-8."""

import io
import itertools
import re

import chardet

from bco_gym.errors import InputError

CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_REMEDY = "Give --encoding, or save it as CSV, LIBSVM, ARFF, Parquet, xlsx or npy."


def decode(content: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, with one kind of line end."""
    if not encoding:
        encoding = chardet.detect(
            _sample(content), include_encodings=_UNICODE + CODE_PAGES, empty_input_encoding="cp1252"
        )["encoding"]
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Give one such as cp1252.") from None
    except UnicodeError as error:
        raise InputError(f"It is not a table of text: {error}. {_REMEDY}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"It is not a table of text: line {line} has a NUL character. {_REMEDY}")
    if re.fullmatch(r"[^\s,;|]+", text):  # Nearly any bytes pass for UTF-16.
        raise InputError(f"It is not a table of text: it has no separators. {_REMEDY}")
    return text.removeprefix("\ufeff").encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _sample(content: bytes) -> bytes:
    """The words that are not ASCII. The detector knows prose, and a table's digits drown them."""
    if b"\0" in content[:1000]:  # In UTF-16 and UTF-32, the digits are the evidence.
        return content[:100_000]
    lines = itertools.islice(itertools.filterfalse(bytes.isascii, io.BytesIO(content)), 1000)
    # A byte alone, such as a currency sign, tells nothing, and is best read as in cp1252.
    words = dict.fromkeys(re.findall(rb"[@-\xff]{2,}", b"".join(lines)))
    return b" ".join(word for word in words if not word.isascii())
