"""The tables of results that formats 1 and 2 stored."""

import runpy
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from support import TABLE, write

import bco_gym
from bco_gym import InputError
from bco_gym.tables import TableOptions, as_in_version_1
from bco_gym.tables.stored import as_played

TABLES = runpy.run_path(str(Path(__file__).with_name("stored_tables.py")))


def stored(name, change=lambda text: text):
    shutil.copytree(Path(__file__).with_name("version-2") / name, name)
    Path("table").write_bytes(change((TABLES["SOUND"] | TABLES["MISREAD"])[name][0]).encode())
    return bco_gym.load(name)


@pytest.mark.parametrize("name", TABLES["SOUND"])
def test_a_result_replays_with_the_rows_and_columns_that_it_used(name):
    result, again = stored(name), bco_gym.replay(name)
    before, now = result.problem.table, again.problem.table
    assert (now.rows, now.columns, now.classes) == (before.rows, before.columns, before.classes)
    assert again.regret.hindsight == pytest.approx(result.regret.hindsight.max, rel=1e-9)


@pytest.mark.parametrize("name", ["mixed", "long-numpy-2.2"])
def test_a_changed_table_is_refused_as_changed(name):
    stored(name, lambda text: text.replace(",5.3\n", ",5.4\n", 1))
    with pytest.raises(InputError, match="data has changed"):
        bco_gym.replay(name)


HOW = {
    "gap": "the gap '-200,0' in 'x' was played as a value",
    "dates": "the dates in 'day' were played as features",
    "serial": "the dates in 'date' were played as features",
    "genes": "'AA' and 'Aa' and 'aa' in 'gene' were taken for one value",
    "sodium": "'Na' in 'metal' was taken for a gap",
    "twins": "--ignore took 'T' too",
    "unit": "the numbers in 'length' were taken for text",
    "percent": "the fractions among the percentages in 'rate'",
    "nominal": "the classes of 'y' were played as numbers",
    "statistics": "its totals or means were played as rows",
    "joined": "its header was played as a row",
    "gaps": "the gap '-99' in 'depth' was played as a value",
    "code": "'A' in 'grade' was taken for a gap",
    "totals": "its totals or means were played as rows",
}


@pytest.mark.parametrize("name", TABLES["MISREAD"])
def test_the_result_of_a_misread_table_opens_and_replay_says_how(name):
    assert stored(name).problem.table.rows
    with pytest.raises(InputError, match=f"was misread.*: {HOW[name]}.*Play it again"):
        bco_gym.replay(name)


def test_the_report_of_a_misread_table_renders_as_it_was_played():
    shutil.copytree(Path(__file__).with_name("version-2") / "gap-compared", "compared")
    assert ">2.6" in Path(bco_gym.render("compared").report).read_text()  # Its score.


@pytest.mark.parametrize(
    ("save", "how"), [("to_parquet", "index of its data frame"), ("to_excel", "merged cells")]
)
def test_an_index_from_pandas_was_misread(save, how):
    frame = pd.DataFrame({"g": [1, 1, 4], "k": [2, 9, 5], "y": [3, 8, 4]}).set_index(["g", "k"])
    getattr(frame, save)("table.xlsx")
    with pytest.raises(InputError, match=f"was misread.*{how}"):
        as_played(TableOptions(data="table.xlsx", target="last"), "another digest")


VERSION_1 = [
    (
        "3.5,8,1\n1,2,7\n4,4.5,2\n9,1,5\n",
        "1",
        "ff0727e2e86db7c6d0d3d270f5562e4860973a673430dc418a3a1446aaf61caa",
    ),
    (
        "a,b,y\n1.5,2,7\n4,4.5,2\n9,1,5\n14.5,7.5,14\n",
        "y",
        "61bcc951cc615c8af246c0fceda70c0e9f499e479c76a7387f9de0e5b94f2287",
    ),
    (
        "No,id,a,y\n1,7,2,no\n2,8,4.5,Yes\n3,9,1,no\n4,5,6,yes\n",
        "y",
        "c15c852f8d9884b1aeba86ee5786507ca34da23728b30cf773e8d66e9c53032e",
    ),
    (
        "Titel\nNr;a;y\n0;1.234,5;1\n1;17,25;-\n2;980;1\n",
        "y",
        "f06a965d6c1d81ba2613487788506af4d4e126e625e2f3f20742eeb59646dab2",
    ),
]


@pytest.mark.parametrize(
    ("content", "target", "digest"), VERSION_1, ids=["headerless", "totals", "counter", "european"]
)
def test_stored_options_read_a_table_as_version_1_did(content, target, digest):
    options = {"data": write("old.csv", content), "target": target}
    assert as_played(TableOptions(**as_in_version_1(options)), digest) == {}
    with suppress(InputError):  # Without those options, its totals were misread.
        assert as_played(TableOptions(**options), digest) is None
    assert as_in_version_1({"horizon": 9}) == {"horizon": 9}


def test_the_example_reads_as_it_always_did():
    digest = "e3eae069585d0c1ea1d07e09cfe83393e76b65b71f7d088d7fc551766e67a9d0"
    assert as_played(TableOptions(**TABLE), digest) == {}
