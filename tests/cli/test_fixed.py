"""Fixed-width text: fields, lines as people save them, and a model in Python as the judge."""

import gzip
import json
import random

import pytest

TABLE = "CREATE TABLE t (id INT, name STRING, qty INT);"
LINES = ["  1Zoë    12", "  2 a b     ", "003       -4"]
ROWS = [("1", "Zoë", "12"), ("2", "a b", None), ("3", None, "-4")]
LINES = [line.ljust(12) for line in LINES]
TEXT = "\n".join(LINES) + "\n"
LENIENT = '"max_filter_ratio"="1", "strict_mode"="all"'


def statement(label="l", file="a.txt", table="t", clauses="", job=LENIENT, **properties):
    properties = {"widths": "3,5,4", **properties}
    pairs = ", ".join(f'"{key}"={json.dumps(value)}' for key, value in properties.items() if value)
    data = f'DATA INFILE("{file}") INTO TABLE {table} FORMAT AS "fixed" {clauses}'
    return f"LOAD LABEL {label} ({data} {pairs and f'PROPERTIES({pairs})'}) PROPERTIES({job})"


def load(lade, text, **options):
    """The rows that are loaded into a new table, and the rejects."""
    lade.file(options.get("file", "a.txt"), text)
    label = f"l{len(list(lade.home.glob('reports/*.json')))}"
    summary, table = lade.sql(
        f"DROP TABLE IF EXISTS t; {TABLE} {statement(label, **options)}; SELECT * FROM t"
    )[-2:]
    return [tuple(row) for row in table["rows"]], lade.report(summary)["rejects"]


RECORDS = "".join(LINES)
SAVED = {
    "plain": (TEXT, {}),
    "windows": ("\ufeff" + TEXT.replace("\n", "\r\n") + "\x1a", {}),
    "no last end": (TEXT[:-1] + "\x1a\x1a", {}),
    "joined": (TEXT.replace("\n", "\n\x1a\ufeff", 1), {}),
    "empty and blank lines": ("\n" + TEXT.replace("\n", "\n\n   \n" + " " * 12 + "\n"), {}),
    "more padding": (TEXT.replace("\n", "    \n"), {"widths": " 3, 5 ,4"}),
    "stripped": ("\n".join(line.rstrip() for line in LINES), {"pad_short_rows": "true"}),
    "framed": (f"HDR\n\n{TEXT}TRL3\n\x1a", {"skip_lines": "2", "skip_footer": "1"}),
    "latin": (TEXT.encode("cp1252"), {"encoding": "windows-1252"}),
    "utf-16": ((TEXT + "\x1a").encode("utf-16"), {"encoding": "UTF-16"}),
    "old mac": (TEXT.replace("\n", "\r"), {"line_delimiter": "\\r"}),
    "records": ("\ufeff" + RECORDS + "\r\n", {"record_length": "12"}),
    "ebcdic lines": (
        TEXT.replace("\n", "\x85").encode("cp037"),
        {"encoding": "IBM037", "line_delimiter": "\\xC285"},
    ),
    "ebcdic records": (
        "".join(line.ljust(20) for line in ["H", *LINES, "T"]).encode("cp037"),
        {"encoding": "IBM037", "record_length": "20", "skip_lines": "1", "skip_footer": "1"},
    ),
    "compressed": (gzip.compress(TEXT.encode()), {"file": "a.txt.gz"}),
}


def test_files_as_people_save_them_give_the_same_rows(lade):
    for name, (text, options) in SAVED.items():
        assert load(lade, text, **options) == (ROWS, []), name


def test_each_reject_names_its_cause(lade):
    lade.sql(TABLE)
    good = LINES[0] + "\n"
    for text, options, reason, hint in [
        (good + "  2ab\n", {}, "it has 5 characters of 12", "pad_short_rows"),
        (good + "  2ab", {}, "is short", "cut short"),
        ("Title\n" + good, {}, "is short", "skip_lines"),
        (good + "  2Zoë    1\n", {}, "is short", "widths count characters"),
        (good + "  2Zoë    1\n", {"pad_short_rows": "true"}, "is short", "count characters"),
        (good + "  2a\t1\n", {"pad_short_rows": "true"}, "is short", "tab"),
        (good + LINES[1] + "  x\n", {}, "text past its last field", "a width and a name"),
        (RECORDS, {}, "text past its last field", '"record_length"="12"'),
        (TEXT.replace("\n", "\r"), {}, "never the line delimiter", "CR alone"),
        (TEXT.replace("\n", "\x85"), {}, "text past its last field", "NEL"),
        (LINES[0] + "  2", {"record_length": "12"}, "is short", "another length"),
        (good.encode("cp1252"), {}, "not valid UTF-8", "windows-1252"),
        (RECORDS.encode("cp037"), {}, "not valid UTF-8", "EBCDIC"),
    ]:
        lade.file("a.txt", text)
        message = lade.refused(statement(job='"strict_mode"="all"', **options))
        assert "too many filtered rows: 1 of" in message, text
        assert reason in message and hint in message.split("hint:")[1], text


def test_what_would_lose_or_shift_records_is_refused(lade):
    lade.sql(TABLE)
    for text, options, words in [
        (RECORDS, {"skip_lines": "1"}, "record_length"),
        (RECORDS + "\n", {"skip_footer": "1"}, "record_length"),
        (RECORDS * 40_000, {}, "record_length"),
        (TEXT.replace("\n", "\r"), {"skip_footer": "1"}, "CR alone"),
        (TEXT, {"record_length": "12"}, "holds a line end"),
        (RECORDS.encode("cp037"), {"record_length": "12"}, "EBCDIC"),
        (RECORDS.encode("cp1252"), {"record_length": "12"}, "not valid UTF-8"),
        (TEXT.encode("utf-16"), {}, "UTF-16"),
        (TEXT, {"widths": None}, "needs the widths"),
        (TEXT, {"widths": "3,9"}, "2 widths for 3 fields"),
        *((TEXT, {"widths": bad}, "whole numbers") for bad in ["3,,4", "3,0,4", "3,5,4,", "1-3"]),
        (TEXT, {"record_length": "11"}, "record_length"),
        (TEXT, {"record_length": "12", "line_delimiter": "|"}, "no line delimiter"),
        (TEXT, {"enclose": "'"}, '"enclose"'),
    ]:
        lade.file("a.txt", text)
        assert words in lade.refused(statement(**options)), options
    separated = statement().replace("FORMAT", 'COLUMNS TERMINATED BY "," FORMAT')
    assert "no column separator" in lade.refused(separated)


def test_cells_are_spelt_as_in_csv(lade):
    lade.file("a.txt", "31.01.2026 1.204,50N/A   \n" + " " * 25 + "\n")
    options = {
        "widths": "10,9,3,3",
        "date_format": "%d.%m.%Y",
        "thousands_separator": ".",
        "null_format": "N/A",
        "empty_field_as_null": "false",
    }
    table = "CREATE TABLE t (day DATE, sum DECIMAL(9,2), a STRING, b STRING);"
    assert lade.rows(f"{table} {statement(**options)}; SELECT * FROM t") == [
        ("2026-01-31", "1204.50", None, "")
    ]
    assert "widths 10,9,3,3" in str(lade.sql("EXPLAIN " + statement(**options)))
    assert load(lade, " " * 12, skip_blank_rows="false") == ([(None, None, None)], [])


def test_rejects_are_replayed_as_lines(lade):
    bad = ["HDR", LINES[0], LINES[1].replace("2", "x"), LINES[2].replace("3", "y"), "TRL"]
    lade.file("a.txt", "".join(line.ljust(20) for line in bad).encode("cp037"))
    lade.sql(TABLE + statement(**SAVED["ebcdic records"][1]))
    lade.json("rejects", "l", "--output", "fix.txt")
    kept = (lade.work / "fix.txt").read_text()
    assert kept.splitlines()[1:] == [line.ljust(20) for line in bad[2:4]]
    lade.file("fix.txt", kept.replace("x", "2").replace("y", "3"))
    lade.json("replay", "l", "fix.txt")
    assert lade.rows("SELECT * FROM t") == ROWS


def test_table_functions_inference_and_stream_load(lade, server):
    lade.deliver("a.txt", "ID NAME  QTY\n" + TEXT.replace("003", "  3"))
    call = '"file_path"="a.txt", "format"="fixed", "widths"="3,5,4", "skip_lines"="1"'
    assert lade.rows(f"SELECT c1, c2, c3 FROM LOCAL({call})") == ROWS
    typed = f'SELECT sum(q) FROM LOCAL({call}, "csv_schema"="i:int;n:string;q:int")'
    assert lade.rows(typed) == [("8",)]

    widths = ["--property", "widths=3,5,4"]
    assert "skip_lines" in lade.run("infer", "a.txt", *widths).stdout
    flags = [*widths, "--property", "skip_lines=1"]
    lade.sql("CREATE TABLE own (id INT, name STRING, qty INT)")
    lade.json("load", "a.txt", "--into", "db.own", *flags)
    assert lade.rows("SELECT * FROM own") == ROWS
    lade.deliver("b.txt", "  4d       7\n")
    lade.deliver("c.txt", "  5e       8\n")
    lade.json("load", "b.txt", "--into", "db.made", "--create", "--key", "c3", *widths)
    lade.json("load", "c.txt", "--into", "db.made", *widths)
    assert lade.rows("SELECT * FROM made") == [("7", "4", "d"), ("8", "5", "e")]

    reply = server.push(" 1ab \n 2\n", format="fixed", widths="2,3", max_filter_ratio="0.5")
    assert (reply["NumberLoadedRows"], reply["NumberFilteredRows"]) == (1, 1)
    assert lade.rows("SELECT * FROM t") == [("1", "ab")]


def model(line, widths, pads):
    """The fields of a line that is not blank, or None if it is filtered."""
    total = sum(widths)
    may_pad = pads and "\t" not in line and len(line.encode()) != total
    if line[total:].strip(" ") or (len(line) < total and not may_pad):
        return None
    starts = [sum(widths[:i]) for i in range(len(widths))]
    return tuple(line[at : at + width].strip(" ") or None for at, width in zip(starts, widths))


@pytest.mark.parametrize("seed, threads", enumerate([1, 2, 3, 8]))
def test_random_lines_load_as_the_model_says(lade, seed, threads):
    rng = random.Random(seed)
    widths = [rng.randrange(1, 40) for _ in range(rng.randrange(3, 7))]
    pads, delimiter = seed % 2, ["\n", "\r\n", "<|>", "\n"][seed]
    letters = 'ab1    ",é€😀' * 20 + "\t"
    lengths = [sum(widths)] * 9 + [0, 1, sum(widths) - 1, sum(widths) + 1]
    lines = ["".join(rng.choices(letters, k=rng.choice(lengths))) for _ in range(6000)]
    lade.file("a.txt", delimiter.join(lines))
    options = {"widths": ",".join(map(str, widths)), "pad_short_rows": str(bool(pads))}
    columns = ", ".join(f"c{i} STRING" for i in range(len(widths)))
    clauses = f"({columns.replace(' STRING', '')}) SET (line = __LINE__)"
    sql = statement(clauses=clauses, line_delimiter="<|>" * (seed == 2), **options)
    summary, table = lade.sql(
        f"CREATE TABLE t ({columns}, line INT); {sql}; SELECT * FROM t", "--threads", threads
    )
    wanted = {n: model(line, widths, pads) for n, line in enumerate(lines, 1) if line.strip(" ")}
    assert table["rows"] == [[*row, str(n)] for n, row in wanted.items() if row]
    assert summary["filtered_rows"] == list(wanted.values()).count(None) > 0
