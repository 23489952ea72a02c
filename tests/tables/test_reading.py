import json
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import HERE, TABLE, write

import bco_gym
from bco_gym import InputError
from bco_gym.cli import main
from bco_gym.tables import limits

MIXED = """\
name,age,member,town,size,flat,day,y
Ann,30,TRUE,Oslo,big,7,2020-01-01,1.5
Bo,NA,FALSE,Rome,small,7,2020-01-01,2
Cy,50,true,oslo ,small,7,2020-01-02,?
Di,20,FALSE,Lima,?,7,2020-01-02,0.5
Ed,-,TRUE,Rome.,big,7,2020-01-02,4
Flo,70,FALSE,Lima,big,7,2020-01-01,3
Gus,40,TRUE,OSLO,small,7,2020-01-02,9
"""
IRIS = "a,y\n1.5,cat\n4,dog\n3,Bird\n7,cat\n"


def column(*cells):
    return "x,b,y\n" + "".join(f"{cell},{i * 7 % 5},{i * 3 % 4}\n" for i, cell in enumerate(cells))


def test_gaps_booleans_categories_and_names(read):
    table = read(MIXED)
    raw = np.array(
        [
            [30, 40, 20, 40, 70, 40],
            [1, 0, 0, 1, 0, 1],
            [0, 0, 1, 0, 1, 0],
            [1, 0, 0, 0, 0, 1],
            [0, 1, 0, 1, 0, 0],
            [0, 1, 0.4, 0, 0, 1],
        ]
    ).T
    np.testing.assert_allclose(table.features, (raw - raw.mean(0)) / raw.std(0), atol=1e-15)
    facts = table.facts
    assert facts.columns == ["age", "member", "town=lima", "town=oslo", "town=rome", "size=small"]
    assert facts.filled == {"age": 2, "size": 1}
    assert facts.encoded == {
        "member": ["true"],
        "town": ["lima", "oslo", "rome"],
        "size": ["small"],
    }
    assert facts.left_out == {"name": "text with many values", "flat": "constant", "day": "dates"}
    assert [(r.reason, r.lines) for r in facts.rows_left_out] == [("with no target", [4])]


def test_keep_and_ignore_override_the_reader(read):
    facts = read(MIXED, keep=["day"], ignore=["age,3", "TOWN"]).facts
    assert facts.columns == ["size=small", "day=2020-01-02"]
    assert read("id,a,y\n5,1,0\n9,2,1\n4,7,1\n", keep="id").facts.columns == ["id", "a"]


@pytest.mark.parametrize(
    ("cells", "counter"),
    [
        (range(12), True),
        ([*range(1, 6), *range(7, 14)], True),
        ([*range(1, 7), *range(1, 7)], True),
        (range(1990, 2002), False),
        ([0, 1] * 6, False),
        ([1, 2, 3] * 4, False),
    ],
)
def test_a_row_counter_is_left_out(read, cells, counter):
    assert read(column(*cells)).facts.left_out == ({"x": "a row counter"} if counter else {})
    assert not read(column(*cells), keep=["x"]).facts.left_out


def test_codes_and_counts_with_a_top_class_are_no_stray_words(read):
    doors = column(*[2, 3, 4, "5more"] * 5)
    assert read(doors).facts.encoded == {"x": ["2", "3", "4", "5more"]}
    tickets = column(*range(500, 540), *(f"PC {k}" for k in range(15)))
    assert read(tickets).facts.left_out == {"x": "text with many values"}


def test_the_classes_of_a_target(read):
    two = read("a,y\n1.5,no\n4,Yes\n3,NO\n")
    assert (two.target.tolist(), two.facts.classes) == ([-1, 1, -1], ("no", "yes"))
    assert read("a,y\n1.5,+\n4,-\n3,+\n").facts.classes == ("+", "-")
    assert read("a,y\n1.5,no\n4,Yes\n3,NO\n", positive="no").target.tolist() == [1, -1, 1]
    bird = read(IRIS, positive="BIRD")
    assert (bird.target.tolist(), bird.facts.classes) == ([-1, -1, 1, -1], ("the rest", "bird"))
    numbers = "a,y\n1.5,1\n4,2.0\n3,3\n"
    assert read(numbers).facts.classes is None
    assert read(numbers, positive=2).target.tolist() == [-1, 1, -1]


def test_a_late_fraction_is_not_rounded(read):
    table = read("a,y\n" + "1,0\n2,1\n" * 30_000 + "2,2.6\n")
    assert (len(table.target), table.target[-1]) == (60_001, 2.6)


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (column(5, "high", 2, 8), "Line 3, column 'x'.*--missing 'high'", {"missing": "high"}),
        (column(5, "<0.5", 2, 8), "Line 3, column 'x'.*--ignore 'x'", {"ignore": "x"}),
        (column(5, "inf", 2, 8), "Line 3, column 'x'.*--keep 'x'", {"keep": "x"}),
        ("a;y\n1.234;0\n950;1\n", "separate thousands.*--decimal", {"decimal": "comma"}),
        (column("5%", "0.07", "9%"), "Line 3.*among numbers in '%'", {"ignore": "x"}),
        (IRIS, "3 classes: 'cat' .2.*--positive", {"positive": "dog"}),
        ("a,b,yy\n1,2,0\n2,3,1\n", "Did you mean 'yy'", {"target": 3}),
        ("y,b,y\n1,2,0\n2,3,1\n", "--target 1 or 3", {"target": 3}),
        ("a,b,y\n1,2,0\n2,1\n2,4,1\n", "Line 3 has 2 cells", None),
        ("a,b,y\n1,2,0\n2,1,5,1\n2,4,1\n", "Line 3 has 4 cells", None),
        ("a;y\n1,5;0\n2.5;1\n", "mixes decimal commas and points", None),
        (column(5, "1e200", 2), "Line 3.*past the limit", None),
        ("a,y\n1,1\n2,1\n", "constant", None),
        ("a,y\n1,0\n1,1\n", r"No feature column is left, without a \(constant", None),
        ("a,y\n1,\n2,1\n3,\n", "Fewer than two rows", None),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(
    read, content, message, remedy
):
    with pytest.raises(InputError, match=message):
        read(content)
    if remedy:
        assert read(content, **remedy).facts.rows == content.count("\n") - 1


def test_the_options_give_the_reading_that_they_name(read):
    assert read("a;y\n5;1.234\n2;950\n", decimal="comma").target.tolist() == [1234, 950]
    assert read(column(5, "-999.0", 2, 8), missing=[-999]).facts.filled == {"x": 1}
    assert read("a b;y\n5;1\n2;0\n", separator="semicolon").facts.columns == ["a b"]


@pytest.mark.parametrize("missing", [-200, "-200", "-200.0", "-200,0", "-200,00"])
@pytest.mark.parametrize("gap", ["-200", "-200,0", "-200,00", "-200.0"])
def test_a_gap_is_matched_in_the_tables_own_notation(read, gap, missing):
    table = read(f"x;y\n1,5;2,5\n{gap};3,1\n2,5;{gap}\n0,5;1,7\n3,5;4,4\n", missing=[missing])
    assert (table.target.tolist(), table.facts.filled) == ([2.5, 3.1, 1.7, 4.4], {"x": 1})


def test_so_are_the_other_numbers_that_options_name(read):
    thousands = "x;y\n9.999;1\n9,999;2\n1,5;0\n4;7\n"
    for missing, row in ((9999, 0), ("9,999", 1)):
        table = read(thousands, missing=[missing])
        assert table.facts.filled == {"x": 1}
        assert table.features[row, 0] == pytest.approx(0)
    assert read("x;y\n1;0,5\n4;1,5\n2;2,5\n", positive="1,5").target.tolist() == [-1, 1, -1]
    single = np.array([[1.5, 1], [-999.9, 0], [4, 3]], dtype=np.float32)
    for table in (single, pd.DataFrame(single).rename(columns=str).to_parquet()):
        assert sum(read(table, "last", missing=[-999.9]).facts.filled.values()) == 1


def test_measurements_lose_their_unit_and_doses_stay_categories(read):
    sizes = [3.5, 12, 7.25, 9, 1, 4]
    assert read(column(*(f"{size} mm" for size in sizes))).digest == read(column(*sizes)).digest
    assert read(column(*["5 mg", "10 mg", "20 mg"] * 2)).facts.encoded == {
        "x": ["10 mg", "20 mg", "5 mg"]
    }
    with pytest.raises(InputError, match="'2 cm', which is text among numbers"):
        read(column(*(f"{size} mm" for size in range(100)), "2 cm"))


@pytest.mark.parametrize("form", ["{}kg", "{} m²", "{} zł", "R$ {}", "CHF {}", "{} ₽", "₩{}"])
def test_units_and_currencies_of_any_country(read, form):
    sizes = ["3.50", "12.00", "1,207.25", "9.10", "1.00", "4.75"]
    assert read(column(*(f'"{form.format(size)}"' for size in sizes))).digest == (
        read(column(*(size.replace(",", "") for size in sizes))).digest
    )


def test_a_unit_that_some_numbers_lack_may_be_their_scale(read):
    sizes = [f"{size}.5K" for size in range(8)]
    with pytest.raises(InputError, match=r"Line 10.*'950', among numbers in 'K'"):
        read(column(*sizes, 950))
    assert read(column(*sizes, 0, -999), missing=[-999]).facts.filled == {"x": 1}
    with pytest.raises(InputError, match="'5 mm', which is text among numbers"):
        read(column(*(f"{size} m" for size in range(100)), "5 mm"))


def test_gaps_may_be_listed_and_a_code_is_matched_as_it_is_spelt(read):
    assert read(column(5, -999, 2, -99), missing=["-999,-99"]).facts.filled == {"x": 2}
    assert read("x;y\n999;1\n999,99;0\n99;1\n", missing=["999,99"]).facts.filled == {"x": 1}
    assert read(column(*"aAb" * 3), missing=["a"]).facts.filled == {"x": 3}
    assert read(column(4, "Lost", 7, "lost"), missing=["lost"]).facts.filled == {"x": 2}


def test_a_gap_that_only_one_notation_finds_asks_for_the_notation(read):
    content = "x;y\n1.500;1\n-9.999;0\n2.750;1\n"
    with pytest.raises(InputError, match="--decimal comma"):
        read(content, missing=[-9999])
    assert read(content, missing=[-9999], decimal="comma").facts.filled == {"x": 1}


def test_the_digest_is_of_the_values_as_read(read):
    digest = read(column(1, 0, 8, "")).digest
    assert read(column("1.0", "-0", "8e0", "NA")).digest == digest
    for same_features in ((2, 0, 16, ""), (1, 0, 8, 3)):
        assert read(column(*same_features)).digest != digest


def test_one_message_lists_every_problem(read):
    content = "a;b;c;y\n1;1.250;5;cat\n2;3\nlow;980;2;dog\n4;7;big;bird\n5;9;1;cat\n"
    with pytest.raises(InputError, match="6 problems") as refusal:
        read(content, ignore=["d"])
    for part in ("Line 3 has 2", "ignore 'd'", "--decimal", "'low'", "'big'", "--positive"):
        assert part in str(refusal.value)


def test_categories_may_not_grow_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="10 come from 'x'"):
        read(column(*"abcdefghij" * 2))


def test_options_without_a_table_are_refused():
    for options in ({"header": False}, {"positive": 0}, {"keep_totals": True}, {"keep": ["a"]}):
        with pytest.raises(InputError, match="describes a table"):
            bco_gym.make_problem(**options)


def test_the_command_line_and_the_json(capsys):
    small = "--horizon 16 --episodes 2 --workers 1 --quiet"
    write("signed.csv", MIXED.replace(",y\n", ",-log y\n"))
    main(shlex.split(f"run --data signed.csv --target '-log y' --missing -999 {small} --json"))
    assert json.loads(capsys.readouterr().out)["problem"]["table"]["filled"] == {
        "age": 2,
        "size": 1,
    }
    write("bare.csv", "1,2,3\n1,5,3\n4,2,0\n2,2,3\n")
    main(shlex.split(f"run --data bare.csv --target 3 --no-header {small}"))
    assert "4 rows, with no header" in capsys.readouterr().out


def test_a_table_in_memory_plays_as_its_file_and_replays_when_given_again():
    frame, small = (
        pd.read_csv(TABLE["data"], dtype=str),
        {"horizon": 16, "episodes": 2, **HERE},
    )
    pair = frame.drop(columns="diagnosis").to_numpy(), frame.diagnosis
    result = bco_gym.run(data=pair, out="out", **small)
    assert result.regret == bco_gym.run(**TABLE, **small).regret
    with pytest.raises(InputError, match="Pass it again as data="):
        bco_gym.replay("out")
    assert bco_gym.replay("out", data=pair).regret.hindsight == result.regret.hindsight.max


CELLS = ["1", "2", "0", "2.5", "1,5", "1.250", "", "NA", "-", "a", "y", "Total", "5%", "1e999", '"']


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), max_size=7),
    separator=st.sampled_from(",; "),
    target=st.sampled_from(["y", 1, "last"]),
    header=st.sampled_from([None, True, False]),
)
def test_any_text_gives_sound_features_or_a_message(read, rows, separator, target, header):
    try:
        table = read("\n".join(map(separator.join, rows)), target, header=header)
    except InputError:
        return
    np.testing.assert_allclose(table.features.std(axis=0), 1)
    assert np.isfinite(table.target).all()
