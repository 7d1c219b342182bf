"""No digit is lost uncounted in an expression, and rounding on purpose is no alteration."""

import pytest

RATES = """CREATE TABLE t (rate DECIMAL, fee DECIMAL(9,4), big BIGINT, ratio DOUBLE, words STRING);
    INSERT INTO t VALUES (0.123456789, 0.0125, 9007199254740993, NULL, '1');"""


def test_a_product_of_decimals_keeps_the_digits_that_its_column_has_room_for(lade):
    lade.sql(RATES + "CREATE TABLE o (x DECIMAL(38,18))")
    assert lade.load("INSERT INTO o SELECT rate * fee FROM t")["altered_values"] == 0
    assert lade.rows("SELECT x FROM o") == [("0.001543209862500000",)]


@pytest.mark.parametrize(
    "expression, kind, stored, altered",
    [
        ("rate * fee", "DECIMAL(9,4)", "0.0015", 1),
        ("rate * fee + 1", "DECIMAL(20,13)", "1.0015432098625", 0),
        ("sum(rate * fee)", "DECIMAL(20,13)", "0.0015432098625", 0),
        ("if(fee > 0, rate * fee, 0)", "DECIMAL(20,13)", "0.0015432098625", 0),
        ("round(rate * fee, 11)", "DECIMAL(20,13)", "0.0015432098600", 0),
        ("CAST(rate * fee AS DECIMAL(9,4))", "DECIMAL(9,6)", "0.001500", 0),
        ("fee / 5", "DECIMAL(20,12)", "0.002500000000", 0),
        ("fee / 3", "DECIMAL(20,12)", "0.004166670000", 1),
        ("fee / 3", "STRING", "0.00416667", 1),
        ("min(fee / 3)", "DECIMAL(20,12)", "0.004166670000", 1),
        ("count(fee / 3)", "INT", "1", 0),
        ("round(fee / 3, 4)", "DECIMAL(9,4)", "0.0042", 0),
        ("round(fee / 3, 12)", "DECIMAL(20,12)", "0.004166670000", 1),
        ("CAST(fee / 3 AS DECIMAL(9,4))", "DECIMAL(9,4)", "0.0042", 0),
        ("CAST(fee / 3 AS INT)", "INT", "0", 0),
        ("fee DIV 3", "INT", "0", 0),
        ("if(fee / 3 > 0, 'yes', 'no')", "STRING", "yes", 0),
        ("words / 3", "DOUBLE", "0.3333333333333333", 0),
        ("concat(words, repeat('1', 40)) + 0", "STRING", "1" * 38 + "000", 1),
        ("coalesce(ratio, big)", "BIGINT", "9007199254740992", 1),
        ("greatest(big, CAST(1 AS DOUBLE))", "DECIMAL(38,0)", "9007199254740992", 1),
        ("big + CAST(0 AS DOUBLE)", "DECIMAL(38,0)", "9007199254740992", 1),
        ("big * 1.0 + CAST(0 AS DOUBLE)", "DECIMAL(38,0)", "9007199254740992", 1),
        ("pow(big, 1)", "BIGINT", "9007199254740992", 1),
        ("big - 1 + CAST(0 AS DOUBLE)", "BIGINT", "9007199254740992", 0),
        ("CAST(big AS DOUBLE) + 0", "BIGINT", "9007199254740992", 0),
        ("rate + CAST(0 AS DOUBLE)", "DOUBLE", "0.123456789", 0),
        ("coalesce(ratio, big - 1)", "BIGINT", "9007199254740992", 0),
    ],
)
def test_a_query_keeps_a_digit_or_counts_it(lade, expression, kind, stored, altered):
    sql = f"CREATE TABLE o (x {kind}); INSERT INTO o SELECT {expression} FROM t; SELECT x FROM o"
    load, shown = lade.sql(RATES + sql)[-2:]
    assert (shown["rows"], load["altered_values"]) == ([[stored]], altered)


def test_a_rounded_average_is_counted(lade):
    lade.sql(
        """CREATE TABLE t (k INT, v DECIMAL(9,2)); CREATE TABLE o (k INT, x DECIMAL(20,6));
        INSERT INTO t VALUES (1, 1), (1, 2), (2, 1), (2, 0), (2, 0)"""
    )
    assert lade.load("INSERT INTO o SELECT k, avg(v) FROM t GROUP BY k")["altered_values"] == 1
    assert lade.rows("SELECT x FROM o ORDER BY k") == [("1.500000",), ("0.333300",)]


def test_a_product_prints_and_is_created_with_the_scale_of_its_decimal(lade):
    lade.sql(RATES)
    assert lade.rows("SELECT rate * fee, rate * 0.0 FROM t") == [("0.0015432098625", "0.000000000")]
    assert lade.load("CREATE TABLE o AS SELECT rate * fee AS x FROM t")["altered_values"] == 1
    assert lade.rows("DESC o")[0][1] == "DECIMAL(38,9)"


def test_a_result_that_set_computes_is_counted_when_rounded_but_filters_no_row(lade):
    lade.file("a.csv", "net\n10.01\n100\n")
    load = lade.load(
        """CREATE TABLE t (gross DECIMAL(9,2), asked DECIMAL(9,2));
        LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t FORMAT AS "csv_by_name"
            SET (gross = net * 1.19, asked = round(net * 1.19, 2)))"""
    )
    assert (load["loaded_rows"], load["altered_values"]) == (2, 1)
    assert [column["column"] for column in lade.report(load)["altered"]] == ["gross"]


def test_ceil_and_floor_round_a_small_decimal_to_hundreds(lade):
    cases = {
        "ceil(2.5, -2)": "100",
        "floor(-2.5, -2)": "-100",
        "floor(2.5, -2)": "0",
        "ceil(5, -5)": "100000",
        "floor(-5, -20)": "-1" + "0" * 20,
        "ceil(0.5, -37)": "1" + "0" * 37,
        "ceil(0.5, -38)": None,
        "ceil('2.5', -500)": None,
        "round('2.5', -500)": "0",
        "round(127, -1)": "130",
        "round(99.9, -2)": "100",
        "truncate(-99.9, -5)": "0",
        "round(9223372036854775807, -1)": "9223372036854775810",
        "ceil(CAST(2.5 AS DOUBLE), -2)": "100",
    }
    assert dict(zip(cases, lade.rows("SELECT " + ", ".join(cases))[0])) == cases


def test_places_that_differ_from_row_to_row_leave_room_too(lade):
    lade.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (-6), (0)")
    widest = "CAST(0.9 AS DECIMAL(38,38))"
    assert lade.rows(f"SELECT ceil(2.5, n), floor(-5, n), round({widest}, n) = 1 FROM t") == [
        ("1000000.0", "-1000000", "0"),
        ("3.0", "-5", "1"),
    ]
