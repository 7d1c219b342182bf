"""Spelling properties for one column."""

import re
import shlex

import pytest
from servers import pairs
from serving import eventually

TABLE = "CREATE TABLE t (land STRING, qty DECIMAL(9,3), kg DECIMAL(9,3), day DATE, due DATE)"
HEADER = "land;qty;kg;day;due\n"
ROWS = 'NA;1.204,5;1.250;01/02/2026;01/02/2026\n-;" NA ";2;03/04/2026;\\N\nNO;-;3;\\N;03/04/2026\n'
OWN = {
    "null_format.QTY": '["NA", "-"]',
    "thousands_separator.qty": ".",
    "decimal_separator.kg": ".",
    "date_format.day": "%d/%m/%Y",
    "date_format.due": "%m/%d/%Y",
}
DIALECT = {"column_separator": ";", "enclose": '"'}
WANTED = [
    ("NA", "1204.500", "1.250", "2026-02-01", "2026-01-02"),
    ("-", None, "2.000", "2026-04-03", None),
    ("NO", None, "3.000", None, "2026-03-04"),
]
ALL = "SELECT * FROM t ORDER BY kg"


def quoted(properties):
    return ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())


def statement(properties, clauses="", file="a.csv", form="csv_by_name", of_load=""):
    return f"""LOAD LABEL l (DATA INFILE("{file}") INTO TABLE t FORMAT AS "{form}" {clauses}
        PROPERTIES ({quoted(properties)})) {of_load}"""


def test_a_spelling_follows_its_field_into_an_alias(lade):
    lade.file("a.csv", HEADER + ROWS)
    lade.sql(f"{TABLE}; CREATE ALIAS FUNCTION same(STRING) WITH PARAMETER (x) AS x + 0")
    lade.sql(statement(OWN, "(land, qty, kg, day, due) SET (qty = same(qty), kg = same(kg))"))
    assert lade.rows(ALL) == WANTED


def test_each_field_has_its_own_spelling(lade):
    lade.file("a.csv", HEADER + ROWS)
    lade.sql(f"{TABLE}; {statement(OWN)}")
    assert lade.rows(ALL) == WANTED
    explained = lade.attempt(f"EXPLAIN {statement(OWN)}".replace("LABEL l", "LABEL m")).stdout
    assert all(key in explained for key in OWN)


def test_a_field_overrides_the_file_and_adds_to_its_null(lade):
    lade.file("a.csv", "Unit Price;b\n1.5;1.500\nNA;nil\nnil;2,5\n")
    properties = {
        "thousands_separator": ".",
        "decimal_separator.Unit Price": ".",
        "null_format": "nil",
        "null_format.unit_price": "NA",
    }
    lade.sql(f"CREATE TABLE t (unit_price DOUBLE, b DOUBLE); {statement(properties)}")
    assert lade.rows("SELECT * FROM t") == [("1.5", "1500"), (None, None), (None, "2.5")]


def test_the_spelling_follows_the_text_through_set_and_filters(lade):
    lade.file("a.csv", "qty;d;at;n\n 1,5 ;01/02/2026;10:30;2.5\n0,5;01/02/2026;10:30;1\n")
    clauses = """PRECEDING FILTER qty > 1 SET (w = trim(qty), x = nullif(w, '0'),
        y = ifnull(qty, '0') * 2 + n, z = CAST(CAST(qty AS DOUBLE) AS STRING),
        seen = concat(d, ' ', `at`))"""
    properties = {"decimal_separator.qty": ",", "date_format.d": "%d/%m/%Y"}
    lade.sql("CREATE TABLE t (x DOUBLE, y DOUBLE, z DOUBLE, seen DATETIME)")
    lade.sql(statement(properties, clauses))
    assert lade.rows("SELECT * FROM t") == [("1.5", "5.5", "1.5", "2026-02-01 10:30:00")]


def test_text_of_two_spellings_is_not_read_by_one(lade):
    lade.file("a.csv", "a;b\n1,5;1.500\n")
    lade.sql("CREATE TABLE t (x DOUBLE)")
    said = lade.refused(statement({"thousands_separator.a": "."}, "SET (x = coalesce(a, b))"))
    assert '"a" and "b", which spell numbers differently' in said


@pytest.mark.parametrize("key", ["null_format", "date_format", "decimal_separator"])
def test_a_name_of_no_field_is_refused(lade, key):
    lade.file("a.csv", "land,weight\nNO,1\n")
    done = lade.run("load", "a.csv", "--into", "new.t", "--create", "--property", f"{key}.wieght=,")
    assert done.returncode == 1 and 'Did you mean "weight"' in done.stderr
    assert ("new",) not in lade.rows("SHOW DATABASES")
    lade.sql("CREATE TABLE t (land STRING, weight INT)")
    assert 'Did you mean "weight"' in lade.refused(statement({f"{key}.wieght": ","}))


def test_json_strings(lade):
    lade.file("a.json", '{"land":"NA","n":"NA","d":"01/02/2026"}\n{"land":"NO","n":4}\n')
    properties = {"null_format.n": "NA", "date_format.d": "%m/%d/%Y"}
    lade.sql("CREATE TABLE t (land STRING, n INT, d DATE)")
    lade.sql(statement(properties, file="a.json", form="json"))
    assert lade.rows("SELECT * FROM t") == [("NA", None, "2026-01-02"), ("NO", "4", None)]


def test_a_table_function(lade):
    lade.file("a.csv", ROWS)
    call = {"file_path": "a.csv", "format": "csv", **DIALECT, **OWN}
    schema = "land:string;qty:decimal(9,3);kg:decimal(9,3);day:date;due:date"
    assert lade.rows(f"SELECT * FROM LOCAL({quoted({**call, 'csv_schema': schema})})") == WANTED
    assert "no effect on text" in lade.refused(f"SELECT * FROM LOCAL({quoted(call)})")


def test_stream_load(lade, server):
    lade.sql(f"DROP TABLE t; {TABLE}")
    assert server.push(ROWS, **DIALECT, **OWN)["Status"] == "Success"
    assert lade.rows(ALL) == WANTED


def test_routine_load(lade, server, kafka):
    kafka.send(ROWS)
    source = {
        "kafka_broker_list": kafka.address,
        "kafka_topic": "news",
        "property.kafka_default_offsets": "OFFSET_BEGINNING",
    }
    lade.sql(
        f"""DROP TABLE t; {TABLE}; CREATE ROUTINE LOAD db.j ON t
        PROPERTIES ({quoted({"max_batch_interval": 1, **DIALECT, **OWN})})
        FROM KAFKA ({pairs(source)})"""
    )
    eventually(lambda: lade.rows(ALL) == WANTED)
    shown = str(lade.rows("SHOW CREATE ROUTINE LOAD FOR j")).lower()
    assert all(key.lower() in shown for key in OWN)


@pytest.mark.parametrize(
    "data, wanted",
    [
        ("land,n\nNA,4\nNO,NA\n", [("NA", "4"), ("NO", None)]),
        ('"land","n"\n"N/A","4"\n"NO","N/A"\n', [("N/A", "4"), ("NO", None)]),
        ("land,n\nNA,4\nNO,NA\nSE,-\n", [("NA", "4"), ("NO", None), ("SE", None)]),
    ],
)
def test_the_null_hint_of_inference_spares_other_columns(lade, data, wanted):
    lade.file("a.csv", data)
    command = ("load", "a.csv", "--into", "db.t", "--create")
    flags = shlex.split(re.search(r"--property .*", lade.run(*command).stderr)[0])
    lade.sql("DROP TABLE t")
    lade.json(*command, *flags)
    assert lade.rows("SELECT * FROM t") == wanted
    assert lade.rows("DESCRIBE t")[1][1].upper() == "BIGINT"


def test_the_hints_of_rejected_values_lead_to_the_right_rows(lade):
    lade.file("a.csv", 'land,n,kg,day\nNA,NA,"1,5",31.01.2026\n-,-,2,01.02.2026\n')
    lade.sql("CREATE TABLE t (land STRING, qty INT, kg DOUBLE, day DATE)")
    properties = {"trim": "true"}
    while (done := lade.attempt(statement(properties, "SET (qty = trim(n))"))).returncode:
        key, value = re.search(r'"(\w+\.\w+)"="((?:\\.|[^"])*)"', done.stderr).groups()
        assert properties.get(key) != (value := value.replace('\\"', '"'))
        properties[key] = value
    assert lade.rows("SELECT * FROM t") == [
        ("NA", None, "1.5", "2026-01-31"),
        ("-", None, "2", "2026-02-01"),
    ]


def test_a_replay_keeps_the_spellings(lade):
    lade.file("a.csv", HEADER + ROWS.replace("1.250", "1.25o"))
    lade.sql(f"{TABLE}; " + statement(OWN, of_load='PROPERTIES ("max_filter_ratio" = "1")'))
    assert lade.run("rejects", "l", "--output", "fix.csv").returncode == 0
    lade.file("fix.csv", (lade.work / "fix.csv").read_text().replace("25o", "250"))
    lade.json("replay", "l", "fix.csv")
    assert lade.rows(ALL) == WANTED
