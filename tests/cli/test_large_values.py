"""Large computed values and slow expressions take bounded memory, and can be stopped."""

import json
import subprocess
import time

import pytest
from test_limits import cap  # noqa: F401

SOON = 15
ROWS = 600
BIG = "repeat(x, 500000)"
SLOW = {
    "backtracking": ("a" * 200_000 + "\n", "x REGEXP '(a|b)*[cd]'"),
    "scanning": ("a" * 1_000_000 + "\n", "x REGEXP '(?=a*+[cd])'"),
    "rows at the match limit": (("a" * 40 + "b\n") * 2000, "x REGEXP '^(a+)+$'"),
    "a pattern without room for callouts": (
        "a" * 1_000_000 + "\n",
        f"x REGEXP 'a*+[cd]|{'b' * 12_000}'",
    ),
    "like": (("a" * 1_000_000 + "\n") * 20, "x LIKE concat('%', left(x, 500000), '_b%')"),
    "a constant": ("a\n", "repeat('a', 200000) REGEXP '(a|b)*[cd]'"),
    "a constant that scans": ("a\n", r"repeat('a', 200000) REGEXP '\\X*+[bc]'"),
    "many arguments": ("a" * 1_000_000 + "\n", f"md5({'x, ' * 50_000}x) = ''"),
}


@pytest.fixture
def capped(lade, cap):  # noqa: F811
    lade.sql("CREATE TABLE t (id INT, v STRING); CREATE TABLE s (id INT, x STRING)")
    lade.file("a.csv", "".join(f"{n}\tab\n" for n in range(ROWS)))
    lade.sql('LOAD LABEL s (DATA INFILE("a.csv") INTO TABLE s)')
    lade.prefix = cap
    return lade


def load(clauses, properties='"max_filter_ratio" = "1"'):
    return f'LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t {clauses}) PROPERTIES ({properties})'


@pytest.mark.parametrize("content, condition", SLOW.values(), ids=SLOW)
def test_a_slow_condition_stops_at_the_timeout(capped, content, condition):
    capped.file("a.csv", content)
    started = time.monotonic()
    said = capped.refused(load(f"(x) SET (v = {condition})", '"timeout" = "1"'))
    assert "timeout" in said and time.monotonic() - started < SOON


@pytest.mark.parametrize(
    "text, pattern, want",
    [
        ("repeat('a b ', 5000)", "^(?:a|b| |{})*$", "1"),
        ("concat('w001999', space(300000))", "{}", "1"),
        ("space(300)", "(*UCP){}", "0"),
    ],
)
def test_a_pattern_of_thousands_of_words_matches_long_text(lade, text, pattern, want):
    words = "|".join(f"w{n:06}" for n in range(2000))
    assert lade.rows(f"SELECT {text} REGEXP '{pattern.format(words)}'") == [(want,)]


def test_a_slow_condition_stops_at_cancel_load(capped):
    capped.file("a.csv", SLOW["backtracking"][0])
    statement = load(f"(x) PRECEDING FILTER {SLOW['backtracking'][1]} SET (v = x)")
    with capped.start("run", "--database", "db", "-e", statement) as process:
        capped.await_status("db.l", state="LOADING")
        capped.sql('CANCEL LOAD WHERE LABEL = "l"')
        assert process.wait(SOON) == 1


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT {} FROM s",
        "SELECT count(*) FROM s WHERE {}",
        "SELECT max({}) FROM s",
        "SELECT 1 FROM s JOIN (SELECT id AS k FROM s) o ON ({}) = k",
        "DELETE FROM s WHERE {}",
    ],
)
def test_a_slow_statement_stops_at_sigterm(capped, statement):
    slow = statement.format("repeat(x, 100000) REGEXP '(a|b)*[cd]'")
    with capped.start("run", "--database", "db", "-e", f"SELECT 'started'; {slow}") as process:
        assert process.stdout.readline()
        time.sleep(0.2)
        process.terminate()
        assert process.wait(SOON) == 1
        assert "interrupted" in process.stderr.read()
    assert capped.rows("SELECT count(*) FROM s") == [(str(ROWS),)]


def test_slices_keep_every_row_and_reject_in_order(capped):
    """Slices shrink and grow with the sizes. Every seventh line is cut, every fifth no number."""
    sizes = [6_000_000 if n % 97 == 1 else 400_000 if n % 200 < 50 else n for n in range(ROWS)]
    lines = [
        f"{n}" if n % 7 == 0 else f"{'x' if n % 5 == 0 else n}\t{size}"
        for n, size in enumerate(sizes)
    ]
    capped.file("a.csv", "\n".join(lines))
    properties = '"max_filter_ratio" = "1", "strict_mode" = "true"'
    summary = capped.load(load("(id, n) SET (v = length(repeat('ab', n)))", properties))
    good = [(str(n), str(2 * size)) for n, size in enumerate(sizes) if n % 7 and n % 5]
    assert capped.rows("SELECT * FROM t") == good
    assert (summary["read_rows"], summary["filtered_rows"]) == (ROWS, ROWS - len(good))
    capped.json("rejects", "db.l", "--output", "bad")
    bad = [line for n, line in enumerate(lines) if n % 7 == 0 or n % 5 == 0]
    assert (capped.work / "bad").read_text().splitlines() == bad


@pytest.mark.parametrize(
    "query, want",
    [
        (f"SELECT sum(length({BIG})) FROM s", ROWS * 10**6),
        (f"SELECT count(*) FROM s WHERE left({BIG}, 2) = 'ab' AND id % 2 = 1", ROWS // 2),
        (f"SELECT sum(length(b)) FROM (SELECT {BIG} AS b FROM s) big", ROWS * 10**6),
        (f"SELECT left(max(concat(1000 + id, {BIG})), 4) FROM s", 999 + ROWS),
        (
            "SELECT count(*) FROM s a JOIN s b ON a.id + length(repeat(a.x, 500000)) = b.id + 1e6",
            ROWS,
        ),
        (f"DELETE FROM s WHERE length({BIG}) + id > 1000009; SELECT max(id) FROM s", 9),
    ],
)
def test_large_values_do_not_add_up_in_a_query(capped, query, want):
    assert capped.rows(query) == [(str(want),)]


def test_long_rows_are_sorted_with_short_ones(capped):
    value = "concat(1000 + id * 7 % 600, repeat(x, if(id > 300, 20000, 1)))"
    rows = capped.rows(f"SELECT left(b, 4) FROM (SELECT {value} AS b FROM s ORDER BY b DESC) big")
    assert rows == [(str(n),) for n in range(1599, 999, -1)]


def test_a_constant_counts_for_each_row(capped):
    capped.sql("CREATE TABLE u (id INT, v STRING) UNIQUE KEY (id)")
    statement = load("(n, x) SET (id = 1, v = repeat('a', 1000000))").replace("TABLE t", "TABLE u")
    assert capped.sql(statement, command="check")[0]["loaded_rows"] == ROWS


def test_a_row_that_needs_too_much_fails_its_load_with_a_way_on(capped):
    capped.file("a.csv", "1\t1\n2\t50000000\n")
    statement = load("(id, n) SET (v = length(concat(space(n), 'x')))")
    said = capped.refused(statement)
    assert "a row needs more than 80 MiB" in said and 'a.csv", line 2' in said
    assert capped.rows("SELECT * FROM t") == []
    capped.sql(said[said.index("SET GLOBAL") :].split(".")[0])
    capped.sql(statement)
    assert capped.rows("SELECT v FROM t") == [("2",), ("50000001",)]


@pytest.mark.parametrize(
    "kind, form, item, count",
    [
        ("ARRAY<INT>", "[{}]", "1", 2_400_000),
        ("MAP<INT, INT>", "{{{}}}", "1:1", 200_000),
        ("ARRAY<ARRAY<INT>>", "[{}]", "[1]", 200_000),
    ],
)
def test_a_list_of_five_millions_is_refused_and_a_shorter_one_loads(
    capped, kind, form, item, count
):
    capped.sql(f"DROP TABLE t; CREATE TABLE t (v {kind})")
    capped.file("a.csv", form.format(",".join([item] * 5_000_000)))
    assert "max_row_memory" in capped.refused(load(""))
    capped.file("a.csv", (form.format(",".join([item] * count)) + "\n") * 2)
    assert capped.load(load(""))["loaded_rows"] == 2


def test_a_small_push_with_large_values_does_not_end_the_server(capped, serve):
    server = serve()
    answer = server.push(b"1\tab\n" * ROWS, columns=f"id, x, v = length({BIG})")
    assert answer["NumberLoadedRows"] == ROWS, json.dumps(answer)
    wide = "concat(space(id * 50000000), x)"
    answer = server.push(b"1\tab\n", columns=f"id, x, v = length({wide})")
    assert "a row needs more" in answer["Message"]
    assert server.push(b"1\tab\n")["Status"] == "Success"


def test_a_stopped_load_does_not_wait_for_its_report(lade):
    """Listing a reject takes longer than keeping it, the more so if it must be escaped."""
    lade.sql("CREATE TABLE t (id INT, v STRING)")
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    statement = load("").replace("a.csv", "-")
    with lade.start("run", "--database", "db", "-e", statement, **options) as process:
        process.stdin.write(("\1" * 10_000 + "\n") * 4000)
        process.terminate()
        assert process.wait(SOON) == 1
    (path,) = lade.home.glob("reports/*.json")
    report = json.loads(path.read_text())
    assert report["rejects_cut_short"] and len(report["rejects"]) < report["filtered_rows"]
    assert lade.json("rejects", "db.l")[0]["rows"][0][0] == str(report["filtered_rows"])
