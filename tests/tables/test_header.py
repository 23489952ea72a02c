import pytest

from bco_gym import InputError

BODY = "4.5,20,7\n3.25,26,1\n6,22.5,4\n5.5,31,9\n2,28,3\n"
WORDS = "red,flat,yes\nblue,round,no\nred,round,no\nblue,flat,yes\n"


@pytest.mark.parametrize(
    ("first", "body", "named"),
    [
        ("a,b,c", BODY, True),
        ("0,1,2", BODY, True),
        ("2019,2020,2021", BODY, True),
        ("colour,shape,sold", WORDS, True),
        (",1.5,2,4", "x,1,5,3\nz,2,1,9\nw,4,0,2\n", True),
        ("5,24,2", BODY, False),
        ("5,NA,2", BODY, False),
        ("red,flat,no", WORDS, False),
        ("5.1,setosa", "4.9,setosa\n7,other\n6.4,other\n", False),
        ("Ann,5,1", "Bo,3,2\nCy,8,4\nDi,4,0\n", False),
    ],
)
def test_a_first_row_is_data_if_it_looks_like_the_rest(read, first, body, named):
    facts = read(f"{first}\n{body}", "last").facts
    assert (facts.header, facts.rows) == (named, body.count("\n") + (not named))


@pytest.mark.parametrize(
    ("first", "body"),
    [
        ("400,550,700", BODY),
        ("1,2,3", "1,5,3\n4,2,0\n2,2,3\n"),
        ("red,shape,sold", WORDS),
    ],
)
def test_where_that_cannot_be_told_it_asks(read, first, body):
    content, rows = f"{first}\n{body}", body.count("\n")
    with pytest.raises(InputError, match=r"Line 1 .* --header or --no-header"):
        read(content, "last")
    assert read(content, "last", header=True).facts.rows == rows
    positive = "yes" if body == WORDS else None
    assert read(content, "last", header=False, positive=positive).facts.rows == rows + 1


def test_measurements_do_not_pass_for_names(read):
    content = "".join(f"{row}.5 mm,{min(row, 7)} kg\n" for row in range(9))
    with pytest.raises(InputError, match="--header or --no-header"):
        read(content, "last")
    assert read(content, "last", header=False).facts.rows == 9


def test_a_name_comes_before_a_position_and_a_cell_is_neither(read):
    assert read(f"0,1,2\n{BODY}", 1).target[0] == 20
    assert read(BODY, 1).target[0] == 4.5
    assert read(BODY, 3, ignore=[1]).facts.columns == ["column 2"]
    with pytest.raises(InputError, match=r"no row holds names. Give a position from 1 to 3"):
        read(BODY, 7)


@pytest.mark.parametrize("first", ["<0.5,<1,<2", "high,24,2", "high,high,high\n4,5,6\nhigh,1,2"])
def test_a_damaged_first_row_does_not_pass_for_units(read, first):
    with pytest.raises(InputError, match=r"Line 2.*text among numbers"):
        read(f"a,b,y\n{first}\n{BODY}")


def test_titles_are_reported_and_numbers_never_pass_for_one(read):
    (titles,) = read(f"Harvest\n\nSite: North\n{BODY}", "last").facts.rows_left_out
    assert titles.lines == [1, 3]
    for content in (f"4,21\n{BODY}", f"4,21,5\na,b,y\n{BODY}"):
        with pytest.raises(InputError, match=r"Line 1 (holds numbers|has 2 cells)"):
            read(content, "y" if "y" in content else "last")
