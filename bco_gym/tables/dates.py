"""Whether a column holds dates, as text or as the numbers that programs store them in."""

import itertools
import re

import numpy as np
import pyarrow as pa

from bco_gym.arrays import Array
from bco_gym.tables.numerals import matches
from bco_gym.tables.sheet import plain

THREE_NUMBERS = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T]\d.*)?"
"""As in 2018-01-31 or 31.1.18. It takes no parser, and covers times such as 18.00.00 too."""
_YEAR = re.compile(r"(?<!\d)(?:1[7-9]|20)\d\d(?!\d)|\d[-/][^\W\d]{3,}\.?[-/]\d")
_WORD = re.compile(r"[^\W\d_]{3,}")
_SAMPLED_VALUES = 10
_LANGUAGES = [
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hu"),
    *("ro", "hr", "ru", "uk", "bg", "el", "tr", "id", "ja", "zh", "ko"),
]
"""To rule out all the 200 that the parser knows would take it seconds."""
_DATE_NAME = re.compile(
    r"(?!.*\b(?:to|at|by|on|per|since)\b.*date)"  # `sales to date` is an amount.
    r".*(?:\b(?:date|datetime|timestamp|fecha|dato|дата)\b|datum\b|日付|日期|날짜)"
)
_PERIOD_NAME = re.compile(r"data|day|week|month|period|time|\w+ed (?:at|on)")
_SPANS = [(32_874, 54_789), (1990_01, 2050_12), (1900_01_01, 2100_12_31), (6e8, 3e9), (6e11, 3e12)]
"""A spreadsheet's days, months and days as digits, and Unix time in seconds and milliseconds."""


def are_written(cells: pa.Array) -> bool:
    """Whether the text is dates. A stray word such as `unknown` may be among them."""
    distinct = cells.unique()
    if not len(distinct):
        return False
    if matches(distinct, THREE_NUMBERS).mean() >= 0.8:
        return True
    sample = distinct[:: -(-len(distinct) // _SAMPLED_VALUES)].to_pylist()
    # `Set 1` and `Set 2` are no days of a Portuguese September, so without a year the month must
    # change down the column.
    changing = len({tuple(_WORD.findall(plain(cell))) for cell in distinct[:1000].to_pylist()}) > 1
    others = (cell for cell in sample if not _is_date(cell, needs_year=not changing))
    allowed = len(sample) // 5
    return next(itertools.islice(others, allowed, None), None) is None  # Parsing is slow.


def are_serial(name: str, numbers: Array) -> bool:
    """Whether the numbers are dates such as 45292, 20240101 or 1704067200. Only a name can tell."""
    numbers = numbers[~np.isnan(numbers)]
    words = plain(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name))
    if not len(numbers):
        return False
    if _DATE_NAME.match(words):
        return bool(np.median(numbers) >= 10_000)  # Years, and days from a start, are features.
    return _PERIOD_NAME.fullmatch(words) is not None and any(
        first <= numbers.min() and numbers.max() <= last for first, last in _SPANS
    )


def _is_date(cell: str, needs_year: bool) -> bool:
    """The parser alone would also take `10-19`, `2 years` and `May`, which are categories."""
    if len(cell) > 60 or not re.search(r"\d", cell):
        return False
    if _YEAR.search(cell):
        return _has_month(cell)
    return not needs_year and any(map(_has_month, _WORD.findall(cell))) and _has_month(cell)


def _has_month(text: str) -> bool:
    import dateparser

    settings = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": ["month"], "TIMEZONE": "UTC"}
    return dateparser.parse(text, languages=_LANGUAGES, settings=settings) is not None
