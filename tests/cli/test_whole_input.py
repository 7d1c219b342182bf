"""Bytes are added to, and cut from, a file of every kind: a load gets all its rows, or fails."""

import io
import json
import os
import random
import re
import struct
import threading
import zipfile

import avro_files
import pytest
from stores import LABELS
from test_compression import ARCHIVES, CODECS, archive, pack  # noqa: F401
from test_parquet import write
from workbooks import workbook

# Two files that differ only in their values, so that the footer of one fits the data of the other.
FIRST, SECOND = ([(k, f"v{k}") for k in range(start, start + 40)] for start in (100, 200))
HEADERS = {
    "csv": b"",
    "csv_with_names": b"k\tv\n",
    "csv_with_names_and_types": b"k\tv\nINT\tSTRING\n",
    "csv_by_name": b"k\tv\n",
}
TYPED = {"parquet": "parquet", "orc": "orc", "arrow": "arrow", "arrows": "arrow"}
ANY_RATIO = ', "max_filter_ratio"="1"'
END_MARKER = b"\xff\xff\xff\xff\0\0\0\0"


@pytest.fixture(autouse=True)
def table(lade):
    lade.sql("CREATE TABLE t (k INT, v STRING, f STRING)")


def lines(rows):
    return "".join(f"{k}\t{v}\n" for k, v in rows).encode()


def load(path, clauses="", properties=""):
    return f"""LOAD LABEL l{next(LABELS)} (DATA INFILE("{path}") INTO TABLE t {clauses})
               PROPERTIES ("timeout"="60"{properties})"""


def stored(lade):
    return [(int(k), v) for k, v in lade.rows("SELECT k, v FROM t")]


def outcomes(lade, contents, suffix="", form="csv", members="", properties=ANY_RATIO, data=""):
    """Loads each file by itself, and gives its rows, or None if its load failed."""
    folder = f"in{next(LABELS)}"
    paths = [lade.deliver(f"{folder}/{n:03}{suffix}", c) for n, c in enumerate(contents)]
    clauses = f'FORMAT AS "{form}" (k, v) SET (f = __FILE__) {data}'
    each = ', "skip_loaded_files"="true", "commit_per_file"="true"'
    done = lade.attempt(load(f"{folder}/*{suffix}{members}", clauses, properties + each))
    states = [json.loads(line)["state"] for line in done.stdout.splitlines()][: len(paths)]
    assert len(states) == len(paths), done.stderr
    rows = lade.rows("SELECT k, v, f FROM t")
    return [
        [(k and int(k), v) for k, v, f in rows if f.startswith(str(path))]
        if state == "FINISHED"
        else None
        for path, state in zip(paths, states)
    ]


def cuts(content, count=4):
    """Lengths to cut it to, at both ends and at random."""
    ends = {1, len(content) - 9, len(content) - 4, len(content) - 1}
    return sorted(ends | set(random.Random(17).sample(range(1, len(content)), count)))


def check_all_or_nothing(lade, first, second, **how):
    """For a kind of file that marks its own end. Returns the outcome of the two files joined."""
    junk = random.Random(17).randbytes(600)
    third = len(first) // 3
    # Each has its name, its bytes, and the only rows that it may load as, or None if it must fail.
    cases = [
        ("whole", first, FIRST),
        ("joined", first + second, FIRST + SECOND),
        ("and zeros", first + bytes(700), FIRST),
        ("and half of another", first + second[:third], None),
        ("half, and another", first[:third] + second, None),
        ("without its start", first[3:], None),
        ("with a hole", first[:third] + first[third + 3 :], FIRST),
        ("after junk", junk[:8] + first, FIRST),
        *((f"and {size} bytes", first + junk[:size], None) for size in (1, 4, 8, 600)),
        *((f"cut to {size}", first[:size], FIRST) for size in cuts(first)),
    ]
    found = outcomes(lade, [case[1] for case in cases], **how)
    assert found[0] == FIRST
    assert [case[0] for case, rows in zip(cases, found) if rows not in (None, case[2])] == []
    return found[1]


def test_every_format_and_codec_is_tested_here(lade):
    def listed(clause):
        hint = re.search(r"that lade reads are (.*)\.", lade.refused(load("a", clause)))
        return set(hint[1].split(", "))

    lade.file("a", "")
    formats = {*HEADERS, "json", "fixed", "xlsx", "avro", *TYPED.values()}
    assert listed('FORMAT AS "?????????"') == formats
    assert listed('COMPRESS_TYPE AS "?????????"') == {"plain", *CODECS}


def test_a_fixed_width_file_that_is_cut_loads_no_part_of_a_row(lade):
    for end, more in ("\n", ""), ("", ', "record_length"="7"'):
        whole = "".join(f"{k}{v}{end}" for k, v in FIRST).encode()
        data = f'PROPERTIES ("widths"="3,4"{more})'
        contents = [whole[:size] for size in cuts(whole)]
        found = outcomes(lade, contents, form="fixed", properties="", data=data)
        assert None in found and all(rows == FIRST[: len(rows)] for rows in found if rows)


@pytest.mark.parametrize("codec", CODECS)
def test_a_compressed_file(lade, pack, codec):  # noqa: F811
    first, second = pack(codec, lines(FIRST)), pack(codec, lines(SECOND))
    # Cut between its frames, the joined file is the first, and nothing can tell.
    assert check_all_or_nothing(lade, first, second, suffix=CODECS[codec][0]) == FIRST + SECOND


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive(lade, archive, kind):  # noqa: F811
    def make(rows):
        whole = archive(kind, [(f"{n}.tsv", lines(rows[n : n + 10])) for n in range(0, 40, 10)])
        # Without most of its padding, so that the cuts fall among its members.
        return whole[: 5 * 1024] if kind == "tar" else whole

    how = {"suffix": f".{kind}", "members": "!/*"}
    assert check_all_or_nothing(lade, make(FIRST), make(SECOND), **how) is None


def test_a_workbook(lade):
    first, second = (workbook([("k", "v"), *rows]) for rows in (FIRST, SECOND))
    assert check_all_or_nothing(lade, first, second, form="xlsx") is None


def test_an_avro_file(lade):
    first, second = (
        avro_files.write(
            avro_files.record(k="int", v="string"), [{"k": k, "v": v} for k, v in rows]
        )
        for rows in (FIRST, SECOND)
    )
    assert check_all_or_nothing(lade, first, second, form="avro") in (None, FIRST + SECOND)


def typed(lade, py, suffix, rows):
    keys, values = map(list, zip(*rows))
    write(py, f"made.{suffix}", f"pa.table({{'k': {keys}, 'v': {values}}})")
    return (lade.work / f"made.{suffix}").read_bytes()


@pytest.mark.parametrize("suffix", TYPED)
def test_a_typed_file(lade, py, suffix):
    first, second = typed(lade, py, suffix, FIRST), typed(lade, py, suffix, SECOND)
    joined = check_all_or_nothing(lade, first, second, form=TYPED[suffix])
    assert joined == (FIRST + SECOND if suffix == "arrows" else None)


def test_an_outer_json_array(lade):
    first, second = (
        json.dumps([{"k": k, "v": v} for k, v in rows]).encode() for rows in (FIRST, SECOND)
    )
    # What does not start as an array is taken for a line, and filtered.
    how = {"form": "json", "properties": "", "data": 'PROPERTIES ("strip_outer_array"="true")'}
    assert check_all_or_nothing(lade, first, second, **how) == FIRST + SECOND


def test_json_lines_show_every_cut_but_one_at_the_end_of_a_line(lade):
    whole = "".join(json.dumps({"k": k, "v": v}) + "\n" for k, v in FIRST).encode()
    width = len(whole) // len(FIRST)
    sizes = [*cuts(whole), 3 * width - 2, 3 * width - 1, 3 * width, 3 * width + 1]
    added = [whole + more for more in (b"{", b"x", bytes(9))]
    found = outcomes(lade, [whole[:n] for n in sizes] + added, form="json", properties="")
    wanted = [FIRST[: (n + 1) // width] if (n + 1) % width < 2 else None for n in sizes]
    assert found == wanted + [None] * len(added)


@pytest.mark.parametrize("form", HEADERS)
def test_csv_shows_only_a_cut_before_the_last_field_of_a_line(lade, form):
    def left_of(body):
        rows = [line.split("\t") for line in body.decode().splitlines()]
        return [(int(k), v) for k, v in rows] if len(rows[-1]) == 2 else None

    whole = lines(FIRST)
    bodies = [whole[:size] for size in cuts(whole)] + [whole + b"7", whole + bytes(9)]
    found = outcomes(lade, [HEADERS[form] + body for body in bodies], form=form, properties="")
    assert found == [left_of(body) for body in bodies]


def test_an_arrow_stream_shows_every_cut_but_one_between_messages(lade, py):
    whole = typed(lade, py, "arrows", FIRST)
    schema = 8 + struct.unpack_from("<i", whole, 4)[0]
    sizes = [schema, schema + 4, schema + 8, len(whole) - len(END_MARKER)]
    assert outcomes(lade, [whole[:n] for n in sizes], form="arrow") == [[], None, None, FIRST]


@pytest.mark.parametrize("suffix", ["parquet", "orc", "arrow"])
def test_joined_files_of_any_sizes_are_called_so(lade, py, suffix):
    write(py, f"none.{suffix}", "pa.table({'k': [1], 'v': ['a']}).slice(0, 0)")
    none = (lade.work / f"none.{suffix}").read_bytes()
    few, many = typed(lade, py, suffix, FIRST[:1]), typed(lade, py, suffix, SECOND)
    for content in few + many, many + few, many + none:
        lade.file(f"a.{suffix}", content)
        assert "several files joined" in lade.refused(load(f"a.{suffix}", "(k) SET (k = 1)"))
    assert lade.load(load(f"none.{suffix}", "(k, v)"))["loaded_rows"] == 0


def test_parquet_may_have_indexes_filters_and_room_before_its_footer(lade, py):
    py(
        """
        t = pa.table({"k": [1, 2], "v": ["PAR1", "x" * 21]})
        options = {"write_page_index": True, "bloom_filter_options": {"k": {"ndv": 100}}}
        pq.write_table(t, "a.parquet", compression="none", **options)
        """
    )
    whole = (lade.work / "a.parquet").read_bytes()
    footer = len(whole) - 8 - struct.unpack("<i", whole[-8:-4])[0]
    roomy = whole[:footer] + b"an index of the writer's own" * 50 + whole[footer:]
    assert outcomes(lade, [whole, roomy], form="parquet") == [[(1, "PAR1"), (2, "x" * 21)]] * 2


def test_parquet_counts_that_do_not_add_up(lade, py):
    whole = typed(lade, py, "parquet", FIRST)
    # Thrift's 40, after its field's mark: the file's count, that of each column, and the group's.
    footer = len(whole) - 8 - struct.unpack("<i", whole[-8:-4])[0]
    counts = [m.end() - 1 for m in re.compile(b"\x16\x50").finditer(whole, footer)]
    assert len(counts) == 4
    for places, wanted in [(counts[:1], "do not add up"), (counts[::3], "more rows than it says")]:
        lade.file("a.parquet", bytes(b - 2 * (at in places) for at, b in enumerate(whole)))
        assert wanted in lade.refused(load("a.parquet", "(k, v)"))


STREAM = """
    sink = pa.BufferOutputStream()
    t = pa.table({"k": keys, name: pa.array(values).dictionary_encode()})
    with pa.ipc.new_stream(sink, t.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(t, 1)
    sink.getvalue().to_pybytes()
"""


@pytest.mark.parametrize("marked", [True, False], ids=["end markers", "none"])
def test_a_body_of_several_arrow_streams_loads_them_all(lade, py, server, marked):
    def stream(keys, values, name="v", **options):
        whole = py(STREAM, keys=keys, values=values, name=name, options=options)
        return whole if marked else whole[: -4 if options else -8]

    body = stream([1, 2], ["a", "b"]) + stream([3], ["c"], use_legacy_format=True)
    body += stream([4, 5], ["e", "d"])
    for more, wanted in [
        (stream([6], ["f"], name="w"), "its stream 4 has other columns"),
        (stream([6], [7]), "its stream 4 has other columns"),
        (b"junk", "cannot be read as arrow"),
    ]:
        assert wanted in server.push(body + more, format="arrow", columns="k, v")["Message"]
    reply = server.push(body, format="arrow", columns="k, v, f = __LINE__")
    assert reply["NumberLoadedRows"] == 5
    assert lade.rows("SELECT * FROM t") == [*zip("12345", "abced", "12345")]


def test_a_tar_that_is_cut_between_members(lade, archive):  # noqa: F811
    whole = archive("tar", [("a.tsv", lines(FIRST)), ("b.tsv", lines(SECOND))])
    assert outcomes(lade, [whole[:1024], whole[:2048]], ".tar", members="!/*") == [None, None]


def zipped(rows, name="a.tsv", comment=b""):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as made:
        made.writestr(name, lines(rows))
        made.comment = comment
    return out.getvalue()


def test_zips_as_tools_write_them_load_unless_they_are_joined(lade, monkeypatch):
    stub = b"#!/bin/sh\nexec unzip $0 # PK\5\6\n" + random.Random(17).randbytes(70000)
    first, second = zipped(FIRST), zipped(SECOND, "b.tsv")
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)
    first64, second64 = zipped(FIRST), zipped(SECOND)
    good = [stub + first, zipped(FIRST, comment=b"a remark"), first + b"\r\n", first64]
    bad = [stub + first + second, first64 + second64, first[: first.index(b"PK\1\2")]]
    assert outcomes(lade, good + bad, ".zip", members="!/*") == [FIRST] * 4 + [None] * 3


def test_zips_that_are_joined_in_a_pipe(lade):
    pipe = lade.work / "a.zip"
    os.mkfifo(pipe)
    for content, status in (zipped(FIRST) + zipped(SECOND), 1), (zipped(FIRST), 0):
        threading.Thread(target=pipe.write_bytes, args=(content,), daemon=True).start()
        assert lade.attempt(load("a.zip!/*", "(k, v)")).returncode == status
    assert stored(lade) == FIRST


def test_padding_and_skippable_frames_are_no_damage(lade, pack):  # noqa: F811
    skippable = struct.pack("<II", 0x184D2A50, 3) + b"abc"
    for codec in "zstd", "lz4":
        lade.file("a" + CODECS[codec][0], skippable + pack(codec, lines(FIRST)) + skippable)
    lade.file("a.gz", pack("gz", lines(FIRST)).ljust(10240, b"\0"))
    lade.sql(load("a.*", "(k, v)"))
    assert stored(lade) == FIRST * 3
