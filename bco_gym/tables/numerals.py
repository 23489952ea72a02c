"""Numbers and gaps as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bco_gym.arrays import Array, Mask

GAPS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
GAPS_AMONG_NUMBERS = GAPS | {"none", "missing", "n.a.", ".", "..", "...", "-", "--", "–", "—"}
"""Among text, the further ones are values like any other."""
UNITS = "%$€£¥₹₽₩₺₪₫₴₦₱฿￥"
_SPACES = " '\u2019\u00a0\u202f"


class Notation:
    def __init__(self, decimal: str, thousands: str) -> None:
        self.decimal, self.thousands = decimal, thousands
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
        self.pattern = rf"[-+−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"

    def read(self, cells: pa.Array) -> Array:
        """NaN for each cell that is no number in this notation."""
        with suppress(pa.ArrowInvalid):  # The usual case is several times as fast as the pattern.
            if self.decimal == "." and np.isfinite(plain := np.asarray(cells.cast("f8"))).all():
                return plain
        fitting = matches(cells, self.pattern)
        cells, numbers = cells.filter(fitting), np.full(len(fitting), np.nan)
        spelling = dict.fromkeys(self.thousands + _SPACES, "") | {self.decimal: ".", "−": "-"}
        for mark, replacement in spelling.items():
            if mark != replacement and holds(cells, mark):
                cells = pc.replace_substring(cells, mark, replacement)
        numbers[fitting] = cells.cast(pa.float64())
        return numbers

    def number(self, text: str) -> float:
        """An option's value, or NaN. It may have a decimal point whatever the table has."""
        return float((self if "," in text else POINT).read(pa.array([text.strip()]))[0])


POINT = Notation(decimal=".", thousands=",")
COMMA = Notation(decimal=",", thousands=".")
NUMERAL = f"(?:{POINT.pattern}|{COMMA.pattern})"
_NUMERAL = re.compile(NUMERAL, re.ASCII)
MEASUREMENT = re.compile(
    rf"(?P<before>[A-Z]{{1,2}}\$|[A-Z]{{3}}(?=\s.*[.,]\d\d$))\s?{NUMERAL}"
    rf"|{NUMERAL}\s?(?P<after>(?![eE]\d)(?:°|[^\W\d_])(?:[^\W\d_]|[/·]){{0,11}}[23.]?)"
)
"""A number with letters for its currency or its unit, as in `CHF 12.50` and `39.1 mm`."""


def holds(cells: pa.Array, mark: str) -> bool:
    """Whether any cell has the mark in it."""
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


def matches(cells: pa.Array, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def is_amount(cell: str) -> bool:
    """A numeral, perhaps with a currency or a per cent sign."""
    return is_numeral(re.sub(rf"\s*[{UNITS}]\s*", "", cell))


def is_word(cell: str) -> bool:
    return not is_amount(cell) and cell.lower() not in GAPS_AMONG_NUMBERS


def spell(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
