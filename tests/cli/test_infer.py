"""lade infer and lade load."""

import json
import re

import pytest
from servers import SECRET_KEY, pairs
from stores import assert_never_shown

ORDERS = "Order ID,Zip,Amount\n1,00420,12.5\n2,10115,7\n"


def infer(lade, name, data, *flags):
    lade.file(name, data)
    done = lade.run("infer", name, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def load(lade, *arguments):
    return lade.json("load", *arguments, "--into", "db.t", "--create")[-1]


@pytest.mark.parametrize(
    "values, kind, comment",
    [
        (["1", "-20", ""], "BIGINT", ""),
        (["1", "9" * 19], "LARGEINT", ""),
        (["1", "9" * 39], "STRING", ""),
        (["7", "00420"], "STRING", '"00420" on line 3'),
        (["+4712345678"], "STRING", "+47"),
        (["12E3"], "STRING", "12E3"),
        (["123 456 789"], "STRING", "may be a number"),
        (["7", "12.5"], "DECIMAL(15,2)", ""),
        (["1.125", "2"], "DECIMAL(15,3)", ""),
        (["0.12345678901234567"], "DECIMAL(38,17)", ""),
        (["1.5e-300"], "DOUBLE", ""),
        (["46053", "46056"], "BIGINT", "spreadsheet"),
        (["TRUE", "false"], "BOOLEAN", ""),
        (["2026-01-31", "3 Feb 2026"], "STRING", "another spelling"),
        (["31 January 2026", "3 Feb 2026"], "DATE", ""),
        (["2026-1-31", "2026-02-03"], "DATE", ""),
        (["1001-2-3", "1420-11-4"], "STRING", "a date or a code"),
        (["2024.1.3", "2024.2.1"], "STRING", "a date or a code"),
        (["192.168.100.200", "192.168.101.114"], "STRING", "address"),
        (["1.204.500", "17"], "BIGINT", ""),
        (["1.", "2."], "STRING", "1."),
        (["1234567890123456789"], "BIGINT", ""),
        (["1.2345678901234567890123e-300"], "STRING", "may be a number"),
        (["4", "NA"], "STRING", "may stand for NULL"),
        (["2026-01-31", "2026-01-31 7:05 PM"], "DATETIME", ""),
        (["2026-01-31T07:05:01.25Z"], "TIMESTAMPTZ(3)", ""),
        (["2026-01-31T07:05:01.25Z", "2026-01-31 07:05"], "STRING", "zone"),
        (["2026-01-31", "soon"], "STRING", '"soon" on line 3'),
        (["1.2.3", "1.2.10"], "STRING", ""),
        (["", ""], "STRING", "no value"),
    ],
)
def test_types_keep_every_value(lade, values, kind, comment):
    job = infer(lade, "t.csv", "n,v\n" + "".join(f"1,{value}\n" for value in values))
    found = re.search(r"^    v (\S+)(.*)", job, re.MULTILINE)
    assert found[1] == kind and comment in found[2] and bool(comment) == bool(found[2])
    summary = lade.load(job)
    assert (summary["loaded_rows"], summary["altered_values"]) == (len(values), 0)


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_the_last_row_counts_as_much_as_the_first(lade, name):
    rows = [{"n": 1, "day": "01/02/2026"}] * 30_000 + [{"n": 0.125, "day": "01/31/2026", "late": 1}]
    lines = (
        map(json.dumps, rows)
        if name == "t.jsonl"
        else ["n,day", *(f"{row['n']},{row['day']}" for row in rows)]
    )
    job = infer(lade, name, "\n".join(lines), "--threads", 3)
    assert "n DECIMAL(15,3)" in job and '"%m/%d/%Y"' in job
    assert ("late BIGINT" in job) == (name == "t.jsonl")


def test_the_job_guesses_nothing_later(lade):
    job = infer(lade, "t.csv", "n;day\n1,5;31.01.2026\n")
    lade.file("t.csv", "n;day\n1.5;01.31.2026\n")
    assert "does not convert" in lade.refused(job)
    lade.file("t.csv", "day;n\n01.02.2026;1,204\n")
    assert "loses digits" in lade.refused(job)
    lade.file("t.csv", "day;n\n01.02.2026;1,2\n")
    assert lade.rows(job + "SELECT * FROM t") == [("1.20", "2026-02-01")]


def test_what_is_undecided_stays_text_and_is_said(lade):
    job = infer(lade, "t.csv", 'n,day\n"1,204",03/04/05\n')
    assert "-- Not decided" in job and "date_format.day=" in job and "thousands_separator.n=" in job
    assert lade.rows(job + "SELECT * FROM t") == [("1,204", "03/04/05")]


def test_json_keeps_its_kinds(lade):
    row = {"Id": "12", "n": 12, "ok": True, "tags": [1, {"a": None}], "Unit Price": "1.50"}
    job = infer(lade, "t.json", json.dumps([row, {"id": "13"}]))
    assert [column[:2] for column in lade.rows(job + "DESC t")] == [
        ("id", "STRING"),
        ("n", "BIGINT"),
        ("ok", "BOOLEAN"),
        ("tags", "JSON"),
        ("unit_price", "DECIMAL(15,2)"),
    ]
    assert lade.rows("SELECT * FROM t")[0] == ("12", "12", "1", '[1,{"a":null}]', "1.50")


def test_names_and_values_never_become_sql(lade):
    data = 'select,"a`);\nDROP","${x}"\n1,"01\n; DROP DATABASE db;",007\n'
    job = infer(lade, '${env:HOME}".csv', data, "--into", "t")
    assert lade.records(job + "SELECT * FROM t") == [
        {"select": "1", "a`);_drop": "01\n; DROP DATABASE db;", "${x}": "007"}
    ]


@pytest.mark.parametrize(
    "name, data, want",
    [
        ("t.csv", "", "empty"),
        ("t.csv", "name\nAnn\nOak, Ash\n", "must be quoted"),
        ("t.jsonl", '{"a": 1, "a": 2}', "twice"),
        ("t.jsonl", '{"a": 1}\n2\n', "not a JSON object"),
    ],
)
def test_what_cannot_be_inferred_makes_nothing(lade, name, data, want):
    done = lade.run("load", lade.file(name, data), "--into", "fresh.t", "--create")
    assert done.returncode == 1 and want in done.stderr, done.stderr
    assert lade.rows("SHOW DATABASES") == [("db",)]


def test_a_file_without_a_header_loads_by_position(lade):
    lade.file("a.txt", "1;Ann\n;Bob\n")
    load(lade, "a.txt", "--property", "format=csv", "--property", "column_separator=;")
    assert lade.records("SELECT * FROM t") == [{"c1": "1", "c2": "Ann"}, {"c1": None, "c2": "Bob"}]
    lade.sql("DROP TABLE t; CREATE TABLE t (id INT, name STRING)")
    load(lade, "a.txt", "--property", "format=csv", "--property", "column_separator=;")
    assert lade.rows("SELECT id, name FROM t") == [("1", "Ann"), (None, "Bob")]


def test_infer_makes_no_home(lade):
    assert "CREATE DATABASE IF NOT EXISTS a" in infer(
        lade, "t.csv", ORDERS, "--home", "new", "--into", "a.b"
    )
    assert not (lade.work / "new").exists()


def test_keys_make_a_unique_table(lade, any_target):
    lade.file("a.csv", ORDERS)
    lade.file("b.csv", "amount,zip,order_id\n1,00420,1\n")
    load(lade, "a.csv", "--key", "zip,Order ID")
    load(lade, "b.csv", "--key", "zip", "--key", "order_id")
    assert lade.rows("SELECT * FROM t ORDER BY zip") == [
        ("00420", "1", "1.00"),
        ("10115", "2", "7.00"),
    ]
    assert (
        "that key" in lade.run("load", "a.csv", "--into", "db.t", "--create", "--key", "zip").stderr
    )
    assert '"amount"' in lade.run("infer", "a.csv", "--key", "amuont").stderr


def test_each_file_loads_once(lade, any_target):
    def count():
        return int(lade.rows("SELECT count(*) FROM t")[0][0])

    lade.deliver("a.csv", ORDERS)
    first, second = load(lade, "a.csv"), load(lade, lade.work / "a.csv")
    assert (first["skipped"], second["skipped"], count()) == (False, True, 2)
    assert first["label"] == second["label"]
    lade.deliver("b.csv", ORDERS)
    assert load(lade, "*.csv")["loaded_rows"] == 2
    assert load(lade, "b.csv", "a.csv")["skipped"] and load(lade, "b.csv")["skipped"]
    lade.file("b.csv", "zip,order id,amount\n1,3,4\n")
    done = lade.run("load", "b.csv", "--into", "db.t")
    assert "has changed" in done.stderr and count() == 5
    for removal in ("TRUNCATE TABLE t", "DROP TABLE t"):
        lade.sql(removal)
        assert not load(lade, "a.csv")["skipped"] and load(lade, "a.csv")["skipped"]
        assert count() == 2


def test_a_table_may_have_more_and_fewer_columns(lade):
    lade.sql(
        'CREATE TABLE t (n BIGINT NOT NULL AUTO_INCREMENT, `Order ID` INT, src STRING DEFAULT "x")'
    )
    done = lade.run("load", lade.file("a.csv", ORDERS), "--into", "db.t")
    assert '"zip", "amount"' in done.stderr and "--property extra_columns" in done.stderr
    assert lade.rows("SELECT * FROM t") == [("1", "1", "x"), ("2", "2", "x")]
    done = lade.run("load", lade.file("a.json", '{"id": 1}'), "--into", "db.t")
    assert done.returncode == 1 and 'lack the column "Order ID"' in done.stderr


def test_load_properties_reach_the_load(lade):
    lade.file("a.csv", ORDERS + "3\n")
    assert load(lade, "a.csv", "--property", "max_filter_ratio=0.5")["filtered_rows"] == 1


@pytest.mark.parametrize(
    "flags, status, want",
    [
        ([], 2, "--into"),
        (["--into", "db.t", "--key", "a"], 2, "--create"),
        (["--into", "db.t", "--property", "trim"], 2, "KEY=VALUE"),
        (["--into", "db.t"], 1, "--create"),
        (["--into", "t", "--create"], 1, "DATABASE.t"),
        (["--into", "db.t", "--create", "--property", "encodng=x"], 1, "encoding"),
        (["--into", "db.t", "--create", "--property", "json_root=$"], 1, "json_root"),
        (["--into", "db.t", "--create", "--resource", "none"], 1, "none"),
    ],
)
def test_wrong_usage(lade, flags, status, want):
    done = lade.run("load", lade.file("a.csv", ORDERS), *flags)
    assert done.returncode == status and want in done.stderr, done.stderr


def test_a_store_is_reached_by_properties_or_a_resource(lade, bucket):
    bucket.put("a.csv", ORDERS)
    url = f"{bucket.url}/a.csv"
    flags = [f"--property={key}={value}" for key, value in bucket.properties.items()]
    job = lade.run("infer", url, *flags).stdout
    assert bucket.properties["s3.endpoint"] in job
    summary = load(lade, url, *flags)
    lade.env["S3_SECRET_KEY"] = SECRET_KEY
    lade.env["S3_ACCESS_KEY"] = bucket.properties["s3.access_key"]
    assert summary["loaded_rows"] == lade.load(job)["loaded_rows"] == 2
    assert_never_shown(lade, SECRET_KEY, job, summary)
    lade.sql(f'CREATE RESOURCE r PROPERTIES ("type"="s3", {pairs(bucket.properties)})')
    job = lade.run(
        "infer", url, "--resource", "r", "--into", "b", "--property", "s3.region=us-east-1"
    ).stdout
    assert "secret" not in job and lade.load(job)["loaded_rows"] == 2
    assert load(lade, url, "--resource", "r")["skipped"]


def test_check_shows_the_first_rows_and_each_range(lade):
    lade.file(
        "a.tsv",
        "".join(f"{n}\t{n}.255\t{'x' * (n % 4)}\t\\N\n" for n in range(-3, 90_000))
        + "1\tx\t\t[1]\n",
    )
    done = lade.run(
        "check",
        "--database",
        "db",
        "--threads",
        3,
        "-e",
        """
        CREATE TABLE t (n INT, d DECIMAL(9,2), s STRING, a ARRAY<INT>);
        LOAD LABEL l (DATA INFILE("a.tsv") INTO TABLE t WHERE n != -2)""",
    )
    lines = [line for line in done.stdout.splitlines() if line.startswith("|")]
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    assert cells[:3] == [
        ["n", "d", "s", "a"],
        ["-3", "-3.26", "x", "NULL"],
        ["-1", "-1.26", "xxx", "NULL"],
    ]
    assert cells[6:] == [
        ["column", "type", "nulls", "altered", "least", "most"],
        ["n", "INT", "0", "0", "-3", "89999"],
        ["d", "DECIMAL(9,2)", "1", "90003", "-3.26", "89999.26"],
        ["s", "STRING", "0", "0", "0 bytes", "3 bytes"],
        ["a", "ARRAY<INT>", "90002", "0", "1 item", "1 item"],
    ]


@pytest.mark.parametrize(
    "name, into, want",
    [("a.csv", "new.", "a name cannot be empty"), ("caf\udce9.csv", "new.t", "not valid UTF-8")],
)
def test_what_no_script_could_hold_makes_nothing(lade, name, into, want):
    done = lade.run("load", lade.file(name, ORDERS), "--into", into, "--create")
    assert done.returncode == 1 and want in done.stderr, done.stderr
    assert ("new",) not in lade.rows("SHOW DATABASES")
