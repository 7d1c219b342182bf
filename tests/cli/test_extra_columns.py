"""Keys of JSON, and columns of typed files, that no field takes."""

import json

import pytest
from serving import eventually

TABLE = "CREATE TABLE t (id INT, amount INT);"
KNOWN = '{"id": 1, "amount": 5}\n'
RENAMED = '{"id": 2, "amount_v2": 5}\n'


def load(path, rule=None, clauses="", data="", label="l", strict="false"):
    properties = ", ".join(filter(None, [rule and f'"extra_columns" = "{rule}"', data]))
    return f"""LOAD LABEL {label} (DATA INFILE ("{path}") INTO TABLE t {clauses}
        {properties and f"PROPERTIES ({properties})"}) PROPERTIES ("strict_mode" = "{strict}")"""


def warnings(lade, sql, **how):
    done = lade.attempt(sql, **how)
    assert done.returncode == 0, done.stderr
    return [line.replace(f"{lade.work}/", "") for line in done.stderr.splitlines()]


def unloaded(place, what):
    return (
        f"warning: in file {place}, the extra {what} is not loaded; "
        'the property "extra_columns" may be ignore, fail or add'
    )


def test_a_strict_json_load_names_a_key_that_no_column_takes(lade):
    lade.sql(TABLE)
    lade.file("a.json", RENAMED)
    wanted = [unloaded('"a.json", line 1', 'key "amount_v2"')]
    assert warnings(lade, load("a.json", strict="all"), command="check") == wanted
    assert warnings(lade, load("a.json", strict="all")) == wanted
    assert warnings(lade, load("a.json", "ignore", label="m", strict="all")) == []
    assert warnings(lade, load("a.json", label="n", strict="true")) == []


def test_a_key_is_named_where_it_first_appears(lade):
    lade.file("a.json", KNOWN * 50_000 + RENAMED * 50_000)
    lade.file("b.json", RENAMED + '{"ID": 3, "n\\u00f6te": null}\n')
    wanted = [
        unloaded('"a.json", line 50001', 'key "amount_v2"'),
        unloaded('"b.json", line 2', 'key "nöte"'),
    ]
    assert warnings(lade, TABLE + load("*.json", "warn")) == wanted
    kept = lade.report(lade.load(load("*.json", "warn", label="m")))["warnings"]
    assert ["warning: " + line.replace(f"{lade.work}/", "") for line in kept] == wanted


def test_endless_new_keys_give_a_few_warnings(lade):
    lade.file("a.json", "".join(f'{{"id": 1, "k{n}": 0}}\n' for n in range(500)))
    shown = warnings(lade, TABLE + load("a.json", "warn"))
    assert len(shown) == 11 and '"k9"' in shown[9] and "more warnings" in shown[10]


def test_fail_loads_nothing(lade):
    lade.file("a.json", KNOWN * 3 + RENAMED)
    message = lade.refused(TABLE + load("a.json", "fail"))
    assert 'the row has the extra key "amount_v2"' in message and "line 4" in message
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]


def test_a_path_takes_the_key_that_it_starts_with(lade):
    lade.sql(TABLE)
    lade.file("a.json", '{"row": {"id": 1, "sum": {"net": 5, "tax": 1}, "note": ""}, "page": 1}')
    paths = """"json_root" = "$.row", "jsonpaths" = '["$.id", "$.sum.net"]'"""
    assert warnings(lade, load("a.json", "warn", data=paths)) == [
        unloaded('"a.json", line 1', 'key "note"')
    ]
    assert "jsonpaths" in lade.refused(load("a.json", "add", data=paths, label="m"))
    whole = dict(clauses="(doc) SET (id = 1)", data=""""jsonpaths" = '["$"]'""")
    assert warnings(lade, load("a.json", "fail", label="n", **whole)) == []


@pytest.mark.parametrize("clauses", ["", "(id, amount)"])
def test_add_finds_a_key_deep_in_a_file(lade, clauses):
    lade.file("a.json", KNOWN * 2000 + RENAMED)
    lade.sql(TABLE + load("a.json", "add", clauses))
    assert lade.rows("SELECT id, amount_v2 FROM t WHERE amount IS NULL") == [("2", "5")]
    assert warnings(lade, load("a.json", "add", clauses, label="m")) == []


def test_lade_load_warns_and_takes_the_rule(lade):
    lade.sql(TABLE)
    lade.file("a.json", KNOWN + RENAMED)
    failed = lade.run("load", "a.json", "--into", "db.t", "--property", "extra_columns=fail")
    assert failed.returncode == 1 and '"amount_v2"' in failed.stderr
    warned = lade.run("load", "a.json", "--into", "db.t")
    assert warned.returncode == 0 and '"amount_v2"' in warned.stderr


@pytest.fixture
def parquet_files(lade, arrow):
    lade.sql(
        TABLE
        + """SELECT 1 AS id, 5 AS amount, 'x' AS note INTO OUTFILE "a.parquet";
        SELECT 2 AS id, 2.50 AS amount_v2 INTO OUTFILE "b.parquet";"""
    )


def test_each_typed_file_is_looked_at(lade, parquet_files):
    assert not [line for line in warnings(lade, load("*.parquet")) if "extra" in line]
    assert warnings(lade, load("*.parquet", label="m", strict="all")) == [
        unloaded('"a.parquet"', 'column "note"'),
        'warning: in file "b.parquet", there is no column "amount", '
        "so the rows got the default or NULL",
        unloaded('"b.parquet"', 'column "amount_v2"'),
    ]
    message = lade.refused(load("b.parquet", "fail", label="n"))
    assert 'the file has the extra column "amount_v2"' in message


def test_add_takes_the_columns_of_every_typed_file(lade, parquet_files):
    shown = warnings(lade, load("*.parquet", "add", "(id, amount)"))
    assert not [line for line in shown if 'no column "note"' in line]
    assert lade.rows("SELECT * FROM t") == [("1", "5", "x", None), ("2", None, None, "2.50")]
    assert [row[1] for row in lade.rows("DESC t")[2:]] == ["STRING", "DECIMAL(3,2)"]


def test_a_key_with_a_space_is_added_once(lade):
    lade.file("a.json", '{"id": 1, "Ship To": "Oslo"}')
    lade.sql(TABLE + load("a.json", "add") + ";" + load("a.json", "add", label="m"))
    assert lade.rows("SELECT `Ship To` FROM t") == [("Oslo",)] * 2


def test_a_stream_load_replies_with_the_warning(lade, server):
    body = '{"k": 1, "v2": "a"}\n'
    assert "Warnings" not in server.push(body, format="json")
    (warning,) = server.push(body, format="json", strict_mode="all")["Warnings"]
    assert 'line 1, the extra key "v2" is not loaded' in warning
    replies = [server.push(body, format="json", extra_columns=rule) for rule in ("fail", "add")]
    assert [reply["Status"] for reply in replies] == ["Fail", "Fail"]
    assert '"v2"' in replies[0]["Message"] and "cannot add columns" in replies[1]["Message"]


def test_a_routine_load_reports_the_key_or_filters_its_message(lade, server, kafka):
    def create(name, rule):
        return f"""CREATE ROUTINE LOAD db.{name} ON t PROPERTIES ("format" = "json",
            "extra_columns" = "{rule}", "max_batch_interval" = "1", "max_error_number" = "9")
            FROM KAFKA ("kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
            "property.kafka_default_offsets" = "OFFSET_BEGINNING")"""

    def reported(key):
        reports = [json.loads(path.read_text()) for path in lade.home.glob("reports/*.json")]
        return [item for report in reports for item in report[key]]

    kafka.send('{"k": 1}', '{"k": 2, "v2": "a"}', '{"k": 3}')
    assert "cannot add columns" in lade.refused(create("adds", "add"))
    lade.sql(create("warns", "warn") + ";" + create("fails", "fail"))
    (warning,) = eventually(lambda: reported("warnings"))
    assert 'partition 0, offset 1, the extra key "v2"' in warning
    (reject,) = eventually(lambda: reported("rejects"))
    assert (reject["line"], reject["reason"]) == (1, 'the row has the extra key "v2"')


def test_an_empty_key_cannot_be_added(lade):
    lade.sql(TABLE)
    lade.file("a.json", '{"id": 1, "": 2, "note": "n"}\n')
    assert '"" is not loaded' in warnings(lade, load("a.json", "add"))[0]
    assert lade.rows("SELECT * FROM t") == [("1", None, "n")]
