import numpy as np
import pytest

from bco_gym import InputError

ROWS = np.random.default_rng(3).uniform(1, 50, (12, 3)).round(2)


def lines(rows, labels=None):
    labels = labels or [None] * len(rows)
    cells = (
        [label] * (label is not None) + [f"{x:.6g}" for x in row]
        for label, row in zip(labels, rows, strict=True)
    )
    return "".join(",".join(row) + "\n" for row in cells)


SUM, MEAN, HALVES = (
    ROWS.sum(0),
    ROWS.mean(0),
    [ROWS[:5], ROWS[:5].sum(0), ROWS[5:], ROWS[5:].sum(0)],
)
NAMES = [f"plot {name}" for name in "abcdefghijkl"]


@pytest.mark.parametrize(
    ("content", "places"),
    [
        ("a,b,y\n" + lines([*ROWS, SUM]), [14]),
        ("a,b,y\n" + lines([*ROWS, SUM.round()]), [14]),
        ("a,b,y\n" + lines([*ROWS, [SUM[0], MEAN[1], SUM[2]]]), [14]),
        ("a,b,y\n" + lines([*ROWS, MEAN]), [14]),
        ("a,b,y\n" + lines([SUM, *ROWS]), [2]),
        ("a,b,y\n" + lines(ROWS) + "Yhteensä," + lines([SUM[1:]]), [14]),
        ("n,a,b,y\n" + lines([*ROWS, SUM, MEAN.round(1)], [*NAMES, "合計", "平均"]), [14, 15]),
        ("n,a,b,y\n" + lines([*ROWS, SUM], [*map(str, range(12)), "Razem"]), [14]),
        ("n,a,b,y\n" + lines([*ROWS, MEAN.round(2)], [*NAMES, "Mittelwert"]), [14]),
        (
            "n,a,b,y\n" + lines([*ROWS, SUM], [*NAMES, "All"]) + "Source: a survey,NA,NA,NA\n",
            [14, 15],
        ),
        (
            "n,a,b,y\n"
            + lines(
                [*ROWS, ROWS.min(0), MEAN, ROWS.std(0), ROWS.max(0)],
                [*NAMES, "Min", "Mean:", "SD", "Max"],
            ),
            [14, 15, 16, 17],
        ),
        ("a,b,y\n" + lines(np.vstack([*HALVES, SUM])), [7, 15, 16]),
    ],
)
def test_arithmetic_finds_a_summary_whatever_its_label(read, content, places):
    table = read(content)
    assert table.digest == read("a,b,y\n" + lines(ROWS)).digest
    assert [(r.reason, r.lines) for r in table.facts.rows_left_out] == [("of totals", places)]


def test_totals_are_looked_for_in_the_notation_that_was_given(read):
    content = "x;y\n1.250;700\n980;500\n300;1.100\n2.530;2.300\n"
    assert read(content, decimal="comma").target.tolist() == [700, 500, 1100]


def test_totals_can_be_kept(read):
    assert read("a,b,y\n" + lines([*ROWS, SUM]), keep_totals=True).facts.rows == 13


def test_a_label_that_arithmetic_does_not_bear_out_is_asked_about(read):
    content = "n,a,b,y\n" + lines(ROWS, [*NAMES[:-1], "Total"])
    with pytest.raises(InputError, match=r"Line 13 is labelled 'Total'.*--keep-totals"):
        read(content)
    assert read(content, keep_totals=True).facts.rows == 12


@pytest.mark.parametrize("name", ["Max", "SD", "Media"])
def test_a_name_that_is_also_a_statistic_stays(read, name):
    assert read("n,a,b,y\n" + lines(ROWS, [*NAMES[:-1], name])).facts.rows == 12


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_rows_are_never_taken_for_totals(read, seed):
    rng = np.random.default_rng(seed)
    for rows in range(8, 28):
        signs, sparse = rng.choice([-1, 1], (rows, 2)), rng.random((rows, 3)) < 0.1
        normal = rng.normal(size=(rows, 3))
        for numbers in (signs, sparse * 1, normal - normal.mean(0), rng.integers(0, 4, (rows, 3))):
            numbers[:2] = [[1], [0]]  # No column is constant.
            assert read(numbers, "last").facts.rows == rows
