"""SELECT INTO OUTFILE, and loading its files back."""

import csv
import json
import random

import pytest

PIECES = [
    ",",
    "\t",
    "|",
    ";",
    "||",
    '"',
    "'",
    "\n",
    "\r",
    "\r\n",
    "\\N",
    "\\",
    "N",
    " ",
    "é😀",
    "\ufeff",
    "\0",
    "ab",
]


@pytest.fixture
def texts(lade):
    """The rows of t, which u is like."""
    rng = random.Random(5)

    def text():
        return rng.choice([None, *["".join(rng.choices(PIECES, k=rng.randrange(4)))] * 9])

    rows = [(text(), str(n), text()) for n in range(1500)]
    lade.file("in.json", "".join(json.dumps(dict(zip("anb", row))) + "\n" for row in rows))
    lade.sql(
        """CREATE TABLE t (a STRING, n INT, b STRING); CREATE TABLE u LIKE t;
        LOAD LABEL fill (DATA INFILE("in.json") INTO TABLE t)"""
    )
    return rows


def round_trip(lade, path, clauses, storage="", query="SELECT * FROM t"):
    """Loads u as the export says that it should be."""
    result = lade.sql(f'{query} INTO OUTFILE "{path}" {clauses}')[-1]
    told = dict(zip(result["columns"], result["rows"][0]))
    data = f'DATA INFILE("{told["URL"]}") INTO TABLE u {told["LoadWith"]}'
    lade.sql(f"LOAD LABEL back ({data}) {storage}")
    return told


@pytest.mark.parametrize(
    "clauses",
    [
        "",
        "FORMAT AS json",
        'FORMAT AS csv_with_names PROPERTIES ("column_separator"=",", "with_bom"="true")',
        'FORMAT AS csv_with_names_and_types PROPERTIES ("line_delimiter"="\\r\\n")',
        'PROPERTIES ("column_separator"="auto")',
        'PROPERTIES ("column_separator"="||", "line_delimiter"="|;")',
        'PROPERTIES ("column_separator"="aba", "enclose"="\'")',
        """PROPERTIES ("column_separator"='"')""",
    ],
)
def test_any_text_survives(lade, texts, clauses):
    round_trip(lade, "out/t_", clauses)
    assert lade.rows("SELECT * FROM u ORDER BY n") == texts


def test_a_lone_column_keeps_its_empty_strings(lade, texts):
    lade.sql("DROP TABLE u; CREATE TABLE u (a STRING)")
    round_trip(lade, "a.csv", "", query="SELECT a FROM t ORDER BY n")
    assert lade.rows("SELECT * FROM u") == [row[:1] for row in texts]


def test_large_results_go_to_s3_in_several_files(lade, texts, bucket):
    query = "SELECT repeat('x', 9000), n, b FROM t"
    properties = f'PROPERTIES ("max_file_size"="12MB", {bucket.login()})'
    told = round_trip(
        lade, f"{bucket.url}/out/t_", properties, f"WITH S3 ({bucket.login()})", query
    )
    assert told["FileNumber"] == "2"
    assert lade.rows("SELECT length(a), n, b FROM u ORDER BY n") == [
        ("9000", *row[1:]) for row in texts
    ]


def test_a_file_is_replaced_only_on_request(lade):
    path = lade.file("out.csv", "mine\n")
    assert "overwrite" in lade.refused('SELECT 1 INTO OUTFILE "out.csv"')
    replace = 'SELECT 1 INTO OUTFILE "out.csv" PROPERTIES ("overwrite"="true")'
    lade.sql(replace, command="check")
    assert path.read_text() == "mine\n"
    lade.sql(replace)
    assert path.read_text() == "1\n"


def test_a_spreadsheet_finds_no_formula(lade):
    query = "SELECT '=1+1' AS `@a`, ' -2' AS b, -2 AS c, 'x,=1' AS d, NULL AS e"
    lade.sql(
        f'{query} INTO OUTFILE "s.csv" FORMAT AS csv_with_names PROPERTIES ("spreadsheet"="true")'
    )
    with open(lade.work / "s.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'@a", *"bcde"], ["'=1+1", "' -2", "-2", "x,=1", ""]]
