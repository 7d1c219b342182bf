"""What inference would lose without a property: Excel's text, JSON's booleans, and folders."""

import pytest


def load(lade, path, *properties):
    """The warning of a load that must succeed."""
    flags = [word for text in properties for word in ("--property", text)]
    done = lade.run("load", path, "--into", "db.t", "--create", "--quiet", *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def table(lade):
    return lade.rows("SELECT * FROM t ORDER BY k")


def columns(lade):
    return dict(row[:2] for row in lade.rows("DESC t"))


def script(lade, path):
    done = lade.run("infer", path, "--into", "db.t")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "cells, wanted",
    [
        (['="007"', '="0120"'], ["007", "0120"]),
        (['="7"', "8"], ["7", "8"]),
        (['"=""2026-01-31"""', '=""'], ["2026-01-31", ""]),
        (['="5"" nail"', '="a"&"b"', '="', "=A1"], ['5" nail', '="a"&"b"', '="', "=A1"]),
    ],
)
def test_excel_text_formula_gives_its_text(lade, cells, wanted):
    lade.file("a.csv", "k,code\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(cells)))
    assert '"code"' in load(lade, "a.csv")
    assert [code for _, code in table(lade)] == wanted
    assert columns(lade)["code"] == "STRING"


def test_a_script_unquotes_formulas_only_if_it_says_so(lade):
    lade.file("a.csv", 'k,code\n1,="007"\n')
    job = script(lade, "a.csv")
    assert '"unquote_excel_text" = "true"' in job
    lade.sql(job.replace('"unquote_excel_text" = "true"', '"trim" = "false"'))
    assert table(lade) == [("1", '="007"')]


@pytest.mark.parametrize("properties", [(), ('jsonpaths=["$.k","$.v"]',)])
@pytest.mark.parametrize("other", ['"maybe"', "1"])
def test_json_boolean_among_text_stays_a_word(lade, properties, other):
    values = [other] * 20 + ["true", "false", "1.50", "1E3", "-0"]
    lade.file("a.json", "".join(f'{{"k":{k},"v":{v}}}\n' for k, v in enumerate(values)))
    load(lade, "a.json", *properties)
    assert [v for _, v in lade.rows("SELECT * FROM t ORDER BY 1")] == [v.strip('"') for v in values]


def test_a_script_stores_booleans_as_digits_unless_it_says_otherwise(lade):
    lade.file("a.json", '{"k":1,"v":true,"b":true}\n{"k":2,"v":"maybe","b":false}\n')
    job = script(lade, "a.json")
    assert lade.rows(job + "SELECT v, b FROM t") == [("true", "1"), ("maybe", "0")]
    lade.sql('TRUNCATE TABLE t; LOAD LABEL l (DATA INFILE("a.json") INTO TABLE t)')
    assert lade.rows("SELECT v FROM t") == [("1",), ("maybe",)]


@pytest.fixture(params=["csv", "json", "parquet"])
def put(request, lade):
    """Writes a row of k and other text columns into a folder, and returns the file's path."""

    def write(folder, k, **texts):
        path = f"{folder}/a.{request.param}"
        form = {"csv": "csv_with_names"}.get(request.param, request.param)
        values = "".join(f", '{text}' AS {name}" for name, text in texts.items())
        (lade.work / folder).mkdir(parents=True)
        lade.sql(f'SELECT {k} AS k{values} INTO OUTFILE "{path}" FORMAT AS {form}')
        return path

    write.all = f"d/**/*.{request.param}"
    return write


def test_folders_become_columns_and_fill_them_later(lade, put):
    put("d/day=2026-01-01/n=1/zip=007", 1)
    put("d/day=__HIVE_DEFAULT_PARTITION__/n=2/zip=120", 2)
    assert load(lade, put.all) == ""
    assert list(columns(lade).items())[1:] == [("day", "DATE"), ("n", "BIGINT"), ("zip", "STRING")]
    assert load(lade, put("d/day=2026-01-03/n=3/zip=9", 3)) == ""
    assert table(lade) == [
        ("1", "2026-01-01", "1", "007"),
        ("2", None, "2", "120"),
        ("3", "2026-01-03", "3", "9"),
    ]


def test_escapes_in_folders_are_decoded(lade, put):
    put("d/town=Elm%20Bay", 1)
    put("d/town=a+b%2F%C3%A9 5%", 2)
    job = script(lade, put.all)
    assert '"town"' in load(lade, put.all)
    assert table(lade) == [("1", "Elm Bay"), ("2", "a+b/é 5%")]
    lade.sql("DROP TABLE t")
    job = job.replace("LOAD LABEL db.", "LOAD LABEL db.again_")
    lade.sql(job.replace('"decode_path_values" = "true"', '"compress_type" = "plain"'))
    assert table(lade)[0] == ("1", "Elm%20Bay")


@pytest.mark.parametrize("value", ["%E9", "a%00b"])
def test_escapes_that_give_no_text_are_kept(lade, value):
    lade.file(f"town={value}/a.csv", "k\n1\n")
    assert "are kept" in load(lade, "*/a.csv")
    assert table(lade) == [("1", value)]
    assert "give no UTF-8" in lade.refused(
        """SELECT * FROM LOCAL("file_path" = "*/a.csv", "format" = "csv",
        "path_partition_keys" = "town", "decode_path_values" = "true")"""
    )


def test_a_folder_that_differs_from_its_column_gets_its_own(lade, put):
    put("d/town=Oslo", 1, town="Oslo")
    put("d/town=Bern", 2, town="Biel")
    assert '"town_folder"' in load(lade, put.all)
    load(lade, put("d/town=Graz", 3, town="Graz"))
    assert table(lade) == [("1", "Oslo", "Oslo"), ("2", "Biel", "Bern"), ("3", "Graz", "Graz")]


def test_a_folder_that_repeats_its_column_is_not_loaded_twice(lade, put):
    put("d/k=1/town=Elm%20Bay", 1, town="Elm Bay")
    assert load(lade, put.all) == ""
    assert 'no column for the folders "town"' in load(lade, put("d/town=Bern", 2, town="Biel"))
    assert table(lade) == [("1", "Elm Bay"), ("2", "Biel")]


def test_folders_that_are_not_loaded_are_named(lade):
    lade.file("d/day=1/a.csv", "k\n1\n")
    lade.file("d/b.csv", "k\n2\n")
    assert 'only some files have are not loaded: "day"' in load(lade, "d/**/*.csv")
    lade.file("e/day=1/a.csv", "k\n3\n")
    assert 'no column for the folders "day"' in load(lade, "e/*/*.csv")
    assert table(lade) == [("1",), ("2",), ("3",)]


def test_a_path_key_needs_its_path_column(lade):
    lade.file("day=1/a.csv", "1\n")
    said = lade.refused(
        """SELECT * FROM LOCAL("file_path" = "*/a.csv", "format" = "csv",
        "path_partition_keys" = "number", "path_key.numbr" = "day")"""
    )
    assert 'Did you mean "number"' in said


def test_files_without_a_header_take_their_folders_too(lade):
    for n in (1, 2):
        lade.file(f"n={n}/a.csv", f"{n},2.5\n{n},3.5\n")
        load(lade, f"n={n}/a.csv")
    assert lade.rows("SELECT c1, n FROM t") == [("1", "1")] * 2 + [("2", "2")] * 2


def test_later_folders_are_held_to_the_table(lade, put):
    load(lade, put("d/zip=120", 1))
    done = lade.run("load", put("d/zip=007", 2), "--into", "db.t")
    assert done.returncode == 1 and "ALTER TABLE" in done.stderr
    load(lade, put("d/zip=9/town=Oslo", 3), "extra_columns=add")
    assert table(lade) == [("1", "120", None), ("3", "9", "Oslo")]


def test_later_files_keep_their_formulas_and_booleans(lade):
    lade.file("a.csv", "k,v\n1,maybe\n")
    lade.file("b.json", '{"k":2,"v":true}\n')
    lade.file("c.csv", 'k,v\n3,="007"\n')
    for name in ("a.csv", "b.json", "c.csv"):
        load(lade, name)
    assert table(lade) == [("1", "maybe"), ("2", "true"), ("3", "007")]
