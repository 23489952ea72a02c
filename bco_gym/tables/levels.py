"""The values of a column of categories, and which spellings stand for the same value."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bco_gym.arrays import Indices
from bco_gym.tables.columns import Column
from bco_gym.tables.sheet import plain

TRUE = {"true", "yes", "t", "y", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
FALSE = {"false", "no", "f", "n", "0", "falsch", "nein", "faux", "non", "falso"}
_SHORT_WORDS = {"no", "non", "ja", "si", "sí", "да", "on", "off", "ok", "up", "all", "odd"}


@dataclass(frozen=True, eq=False)
class Levels:
    spellings: dict[str, list[str]]
    """How the table spells each value, in the sorted order of the values."""
    codes: Indices
    """Each row's place among the values, or -1 for a gap."""
    unclear: list[list[str]]
    """Values that differ only in case, where neither they nor `--case` tell if that counts."""

    @classmethod
    def of(cls, column: Column, most: int, case: str | None) -> "Levels | None":
        """None if there are more than `most` values."""
        encoded = column.cells.filter(~column.gaps).cast(pa.large_string()).dictionary_encode()
        if len(encoded.dictionary) > 10 * most:  # Too many to be mere spellings of `most` values.
            return None
        cells = encoded.dictionary.to_pylist()
        alike = _grouped(cells, [_tidy(cell).casefold() for cell in cells])
        truths = are_truths(set(alike))
        spellings, unclear = {}, []
        for group in alike.values():
            cased = _grouped(group, list(map(_tidy, group)))
            if len(cased) == 1 or case == "merge" or truths or _is_one_word(list(cased)):
                spellings[min(map(plain, group))] = group
            else:
                spellings |= cased
                unclear += [sorted(cased)] if case is None else []
        if len(alike if unclear else spellings) > most:
            return None
        names = sorted(spellings, key=lambda name: (name.casefold(), name))
        places = {cell: place for place, name in enumerate(names) for cell in spellings[name]}
        codes = np.full(len(column.gaps), -1)
        codes[~column.gaps] = np.array([places[c] for c in cells], int)[np.asarray(encoded.indices)]
        return cls({name: sorted(spellings[name]) for name in names}, codes, unclear)

    @property
    def names(self) -> list[str]:
        return list(self.spellings)

    def merged(self) -> list[list[str]]:
        return [group for group in self.spellings.values() if len(group) > 1]

    def find(self, wanted: str) -> list[int]:
        """The value that is spelt so, or else those that differ from it only in case."""
        groups = [set(map(_tidy, group)) for group in self.spellings.values()]
        key = _tidy(wanted)
        return [place for place, group in enumerate(groups) if key in group] or [
            place for place, group in enumerate(groups) if min(group).casefold() == key.casefold()
        ]

    def question(self, name: str) -> str:
        return (
            f"Column {name!r} holds {' and '.join(map(repr, self.unclear[0]))}, which differ only "
            "in letter case. Give --case separate if they are different values, or --case merge."
        )


def are_truths(values: set[str]) -> bool:
    """Whether they say yes and no. Letters such as f, n and t do so only if there are just two."""
    words = len(values) == 2 or all(len(value) > 1 or value.isdigit() for value in values)
    return words and values <= TRUE | FALSE and bool(values & TRUE and values & FALSE)


def _is_one_word(spellings: list[str]) -> bool:
    """Whether they are one word in the usual ways, as `Yes`, `yes` and `YES` are.

    Case carries the meaning in short codes: genotypes, ratings such as `Aaa`, and units. These have
    fewer than three different letters, or a capital inside.
    """
    words = zip(*(re.findall(r"[^\W\d_]+", spelling) for spelling in spellings), strict=False)
    differing = [set(forms) for forms in words if len(set(forms)) > 1]
    usual = all(f in (f.lower(), f.upper(), f.capitalize()) for forms in differing for f in forms)
    lowered = (min(forms).casefold() for forms in differing)
    return usual and any(len(set(word)) >= 3 or word in _SHORT_WORDS for word in lowered)


def _tidy(value: str) -> str:
    """Spacing, full-width letters and a closing full stop do not make another value."""
    return " ".join(unicodedata.normalize("NFKC", value).split()).removesuffix(".")


def _grouped(cells: list[str], keys: list[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for cell, key in zip(cells, keys, strict=True):
        groups[key].append(cell)
    return groups
