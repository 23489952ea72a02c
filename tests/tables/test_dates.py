import pytest


def table(values, name="when"):
    rows = (f'"{value}",{i * 7 % 5},{i % 3}\n' for i, value in enumerate(values * 3))
    return f"{name},x,y\n" + "".join(rows)


@pytest.mark.parametrize(
    "values",
    [
        ["2018-01-31", "2018-02-28"],
        ["18.00.00", "19.00.00"],
        ["2018-01", "2018-02"],
        ["01/2018", "02/2018"],
        ["Jan 01, 2018", "Feb 01, 2018"],
        ["Jan-18", "Feb-18"],
        ["5-Jan-18", "6-Jan-18"],
        ["1. März 2018", "1. Mai 2018"],
        ["2018年1月", "2018年2月"],
        ["2018-01", "2018-02", "2018-03", "2018-04", "unknown"],
    ],
)
def test_dates_are_left_out_however_they_are_written(read, values):
    assert read(table(values)).facts.left_out == {"when": "dates"}
    assert "when" in read(table(values), keep="when").facts.encoded


@pytest.mark.parametrize(
    "values",
    [
        ["10-19", "20-29", "1-2"],
        ["may", "jun"],
        ["1st", "2nd", "3rd"],
        ["Set 1", "Set 2"],
        ["1 year", "2 years"],
        ["1990-1999", "2000-2009"],
        ["10:00", "11:00"],
    ],
)
def test_categories_that_a_parser_could_take_for_dates_stay(read, values):
    assert "when" in read(table(values)).facts.encoded


@pytest.mark.parametrize(
    ("name", "values", "dates"),
    [
        ("date", [45292, 45330.5], True),
        ("orderDate", [20240101, 20240205], True),
        ("Kaufdatum", [45292, 45330], True),
        ("timestamp", [1704067200, 1704153600], True),
        ("day", [45292, 45330], True),
        ("month", [201801, 201812], True),
        ("created_at", [1704067200000, 1704153600000], True),
        ("time", [12000, 90000], False),
        ("Year-to-date sales", [45292, 45330], False),
        ("price at sale date", [45292, 45330], False),
        ("day", [1, 17], False),
        ("date", [2012.9, 2013.25], False),
        ("income", [45292, 45330], False),
        ("sales_to_date", [45292, 45330], False),
        ("candidates", [45292, 45330], False),
    ],
)
def test_numbers_are_dates_if_their_name_and_their_size_say_so(read, name, values, dates):
    assert read(table(values, name)).facts.left_out == ({name: "dates"} if dates else {})
    assert read(table(values, name), keep=name).facts.columns == [name, "x"]
