"""NaN and the infinities in FLOAT and DOUBLE."""

import json

import pytest

LOAD = 'LOAD LABEL l (DATA INFILE("a.tsv") INTO TABLE t)'
TABLE = "CREATE TABLE t (d DOUBLE, f FLOAT);"
TEXTS = ["nan", "-inf", "1.5", "+Infinity"]
ORDERED = ["-Infinity", "1.5", "Infinity", "NaN"]


@pytest.fixture(params=["postgres", "delta"])
def keeps_nan(request, lade):
    if request.param == "postgres":
        request.getfixturevalue("pg")
    else:
        request.getfixturevalue("arrow")
        lade.bind("delta:lake")


def load(lade):
    lade.file("a.tsv", "".join(f"{text}\t{text}\n" for text in TEXTS))
    return lade.load(TABLE + LOAD)


def test_a_target_that_can_store_them_gets_them(lade, keeps_nan):
    assert load(lade)["altered_values"] == 0
    assert lade.rows("SELECT * FROM t ORDER BY d") == [(text, text) for text in ORDERED]
    assert lade.rows("SELECT min(d), max(f), sum(d) FROM t") == [("-Infinity", "NaN", "NaN")]
    assert lade.rows("SELECT d FROM t WHERE d > 2 ORDER BY d") == [("Infinity",), ("NaN",)]
    assert lade.rows("SELECT d FROM t WHERE d = 1.5") == [("1.5",)]
    assert lade.rows("SELECT count(*) FROM t a JOIN t b ON a.d = b.f") == [("4",)]


def test_sqlite_gets_the_infinities_and_counts_nan(lade):
    summary = load(lade)
    assert summary["altered_values"] == 2
    assert "cannot store NaN" in lade.report(summary)["altered"][0]["reason"]
    assert lade.rows("SELECT d FROM t ORDER BY d") == [(text,) for text in [None, *ORDERED[:3]]]
    checked = lade.sql("INSERT INTO t VALUES ('NaN', 0)", command="check")[-1]
    assert checked["altered_values"] == 1


def test_nan_is_not_shown_as_null_silently(lade, arrow):
    lade.bind("delta:lake")
    lade.sql("CREATE TABLE t (ratio DOUBLE, n DOUBLE); INSERT INTO t VALUES (1, 1), ('NaN', 2)")
    assert lade.rows("SELECT ratio FROM t WHERE n = 2") == [("NaN",)]
    last = sorted((lade.work / "lake/t/_delta_log").glob("*.json"))[-1]
    (added,) = [a["add"] for a in map(json.loads, last.read_text().splitlines()) if "add" in a]
    statistics = json.loads(added["stats"])
    assert (statistics["minValues"], statistics["maxValues"]) == ({"n": 1}, {"n": 2})


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.parquet"])
def test_an_export_loads_back(lade, pg, arrow, name):
    load(lade)
    lade.sql(
        f"""SELECT * FROM t INTO OUTFILE "{name}"; CREATE TABLE back LIKE t;
        LOAD LABEL m (DATA INFILE("{name}") INTO TABLE back) PROPERTIES ("strict_mode" = "all")"""
    )
    assert lade.rows("SELECT * FROM back ORDER BY d") == [(text, text) for text in ORDERED]
    if name == "out.json":
        assert (lade.work / name).read_text().startswith('{"d":"NaN","f":"NaN"}\n')


def test_they_pass_through_expressions(lade):
    nan, inf = "CAST('NaN' AS DOUBLE)", "CAST('inf' AS DOUBLE)"
    cases = {
        f"{inf} + 1": "Infinity",
        f"{inf} - {inf}": "NaN",
        f"round({nan}, 2)": "NaN",
        f"sqrt({inf})": "Infinity",
        f"CAST(-{inf} AS FLOAT)": "-Infinity",
        f"{nan} = {nan}": "1",
        f"{nan} IN (1, 2)": "0",
        f"CAST({nan} AS INT)": None,
        f"CAST(array({nan}) AS JSON)": '["NaN"]',
        "CAST('1e999' AS DOUBLE)": None,
        "CAST('NaN' AS DECIMAL)": None,
    }
    assert dict(zip(cases, lade.rows("SELECT " + ", ".join(cases))[0])) == cases


def test_a_select_warns_of_a_field_that_became_null(lade):
    lade.file("a.csv", "1\nNaN\n")
    query = 'SELECT * FROM LOCAL("file_path" = "a.csv", "format" = "csv", "csv_schema" = "n:int")'
    assert lade.attempt(query).stderr.startswith('warning: a value of column "n" ')
