"""csv_by_name, and the properties that say how a file writes its values."""

import random

import pytest

COLUMNS = "id INT, name VARCHAR(40), amount DECIMAL(10,2), placed DATE"
CLEAN = 'id,name,amount,placed\n1,Zoë,1204.50,2026-01-31\n2,"Oak, Ash",7,2026-02-03\n3,,,\n'
ROWS = [
    ("1", "Zoë", "1204.50", "2026-01-31"),
    ("2", "Oak, Ash", "7.00", "2026-02-03"),
    ("3", "", None, None),
]


def statement(clauses="", form="csv_by_name", path="a.csv", label="l", after="", **properties):
    pairs = ", ".join(f'"{key}"="{value}"' for key, value in properties.items())
    return f"""LOAD LABEL {label} (DATA INFILE("{path}") INTO TABLE t FORMAT AS "{form}" {clauses}
               {pairs and f"PROPERTIES({pairs})"}) {after and f"PROPERTIES({after})"};"""


def script(lade, data, columns=COLUMNS, **how):
    lade.file("a.csv", data)
    return f"CREATE TABLE t ({columns}); {statement(**how)}"


def loaded(lade, data, columns=COLUMNS, **how):
    return lade.rows(script(lade, data, columns, **how) + "SELECT * FROM t")


def test_each_file_has_its_own_header(lade):
    lade.file("b.csv", "Title\r\rPLACED; Amount ;name;ID\r2026-03-01;1;Ann;4\r")
    lade.file("c.csv", "")
    rows = loaded(lade, CLEAN, path="*.csv")
    assert rows == [*ROWS, ("4", "Ann", "1.00", "2026-03-01")]


def test_set_and_filters_see_the_files_spelling(lade):
    data = (
        "Unit Price;Qty;id;Day\n1.204,50;2;1;31.01.2026\n0,5;;2;01.02.2026\n0,25;4;3;02.02.2026\n"
    )
    clauses = """PRECEDING FILTER unit_price > 0.3 SET (total = unit_price * qty + '0.5',
                 due = days_add(day, 1)) WHERE id < 9"""
    rows = loaded(
        lade,
        data,
        "id INT, total DECIMAL(10,2), due DATE",
        clauses=clauses,
        thousands_separator=".",
        date_format="%d.%m.%Y",
    )
    assert rows == [("1", "2409.50", "2026-02-01"), ("2", None, "2026-02-02")]


def test_path_columns_need_no_list(lade):
    lade.file("day=7/a.csv", "id\n1\n")
    rows = loaded(
        lade, "", "day INT, id INT", path="day=7/a.csv", clauses="COLUMNS FROM PATH AS (day)"
    )
    assert rows == [("7", "1")]


@pytest.mark.parametrize(
    "data, want",
    [
        (CLEAN.replace("amount", "total"), ['lacks the column "amount"', '"total"', "line 1"]),
        ("Title\n" + CLEAN.replace("placed", "placed,Name"), ['"name" twice', "line 2"]),
        (CLEAN.split("\n", 1)[1], ["no line", '"id"']),
        (CLEAN + CLEAN, ["repeats the header", "line 5"]),
        (CLEAN + "4,Ann\n", ["pad_short_rows", "line 5"]),
        (CLEAN + "4,Oak, Ash,1,\n", ["must be quoted"]),
        (CLEAN.replace("\n", ",\n") + "4,Oak, Ash,1,2026-01-01\n", ["right of the header"]),
        (CLEAN.replace(",7,", ",7.001,"), ["thousands_separator"]),
        (CLEAN.replace(",7,", ",7.000,"), ["thousands_separator"]),
        (CLEAN.replace(",7,", ",0.001,"), ["loses digits"]),
        (CLEAN.replace("2026-02-03", "260203"), ["date_format"]),
        (CLEAN.replace("2026-02-03", "03.02.26"), ['"date_format.placed"="%d.%m.%y"']),
        (CLEAN.replace(",7,", ",N/A,"), ['"null_format.amount"="N/A"']),
        (b"PK\3\4\x14\0\xff", ["workbook"]),
    ],
)
def test_what_is_wrong_is_named(lade, data, want):
    message = lade.refused(script(lade, data))
    assert [part for part in want if part not in message] == [], message
    assert lade.rows("SELECT * FROM t") == []


def test_three_decimals_are_doubted_only_beside_semicolons(lade):
    assert loaded(lade, "id,kg\n1,1.250\n", "id INT, kg DOUBLE") == [("1", "1.25")]
    lade.file("a.csv", "id;kg\n2;1.250\n")
    assert "decimal_separator" in lade.refused(statement(label="m"))
    lade.file("b.csv", "id;g\n2;1.250\n")
    assert "two ways" in lade.refused(statement("SET (kg = g / 1000)", path="b.csv", label="m"))
    lade.sql(
        statement(label="m", decimal_separator=".") + statement(label="n", thousands_separator=".")
    )
    assert lade.rows("SELECT kg FROM t") == [("1.25",), ("1.25",), ("1250",)]


def test_strict_mode_may_be_relaxed(lade):
    summary = lade.load(script(lade, CLEAN.replace(",7,", ",x,"), after='"strict_mode"="false"'))
    assert (summary["loaded_rows"], summary["altered_values"]) == (3, 1)


EXTRA = "id,Gift Note,name\n1,hello,Ann\n"


@pytest.mark.parametrize(
    "rule, status, is_named", [("warn", 0, True), ("ignore", 0, False), ("fail", 1, True)]
)
def test_an_extra_column(lade, rule, status, is_named):
    done = lade.attempt(script(lade, EXTRA, "id INT, name STRING", extra_columns=rule))
    assert (done.returncode, "gift_note" in done.stderr) == (status, is_named)
    assert lade.rows("SELECT * FROM t") == ([] if status else [("1", "Ann")])


def test_extra_columns_are_added_and_may_then_be_absent(lade, any_target):
    lade.file("b.csv", "name,id,`; DROP\nBob,2,x\n")
    load = script(lade, EXTRA, "id INT, name STRING", path="*.csv", extra_columns="add")
    assert lade.sql(load, command="check")[-1]["loaded_rows"] == 2
    lade.sql(load)
    lade.file("c.txt", "name,id\nEve,3\n")
    lade.sql(statement(path="c.txt", label="m", extra_columns="add"))
    result = lade.sql("SELECT * FROM t ORDER BY id")[-1]
    assert result["columns"] == ["id", "name", "gift_note", "`;_drop"]
    assert result["rows"] == [
        ["1", "Ann", "hello", None],
        ["2", "Bob", None, "x"],
        ["3", "Eve", None, None],
    ]
    lade.file("c.txt", "name,id,late\nEve,3,1\n")
    assert "already been used" in lade.refused(
        statement(path="c.txt", label="m", extra_columns="add")
    )
    assert len(lade.rows("DESC t")) == 4


@pytest.mark.parametrize("form", ["csv_with_names", "csv_by_name"])
@pytest.mark.parametrize(
    "data, properties, want",
    [
        ("s,v\nÆ€,1\n".encode("cp1252"), {"encoding": "windows-1252"}, [("Æ€", "1.00")]),
        ("s,v\r\n表,1\r\n".encode("utf-16"), {"encoding": "UTF-16"}, [("表", "1.00")]),
        ("s,v\n表,1\n".encode("cp932"), {"encoding": "CP932"}, [("表", "1.00")]),
        (
            's,v\nNA,NA\n"NA",1\n\\N,2\n',
            {"null_format": "NA"},
            [(None, None), ("NA", "1.00"), ("\\N", "2.00")],
        ),
        ('s,v\n a , 1\n " b ",2\n', {"trim": "true"}, [("a", "1.00"), (" b ", "2.00")]),
        ("s,v\na\nb,2\n", {"pad_short_rows": "true"}, [("a", None), ("b", "2.00")]),
        ("s,v\na,1\n\nTotal,1\nPage 1\r\n\n,\n", {"skip_footer": "2"}, [("a", "1.00")]),
        ("s,v\na,1\n", {"skip_footer": "5"}, []),
        ("s,v\nTotal,1\n", {"skip_footer": "0"}, [("Total", "1.00")]),
        ('s,v\n"1,5","-1,5"\n', {"decimal_separator": ","}, [("1,5", "-1.50")]),
        ('s,v\na,"12,34,567.5"\n', {"thousands_separator": ","}, [("a", "1234567.50")]),
        (
            "s,v\na,1’204.5\nb,1204\n",
            {"thousands_separator": "'"},
            [("a", "1204.50"), ("b", "1204.00")],
        ),
    ],
)
def test_properties_of_every_format(lade, form, data, properties, want):
    marks = {"column_separator": ",", "enclose": '\\"'}
    assert loaded(lade, data, "s STRING, v DECIMAL(10,2)", form=form, **marks, **properties) == want


@pytest.mark.parametrize(
    "properties, kind, cases",
    [
        (
            {"thousands_separator": "."},
            "DECIMAL(12,3)",
            {
                "1.204": "1204.000",
                "1,204": "1.204",
                ",5": "0.500",
                "1,5e2": "150.000",
                "1.20": None,
                "1204.5": None,
                "0.204": None,
                "1.204.5": None,
                "1,2,3": None,
                "1,204.5": None,
            },
        ),
        ({"decimal_separator": ","}, "DOUBLE", {"1,5": "1.5", "1.5": None, "1.500": None}),
        (
            {"date_format": "%d/%m/%Y"},
            "DATETIME",
            {
                "3/2/2026": "2026-02-03 00:00:00",
                "03/02/26 7:05 PM": "2026-02-03 19:05:00",
                "2026-02-03": "2026-02-03 00:00:00",
                "3 Feb 2026": "2026-02-03 00:00:00",
                "02/30/2026": None,
                "26-02-03": None,
                "3/2/202": None,
                "3/2/2026 x": None,
            },
        ),
        (
            {"date_format": "%m/%d/%y %H:%M"},
            "DATETIME",
            {
                "2/3/26 07:05": "2026-02-03 07:05:00",
                "2/3/26 07:05 +01:00": "2026-02-03 06:05:00",
                "2/3/26 07:05:09": None,
                "2/3/26 07:05 PM": None,
            },
        ),
        (
            {"date_format": "%Y-%m-%d %H:%s:%i"},
            "DATETIME",
            {"2026-01-31 07:05:01": "2026-01-31 07:01:05"},
        ),
        ({"date_format": "%Y-%d-%m"}, "DATE", {"2026-03-02": "2026-02-03", "2026-01-31": None}),
    ],
)
def test_a_stated_spelling_is_read_whole_or_not_at_all(lade, properties, kind, cases):
    rows = loaded(lade, "\n".join(cases), f"v {kind}", form="csv", **properties)
    assert dict(zip(cases, (row[0] for row in rows))) == cases


@pytest.mark.parametrize(
    "properties",
    [
        {"encoding": "klingon"},
        {"encoding": "ASCII//IGNORE"},
        {"date_format": "dd.MM.yyyy"},
        {"decimal_separator": "x"},
        {"decimal_separator": ",", "thousands_separator": ","},
        {"skip_footer": "-1"},
        {"extra_columns": "keep"},
    ],
)
def test_a_wrong_property_is_refused(lade, properties):
    assert f'"{list(properties)[-1]}" must be' in lade.refused(script(lade, CLEAN, **properties))


@pytest.mark.parametrize(
    "data, encoding", [(b"id\n\x81\n", "windows-1252"), (b"i\0d\0\n", "UTF-16LE")]
)
def test_text_outside_its_encoding_fails_the_load(lade, data, encoding):
    assert f"not valid {encoding}" in lade.refused(
        script(lade, data, "id STRING", encoding=encoding)
    )


def test_rejects_replay_under_their_own_header(lade):
    data = "Title\nname;x;id\nZoë;;1\nÅse;;two\nEnd\n".encode("cp1252")
    how = {
        "encoding": "cp1252",
        "skip_lines": 1,
        "skip_footer": 1,
        "after": '"max_filter_ratio"="1"',
    }
    lade.sql(script(lade, data, "id INT, name STRING", **how))
    lade.json("rejects", "db.l", "--output", "fix.csv")
    lade.file("fix.csv", (lade.work / "fix.csv").read_text("utf-8").replace("two", "2"))
    lade.json("replay", "db.l", "fix.csv")
    assert lade.rows("SELECT * FROM t") == [("1", "Zoë"), ("2", "Åse")]


def test_a_table_function_takes_the_same_properties(lade):
    lade.file("a.csv", "Report\nUnit Price;Id\n1,5;1\n2,5;2\n")
    call = 'SELECT * FROM local("file_path"="a.csv", "format"="csv_by_name"{})'
    assert lade.records(call.format(""))[0] == {"unit_price": "1,5", "id": "1"}
    comma = ', "decimal_separator"=","'
    assert "csv_schema" in lade.refused(call.format(comma))
    assert lade.rows(call.format(comma + ', "csv_schema"="unit_price:double"')) == [
        ("1.5",),
        ("2.5",),
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_file_with_every_line_end(lade, threads):
    rng = random.Random(threads)
    lines, want, number = ["Title\rn;text\r\n"], [], 3
    for n in range(40_000):
        text = "".join(rng.choices(["é" * 9, "x" * 20, ";", '"', "\rx", "\n", "\r\n"], k=3))
        blank = rng.choice(["", "", ";\n"])
        quoted = text.replace('"', '""')
        lines.append(f'{n};"{quoted}"' + rng.choice(["\n", "\r\n", "\r"]) + blank)
        want.append((str(n), text, str(number)))
        number += len((text + "x").splitlines()) + bool(blank)
    data = ("".join(lines) + "The end").encode("utf-16")
    load = script(
        lade,
        data,
        "n INT, text STRING, line INT",
        clauses="SET (line = __LINE__)",
        encoding="UTF-16",
        skip_footer=1,
    )
    lade.sql(load, "--threads", threads)
    assert lade.rows("SELECT * FROM t") == want


def test_a_push_goes_by_name_but_adds_no_column(lade, server):
    body = "V;K\ra;1.200\r"
    how = {"format": "csv_by_name", "thousands_separator": "."}
    assert "cannot add" in server.push(body, extra_columns="add", **how)["Message"]
    assert server.push(body, **how)["Status"] == "Success"
    assert lade.rows("SELECT k, v FROM t") == [("1200", "a")]
