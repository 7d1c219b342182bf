"""Record images and the shim VFS change only the speed, so a preloaded library watches them run."""

import re
import sqlite3
import subprocess
from collections import namedtuple
from contextlib import closing
from pathlib import Path

import pytest
from serving import eventually

WIDTH = 12
TABLE = f"CREATE TABLE t (n INT, note STRING, {', '.join(f'c{i} INT' for i in range(WIDTH - 2))})"
LOAD = 'LOAD LABEL l (DATA INFILE("in/*") INTO TABLE t)'
Event = namedtuple("Event", "kind amount steps subject")


@pytest.fixture(scope="session")
def spy_library(need, tmp_path_factory):
    library = tmp_path_factory.mktemp("spy") / "spy.so"
    source = Path(__file__).parents[1] / "lib/sqlite_spy.c"
    subprocess.run([need("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def spy(lade, spy_library):
    """Preloads the library from now on. Gives a function that returns the events of one kind."""
    log = lade.file("spy.log", "")
    lade.bind("sqlite:bound.sqlite")
    lade.sql(TABLE)
    lade.prefix = ["env", f"LD_PRELOAD={spy_library}", f"LADE_SPY_LOG={log}"]

    def events(wanted):
        lines = (line.split("\t", 3) for line in log.read_text().splitlines())
        return [Event(kind, int(n), int(m), text) for kind, n, m, text in lines if kind == wanted]

    return events


def write_files(lade, sizes, note_length):
    rows = []
    for part, size in enumerate(sizes):
        numbers = range(len(rows), len(rows) + size)
        rows += [(n, f"{n:x>{note_length}}", *[part] * (WIDTH - 2)) for n in numbers]
        lade.file(f"in/{part}", "".join("\t".join(map(str, rows[n])) + "\n" for n in numbers))
    return rows


def stored_rows(lade):
    with closing(sqlite3.connect(lade.work / "bound.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return db.execute("SELECT * FROM t ORDER BY rowid").fetchall()


def image_copies(spy):
    return [event for event in spy("insert") if event.subject.endswith(".lade_image")]


def test_a_plain_load_goes_in_as_record_images(lade, spy):
    rows = write_files(lade, [3000, 2000, 4000], 100)
    lade.sql(LOAD)
    assert stored_rows(lade) == rows
    copies = image_copies(spy)
    # A batch that fits in one page is not worth an image.
    assert 0.9 * len(rows) < sum(copy.amount for copy in copies) <= len(rows)
    # Had SQLite taken the records apart, it would have made a step for each value.
    assert sum(copy.steps for copy in copies) < len(rows) * WIDTH / 2


@pytest.mark.parametrize(
    "sizes",
    [[3000, 3000, 3000], [4000, 1000, 2000], [1000, 4000, 2000], [40_000, 1000, 20_000]],
    ids=["equal", "shrinking", "growing", "past the cache"],
)
def test_a_stale_page_cache_falls_back_to_inserts(lade, spy, sizes):
    rows = write_files(lade, sizes, 100)
    lade.prefix.append("LADE_SPY_KEEP_CACHE=1")
    assert lade.load(LOAD)["loaded_rows"] == len(rows)
    assert stored_rows(lade) == rows
    assert 0 < sum(copy.amount for copy in image_copies(spy)) < 0.9 * len(rows)


def test_a_large_load_is_written_back_early(lade, spy):
    rows = write_files(lade, [10_000], 1000)
    lade.sql(LOAD)
    assert stored_rows(lade) == rows
    written, forgotten = (
        {Path(event.subject).name for event in spy(kind)} for kind in ("write back", "forget")
    )
    assert (written, forgotten) == ({"bound.sqlite", "bound.sqlite-wal"}, {"bound.sqlite-wal"})


def test_hints_leave_the_locks_on_the_database_alone(lade, spy, server):
    """Had lade closed a descriptor of the file, the server's other connection would hold none."""
    write_files(lade, [10_000], 1000)
    with server.connect() as reader, reader.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM t")
        assert server.push((lade.work / "in/0").read_bytes())["Status"] == "Success"
        eventually(lambda: "bound.sqlite" in {Path(e.subject).name for e in spy("write back")})
        inode = (lade.work / "bound.sqlite").stat().st_ino
        assert re.search(
            rf"POSIX .* {server.process.pid} \S+:{inode} ", Path("/proc/locks").read_text()
        )
