"""Compressed files and archives, made by the real programs."""

import functools
import gzip
import http.server
import io
import subprocess
import tarfile
import threading
import warnings
import zipfile
import zlib

import pytest

# COMPRESS_TYPE: the suffix and the program.
CODECS = {
    "gz": (".gz", "gzip"),
    "deflate": (".deflate", None),
    "bz2": (".bz2", "bzip2"),
    "xz": (".xz", "xz"),
    "zstd": (".zst", "zstd"),
    "lz4": (".lz4", "lz4"),
    "lzo": (".lzo", "lzop"),
}
ARCHIVES = ["zip", "tar", "tgz", "tar.gz", "tar.bz2", "tar.xz", "tar.zst"]
MANY = "".join(f"{k}\t{k * 2654435761 % 2**32}\n" for k in range(3000)).encode()


@pytest.fixture
def pack(need):
    def compress(codec, data):
        program = CODECS[codec][1]
        if not program:
            return zlib.compress(data)
        return subprocess.run([need(program)], input=data, capture_output=True, check=True).stdout

    return compress


@pytest.fixture
def archive(pack):
    def make(kind, members):
        out = io.BytesIO()
        if kind == "zip":
            with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped:
                for name, data in members:
                    zipped.writestr(name, data)
            return out.getvalue()
        with tarfile.open(fileobj=out, mode="w") as tar:
            for name, data in members:
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
        codec = {"tgz": "gz", "tar.zst": "zstd"}.get(kind, kind[4:])
        return pack(codec, out.getvalue()) if codec else out.getvalue()

    return make


@pytest.fixture
def table(lade):
    lade.sql("CREATE TABLE t (k INT, v STRING)")


def load(*paths, clauses="", label="l"):
    names = ", ".join(f'"{path}"' for path in paths)
    return f"""LOAD LABEL {label} (DATA INFILE({names}) INTO TABLE t {clauses})
               PROPERTIES("max_filter_ratio"="1")"""


def keys(lade):
    return [int(k) for k, in lade.rows("SELECT k FROM t")]


def damaged(whole):
    middle = len(whole) // 3
    flipped = whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :]
    return [whole[:1], whole[:middle], whole[:-1], flipped]


pytestmark = pytest.mark.usefixtures("table")


@pytest.mark.parametrize("codec", CODECS)
def test_every_frame_loads_by_suffix_and_by_name(lade, pack, codec):
    frames = pack(codec, b"1\ta\n2\t") + pack(codec, b"") + pack(codec, b"b\n")
    name = "a.tsv" + CODECS[codec][0].upper()
    lade.file(name, frames)
    lade.file("b.dat", frames)
    lade.sql(load(name) + ";" + load("b.dat", clauses=f"COMPRESS_TYPE AS {codec}", label="m"))
    assert lade.rows("SELECT * FROM t") == [("1", "a"), ("2", "b")] * 2


@pytest.mark.parametrize("codec", CODECS)
def test_a_cut_or_damaged_file_fails_whatever_the_ratio(lade, pack, codec):
    name = "a" + CODECS[codec][0]
    for data in damaged(pack(codec, MANY)):
        lade.file(name, data)
        message = lade.refused(load(name))
        assert name in message and ("cut short" in message or "damaged" in message)
    assert keys(lade) == []


def test_the_wrong_codec_is_named(lade, pack):
    lade.file("a.gz", "1\ta\nthat is all\there\n")
    assert "COMPRESS_TYPE" in lade.refused(load("a.gz"))
    assert lade.load(load("a.gz", clauses='COMPRESS_TYPE AS "plain"'))["loaded_rows"] == 2
    lade.file("b.tsv", pack("zstd", b"1\ta\n"))
    message = lade.refused('LOAD LABEL m (DATA INFILE("b.tsv") INTO TABLE t)')
    assert 'COMPRESS_TYPE AS "zstd"' in message


@pytest.mark.parametrize("kind", ARCHIVES)
def test_members_load_as_files_in_stored_order(lade, archive, kind):
    members = [
        ("./v=é/b.tsv", b"1\n2\tmalformed\n"),
        ("v=é/_SUCCESS", b"no"),
        ("v=é/.b.tsv.crc", b"no"),
        ("__MACOSX/v=é/._b.tsv", b"no"),
        ("notes.txt", b"no"),
        ("v=é/empty.tsv", b""),
        ("v=x/a.tsv.gz", gzip.compress(b"3\n4")),
    ]
    path = lade.file(f"drop.{kind}", archive(kind, members))
    patterns = f"drop.{kind}!/*/**", f"drop.{kind}!/v=x/a.tsv.gz"
    report = lade.report(lade.load(load(*patterns, clauses="(k) COLUMNS FROM PATH AS (v)")))
    assert lade.rows("SELECT * FROM t") == [("1", "é"), ("3", "x"), ("4", "x")]
    assert [(f["file"], f["loaded_rows"], f["filtered_rows"]) for f in report["files"]] == [
        (f"{path}!/v=é/b.tsv", 1, 1),
        (f"{path}!/v=é/empty.tsv", 0, 0),
        (f"{path}!/v=x/a.tsv.gz", 2, 0),
    ]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_a_cut_or_damaged_archive_fails_whatever_the_ratio(lade, archive, kind):
    whole = archive(kind, [("a.tsv", MANY), ("b.tsv", MANY)])
    # A bare tar has checksums only for its headers, and ends in padding.
    bare = [whole[:1], whole[:20000], whole[: 512 + -(-len(MANY) // 512) * 512], b"x" + whole[1:]]
    for data in [b""] + (bare if kind == "tar" else damaged(whole)):
        lade.file(f"drop.{kind}", data)
        message = lade.refused(load(f"drop.{kind}!/a.tsv"))
        assert f"drop.{kind}" in message and ("cut short" in message or "damaged" in message)
    assert keys(lade) == []


@pytest.mark.parametrize(
    "kind, member", [("tgz", b"1\ta"), ("zip", gzip.compress(b"1\ta", mtime=0))]
)
def test_a_named_codec_is_the_archives_own_or_else_the_members(lade, archive, kind, member):
    lade.file(f"drop.{kind}", archive(kind, [("a.dat", member)]))
    lade.sql(load(f"drop.{kind}!/*", clauses="COMPRESS_TYPE AS gz"))
    assert keys(lade) == [1]


def test_archives_take_their_turn_among_files_by_name(lade, archive):
    lade.file("v=1/a.zip", archive("zip", [("x.tsv", b"1\n")]))
    lade.file("v=1/a2.zip", archive("zip", []))
    lade.file("v=1/b.tsv", "2\n")
    lade.file("v=1/c.tar", archive("tar", [("other", b"no")]))
    lade.file("v=1/v=d.tar", archive("tar", [("x.tsv", b"3\n")]))
    lade.file("v=1/wow!/e.tsv", "4\n")
    paths = "v=1/wow!/*", "v=1/*.{zip,tar}!/x.tsv", "v=1/b.tsv"
    lade.sql(load(*paths, clauses="(k) COLUMNS FROM PATH AS (v)"))
    assert lade.rows("SELECT * FROM t") == [(k, "1") for k in "1234"]


@pytest.mark.parametrize(
    "pattern, cause, hint",
    [
        ("drop.zip", "is an archive", '"drop.zip!/*.csv"'),
        ("*", "is an archive", '"drop.zip!/*.csv"'),
        ("drop.zip!/", "names a folder", '"!/*"'),
        ("drop.zip!/*.tsv", 'matches "*.tsv"', "holds 2024/jan.tsv, inner.tar.gz, twice"),
        ("drop.zip!/2024/jna.tsv", "no member", 'Did you mean "2024/jan.tsv"'),
        ("drop.zip!/in*", "inside an archive", "Unpack the outer"),
        ("drop.zip!/inner.tar.gz!/a", "inside an archive", "Unpack the outer"),
        ("drop.zip!/twice", "two members of this name", "afresh"),
        ("drop.zip/2024/jan.tsv", "no file matches", '"drop.zip!/*.csv"'),
        ("drop.7z!/*", "no file matches", "only archives that end in .zip"),
        ("dorp.zip!/*", "no file matches", "drop.zip"),
    ],
)
def test_a_mistaken_pattern_is_explained(lade, archive, pattern, cause, hint):
    members = [("2024/jan.tsv", b"1\ta"), ("inner.tar.gz", b"")] + [("twice", b"2\tb")] * 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        lade.file("drop.zip", archive("zip", members))
    message = lade.refused(load("drop.zip!/2024/*", pattern))
    assert cause in message and hint in message
    assert keys(lade) == []


def test_the_query_of_a_url_belongs_to_the_archive(lade, archive):
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    lade.file("drop.zip", archive("zip", [("a.tsv", b"1\ta\n"), ("b.tsv", b"2\tb\n")]))
    lade.file("c.tsv", "3\tc\n")
    handler = functools.partial(Handler, directory=lade.work)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        paths = f"{root}/drop.zip!/*.tsv?sig=secret", f"{root}/c.tsv?from=x.zip!/y"
        summary = lade.load(load(*paths))
        server.shutdown()
    assert keys(lade) == [3, 1, 2]
    assert set(asked) == {"/drop.zip?sig=secret", "/c.tsv?from=x.zip!/y"}
    assert "secret" not in str(lade.report(summary))


def test_standard_input_is_read_only_once(lade):
    def run(sql):
        return lade.run("run", "--database", "db", "-e", sql, stdin="1\ta\n")

    clause = 'DATA INFILE("-") INTO TABLE t'
    assert "named twice" in run(load("-", "/dev/stdin")).stderr
    assert "named twice" in run(f"LOAD LABEL l ({clause}, {clause})").stderr
    assert "held the script" in lade.refused(load("-"))
    assert keys(lade) == []
    assert "named twice" in run(load("-") + ";" + load("-", label="m")).stderr
    assert keys(lade) == [1]
