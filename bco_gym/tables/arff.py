"""Weka's ARFF. Its declarations and its rows, dense or sparse, are all lines of the same tokens.

No library reads the format as it is published: SciPy has no sparse rows, strings or comments after
a row, and liac-arff has no dates, ranges or tabs.
"""

import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from bco_gym.errors import InputError
from bco_gym.tables import frames, limits
from bco_gym.tables.sheet import Sheet

Line = tuple[int, list[str]]
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TOKEN = re.compile(
    r"""
      '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*"  # A quoted value.
    | [^\s,{}%][^\s,{}]*                     # A bare value.
    | [{}]
    | %.*                                    # A comment.
    | ^(?=,) | (?<=,)(?=\s*(?:,|$))          # An empty value.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Attribute:
    name: str
    numeric: bool
    classes: dict[str, None]
    """The values of a nominal attribute, in their order. Other attributes have none."""

    def value(self, token: str) -> float | str | None:
        if token in ("?", ""):
            return None
        text = _unquoted(token)
        if self.classes and text not in self.classes:
            raise ValueError(f"{text!r} is not among the values declared for {self.name!r}")
        return float(text) if self.numeric else text

    def absent(self) -> float | str:
        """The value where a sparse row has no entry."""
        return 0.0 if self.numeric else next(iter(self.classes), "0")


def from_arff(text: bytes) -> Sheet:
    lines = _lines(text)
    head = itertools.takewhile(lambda line: line[1][0].lower() != "@data", lines)
    attributes = [_attribute(*line) for line in head if line[1][0].lower() == "@attribute"]
    limits.check_shape(sum(1 for _ in re.finditer(rb"(?m)^[ \t]*[^@%\s]", text)), len(attributes))
    fields = [(a.name, pa.float64() if a.numeric else pa.string()) for a in attributes]
    absent = [attribute.absent() for attribute in attributes]
    rows = pa.array((_row(*line, attributes, absent) for line in lines), pa.struct(fields))
    columns = [
        column.dictionary_encode() if attribute.classes else column
        for column, attribute in zip(rows.flatten(), attributes, strict=True)
    ]
    return frames.from_columns([attribute.name for attribute in attributes], columns)


def _lines(text: bytes) -> Iterator[Line]:
    """The number and the tokens of each line that has more than a comment."""
    for number, line in enumerate(io.BytesIO(text), start=1):
        tokens = _TOKEN.findall(line.decode().strip())
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _attribute(line: int, tokens: list[str]) -> Attribute:
    """What follows a type, such as a range or a date's pattern, does not change the values."""
    kind = re.split(r"[\[%]", tokens[2].lower())[0] if len(tokens) > 2 else ""
    if kind not in ("numeric", "real", "integer", "string", "date", "{"):
        raise InputError(
            f"Line {line} of its ARFF header needs a name and one of the types numeric, real, "
            "integer, string and date, or values in braces."
        )
    classes = dict.fromkeys(map(_unquoted, tokens[3:-1] if kind == "{" else []))
    return Attribute(_unquoted(tokens[1]), kind in ("numeric", "real", "integer"), classes)


def _row(
    line: int, tokens: list[str], attributes: list[Attribute], absent: list[float | str]
) -> tuple[float | str | None, ...]:
    width = len(attributes)
    try:
        if "}" in tokens[:-1] or (tokens[-1] == "}") != (tokens[0] == "{"):
            raise ValueError("it has a weight or a stray brace")
        if tokens[0] == "{":
            row: list[float | str | None] = list(absent)
            for index, token in itertools.zip_longest(tokens[1:-1:2], tokens[2:-1:2]):
                if token is None or not 0 <= int(index) < width:
                    raise ValueError(f"{index!r} is no index from 0 to {width - 1} with a value")
                row[int(index)] = attributes[int(index)].value(token)
            return tuple(row)
        if len(tokens) < width or any(tokens[width:]):
            raise ValueError(f"it has {len(tokens)} values for {width} attributes")
        return tuple(map(Attribute.value, attributes, tokens))
    except ValueError as error:
        raise InputError(f"Line {line} is no ARFF row: {error}. Mend or remove it.") from None


def _unquoted(token: str) -> str:
    quoted = len(token) > 1 and token[0] == token[-1] and token[0] in "'\""
    return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), token[1:-1]) if quoted else token
