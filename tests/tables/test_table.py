import pickle

import numpy as np
import pytest
from support import TABLE

from bco_gym import make_problem
from bco_gym.tables import TableFacts, TableOptions, read_table
from bco_gym.tables.facts import RowsLeftOut
from bco_gym.tables.table import pickled_by_file, standardise


@pytest.mark.parametrize("scale", [1e-200, 1e-310, 1e90])
def test_the_scale_of_a_column_does_not_count(scale):
    column = np.array([1.0, 2, 6])
    np.testing.assert_allclose(standardise(column * scale), (column - 3) / (14 / 3) ** 0.5)
    problem = make_problem(data=(np.c_[column * scale, [4, 1, 2]], [1, 0, 0]))
    assert np.isfinite(problem.lipschitz)


@pytest.mark.parametrize(
    ("rows", "last"), [(9357, "0x1.27f58ef76a363p+0"), (50_001, "-0x1.5d8b12f95876ep-1")]
)
def test_features_have_the_same_bits_on_every_version_of_numpy(rows, last):
    assert standardise(np.arange(rows) * 7919 % 10007 / 100)[-1].hex() == last


def test_a_large_table_goes_to_local_workers_as_a_file_that_goes_with_it():
    numbers = np.random.default_rng(0).normal(size=(120_000, 11))
    table = read_table(TableOptions(data=numbers, target="last"))
    with pickled_by_file():
        packed = pickle.dumps(table)
        assert len(pickle.dumps(read_table(TableOptions(**TABLE)))) > 100_000
    assert len(packed) < 2000
    assert pickle.loads(packed).digest == table.digest
    assert len(pickle.dumps(table)) > table.features.nbytes
    del table
    with pytest.raises(FileNotFoundError):
        pickle.loads(packed)


def test_the_sentences_say_all_that_was_done_in_harmless_text():
    rows = [RowsLeftOut("with no target", 3, [4, 9])]
    done = {"a": 2}, {"b": ["\x1b[2J"]}, rows
    facts = TableFacts(1200, ["a", "b=x"], {"c": "dates"}, "y", ("no", "yes"), False, *done)
    assert facts.sentences() == [
        "1,200 rows, with no header.",
        "Target: y ('no' is -1, 'yes' is +1).",
        "2 columns used: a, b=x.",
        "Encoded as 0 and 1: b ( [2J).",
        "Gaps filled with the column's mean: a (2).",
        "Columns left out: c (dates).",
        "Rows left out: 3 with no target (at 4, 9, ...).",
    ]
