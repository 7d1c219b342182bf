"""Each hint of lade load that names a flag is cut out, given to a shell, and must lead right."""

import bz2
import gzip
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from servers import CACHE, HOST, make_certificate, run_minio
from workbooks import book_of, saved

SOURCES = Path(__file__).resolve().parents[2] / "src"
FLAG = re.compile(r"--property (?:\\.|'[^']*'|\S)+")
ONE = [("1", "a")]
TWO = [("1", "a"), ("2", "b")]
QUOTED = [("1", "rye"), ("2", "oat, rolled")]
PAIRS = "k INT, v STRING"


@dataclass
class Case:
    keys: str  # that the hints must name on the way
    data: str | bytes
    want: list
    name: str = "a.csv"
    flags: str = ""
    columns: str = ""  # of a table that exists
    choice: int = 0  # among the readings that a hint offers


def paste(lade, program, command):
    script = f'lade() {{ {shlex.quote(str(program))} "$@"; }}; {command}'
    options = {"cwd": lade.work, "env": lade.env, "capture_output": True, "text": True}
    return subprocess.run(["sh", "-c", script], timeout=60, **options)


def flags_of(hint, choice):
    """A flag is all up to the next space outside quotes, as a double click would take it."""
    readings = [
        FLAG.findall(part)
        for part in re.split(r" or (?=--|do )| ; |To skip such rows| if there is none", hint)
    ]
    return [flags for flags in readings if flags][choice]


def follow(lade, program, case):
    """Follows hints until the load has none with a flag. Returns the keys that they named."""
    command = f"lade load {shlex.quote(case.name)} --into db.t --create --quiet {case.flags}"
    keys = set()
    for _ in range(4):
        done = paste(lade, program, command)
        hints = re.findall(r"(?m)^hint:  (.*)", done.stderr)
        assert "PROPERTIES" not in done.stderr and "FORMAT AS" not in done.stderr
        if not FLAG.search(" ".join(hints)) or (keys and done.returncode == 0):
            assert done.returncode == 0, done.stderr
            return keys
        drops = re.findall(r"run: (lade run .*?)(?: and then|$)", "\n".join(hints), re.MULTILINE)
        for drop in drops[-1:]:
            assert paste(lade, program, drop).returncode == 0
        flags = flags_of([hint for hint in hints if FLAG.search(hint)][-1], case.choice)
        keys |= {re.match(r"--property '?(\w+)", flag)[1] for flag in flags}
        command += " " + " ".join(flags)
    pytest.fail(f"the hints lead nowhere: {command}\n{done.stderr}")


def two_sheets():
    book = book_of([["k", "v"], [1, "a"]], title="It's May")
    book.create_sheet().append(["A note"])
    return saved(book)


CSV = "--property format=csv"
COMMAS = f"{CSV} --property column_separator=,"
CASES = [
    Case("format", '{"k":1,"v":"a"}\n{"k":2,"v":"b"}\n', TWO),
    Case("format", '[\n  {"k": 1, "v": "a"}\n]', ONE, name="it's a.txt"),
    Case("format", "k,v\n1,a\n", ONE, name="a.json"),
    Case("format", "k,v\n1,a\n", ONE, name="a.parquet"),
    Case("format", "k\tv\n1\ta\n", ONE, flags=CSV, columns=PAIRS),
    Case("compress_type", gzip.compress(b"k,v\n1,a\n"), ONE),
    Case("compress_type", "k,v\n1,a\n", ONE, name="a.csv.gz"),
    Case("compress_type", bz2.compress(b"k,v\n1,a\n"), ONE, name="a.csv.gz"),
    Case("compress_type format", gzip.compress(b'{"k":1,"v":"a"}'), ONE, name="a.dat"),
    Case("encoding", "k,v\n1,é\n".encode("cp1252"), [("1", "é")]),
    Case("encoding", "k,v\n1,é\n".encode("utf-16"), [("1", "é")]),
    Case("encoding", '{"k":1,"v":"a"}'.encode("utf-16-le"), ONE, name="a.json"),
    Case("enclose", '1,rye\n2,"oat, rolled"\n', QUOTED, flags=COMMAS),
    Case("column_separator", "1;a\n2;b\n", TWO, flags=CSV, columns=PAIRS),
    Case("column_separator", "1\ta\n2\tb\n", TWO, flags=COMMAS, columns=PAIRS),
    Case("column_separator", "1\x01a\n2\x01b\n", TWO, flags=CSV, columns=PAIRS),
    Case("column_separator enclose", '1,rye\n2,"oat, rolled"\n', QUOTED, flags=CSV, columns=PAIRS),
    Case("line_delimiter", "1,a\r2,b\r", TWO, flags=COMMAS, columns=PAIRS),
    Case("escape", 'k,v\n1,a\n2,"say \\"b\\", $c"\n', [*ONE, ("2", 'say "b", $c')]),
    Case("trim", '1,rye\n2, "oat, rolled"\n', QUOTED, "a.csv", f"{COMMAS} --property 'enclose=\"'"),
    Case("pad_short_rows", "1,a\n2\n", [*ONE, ("2", None)], flags=COMMAS, columns=PAIRS),
    Case("skip_lines", "Orders\n1,a\n", ONE, flags=f"{COMMAS}", columns=PAIRS),
    Case("skip_footer", "k,v\n1,4\n2,5\nTotal,9\n", [("1", "4"), ("2", "5")]),
    Case(
        "empty_field_as_null",
        "a,\n",
        [("a", None)],
        flags=f"{COMMAS} --property empty_field_as_null=false",
        columns="v STRING, k INT",
    ),
    Case("max_filter_ratio", "k,v\n1,a\nx,b\n", ONE, columns=PAIRS),
    Case("header", "key,value\nx,a\n", [("key", "value"), ("x", "a")]),
    Case("skip_blank_rows", "k,v\n1,a\n,\n", [*ONE, (None, "")]),
    Case("trim", "k,v\n1,a \n", ONE),
    Case("missing_columns", "k\n1\n", [("1", None)], columns=PAIRS),
    Case(
        "unique_names", "k,v,v\n1,a,b\n", ONE, columns=PAIRS, flags="--property unique_names=false"
    ),
    Case("extra_columns", "k,v,\n1,a,b\n", ONE, columns=PAIRS),
    Case(
        "unquote_excel_text",
        'k,v\n="1",a\n',
        ONE,
        "a.csv",
        "--property unquote_excel_text=false",
        PAIRS,
    ),
    Case("unnamed_fields", "k,v\nx,1,4\ny,2,5\n", [("x", "1", "4"), ("y", "2", "5")]),
    Case("null_format", "country,it's $n\nNA,4\nNO,NA\n", [("NA", "4"), ("NO", None)]),
    Case("null_format", "k,n\n1,4\n2,NA\n3,-\n", [("1", "4"), ("2", None), ("3", None)]),
    Case("null_format", "k,n\n1,4\n2,n/a\n", [("1", "4"), ("2", None)], columns="k INT, n INT"),
    Case("date_format", "k,Paid on\n1,03/04/2026\n", [("1", "2026-04-03")]),
    Case(
        "date_format", "k,d\n1,03.04.26\n", [("1", "2026-03-04")], columns="k INT, d DATE", choice=1
    ),
    Case(
        "thousands_separator", 'k,n\n1,"1,204"\n', [("1", "1204")], columns="k INT, n INT", choice=1
    ),
    Case("decimal_separator", 'k,n\n1,"1,204"\n', [("1", "1.204")], columns="k INT, n DOUBLE"),
    Case(
        "timezone",
        "k,at\n1,2026-01-31T07:05:00Z\n2,2026-01-31 08:00:00\n",
        [("1", "2026-01-31 07:05:00"), ("2", "2026-01-31 08:00:00")],
    ),
    Case("json_root", '{"n":2,"it\'s":{"$ \\"\\\\":[{"k":1,"v":"a"}]}}', ONE, name="a.json"),
    Case("json_root", '{"rows":[{"k":1}]}', [('[{"k":1}]',)], name="a.json"),
    Case("json_root", '{"n":1,"a b":[{"k":1,"v":"a"}]}', ONE, name="a.json", columns=PAIRS),
    Case("jsonpaths strip_outer_array", '[{"k":1},7]', [('{"k":1}',), ("7",)], name="a.json"),
    Case(
        "strip_outer_array",
        '[{"k":1,"v":"a"}]',
        ONE,
        name="a.json",
        flags="""--property 'jsonpaths=["$.k","$.v"]'""",
    ),
    Case("max_record_bytes", "k,v\n1,a\n", ONE, flags="--property max_record_bytes=2"),
    Case("max_string_bytes", "k,v\n1,ab\n", [("1", "ab")], flags="--property max_string_bytes=1"),
    Case(
        "strip_outer_array",
        "[[1],[2]]",
        [("[1]",)],
        "a.json",
        """--property 'jsonpaths=["$[0]"]'""",
    ),
    Case("record_length", "1a2b", TWO, flags="--property widths=1,1"),
    Case("pad_short_rows", "1a\n2\n", [*ONE, ("2", None)], flags="--property widths=1,1"),
    Case("line_delimiter", "1a\x852b\x85", TWO, flags="--property widths=1,1"),
    Case("sheet", two_sheets(), ONE, name="a.xlsx"),
    Case("allow_empty", "k,v\n", [], flags="--property overwrite=true", columns=PAIRS),
]
TYPED_KEYS = {"format", "strict_mode"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.keys)
def test_hint_leads_to_the_right_table(lade, program, case):
    lade.file(case.name, case.data)
    if case.columns:
        lade.sql(f"CREATE TABLE t ({case.columns})")
    assert follow(lade, program, case) == set(case.keys.split())
    assert lade.rows("SELECT * FROM t") == case.want


def test_hints_for_a_typed_file(lade, program, py):
    py(
        """
        import pyarrow as pa, pyarrow.parquet as pq
        pq.write_table(pa.table({"at": pa.array([1200], pa.timestamp("ns"))}), "a.csv")
    """
    )
    lade.sql("CREATE TABLE t (`at` DATETIME(6))")
    assert follow(lade, program, Case("", "", [])) == TYPED_KEYS
    assert lade.rows("SELECT * FROM t") == [("1970-01-01 00:00:00.000001",)]


def test_hint_about_a_store(lade, program, need, sealed, tmp_path):
    make_certificate(tmp_path, f"IP:{HOST}")
    with run_minio(need(CACHE / "minio/bin/minio"), tmp_path, is_secure=True) as store:
        bucket = store.new_bucket()
        bucket.put("a.csv", "k,v\n1,a\n")
        flags = shlex.join(f"--property={key}={value}" for key, value in bucket.properties.items())
        case = Case("", "", [], f"{bucket.url}/a.csv", flags, choice=1)
        assert follow(lade, program, case) == {"s3"}
    assert lade.rows("SELECT * FROM t") == ONE


def keys_in_hints():
    """Those that a message of a file's load gives a value, and those that inference offers."""
    patterns = [
        r'\\"([a-z_]+)\\"=\\"',
        r'\b(?:quote|name_for|column_property_quote|column_property_name)\([^;"]*"([a-z_]+)"',
        r'\b(?:inference_offer|doubt)\([^;]*?, *\n? *"([a-z_]+)",[^;]*;',
    ]
    folders = ["formats", "codecs", "pipeline", "infer", "load"]
    paths = [path for folder in folders for path in (SOURCES / folder).rglob("*.[ch]")]
    code = " ".join(path.read_text() for path in paths if "write" not in path.parent.name)
    return {key for pattern in patterns for key in re.findall(pattern, code)}


def test_no_property_that_a_hint_names_lacks_a_case():
    followed = {key for case in CASES for key in case.keys.split()} | TYPED_KEYS
    assert len(keys_in_hints()) > 15 and keys_in_hints() - followed == set()


def test_a_column_named_like_a_property_stays_a_name(lade):
    lade.file("a.csv", "k,date_format\n1,4\n2,NA\n")
    assert 'text: "date_format"' in lade.run("load", "a.csv", "--into", "db.t", "--create").stderr


def test_a_hint_in_terms_of_sql_gives_the_way_there(lade):
    lade.file("a.csv", "k,v\n1,$5\n")
    lade.sql("CREATE TABLE t (k INT, v INT)")
    said = lade.run("load", "a.csv", "--into", "db.t").stderr
    assert re.search('In SET, .*"lade infer" prints', said), said


@pytest.mark.parametrize(
    "setting", ["json_root=$", "skip_lines=x", "timeout=x", "source_column=f", "date_format=%Q"]
)
def test_errors_have_no_place_in_generated_statements(lade, setting):
    lade.file("a.csv", "k,v\n1,a\n")
    done = lade.run("load", "a.csv", "--into", "db.t", "--create", "--property", setting)
    assert done.returncode == 1
    assert not re.search(r"\d+:\d+|\^|LOAD |INFILE|FORMAT AS|data clause", done.stderr), done.stderr


def test_a_failed_first_load_says_that_its_table_stays(lade):
    lade.file("a.csv", "k,v\n1,abc\n")
    flags = ["--into", "db.t", "--create", "--property", "max_string_bytes=1"]
    assert re.match("(?s)error:.*stays.*DROP TABLE db.t", lade.run("load", "a.csv", *flags).stderr)
    assert "DROP TABLE" not in lade.run("load", "a.csv", *flags).stderr
