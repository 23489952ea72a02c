"""Keeping stdout fit to read, whatever its encoding and whatever a player writes to it."""

import codecs
import ctypes
import io
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_SIGNS = {"≥": ">=", "≤": "<=", "√": "sqrt", "⌈": "ceil(", "⌉": ")", "⟨": "<", "⟩": ">", "–": "-"}


def spell_out_what_cannot_be_encoded() -> None:
    """A pipe on Windows is in cp1252, which has no δ."""
    codecs.register_error("spell-out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    name = unicodedata.name(character, "")
    spelt = name.split()[-1].lower() if name.startswith("GREEK") else _SIGNS.get(character, "?")
    return spelt, error.start + 1


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Also below Python, where a compiled library or a subprocess writes."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
