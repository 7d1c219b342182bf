"""Files that come after lade has inferred their table."""

import re
import subprocess

import pytest
from conftest import PROGRAM

ADD = ("--property", "extra_columns=add")
FAIL = ("--property", "extra_columns=fail")


@pytest.fixture(params=["sqlite", "postgres", "delta"])
def each_target(request, lade):
    if request.param == "postgres":
        request.getfixturevalue("pg")
    elif request.param == "delta":
        lade.bind(f"delta:{lade.work}/lake")


def load(lade, name, *flags):
    return lade.run("load", name, "--into", "db.t", "--create", "--quiet", *flags)


def loaded(lade, name, *flags):
    done = load(lade, name, *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def refused(lade, name, *flags):
    before = state(lade)
    done = load(lade, name, *flags)
    assert done.returncode == 1, done.stderr
    assert state(lade) == before
    return done.stderr


def state(lade):
    return types(lade), lade.rows("SELECT count(*) FROM t")


def types(lade):
    return {row[0]: row[1].upper().replace(" ", "") for row in lade.rows("DESC t")}


def values(lade, column="v"):
    return [row[0] for row in lade.rows(f"SELECT {column} FROM t ORDER BY id")]


def write(lade, name, first_id, cells):
    lines = [f"{first_id + i},{cell}\n" for i, cell in enumerate(cells)]
    return lade.file(name, "id,v\n" + "".join(lines))


def parquet(lade, name, columns):
    lade.sql(f'SELECT {columns} INTO OUTFILE "{name}"')
    return name


def follow(lade, said, name, *flags):
    """Pastes the hint into a shell: its command, and then the load with its flags."""
    hint = re.search(r"^hint:  (.*(?:lade run|the same command).*)$", said, re.M)[1]
    command = re.search(r"lade run .*?(?= and then the same command)", hint)
    more = re.search(r"the same command with (.*)", hint)
    again = " ".join(["lade load", str(name), "--into db.t", *flags, more[1] if more else ""])
    script = f'lade() {{ "{PROGRAM}" "$@"; }}; {command[0] if command else ":"} && {again}'
    done = subprocess.run(
        ["sh", "-c", script], cwd=lade.work, env=lade.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


RESPELT = [
    ("10115", "00420"),
    ("10115", "+4712345678"),
    ("10115", "1."),
    ("10115", "12E3"),
    ("true", "1"),
    ("true", "yes"),
    ("2026-01-31", "1001-2-3"),
    ("2026-01-31", "20260201"),
    ("2026-01-31", "2026-02-01 00:00:00"),
    ("2026-01-31 08:00:00", "2026-02-01T08:00:00+02:00"),
    ("2026-01-31T08:00:00Z", "2026-02-01 08:00:00"),
]


def run_inferred(lade, first, later, *flags):
    script = lade.run("infer", first, "--into", "db.t", *flags).stdout
    lade.sql(script)
    script = re.sub(r"LABEL \S+", "LABEL db.later", script).replace(str(first), str(later))
    return script


@pytest.mark.parametrize("first, later", RESPELT)
def test_neither_the_script_nor_the_command_respells_a_value(lade, first, later):
    script = run_inferred(lade, write(lade, "a.csv", 1, [first]), write(lade, "b.csv", 2, [later]))
    done = lade.attempt(script)
    assert done.returncode == 1 and f'"{later}"' in done.stderr and '"v"' in done.stderr
    assert '"v"' in refused(lade, "b.csv")


@pytest.mark.parametrize("first, later", [("7", "true"), ("true", "1"), ("7", '"00420"')])
def test_json_values_keep_their_kind(lade, first, later):
    lade.file("a.json", '{"id":1,"v":%s}' % first)
    lade.file("b.json", '{"id":2,"v":%s}' % later)
    assert lade.attempt(run_inferred(lade, "a.json", "b.json")).returncode == 1
    follow(lade, refused(lade, "b.json"), "b.json")
    assert values(lade)[1] == later.strip('"')


@pytest.mark.parametrize("later", ["1.0", "-0", "01"])
def test_two_texts_do_not_become_one_key(lade, later):
    first, second = write(lade, "a.csv", 1, ["0", "1"]), write(lade, "b.csv", 3, [later])
    assert lade.attempt(run_inferred(lade, first, second, "--key", "v")).returncode == 1
    follow(lade, refused(lade, "b.csv"), "b.csv")
    assert values(lade) == ["0", "1", later]


def test_two_spellings_of_a_day_do_not_become_one_key(lade):
    loaded(lade, write(lade, "a.csv", 1, ["2026-01-04"]), "--key", "v")
    follow(lade, refused(lade, write(lade, "b.csv", 2, ["2026-01-05", "2026-1-5"])), "b.csv")
    assert values(lade) == ["2026-01-04", "2026-01-05", "2026-1-5"]


def test_the_script_takes_what_inference_took(lade):
    dates = ["2026/01/31", "2026/02/01", "1001/02/03"]
    assert "strict_spelling_except" in run_inferred(lade, write(lade, "a.csv", 1, dates), "a.csv")
    lade.sql("DROP TABLE t")
    loaded(lade, lade.file("a.json", '{"id":1,"v":1e3,"b":true}\n{"id":2,"v":5,"b":false}\n'))
    assert values(lade) == ["1000.00", "5.00"]


@pytest.mark.parametrize(
    "first, later, kind, want",
    [
        ("10115", ["00420"], "STRING", ["10115", "00420"]),
        ("7", ["8", "many"], "STRING", ["7", "8", "many"]),
        ("7", ['"2,4"', "3"], "STRING", ["7", "2,4", "3"]),
        ("7", ["192.168.100.200"], "STRING", ["7", "192.168.100.200"]),
        ("7", ["1.5"], "DECIMAL(21,2)", ["7.00", "1.50"]),
        ("7", ["9" * 19], "LARGEINT", ["7", "9" * 19]),
        ("1.25", ["1.2345"], "DECIMAL(17,4)", ["1.2500", "1.2345"]),
        ("1.25", ["9" * 14], "DECIMAL(21,2)", ["1.25", "9" * 14 + ".00"]),
        ("0." + "1" * 17, ["0." + "2" * 18], "DECIMAL(38,18)", [f"0.{'1' * 17}0", f"0.{'2' * 18}"]),
        (
            "2026-01-31",
            ["2026-02-01 08:30:00"],
            "DATETIME",
            ["2026-01-31 00:00:00", "2026-02-01 08:30:00"],
        ),
        (
            "2026-01-31 08:00:00",
            ["2026-02-01 08:00:00.5"],
            "DATETIME(3)",
            ["2026-01-31 08:00:00.000", "2026-02-01 08:00:00.500"],
        ),
        ("2026-01-31", ["1001-2-3"], "STRING", ["2026-01-31", "1001-2-3"]),
        ("true", ["maybe"], "STRING", ["1", "maybe"]),
        ("7", ["NA", "8", "-"], "BIGINT", ["7", None, "8", None]),
        ("7", ["NA", "8.5"], "DECIMAL(21,2)", ["7.00", None, "8.50"]),
        ("2026-01-31", ["20260201"], "DATE", ["2026-01-31", "2026-02-01"]),
        (
            "2026-01-31 08:00:00",
            ["2026-02-01T08:00:00+02:00"],
            "DATETIME",
            ["2026-01-31 08:00:00", "2026-02-01 06:00:00"],
        ),
    ],
)
def test_the_hint_leads_to_the_right_table(lade, first, later, kind, want):
    loaded(lade, write(lade, "a.csv", 1, [first]))
    follow(lade, refused(lade, write(lade, "b.csv", 2, later)), "b.csv")
    assert (types(lade)["v"].replace("(0)", "").replace("TEXT", "STRING"), values(lade)) == (
        kind,
        want,
    )


@pytest.mark.parametrize(
    "first, later",
    [
        ("7", "8.0"),
        ("1.25", "1.5000"),
        ("00420", "7"),
        ("true", "FALSE"),
        ("2026-01-31", "9999-12-31"),
    ],
)
def test_what_loses_nothing_just_loads(lade, first, later):
    loaded(lade, write(lade, "a.csv", 1, [first]))
    before = types(lade)
    assert loaded(lade, write(lade, "b.csv", 2, [later])) == ""
    assert types(lade) == before


def test_one_alter_serves_all_columns(lade, any_target):
    first = "id,k,n,price,day,ok\n1,a,1,1.5,31.01.2026,true\n"
    loaded(lade, lade.file("a.csv", first), "--key", "k")
    later = f"id,k,n,price,day,ok,it's new\n2,{'b' * 300},1.5,free,soon,maybe,2026-01-31\n"
    home = ("--home", str(lade.home))
    said = refused(lade, lade.file("b.csv", later), *home, *FAIL)
    assert "1.50" in said and "31.01.2026 is 2026-01-31" in said and f"--home {lade.home}" in said
    follow(lade, said, "b.csv")
    assert lade.rows("SELECT * FROM t ORDER BY id") == [
        ("a", "1", "1.00", "1.50", "2026-01-31", "1", None),
        ("b" * 300, "2", "1.50", "free", "soon", "maybe", "2026-01-31"),
    ]


def test_a_long_alter_is_not_cut_short(lade):
    head = ",".join(f"column_{i}" for i in range(100))
    loaded(lade, lade.file("a.csv", f"id,{head}\n1{',1' * 100}\n"))
    follow(lade, refused(lade, lade.file("b.csv", f"id,{head}\n2{',1.5' * 100}\n")), "b.csv")
    assert values(lade, "column_99") == ["1.00", "1.50"]


def test_a_persons_table_keeps_its_types_and_gets_a_warning(lade):
    lade.sql("CREATE TABLE t (id INT, v INT)")
    said = loaded(lade, write(lade, "a.csv", 1, ["7", "00420"]), *ADD)
    assert '"v" ("00420" on line 3)' in said and values(lade) == ["7", "420"]
    assert "ALTER" not in refused(lade, write(lade, "b.csv", 3, ["1.5"]), *ADD)
    loaded(lade, lade.file("c.csv", "id,v,more\n4,1,2\n"), *ADD)
    assert types(lade)["more"] in ("STRING", "TEXT")


@pytest.mark.parametrize(
    "setting", ["strict_spelling=false", "strict_spelling_except=v", "strict_mode=false"]
)
def test_the_user_may_let_a_value_be_respelt(lade, setting):
    loaded(lade, write(lade, "a.csv", 1, ["7"]))
    assert "00420" in loaded(lade, write(lade, "b.csv", 2, ["00420"]), "--property", setting)
    assert values(lade) == ["7", "420"]


def test_rows_that_do_not_fit_may_be_filtered(lade):
    loaded(lade, write(lade, "a.csv", 1, ["7"]))
    loaded(lade, write(lade, "b.csv", 2, ["00420", "x", "8"]), "--property", "max_filter_ratio=0.9")
    assert values(lade) == ["7", "8"]


def test_a_new_column_may_be_left_out(lade):
    loaded(lade, write(lade, "a.csv", 1, ["7"]))
    later = lade.file("b.csv", "id,v,more\n2,8,9\n")
    assert "ADD COLUMN" in refused(lade, later, *FAIL)
    assert '"more"' in loaded(lade, later)
    assert list(types(lade)) == ["id", "v"]


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_add_widens_types_and_infers_new_ones(lade, each_target, kind):
    if kind == "csv":
        lade.file("a.csv", "id,n,price,day\n1,1,1.25,2026-01-31\n")
        lade.file("b.csv", "id,n,price,day,Due Day\n2,1.25,1.2345,2026-02-01 08:30:00,2026-03-01\n")
    elif kind == "json":
        lade.file("a.json", '{"id":1,"n":1,"price":1.25,"day":"2026-01-31"}')
        lade.file(
            "b.json",
            '{"id":2,"n":1.25,"price":1.2345,"day":"2026-02-01 08:30:00","Due Day":"2026-03-01"}',
        )
    else:
        parquet(lade, "a.parquet", "1 id, 1 n, 1.25 price, CAST('2026-01-31' AS DATE) day")
        later = "2 id, 1.25 n, 1.2345 price, CAST('2026-02-01 08:30:00' AS DATETIME) day"
        parquet(lade, "b.parquet", later + ", CAST('2026-03-01' AS DATE) `Due Day`")
    loaded(lade, f"a.{kind}")
    assert "MODIFY COLUMN" in loaded(lade, f"b.{kind}", *ADD)
    assert lade.rows("SELECT n, price, hour(day), due_day FROM t ORDER BY id") == [
        ("1.00", "1.2500", "0", None),
        ("1.25", "1.2345", "8", "2026-03-01"),
    ]
    assert types(lade)["due_day"] == "DATE"


def test_sparse_rows_may_bring_one_key_and_lack_another(lade):
    loaded(lade, lade.file("a.json", '{"id":1,"old":1}'))
    follow(lade, refused(lade, lade.file("b.json", '{"id":2,"v":1.5}'), *FAIL), "b.json")
    assert values(lade) == [None, "1.50"]


def test_add_infers_a_column_that_only_some_files_have(lade):
    loaded(lade, lade.file("a.csv", "id\n1\n"))
    lade.file("b1.csv", "id\n2\n")
    lade.file("b2.csv", "id,v\n3,1.5\n")
    loaded(lade, "b?.csv", *ADD)
    assert values(lade) == [None, None, "1.50"]


def test_a_later_folder_keeps_its_zeros(lade):
    for folder in ("v=7", "v=007"):
        (lade.work / folder).mkdir()
    loaded(lade, lade.file("v=7/a.csv", "id\n1\n"))
    follow(lade, refused(lade, lade.file("v=007/a.csv", "id\n2\n")), "v=007/a.csv")
    assert values(lade) == ["7", "007"]


def test_add_widens_an_integer_past_bigint(lade, each_target):
    loaded(lade, write(lade, "a.csv", 1, ["7"]))
    loaded(lade, write(lade, "b.csv", 2, ["9" * 25]), *ADD)
    assert values(lade) == ["7", "9" * 25]


def test_add_makes_text_only_of_what_keeps_its_spelling(lade):
    loaded(lade, lade.file("a.csv", "id,v,price\n1,10115,1.5\n"))
    loaded(lade, lade.file("b.csv", "id,v,price\n2,00420,2\n"), *ADD)
    assert values(lade) == ["10115", "00420"]
    assert "1.50" in refused(lade, lade.file("c.csv", "id,v,price\n3,1,free\n"), *ADD)


def test_the_change_commits_only_with_the_rows(lade, each_target):
    loaded(lade, write(lade, "a.csv", 1, ["7"]))
    said = refused(lade, lade.file("b.json", '{"id":2,"v":1.5,"more":1}\n{"id":}\n'), *ADD)
    assert "the load includes ALTER" in said and "invalid JSON" in said


def test_a_wider_typed_file_loads_while_its_values_fit(lade):
    loaded(lade, parquet(lade, "a.parquet", "1 id, CAST(1 AS INT) v"))
    loaded(lade, parquet(lade, "b.parquet", "2 id, CAST(2 AS BIGINT) v"))
    follow(lade, refused(lade, parquet(lade, "c.parquet", "3 id, 3000000000 v")), "c.parquet")
    follow(lade, refused(lade, parquet(lade, "d.parquet", "4 id, '00420' v")), "d.parquet")
    assert values(lade) == ["1", "2", "3000000000", "00420"]


def test_typed_times_do_not_change_their_kind_unasked(lade):
    parquet(lade, "a.parquet", "1 id, CAST('2026-01-31 08:00:00' AS DATETIME) v")
    parquet(lade, "b.parquet", "2 id, CAST('2026-01-31 09:00:00Z' AS TIMESTAMPTZ) v")
    assert "not stay the same" in lade.attempt(run_inferred(lade, "a.parquet", "b.parquet")).stderr
    follow(lade, refused(lade, "b.parquet"), "b.parquet")
    assert values(lade) == ["2026-01-31 08:00:00.000000", "2026-01-31 09:00:00.000000"]
    lade.sql("DROP TABLE t")
    loaded(lade, "*.parquet")


SHAPES = [
    ("STRUCT<dock: INT{}>", "{}"),
    ("ARRAY<STRUCT<dock: INT{}>>", "[{}]"),
    ("MAP<STRING, STRUCT<dock: INT{}>>", '{{"k":{}}}'),
]


def write_structs(lade, kind, form, suffix="parquet"):
    for name, row, more, text in (
        ("a", 1, "", '{"dock":1}'),
        ("b", 2, ", gate: INT", '{"dock":2,"gate":7}'),
    ):
        parquet(
            lade,
            f"{name}.{suffix}",
            f"{row} id, CAST('{form.format(text)}' AS {kind.format(more)}) v",
        )


@pytest.mark.parametrize("kind, form", SHAPES)
def test_any_load_names_a_new_member(lade, kind, form):
    write_structs(lade, kind, form)
    lade.file("b.json", '{"id":3,"v":%s}' % form.format('{"dock":2,"gate":7}'))
    lade.sql(f"CREATE TABLE t (id INT, v {kind.format('')})")
    for suffix in ("parquet", "json"):
        for rule, code, is_named in (("", 0, True), ("ignore", 0, False), ("fail", 1, True)):
            setting = f'PROPERTIES ("extra_columns"="{rule}")' if rule else ""
            done = lade.attempt(
                f'LOAD LABEL {suffix}_{rule} (DATA INFILE ("b.{suffix}") INTO TABLE t {setting})'
            )
            assert (done.returncode, '"v.gate"' in done.stderr) == (code, is_named), done.stderr
    assert len(values(lade)) == 4 and len(set(values(lade))) == 1


@pytest.mark.parametrize("kind, form", SHAPES)
def test_add_keeps_a_new_member(lade, each_target, kind, form):
    write_structs(lade, kind, form)
    loaded(lade, "a.parquet")
    loaded(lade, "b.parquet", *ADD)
    want = [form.format(text) for text in ('{"dock":1,"gate":null}', '{"dock":2,"gate":7}')]
    assert [value.replace(" ", "") for value in values(lade)] == want


def test_the_hint_keeps_a_new_member(lade):
    write_structs(lade, *SHAPES[0])
    loaded(lade, "a.parquet")
    follow(lade, refused(lade, "b.parquet", *FAIL), "b.parquet")
    assert '"gate":7' in values(lade)[1]


@pytest.mark.parametrize(
    ("first", "later", "wider"),
    [
        ("0.05", "1e-40", "STRING"),
        ("0.5", "1.2e-37", "STRING"),
        ("5", "1.2e-50", "STRING"),
        ("5", "0e0", None),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_tiny_number_gets_a_type_that_holds_the_others_too(lade, suffix, first, later, wider):
    form = "id,v\n%d,%s\n" if suffix == "csv" else '{"id":%d,"v":%s}\n'
    loaded(lade, lade.file(f"a.{suffix}", form % (1, first)))
    name = lade.file(f"b.{suffix}", form % (2, later))
    follow(lade, refused(lade, name), name)
    assert wider in (None, types(lade)["v"])
    loaded(lade, lade.file(f"c.{suffix}", form % (3, "1000")))
    assert [float(v) for v in values(lade)] == [float(first), float(later), 1000]


def typed(lade, name, row_id, value, kind):
    return parquet(lade, name, f"{row_id} AS id, CAST({value} AS {kind}) AS v")


@pytest.mark.parametrize(
    ("stored", "given", "fits", "changes"),
    [
        ("DOUBLE", "BIGINT", "5", "9007199254740993"),
        ("DOUBLE", "DECIMAL(20,2)", "0.1", "12345678901234567.89"),
        ("FLOAT", "INT", "5", "16777217"),
        ("ARRAY<INT>", "ARRAY<STRING>", "'[7]'", "'[\"007\"]'"),
        ("MAP<STRING,FLOAT>", "MAP<STRING,DOUBLE>", "'{\"k\":0.1}'", "'{\"k\":0.123456789012}'"),
        ("STRUCT<a:INT,z:INT>", "STRUCT<z:STRING,a:INT>", "'{\"z\":1}'", '\'{"z":"00420"}\''),
    ],
)
def test_a_typed_value_that_would_change_is_refused(lade, stored, given, fits, changes):
    loaded(lade, typed(lade, "a.parquet", 1, fits, stored))
    loaded(lade, typed(lade, "b.parquet", 2, fits, given))
    name = typed(lade, "c.parquet", 3, changes, given)
    said = refused(lade, name)
    assert "would not stay the same" in said
    follow(lade, said, name)
    assert re.search(r"[\d.]{3,}", changes)[0] in str(values(lade)[2])


def test_text_with_more_digits_than_a_float_is_refused(lade):
    loaded(lade, typed(lade, "a.parquet", 1, "1.5", "FLOAT"))
    loaded(lade, write(lade, "b.csv", 2, ["0.1", "16777216"]))
    name = write(lade, "c.csv", 4, ["0.123456789012"])
    follow(lade, refused(lade, name), name)
    assert float(values(lade)[3]) == 0.123456789012


def test_a_nested_instant_needs_a_zone_to_become_a_datetime(lade):
    loaded(lade, typed(lade, "a.parquet", 1, "'[\"2026-01-01 10:00:00\"]'", "ARRAY<DATETIME>"))
    name = typed(lade, "b.parquet", 2, "'[\"2026-01-01 10:00:00Z\"]'", "ARRAY<TIMESTAMPTZ>")
    said = refused(lade, name)
    assert "--property timezone=" in said
    follow(lade, said, name)
    assert len(values(lade)) == 2


def test_a_member_can_become_text_and_keeps_its_values(lade, each_target):
    loaded(lade, typed(lade, "a.parquet", 1, "'{\"z\":10115}'", "STRUCT<z:INT>"))
    name = typed(lade, "b.parquet", 2, '\'{"z":"00420"}\'', "STRUCT<z:STRING>")
    follow(lade, refused(lade, name), name)
    assert [re.search(r'"(\d+)"', v)[1] for v in values(lade, "CAST(v AS STRING)")] == [
        "10115",
        "00420",
    ]


def test_booleans_that_become_text_are_named(lade):
    typed(lade, "a.parquet", 1, "'x'", "STRING")
    typed(lade, "b.parquet", 2, "true", "BOOLEAN")
    assert 'the text 1 and 0: "v"' in loaded(lade, "*.parquet")
    assert 'the text 1 and 0: "v"' in loaded(lade, typed(lade, "c.parquet", 3, "false", "BOOLEAN"))
    assert values(lade) == ["x", "1", "0"]


def test_files_with_and_without_zones_are_named(lade):
    typed(lade, "a.parquet", 1, "'2026-01-01 10:00:00'", "DATETIME")
    typed(lade, "b.parquet", 2, "'2026-01-01 10:00:00Z'", "TIMESTAMPTZ")
    assert re.search('only some files have zones.*: "v"', loaded(lade, "*.parquet"))
    lade.sql("DROP TABLE t")
    assert loaded(lade, "*.parquet", "--property", "timezone=Europe/Berlin") == ""


def test_files_without_a_header_may_be_wider_or_narrower(lade):
    loaded(lade, lade.file("a.csv", "1,a\n2,b\n"))
    wider = lade.file("b.csv", "3,c,7\n4,d,8\n")
    assert "ADD COLUMN `c3` BIGINT" in refused(lade, wider, *FAIL)
    loaded(lade, wider, *ADD)
    assert 'padded with NULL for "c3"' in loaded(lade, lade.file("c.csv", "5,e\n6,f\n"))
    assert lade.rows("SELECT count(*), count(c2), sum(c3) FROM t") == [("6", "6", "15")]


@pytest.mark.parametrize("flags", [(), ADD])
def test_a_header_above_numbered_columns_is_skipped_by_the_hint(lade, flags):
    loaded(lade, lade.file("a.csv", "1,a\n2,b\n"))
    name = lade.file("b.csv", "id,name\n3,c\n")
    assert "MODIFY COLUMN `c1`" in refused(lade, name, "--property", "header=false")
    said = refused(lade, name, *flags)
    assert "skip_lines=1" in said and "ALTER" not in said
    follow(lade, said, name, *flags)
    assert lade.rows("SELECT * FROM t ORDER BY c1") == [("1", "a"), ("2", "b"), ("3", "c")]


def test_no_line_is_skipped_if_only_one_file_has_a_header(lade):
    loaded(lade, lade.file("a.csv", "1,a\n2,b\n"))
    lade.file("b1.csv", "id,name\n3,c\n")
    lade.file("b2.csv", "4,d\n5,e\n")
    assert "skip_lines" not in refused(lade, "b?.csv")


@pytest.mark.parametrize(
    ("suffix", "texts"),
    [
        ("csv", ["id\n1\n", "id,z\n2,007\n", "id,z\n3,008\n"]),
        ("json", ['{"id":1}', '{"id":2,"z":"007"}', '{"id":3,"z":"008"}']),
    ],
)
def test_the_warning_of_a_new_column_says_that_add_is_for_the_next_files(lade, suffix, texts):
    first, second, third = (lade.file(f"{i}.{suffix}", text) for i, text in enumerate(texts))
    loaded(lade, first)
    said = loaded(lade, second)
    assert said.count('"z" is not loaded') == 1
    assert "--property extra_columns=add adds such columns only from the next files" in said
    loaded(lade, third, *ADD)
    assert values(lade, "coalesce(z, '')") == ["", "", "008"]
    lade.sql("TRUNCATE TABLE t")
    loaded(lade, f"?.{suffix}", *ADD)
    assert values(lade, "coalesce(z, '')") == ["", "007", "008"]


def test_the_alter_makes_no_text_of_a_column_that_may_fit(lade):
    doubles = "1 AS id, CAST(1.5 AS DOUBLE) AS v, CAST(1.5 AS DOUBLE) AS w"
    loaded(lade, parquet(lade, "a.parquet", doubles))
    name = parquet(lade, "b.parquet", "2 AS id, 9007199254740993 AS v, CAST(5 AS BIGINT) AS w")
    follow(lade, refused(lade, name), name)
    assert (types(lade)["v"], types(lade)["w"]) == ("STRING", "DOUBLE")
