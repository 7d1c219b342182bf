"""Small files that stand for gigabytes: they load, fail or stop, in little time and memory."""

import gzip
import json
import os
import subprocess
import tarfile
import time

import pytest
from test_limits import MiB, cap  # noqa: F401

STRIP = '"strip_outer_array"="true"'


@pytest.fixture(autouse=True)
def table(lade):
    lade.sql("CREATE TABLE t (k INT, v STRING)")


def load(path, clauses="", properties='"timeout"="100"'):
    return f'LOAD LABEL l (DATA INFILE("{path}") INTO TABLE t {clauses}) PROPERTIES ({properties})'


def repeated(head, unit, mib, tail=b""):
    """Gzip, with so many MiB of the unit in its middle."""
    middle = gzip.compress(unit * (MiB // len(unit)))
    return gzip.compress(head) + middle * mib + gzip.compress(tail)


def endless_tar():
    member = tarfile.TarInfo("skipped")
    member.size = 2**40
    return repeated(member.tobuf(), b"\0", 20000)


ENDLESS = {
    "blank lines": ("a.gz", "", lambda: repeated(b"", b"\r\n", 4000)),
    "skipped lines": (
        "a.gz",
        'PROPERTIES ("skip_lines"="2000000000")',
        lambda: repeated(b"", b"a\n", 4000),
    ),
    "blank lines of JSON": ("a.json.gz", "", lambda: repeated(b"", b"\r\n", 4000)),
    "brackets that all span the file": (
        "a.json.gz",
        "",
        lambda: repeated(b"{}\n" + b"[\n" * 490, b"1,", 30, b"\n{}\n{}\n"),
    ),
    "a skipped member": ("a.tgz!/a", "", endless_tar),
    "empty members": ("a.tgz!/a", "", lambda: repeated(b"", tarfile.TarInfo("b").tobuf(), 8000)),
}


def test_endless_input_stops_at_the_timeout(lade):
    # All at once, since each takes its whole second.
    loads = {}
    for number, (name, (path, clauses, make)) in enumerate(ENDLESS.items()):
        lade.file(f"{number}/{path.split('!')[0]}", make())
        script = f"CREATE DATABASE d{number}; USE d{number}; CREATE TABLE t (k INT);"
        script += load(f"{number}/{path}", clauses, '"timeout"="1", "max_filter_ratio"="1"')
        loads[name] = lade.start("run", "--threads=2", "-e", script)
    try:
        for name, running in loads.items():
            assert "rolled back after" in running.communicate(timeout=30)[1], name
    finally:
        for running in loads.values():
            running.kill()


def test_a_document_with_more_rows_than_the_framer_holds(lade):
    rows = 270_000
    arrays = [[k] for k in range(rows)], [], [[-1]]
    lade.file("a.json", "\n".join(json.dumps({"a": [array]}) for array in arrays))
    data = f"""(k) SET (v = __LINE__) WHERE k % 100000 IN (-1, 0)
        PROPERTIES ({STRIP}, "json_root"="$.a[0]", "jsonpaths"='["$[0]"]')"""
    summary = lade.load(load("a.json", data, '"max_filter_ratio"="1"'))
    assert (summary["unselected_rows"], summary["filtered_rows"]) == (rows - 3, 1)
    assert lade.rows("SELECT * FROM t") == [*zip(["0", "100000", "200000", "-1"], "1113")]


def test_a_document_of_millions_of_rows_is_not_listed_at_once(lade, cap):  # noqa: F811
    lade.file("a.json.gz", repeated(b'{"a":[[', b"1,", 17 if cap else 1, b"1]]}"))
    lade.prefix = cap
    data = f'PROPERTIES ({STRIP}, "json_root"="$.a[0]")'
    assert "is a JSON number" in lade.refused(load("a.json.gz", data), "--threads=2")


def test_a_window_of_gigabytes_is_refused(lade, need):
    for suffix, command in ("zst", "zstd --long=31"), ("xz", "xz --lzma2=dict=192MiB,mf=hc3"):
        program, option = command.split()
        made = subprocess.run([need(program), option], input=b"1\ta\n", capture_output=True)
        lade.file(f"a.{suffix}", made.stdout)
        assert "a window of more than 128 MiB" in lade.refused(load(f"a.{suffix}"))


def fake_helper(lade, script):
    path = lade.file("helper", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    lade.env["LADE_ARROW"] = str(path)


def test_a_helper_that_hangs_is_ended_at_the_timeout(lade):
    fake_helper(lade, "echo $$ > pid; exec sleep 100")
    lade.file("a.orc", "ORC")
    assert "rolled back after" in lade.refused(load("a.orc", "", '"timeout"="1"'))
    with pytest.raises(ProcessLookupError):
        os.kill(int((lade.work / "pid").read_text()), 0)


# 8,192 short values and then 1,500 of half a megabyte, which the file holds once.
SWELLING = """
    picks = pa.array([0] * 8192 + [1] * 1500, "int16")
    strings = pa.DictionaryArray.from_arrays(picks, ["a", "b" * 500_000])
    t = pa.table({"k": range(len(picks)), "v": strings})
"""
WRITERS = {
    "parquet": "pq.write_table(t, name, store_schema=False)",
    "arrows": "w = pa.ipc.new_stream(name, t.schema); w.write_table(t); w.close()",
}


@pytest.fixture
def small_helper(lade, arrow, cap):  # noqa: F811
    """Gives lade-arrow less memory than those values take."""
    if cap:
        fake_helper(lade, f"OMP_NUM_THREADS=2 exec prlimit --data={600 * MiB} {arrow}")
    return bool(cap)


@pytest.mark.parametrize("suffix", WRITERS)
def test_batches_shrink_where_a_dictionary_swells(lade, py, small_helper, suffix):
    py(f"{SWELLING}    {WRITERS[suffix]}", name=f"a.{suffix}")
    lade.sql(load(f"a.{suffix}", "(k, v) SET (v = length(v))"))
    lengths = ["1"] * 8192 + ["500000"] * 1500
    assert lade.rows("SELECT * FROM t") == [(str(k), n) for k, n in enumerate(lengths)]


def test_batches_of_orc_shrink_too_and_keep_their_times(lade, py):
    py(
        """
        times = pa.array(range(2048), pa.timestamp("s"))
        t = pa.table({"k": range(2048), "v": ["a"] * 1024 + ["b" * 70_000] * 1024, "at": times})
        orc.write_table(t, "a.orc", dictionary_key_size_threshold=1.0)
        """
    )
    lade.sql(load("a.orc", "(k, v, at) SET (v = length(v) + CAST(unix_timestamp(at) AS INT) - k)"))
    lengths = ["1"] * 1024 + ["70000"] * 1024
    assert lade.rows("SELECT * FROM t") == [(str(k), n) for k, n in enumerate(lengths)]


@pytest.mark.parametrize(
    "items, wanted",
    [
        ("pa.nulls(10**9)", "more items than fit"),
        ("pa.DictionaryArray.from_arrays([0] * 10**5, ['x' * 10**5])", "longer than the limit"),
    ],
    ids=["nulls", "strings"],
)
def test_one_row_that_swells_is_refused(lade, py, items, wanted):
    table = "pa.table({'v': pa.ListArray.from_arrays([0, 1, len(items)], items)})"
    py(f"items = {items}; t = {table}; {WRITERS['arrows']}", name="a.arrows")
    message = lade.refused(load("a.arrows", "(v) SET (v = size(v))"))
    assert wanted in message and "row 2" in message and "max_record_bytes" in message


def test_a_helper_without_memory_fails_only_its_load(lade, py, small_helper):
    if not small_helper:
        pytest.skip("a sanitizer's memory cannot be capped")
    py(
        """
        zeros = pa.py_buffer(bytes(8 * 10**8))
        t = pa.table({"k": pa.Array.from_buffers(pa.int64(), 10**8, [None, zeros])})
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_file("1.arrow", t.schema, options=options) as w:
            w.write_table(t)
        del w, t, zeros
        pq.write_table(pa.table({"k": [7]}), "2.parquet")
        """
    )
    for name in "1.arrow", "2.parquet":
        os.utime(lade.work / name, (0, time.time() - 60))
    done = lade.attempt(
        load("[12].*", "(k)", '"skip_loaded_files"="true", "commit_per_file"="true"')
    )
    assert "lade-arrow needs more memory" in done.stderr
    assert lade.rows("SELECT k FROM t") == [("7",)]
