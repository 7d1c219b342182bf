"""Where inference finds the header and the rows of a CSV file, and what it calls the columns."""

import re
import shlex

import pytest

N = None
NUMBERED = ["c1", "c2"]
STOCK = [("A1", "4"), ("B2", "5")]


def load(lade, *arguments):
    done = lade.run("load", *arguments, "--into", "db.t", "--create", "--quiet")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("warning:") <= 1, done.stderr
    return done.stderr


def table(lade, name="t"):
    result = lade.json("run", "-e", f"SELECT * FROM db.{name}")[-1]
    return result["columns"], lade.rows(f"SELECT * FROM db.{name}")


def flags_in(text):
    words = shlex.split(text[text.index("--property") :])
    return words[: 2 * words.count("--property")]


# The file, its columns and rows, and a part of the warning ("" for none).
SHAPES = {
    "codes that are their labels": (
        "Nurse,Nurse\nPorter,Porter\nCook,Cook\n",
        NUMBERED,
        [("Nurse", "Nurse"), ("Porter", "Porter"), ("Cook", "Cook")],
        "looks like a row",
    ),
    "dates": (
        "3/14/2021,rye\n3/15/2021,oat\n",
        NUMBERED,
        [("2021-03-14", "rye"), ("2021-03-15", "oat")],
        "looks like a row",
    ),
    "times and NaN": (
        "1:00:00,NaN\n2:00:00,NaN\n3:00:00,6.5\n",
        NUMBERED,
        [("1:00:00", "NaN"), ("2:00:00", "NaN"), ("3:00:00", "6.5")],
        "looks like a row",
    ),
    "codes": ("AB-12\nCD-345\nEF-67\n", ["c1"], [("AB-12",), ("CD-345",), ("EF-67",)], '"c1"'),
    "a value that recurs": (
        "Ann;F\nBob;M\nEve;F\nIda;F\n",
        NUMBERED,
        [("Ann", "F"), ("Bob", "M"), ("Eve", "F"), ("Ida", "F")],
        "looks like a row",
    ),
    "a name that is a value once": (
        "name,type\nname,text\nage,int\n",
        ["name", "type"],
        [("name", "text"), ("age", "int")],
        "may be a row",
    ),
    "years above years": (
        "land,2019,2020\nNO,2015,2018\nSE,2017,2021\n",
        ["land", "2019", "2020"],
        [("NO", "2015", "2018"), ("SE", "2017", "2021")],
        "may be a row",
    ),
    "numbered names above codes": (
        "Q1,Q2\nA1,B2\nA2,B1\n",
        ["q1", "q2"],
        [("A1", "B2"), ("A2", "B1")],
        "may be a row",
    ),
    "a first row like a title": (
        "ann,,\nbob,3,4\ncarl,5,6\n",
        ["c1", "c2", "c3"],
        [("ann", N, N), ("bob", "3", "4"), ("carl", "5", "6")],
        "line 1 looks like a row",
    ),
    "first rows like comments": (
        "#f00,1\n#0f0,2\nred,3\nblue,4\n",
        NUMBERED,
        [("#f00", "1"), ("#0f0", "2"), ("red", "3"), ("blue", "4")],
        "line 1 looks like a row",
    ),
    "quotes, CR and a blank row": (
        '1,"a, b"\r\r2,c\r',
        NUMBERED,
        [("1", "a, b"), ("2", "c")],
        "looks like a row",
    ),
    "a sparse first row": (
        "1,,\n2,a,b\n3,c,d\n",
        ["c1", "c2", "c3"],
        [("1", "", ""), ("2", "a", "b"), ("3", "c", "d")],
        "looks like a row",
    ),
    "a comment above rows": ("# by me, today, at 9\nA1,4\nB2,5\n", NUMBERED, STOCK, "# by me"),
    "spaces after commas": ("A1, 4\nB2, 5\n", NUMBERED, STOCK, "looks like a row"),
    "rows that end in a separator": ("A1|4|\nB2|5|\n", NUMBERED, STOCK, "looks like a row"),
    "decimal commas": ("1,5;2\n2,5;3\n", NUMBERED, [("1.50", "2"), ("2.50", "3")], "like a row"),
    "years": ("town,1990,1991\nElm,4,5\n", ["town", "1990", "1991"], [("Elm", "4", "5")], ""),
    "dates above numbers": (
        "town,1/22/20\nElm,4\n",
        ["town", "1/22/20"],
        [("Elm", "4")],
        "",
    ),
    "only words": ("Ann,Oslo\nBob,Rome\n", ["ann", "oslo"], [("Bob", "Rome")], '"ann", "oslo"'),
    "a comment": ("# depot: Elmby, north\nsku,qty\nA1,4\nB2,5\n", ["sku", "qty"], STOCK, "# depot"),
    "a header like a comment": ("#sku,qty\nA1,4\nB2,5\n", ["#sku", "qty"], STOCK, ""),
    "a wide title": (
        "Made on 2 May, at 9, by me\nsku,qty\nA1,4\nB2,5\n",
        ["sku", "qty"],
        STOCK,
        "Made",
    ),
    "a title and a gap": ("Stock,May\n\nsku,qty\nA1,4\nB2,5\n", ["sku", "qty"], STOCK, "Stock,May"),
    "blank names": (
        "town,,,size\nElm,north,rye,big\nBrill,south,oat,small\n",
        ["town", "c2", "c3", "size"],
        [("Elm", "north", "rye", "big"), ("Brill", "south", "oat", "small")],
        '"c2", "c3"',
    ),
    "pandas": (",qty\nA1,4\nB2,5\n", ["c1", "qty"], STOCK, '"c1"'),
    "R": ('"qty"\n"A1",4\n"B2",5\n', ["c1", "qty"], STOCK, "one name short"),
    "R with spaces": (
        '"a" "b"\n"1" 4 "x y"\n"2" 5 "z"\n',
        ["c1", "a", "b"],
        [("1", "4", "x y"), ("2", "5", "z")],
        "split",
    ),
    "doubled names": (
        "id,Note,note,note_2\n1,a,b,c\n",
        ["id", "note", "note_3", "note_2"],
        [("1", "a", "b", "c")],
        '"note_3"',
    ),
    "reserved names": (
        "__DORIS_DELETE_SIGN__,__file__\n1,2\n",
        ["c__doris_delete_sign__", "c__file__"],
        [("1", "2")],
        '"c__file__"',
    ),
    "a separator after each row": ("sku,qty\nA1,4,\nB2,5,\n", ["sku", "qty"], STOCK, ""),
    "a separator after each line": ("sku,qty,\nA1,4,\nB2,5,\n", ["sku", "qty"], STOCK, ""),
    "a separator after the header": ("sku,qty,\nA1,4\nB2,5\n", ["sku", "qty"], STOCK, "padded"),
    "a separator after one row": (
        "sku,qty\nA1,4\nB2,5,\nC3,6\n",
        ["sku", "qty"],
        [*STOCK, ("C3", "6")],
        "padded",
    ),
    "a remark after one row": (
        "A1,4\nB2,5,new\nC3,6\n",
        ["c1", "c2", "c3"],
        [("A1", "4", N), ("B2", "5", "new"), ("C3", "6", N)],
        'NULL for "c3"',
    ),
    "values after the last name": (
        "sku,qty,\nA1,4,\nB2,5,new\n",
        ["sku", "qty", "c3"],
        [("A1", "4", ""), ("B2", "5", "new")],
        '"c3"',
    ),
    "short rows": (
        "sku,qty,note\nA1,4\nB2,5,new\nC3,6,old\n",
        ["sku", "qty", "note"],
        [("A1", "4", N), ("B2", "5", "new"), ("C3", "6", "old")],
        'NULL for "note"',
    ),
    "sep=": ("sep=~\nsku~qty\nA1~4\nB2~5\n", ["sku", "qty"], STOCK, ""),
    "sep= without a header": ('"sep=;"\r\nA1;4\r\nB2;5\r\n', NUMBERED, STOCK, "line 2"),
    "aligned": ("sku  qty\r\n A1    4 \r\n B2    5\r\n", ["sku", "qty"], STOCK, 'split at " "'),
    "words with spaces": (
        "full name\nAnn Lee\nBo Ek\n",
        ["full_name"],
        [("Ann Lee",), ("Bo Ek",)],
        "",
    ),
    "quotes as text": (
        'n\tsize\n1\t"big" nail\n2\t5"\n',
        ["n", "size"],
        [("1", '"big" nail'), ("2", '5"')],
        "quotes",
    ),
    "one column with a NULL": ('qty\n4\n""\n5\n', ["qty"], [("4",), (N,), ("5",)], ""),
    "a row without a value": ("sku,qty\nA1,4\n,\nB2,5\n", ["sku", "qty"], STOCK, "1 row without"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_loads_is_pinned_and_is_found_again(lade, shape):
    data, columns, rows, warning = SHAPES[shape]
    said = load(lade, lade.file("a.csv", data))
    assert warning in said if warning else not said, said
    assert table(lade) == (columns, rows)
    lade.sql(lade.run("infer", "a.csv", "--into", "db.u").stdout)
    assert table(lade, "u") == (columns, rows)
    load(lade, lade.file("b.csv", data))
    assert lade.rows("SELECT * FROM t") == rows + rows


@pytest.mark.parametrize(
    "data, columns, rows",
    [
        ("10,20\n1,2\n", ["10", "20"], [("1", "2")]),
        ("Ann,Oslo\nBob,Rome\n", NUMBERED, [("Ann", "Oslo"), ("Bob", "Rome")]),
        ("Staff,May\n\nName,City\nAnn,Oslo\n", ["name", "city"], [("Ann", "Oslo")]),
        ("Town,Elm\nYear,2020\n\nsku,qty\nA1,4\nB2,5\n", ["sku", "qty"], STOCK),
        ("a,b\n1,2,3\n4,5,6\n", ["a", "b", "c3"], [("1", "2", "3"), ("4", "5", "6")]),
        ("sku,qty\nA1,4\nB2,5\nTotal,9\n", ["sku", "qty"], STOCK),
        ("Stock\nsku,qty\nA1,4\nB2,5\nTotal,9\n", ["sku", "qty"], STOCK),
        ("sku,qty\nA1,4\nB2,5\nSource: the depot\n", ["sku", "qty"], STOCK),
        (
            "Ann,n/a,unknown\nBo,3,4\n",
            ["c1", "c2", "c3"],
            [("Ann", "n/a", "unknown"), ("Bo", "3", "4")],
        ),
        (
            "Oslo,1985,2010\nRome,3100,950\nBern,870,4400\n",
            ["c1", "c2", "c3"],
            [("Oslo", "1985", "2010"), ("Rome", "3100", "950"), ("Bern", "870", "4400")],
        ),
        (
            "Ek,,\nLee,Ann,Oslo\nKhan,Bo,Rome\n",
            ["c1", "c2", "c3"],
            [("Ek", "", ""), ("Lee", "Ann", "Oslo"), ("Khan", "Bo", "Rome")],
        ),
        ("name\nEk, Bo\nLee, Ann\n", ["name"], [("Ek, Bo",), ("Lee, Ann",)]),
        (
            "Ann,Oslo\nid,qty,price\n1,2,3\n4,5,6\n",
            ["c1", "c2", "c3"],
            [("Ann", "Oslo", N), ("id", "qty", "price"), ("1", "2", "3"), ("4", "5", "6")],
        ),
        ("sku,qty\nA1,4\n,\n", ["sku", "qty"], [("A1", "4"), ("", N)]),
    ],
)
def test_the_hint_leads_to_the_other_shape(lade, data, columns, rows):
    hint = load(lade, lade.file("a.csv", data)).split("hint:")[1]
    lade.sql("DROP TABLE t")
    load(lade, "a.csv", *flags_in(hint))
    assert table(lade) == (columns, rows)


def test_a_hint_about_a_column_costs_no_first_row(lade):
    said = load(lade, lade.file("a.csv", "1:00,NaN\n2:00,NaN\n3:00,61.5\n4:00,62.5\n"))
    assert re.search(r"header=true.*\nhint:", said)
    for flags in (flags_in(said.split("hint:")[1]), ["--property", "null_format=NaN"]):
        lade.sql("DROP TABLE t")
        load(lade, "a.csv", *flags)
        assert lade.rows("SELECT count(*), count(c2) FROM t") == [("4", "2")]


@pytest.mark.parametrize(
    "data, want",
    [
        ("n,name,qty\n1,Ann,4\n2,Oak, Ash,5\n3,Bo,6\n", "must be quoted"),
        ("name,qty\nAnn,4\nBo,1,204\nEve,6\n", "must be quoted"),
        ("price\n1,5\n2,5\n", "must be quoted"),
        ("name,city\nAnn,Oslo, Norway\nBob,Rome, Italy\n", "must be quoted"),
        ("n,name,qty\n1,Ann,4\n2,5\n3,Bo,6\n", "fewer fields"),
        ("n,name,qty\n1,Ann,4\n2,Bo,5\n3,Ev", "fewer fields"),
    ],
)
def test_rows_that_may_be_shifted_or_cut_are_refused(lade, data, want):
    done = lade.run("load", lade.file("a.csv", data), "--into", "db.t", "--create")
    assert done.returncode == 1 and want in done.stderr, done.stderr


@pytest.mark.parametrize(
    "data, rows",
    [
        ('n,size\n1,"big" nail\n', [("1", '"big" nail')]),
        ("sum\n1,5\n2,7\n", [("1.50",), ("2.70",)]),
    ],
)
def test_the_hint_of_a_refusal_leads_to_the_table(lade, data, rows):
    done = lade.run("load", lade.file("a.csv", data), "--into", "db.t", "--create")
    assert done.returncode == 1
    load(lade, "a.csv", *flags_in(done.stderr))
    assert table(lade)[1] == rows


@pytest.mark.parametrize(
    "data", ["id,v,w\n1,a\n2,b\n", "id,v,w\n1,a,x\n2,b\n", "u,v,w\nx,a\ny,b\n"]
)
def test_rows_are_not_offered_as_a_footer(lade, data):
    said = load(lade, lade.file("a.csv", data))
    assert "padded" in said and "skip_footer" not in said


def test_no_hint_cuts_the_footer_of_one_file_from_all(lade):
    lade.file("d/a.csv", "id,v\n1,2\n3,4\nTotal,6\n")
    lade.file("d/b.csv", "id,v\n5,6\n7,8\n")
    refusal = lade.run("load", "d/*.csv", "--into", "db.t", "--create", "--key", "id").stderr
    for said in (refusal, load(lade, "d/*.csv")):
        assert "on its own" in said and "skip_footer=1" not in said


def test_the_title_of_one_file_costs_another_no_row(lade):
    lade.file("d/a.csv", "# stock\n1,2\n3,4\n")
    lade.file("d/b.csv", "5,6\n7,8\n")
    assert "skip_lines" not in lade.run("infer", "d/*.csv").stdout


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("above", ["2,6\n3,7\n4,8\n", "Stock\n"])
def test_lines_above_the_header_of_any_file_are_told_of(lade, is_later, above):
    lade.file("d/a.csv", "id,v\n1,5\n")
    if is_later:
        load(lade, "d/a.csv")
    lade.file("d/b.csv", above + "id,v\n5,7\n")
    said = lade.run("load", "d/*.csv", "--into", "db.t", "--create").stderr
    assert f'passed over, from "{above.split()[0]}" on' in said
    assert ("line 1 looks like a row, but is not loaded" in said) == ("," in above)


def test_a_later_file_without_a_header_keeps_a_sparse_first_row(lade):
    load(lade, lade.file("a.csv", "ann,1,2\nbob,3,4\n"))
    assert not load(lade, lade.file("b.csv", "carl,,\ndan,5,6\neve,7,8\n"))
    assert ("carl", N, N) in lade.rows("SELECT * FROM t")


def test_a_row_without_its_key_is_not_answered_with_sql(lade):
    lade.file("a.csv", "id,n\n1,a\n,b\n")
    said = lade.run("load", "a.csv", "--into", "db.t", "--create", "--key", "id").stderr
    assert "max_filter_ratio=1\n" in said and "SET" not in said


def test_files_are_united_by_name(lade):
    lade.file("d/a.csv", "k,v,old\n1,a,3\n")
    lade.file("d/b.csv", "k\nnew;V;k\n7;b;2\n8;c;3\n")
    assert '"old", "new"' in load(lade, "d/*.csv")
    assert table(lade) == (
        ["k", "v", "old", "new"],
        [("1", "a", "3", N), ("2", "b", N, "7"), ("3", "c", N, "8")],
    )
    lade.file("d/c.csv", "4,d,5\n")
    done = lade.run("load", "d/*.csv", "--into", "db.u", "--create")
    assert done.returncode == 1 and "c.csv" in done.stderr


def test_a_later_file_that_lacks_a_column_is_asked_about(lade):
    load(lade, lade.file("a.csv", ",v,w\n1,a,3\n"))
    done = lade.run("load", lade.file("b.csv", ",v\n2,b\n"), "--into", "db.t")
    assert done.returncode == 1 and 'column "w"' in done.stderr, done.stderr
    load(lade, "b.csv", *flags_in(done.stderr))
    assert lade.rows("SELECT * FROM t") == [("1", "a", "3"), ("2", "b", N)]


def test_a_script_reads_no_new_shape_unless_it_says_so(lade):
    lade.file("a.csv", ",qty\nA1,4,\n")
    script = """LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t FORMAT AS "csv_by_name"
                PROPERTIES("unique_names"="{}", "unnamed_fields"="{}"))"""
    lade.sql("CREATE TABLE t (c1 STRING, qty INT)")
    for names, fields, want in [("false", 1, 'column "c1"'), ("true", 0, "expected 2 fields")]:
        done = lade.run("run", "--database", "db", "-e", script.format(names, fields))
        assert done.returncode == 1 and want in done.stderr, done.stderr
    lade.sql(script.format("true", 1))
    assert lade.rows("SELECT * FROM t") == [("A1", "4")]


def test_a_later_file_without_a_header_goes_by_the_numbers_of_the_columns(lade):
    load(lade, lade.file("a.csv", "Ann,x1\nBob,x2\n"), "--key", "c2")
    load(lade, lade.file("b.csv", "Eve;y\n"), "--key", "c2")
    assert lade.rows("SELECT c1, c2 FROM t") == [("Ann", "x1"), ("Bob", "x2"), ("Eve", "y")]


@pytest.mark.parametrize(
    "data, columns",
    [
        ('{"": 1, "n": 2}', ["unnamed", "n"]),
        ('{"A": 1, "a": 2}', ["a_2", "a"]),
        ('{"a b": 1, "a_b": 2}', ["a_b_2", "a_b"]),
        ('{"__DORIS_DELETE_SIGN__": 1, "q\\"": 2}', ["c__doris_delete_sign__", 'q"']),
    ],
)
def test_json_keys_get_usable_names(lade, data, columns):
    assert f'"{columns[0]}"' in load(lade, lade.file("a.json", data), "--key", columns[0])
    assert table(lade) == (columns, [("1", "2")])
    assert not load(lade, lade.file("b.json", data.replace("1", "3")))
    assert lade.rows("SELECT * FROM t") == [("1", "2"), ("3", "2")]


def test_names_suit_postgres(lade, pg):
    first, last = (f"{'é' * 40} {word}" for word in ("first", "last"))
    lade.file("a.csv", f"xmin,{first},{last}\n1,2,3\n")
    lade.file("b.csv", f"{last},XMIN,{first}\n6,4,5\n")
    assert '"xmin_"' in load(lade, "a.csv", "--key", "xmin")
    assert not load(lade, "b.csv", "--key", "xmin")
    assert lade.rows("SELECT * FROM t ORDER BY xmin_") == [("1", "2", "3"), ("4", "5", "6")]
