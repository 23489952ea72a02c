"""Letter case, in the values of a column and in the names of columns."""

import pytest

from bco_gym import InputError


def table(*values):
    return "v,x,y\n" + "".join(f"{v},{i * 7 % 5},{i % 3}\n" for i, v in enumerate(values * 3))


@pytest.mark.parametrize(
    "values",
    [
        ("AA", "Aa", "aa"),
        ("a", "A", "b"),
        ("Aaa", "AAA", "Baa"),
        ("mW", "MW", "kW"),
        ("AaBbCc", "AABBCC", "x"),
        ("group a", "group A", "group b"),
    ],
)
def test_values_that_differ_only_in_case_are_asked_about(read, values):
    with pytest.raises(InputError, match=r"Column 'v'.*--case separate.*--case merge"):
        read(table(*values))
    separate, merged = (read(table(*values), case=case).facts for case in ("separate", "merge"))
    assert (len(separate.encoded["v"]), separate.merged) == (3, {})
    assert len(merged.encoded.get("v", [])) < 2
    assert merged.merged["v"]


@pytest.mark.parametrize(
    "values",
    [
        ("Yes", "yes", "maybe"),
        ("NO", "No", "maybe"),
        ("Y", "y", "n"),
        ("ST. LOUIS", "St. Louis", "Rome"),
        ("Rome", "Rome.", "Oslo"),
    ],
)
@pytest.mark.parametrize("case", [None, "separate"])
def test_one_word_is_merged_and_reported(read, values, case):
    found = read(table(*values), case=case)
    assert found.digest == read(table(values[0], values[0], values[2])).digest
    assert found.facts.merged == {"v": [list(values[:2])]}
    assert f"Spellings read as one value: v ({values[0]} = {values[1]})." in found.facts.sentences()


def test_the_exact_class_wins(read):
    classes = table("a", "A", "b")
    with pytest.raises(InputError, match="--case separate"):
        read(table("a", "A"), "v")
    exact = read(classes, "v", positive="A")
    assert exact.target[:3].tolist() == [-1, 1, -1]
    assert exact.facts.classes == ("the rest, with a", "A")
    assert read(classes, "v", positive="B").target[:3].tolist() == [-1, -1, 1]
    assert read(classes, "v", positive="A", case="merge").target[:3].tolist() == [1, 1, -1]
    with pytest.raises(InputError, match="Unknown class"):
        read(table("AA", "Aa", "b"), "v", positive="aa")


def test_the_exact_name_wins(read):
    content = "t,T,Mw,MW,y\n1,5,2,8,0\n4,2,9,1,3\n2,7,4,4,1\n"
    assert read(content, ignore=["t"]).facts.columns == ["T", "Mw", "MW"]
    assert read(content, "T").target.tolist() == [5, 2, 7]
    assert read(content, "Y").facts.target == "y"
    with pytest.raises(InputError, match="'mw' may be 'MW' or 'Mw'"):
        read(content, ignore=["mw"])
    with pytest.raises(InputError, match="--target 3 or 4"):
        read(content, "mw")


def test_sodium_is_no_gap_among_elements(read):
    facts = read(table("Na", "K", "Li", "NA")).facts
    assert (facts.encoded, facts.filled) == ({"v": ["k", "li", "na"]}, {"v": 3})
    for others in ((4, 9), ("Yes", "No")):
        assert read(table("Na", *others)).facts.filled == {"v": 3}
