"""From the bytes of a text file to UTF-8."""

import io
import itertools
import re

import chardet

from bco_gym.errors import InputError

CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def decode(content: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, with one kind of line end."""
    encoding = (
        encoding
        or (
            chardet.detect(
                _sample(content),
                include_encodings=_UNICODE + CODE_PAGES,
                empty_input_encoding="cp1252",
            )["encoding"]
        )
    )
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Give one such as cp1252.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"It is not a table of text in {encoding or 'any known encoding'}. Give --encoding, or "
            "save it as CSV, LIBSVM, ARFF, Parquet, xlsx or npy."
        )
    return text.removeprefix("\ufeff").encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _sample(content: bytes) -> bytes:
    """The words that are not ASCII. The detector knows prose, and a table's digits drown them."""
    if b"\0" in content[:1000]:  # In UTF-16 and UTF-32, the digits are the evidence.
        return content[:100_000]
    lines = itertools.islice(itertools.filterfalse(bytes.isascii, io.BytesIO(content)), 1000)
    words = dict.fromkeys(re.findall(rb"[@-\xff]{2,}", b"".join(lines)))
    return b" ".join(itertools.filterfalse(bytes.isascii, words))
