"""Avro container files: their types, their codecs, damage, and the ways of loading them."""

import gzip
import io
import json
import random
import time
import zipfile
from datetime import date, datetime, timedelta, timezone
from datetime import time as clock
from decimal import Decimal

from avro_files import CODECS, Branch, array, block, compress, header, logical, long
from avro_files import record, sized, write

NUMBERED = record(k="long", v="string")
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def numbered(count, first=1):
    return [{"k": k, "v": f"v{k}"} for k in range(first, first + count)]


def load(path, clause="", properties="", table="t"):
    statement = f'LOAD LABEL l{time.time_ns()} (DATA INFILE ("{path}") INTO TABLE {table} {clause})'
    return statement + (f" PROPERTIES ({properties});" if properties else ";")


def local(path):
    return f'LOCAL("file_path"="{path}", "format"="avro")'


def unscaled(number):
    return number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)


def big_decimal(number, scale):
    return sized(unscaled(number)) + long(scale)


def decimal(base, precision, scale):
    return logical(base, "decimal", precision=precision, scale=scale)


BIG = logical("bytes", "big-decimal")
UUID = "00010203-0405-0607-0809-0a0b0c0d0e0f"
MOMENT = datetime(1960, 1, 2, 3, 4, 5, 678000, timezone.utc)
# The schema, a value, the type that lade gives it, and how it prints.
TYPES = [
    ("null", None, "STRING", None),
    ("boolean", True, "BOOLEAN", "1"),
    ("int", -(2**31), "INT", "-2147483648"),
    ("long", -(2**63), "BIGINT", "-9223372036854775808"),
    ({"type": "long"}, 2**63 - 1, "BIGINT", "9223372036854775807"),
    ("float", 0.1, "FLOAT", "0.1"),
    ("double", 0.1 + 0.2, "DOUBLE", "0.30000000000000004"),
    ("string", "Grüße 日本\n", "STRING", "Grüße 日本\n"),
    ("string", "", "STRING", ""),
    ("bytes", b"\xff\0", "VARBINARY", "\\xff00"),
    ({"type": "fixed", "name": "f", "size": 2}, b"\xfe\1", "VARBINARY", "\\xfe01"),
    ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B", "STRING", "B"),
    (["null", "int"], 7, "INT", "7"),
    (["int", "null"], 7, "INT", "7"),
    (["int", "null"], None, "INT", None),
    (["int"], 7, "INT", "7"),
    (
        ["int", "null", "string"],
        "7",
        "STRUCT<`int`:INT,`string`:STRING>",
        '{"int":null, "string":"7"}',
    ),
    (["int", "null", "string"], None, "STRUCT<`int`:INT,`string`:STRING>", None),
    (
        [record("a.P", x="int"), record("b.P", x="int")],
        Branch(1, {"x": 1}),
        "STRUCT<`a_P`:STRUCT<`x`:INT>,`b_P`:STRUCT<`x`:INT>>",
        '{"a_P":null, "b_P":{"x":1}}',
    ),
    (array(["null", "long"]), [1, None], "ARRAY<BIGINT>", "[1, null]"),
    ({"type": "map", "values": "boolean"}, {"a": False}, "MAP<STRING,BOOLEAN>", '{"a":0}'),
    (decimal("bytes", 9, 2), Decimal("-1.28"), "DECIMAL(9,2)", "-1.28"),
    (decimal(4, 9, 2), Decimal("9999999.99"), "DECIMAL(9,2)", "9999999.99"),
    (decimal(20, 38, 0), Decimal(1 - 10**38), "DECIMAL(38,0)", "-" + "9" * 38),
    (decimal("bytes", 76, 2), Decimal("-" + "7" * 74 + ".01"), "STRING", "-" + "7" * 74 + ".01"),
    (BIG, big_decimal(-256, 5), "STRING", "-0.00256"),
    (BIG, big_decimal(10**50 + 1, 0), "STRING", str(10**50 + 1)),
    (BIG, big_decimal(12, -3), "STRING", "12000"),
    (BIG, big_decimal(12, 2**31 - 1), "STRING", "12e-2147483647"),
    (logical("string", "uuid"), UUID, "STRING", UUID),
    (logical(16, "uuid"), bytes(range(16)), "STRING", UUID),
    (logical("int", "date"), date(1, 1, 1), "DATE", "0001-01-01"),
    (logical("int", "time-millis"), clock(23, 59, 59, 999000), "STRING", "23:59:59.999"),
    (logical("long", "time-micros"), clock(1, 2, 3, 4), "STRING", "01:02:03.000004"),
    (
        logical("long", "timestamp-millis"),
        MOMENT,
        "TIMESTAMPTZ(3)",
        "1960-01-02 03:04:05.678+00:00",
    ),
    (
        logical("long", "timestamp-micros"),
        MOMENT,
        "TIMESTAMPTZ(6)",
        "1960-01-02 03:04:05.678000+00:00",
    ),
    (
        logical("long", "timestamp-nanos"),
        -1000,
        "TIMESTAMPTZ(6)",
        "1969-12-31 23:59:59.999999+00:00",
    ),
    (logical("long", "local-timestamp-millis"), -1, "DATETIME(3)", "1969-12-31 23:59:59.999"),
    (logical("long", "local-timestamp-micros"), 1, "DATETIME(6)", "1970-01-01 00:00:00.000001"),
    (logical("long", "local-timestamp-nanos"), 2000, "DATETIME(6)", "1970-01-01 00:00:00.000002"),
    (
        logical(12, "duration"),
        b"\1\0\0\0\2\0\0\0\xff\xff\xff\xff",
        "STRUCT<`months`:BIGINT,`days`:BIGINT,`milliseconds`:BIGINT>",
        '{"months":1, "days":2, "milliseconds":4294967295}',
    ),
    # Logical types that are unknown or invalid.
    (logical("long", "furlongs"), 3, "BIGINT", "3"),
    (logical("long", "date"), 3, "BIGINT", "3"),
    (logical(3, "uuid"), b"\xff\0\0", "VARBINARY", "\\xff0000"),
    (decimal("bytes", 2, 3), b"\xff", "VARBINARY", "\\xff"),
    (decimal(1, 3, 0), b"\xff", "VARBINARY", "\\xff"),
]


def test_each_type_keeps_its_value(lade):
    schema = record(**{f"c{i}": case[0] for i, case in enumerate(TYPES)})
    lade.file("a.avro", write(schema, [{f"c{i}": case[1] for i, case in enumerate(TYPES)}]))
    types = [row[1] for row in lade.rows(f"DESC FUNCTION {local('a.avro')}")]
    [values] = lade.rows(f"SELECT * FROM {local('a.avro')}")
    assert [*zip(types, values)] == [case[2:] for case in TYPES]


class RandomSchema:
    """Each method gives a schema, and a function that makes a value and its form as JSON."""

    def __init__(self, seed):
        self.random, self.named, self.count = random.Random(seed), [], 0

    def name(self, space):
        """The attributes of a new name, and the namespace that it ends up in."""
        self.count += 1
        name, other = f"N{self.count}", self.random.choice(["x", "x.y", "z"])
        choices = [
            ({"name": name}, space),
            ({"name": name, "namespace": other}, other),
            ({"name": f"{other}.{name}", "namespace": "ignored"}, other),
        ]
        return *self.random.choice(choices), name

    def leaf(self):
        r = self.random

        def whole(bits):
            return r.randrange(-(2 ** (size := r.randrange(bits))), 2**size)

        def same(value):
            return value, value

        def amount():
            return same(Decimal(f"{whole(126)}e-7"))

        def day():
            return (value := EPOCH.date() + timedelta(whole(19))), value.isoformat()

        def instant():
            value = EPOCH + timedelta(microseconds=whole(54))
            return value, value.strftime("%Y-%m-%d %H:%M:%S.%fZ")

        return r.choice(
            [
                ("boolean", lambda: same(r.random() < 0.5)),
                ("int", lambda: same(whole(32))),
                ("long", lambda: same(whole(64))),
                ("float", lambda: same(r.randrange(-999, 999) / 4)),
                ("double", lambda: ((x := r.uniform(-1e9, 1e9)), Decimal(repr(x)))),
                ("string", lambda: same("".join(r.choices('aé日"\\\n😀', k=r.randrange(9))))),
                ("bytes", lambda: ((x := b"\xff" + r.randbytes(3)), "\\x" + x.hex())),
                (decimal("bytes", 38, 7), amount),
                (logical("int", "date"), day),
                (logical("long", "timestamp-micros"), instant),
            ]
        )

    def record(self, space, depth):
        attributes, space, name = self.name(space)
        fields = {f"f{i}": self.any(space, depth - 1) for i in range(self.random.randint(1, 4))}

        def make():
            pairs = {key: field[1]() for key, field in fields.items()}
            return tuple({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))

        self.named.append((space, name, make))
        return {**record(**{key: field[0] for key, field in fields.items()}), **attributes}, make

    def enum(self, space, depth):
        attributes, space, name = self.name(space)

        def make():
            return (self.random.choice("ABC"),) * 2

        self.named.append((space, name, make))
        return {"type": "enum", "symbols": [*"ABC"], **attributes}, make

    def reference(self, space, depth):
        if not self.named:
            return self.leaf()
        home, name, make = self.random.choice(self.named)
        return name if home == space else f"{home}.{name}", make

    def collection(self, space, depth):
        (schema, item), is_map = self.any(space, depth - 1), self.random.random() < 0.5

        def make():
            pairs = [item() for _ in range(self.random.randrange(4))]
            sides = [[pair[side] for pair in pairs] for side in (0, 1)]
            return [dict(zip("abc", side)) for side in sides] if is_map else sides

        return {"type": "map", "values": schema} if is_map else array(schema), make

    def union(self, space, depth):
        kinds = [self.collection, self.enum, self.record, lambda *_: self.leaf()]
        branches = [
            kind(space, depth) for kind in self.random.sample(kinds, self.random.randint(1, 3))
        ]
        count = len(branches)
        if self.random.random() < 0.7:
            branches.insert(self.random.randint(0, count), ("null", lambda: (None, None)))

        def member(schema):
            if isinstance(schema, str):
                return schema
            name = schema.get("name") or schema.get("logicalType") or schema["type"]
            return name.split(".")[-1].replace("-", "_")

        def make():
            index = self.random.randrange(len(branches))
            value, shown = branches[index][1]()
            if count > 1 and shown is not None:
                empty = {member(schema): None for schema, _ in branches if schema != "null"}
                shown = {**empty, member(branches[index][0]): shown}
            return Branch(index, value), shown

        return [schema for schema, _ in branches], make

    def any(self, space, depth):
        if depth <= 0 or self.random.random() < 0.2:
            return self.leaf()
        kinds = [self.record, self.enum, self.reference, self.collection, self.union, self.union]
        return self.random.choice(kinds)(space, depth)


def test_random_schemas_load_exactly(lade):
    script, expected = "CREATE TABLE t (k INT, v JSON);", []
    for seed in range(60):
        maker = RandomSchema(seed)
        (before, skipped), (schema, make) = maker.any("top", 2), maker.record("top", 4)
        rows = []
        for _ in range(20):
            value, shown = make()
            rows.append({"skipped": skipped()[0], "v": value, "k": len(expected)})
            expected.append(shown)
        row = record("top.row", skipped=before, v=schema, k="int")
        lade.file(f"{seed}.avro", write(row, rows, CODECS[seed % 6], block_rows=1 + seed % 23))
    rows = lade.rows(
        script + load("*.avro", "", '"strict_mode"="true"') + "SELECT v FROM t ORDER BY k"
    )
    assert [json.loads(v, parse_float=Decimal) for v, in rows] == expected


def test_each_codec_keeps_rows_in_order_with_their_numbers(lade):
    rows = [long(k) + sized(b"v%d" % k) for k in range(1, 40001)]
    for codec in CODECS:
        # One block is longer than a codec's step and than a batch, and one has no rows.
        runs = [rows[:1], [], rows[1:35000], *(rows[i : i + 100] for i in range(35000, 40000, 100))]
        blocks = [block(len(run), compress(codec, b"".join(run))) for run in runs]
        lade.file(f"{codec}.avro", header(NUMBERED, codec) + b"".join(blocks))
    lade.sql("CREATE TABLE t (k BIGINT, v STRING, line BIGINT)")
    lade.load(load("*.avro", "(k, v) SET (line = __LINE__)"), "--threads", "4")
    right = "SELECT count(*), count(DISTINCT k) FROM t WHERE k = line AND v = concat('v', k)"
    assert lade.rows(right) == [("240000", "40000")]


def test_lists_may_come_in_runs_that_state_their_size(lade):
    items = long(-2) + long(2) + long(1) + long(2) + long(1) + long(3) + long(0)
    lade.file("a.avro", header(record(a=array("int"), k="int")) + block(1, items + long(9)))
    assert lade.rows(f"SELECT * FROM {local('a.avro')}") == [("[1, 2, 3]", "9")]
    assert lade.rows("CREATE TABLE t (k INT);" + load("a.avro") + "SELECT * FROM t") == [("9",)]


def test_a_schema_that_is_no_record_is_one_column(lade):
    lade.file("a.avro", write(["null", "string"], ["a", None]))
    assert lade.records(f"SELECT * FROM {local('a.avro')}") == [{"value": "a"}, {"value": None}]


def test_lost_digits_are_counted_and_instants_get_the_loads_zone(lade):
    nanos = logical("long", "timestamp-nanos")
    stated = record(
        at=nanos,
        text=nanos,
        day=logical("int", "date"),
        price=decimal("bytes", 38, 0),
        time=logical("int", "time-millis"),
    )
    row = long(1500) * 2 + long(2**31 - 1) + sized(unscaled(2**128 + 1)) + long(-90000001)
    lade.file("a.avro", header(stated) + block(1, row))
    lade.sql(
        "CREATE TABLE t (at DATETIME(6), text STRING, day DATE, price DECIMAL(38,0), time STRING)"
    )
    assert lade.load(load("a.avro", "", '"timezone"="Asia/Tokyo"'))["altered_values"] == 3
    kept = ("1970-01-01 09:00:00.000002", "1970-01-01 00:00:00.000001500Z")
    assert lade.rows("SELECT * FROM t") == [(*kept, None, None, "-25:00:00.001")]


def test_only_the_recursive_column_is_refused(lade):
    node = record("Node", n="int", next=["null", "Node"])
    chain = {"n": 1, "next": {"n": 2, "next": None}}
    schema = record(list=node, again=array("Node"), up=["null", "row"], k="int")
    lade.file("a.avro", write(schema, [{"list": chain, "again": [chain], "up": None, "k": 5}]))
    message = lade.refused("CREATE TABLE t (k INT, again JSON);" + load("a.avro"))
    assert 'the type "Node" is recursive' in message and 'column "again"' in message
    assert lade.rows(load("a.avro", "(k)") + "SELECT k FROM t") == [("5",)]
    done = lade.run("load", "a.avro", "--into", "db.u", "--create")
    assert '"up" (the type "row" is recursive' in done.stderr + done.stdout
    assert lade.rows("SELECT * FROM u") == [("5",)]


def test_files_of_one_glob_may_differ_in_their_schemas(lade):
    old = record(k="int", u=["int", "string"], gone="string")
    new = record(note="string", U=["null", "string", "boolean", "int"], k="long")
    lade.file("1.avro", write(old, [{"k": 1, "u": 7, "gone": "g"}]))
    lade.file("2.avro", write(new, [{"k": 2**40, "U": Branch(3, 8), "note": "n"}], "snappy"))
    lade.file("3.avro", write(new, []))
    lade.sql(
        "CREATE TABLE t (k BIGINT, u STRUCT<`int`:INT, `string`:STRING>, gone STRING DEFAULT 'd')"
    )
    fail = 'PROPERTIES ("extra_columns"="fail")'
    assert 'extra column "note"' in lade.refused(load("*.avro", fail))
    warnings = lade.attempt(load("*.avro", 'PROPERTIES ("extra_columns"="add")')).stderr
    assert 'no column "gone"' in warnings and 'member "u.boolean"' in warnings
    assert lade.rows("SELECT * FROM t ORDER BY k") == [
        ("1", '{"int":7, "string":null}', "g", None),
        (str(2**40), '{"int":8, "string":null}', "d", "n"),
    ]
    lade.json("load", "*.avro", "--into", "db.u", "--create")
    assert lade.rows("SELECT k, gone, note FROM u ORDER BY k") == [
        ("1", "g", None),
        (str(2**40), None, "n"),
    ]


def test_archives_compressed_files_pipes_and_the_ledger(lade):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.avro", write(NUMBERED, numbered(1, 1)))
    lade.deliver("a.zip", packed.getvalue())
    lade.deliver("b.avro.gz", gzip.compress(write(NUMBERED, numbered(1, 2))))
    lade.deliver("b.avro.snappy", write(NUMBERED, numbered(1, 3), "snappy"))
    lade.deliver("c.bin", write(NUMBERED, numbered(1, 4)))
    script = "CREATE TABLE t (k INT, v STRING);" + load("a.zip!/*.avro") + load("b.*")
    for _ in range(2):
        script += load("c.bin", 'FORMAT AS "avro"', '"skip_loaded_files"="true"')
    lade.sql(script)
    piped = lade.start(
        "run",
        "--database",
        "db",
        "-e",
        load("/dev/stdin", 'FORMAT AS "avro"'),
        stdin=-1,
        text=False,
    )
    piped.communicate(write(NUMBERED, numbered(1, 5)))
    assert lade.rows("SELECT k FROM t ORDER BY k") == [*zip("12345")]
    assert "2 columns, by name" in str(lade.rows("EXPLAIN " + load("b.avro.gz")))
    assert "avro" in lade.run("load", "c.bin", "--into", "db.u", "--create").stderr
    assert "no separators" in lade.refused(load("b.avro.gz", 'COLUMNS TERMINATED BY ","'))


def test_rejected_rows_are_kept_as_json_and_replay(lade):
    rows = long(1) + sized(b"ok") + long(2) + sized(b"too long") + long(3) + sized(b"\xff")
    lade.file("a.avro", header(NUMBERED) + block(3, rows))
    lade.sql("CREATE TABLE t (k INT, v CHAR(3))")
    checked = lade.sql(load("a.avro", "", '"max_filter_ratio"="1"'), command="check")[-1]
    summary = lade.load(load("a.avro", "", '"max_filter_ratio"="1"'))
    assert checked["filtered_rows"] == summary["filtered_rows"] == 2
    lade.json("rejects", summary["label"], "--output", "bad.json")
    kept = (lade.work / "bad.json").read_text()
    assert kept == '{"k":2,"v":"too long"}\n{"k":3,"v":"\\\\xff"}\n'
    lade.file("bad.json", kept.replace("too long", "cut").replace("\\\\xff", "ÿ"))
    lade.json("replay", summary["label"], "bad.json")
    assert lade.rows("SELECT * FROM t") == [("1", "ok"), ("2", "cut"), ("3", "ÿ")]


def test_stream_load_takes_avro(lade, server):
    body = write(NUMBERED, numbered(2), "deflate")
    assert server.push(body, format="avro")["NumberLoadedRows"] == 2
    server.push(write(record(n="int"), [{"n": 1}]), format="avro", columns="n, k = n + 2")
    assert lade.rows("SELECT * FROM t ORDER BY k") == [("1", "v1"), ("2", "v2"), ("3", None)]


def test_a_file_that_is_cut_within_its_header_or_a_block_fails(lade, server):
    head, rows = header(record(k="int"), "snappy"), block(1, compress("snappy", long(1)))
    whole = head + rows + rows
    for length in {*range(1, len(whole))} - {len(head), len(head + rows)}:
        message = server.push(whole[:length], format="avro")["Message"]
        assert f"cut short after {length} bytes" in message
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]


def one(schema, data, rows=1):
    return header(record(v=schema)) + block(rows, data)


def doubling(levels, leaf):
    """A short schema that stands for 2 ** levels values."""
    schema = record("r0", a=leaf)
    for level in range(levels):
        schema = record(f"r{level + 1}", a=schema, b=f"r{level}")
    return schema


def damaged_files():
    head, good = header(NUMBERED), block(1, long(1) + sized(b"a"))
    second = f"block 2 at byte {len(head + good)}"
    yield b"", "cut short after 0 bytes"
    yield b"k,v\n1,a\n", "not an Avro container file"
    # As a transfer in text mode, or an editor, leaves it.
    yield b"\xef\xbb\xbf" + head + good, "not an Avro container file"
    yield head + good + b"\n", "cut short", second
    yield head + block(1, long(1) + sized(b"a\n")).replace(b"\n", b"\r\n"), "sync marker"
    yield head + good + head + good, "joined with cat", second
    yield head + good + good[:-1] + b"!", "sync marker", second
    yield head + good + bytes(18), "sync marker", second
    yield head + good + long(-1), "negative", second
    yield head + good + b"\xff" * 11, "too many bits", second
    yield head + good + long(1) + long(2**60), "max_record_bytes", second
    yield head + good + block(2**60, b""), "more rows than it has bytes", second
    yield head + good + block(2, long(1) + sized(b"a")), "past the end", 'row 3, column "k"', second
    yield head + good + block(1, (long(1) + sized(b"a")) * 2), "more bytes than its rows", second
    yield head + block(1, long(1) + long(-1)), "past the end", 'row 1, column "v"'
    yield one("int", long(2**31)), "more than 32 bits"
    yield one("boolean", b"\2"), "neither 0 nor 1"
    yield one(["null", "int"], long(2)), "its type lacks"
    yield one({"type": "enum", "name": "e", "symbols": ["A"]}, long(-1)), "its type lacks"
    yield one(BIG, sized(sized(b"\1"))), "big-decimal"
    yield one(decimal("bytes", 99999, 0), sized(b"\1" * 5000)), "longer than 4096 bytes"
    yield one("null", b"", 2**60), "rows of no bytes"
    yield one(array("null"), long(2**60) + long(0)), "more than 2097152 values"
    yield one(doubling(60, "int"), b"\0"), "past 100000 parts"
    yield one(record("r", **{"n" * 99999: doubling(9, "int")}), b"\0"), "names past 16 MiB"
    yield one(["int"] * 257, b"\0"), "more than 256 branches"
    yield one(["int", "int"], b"\0"), "two branches of the same name"
    yield header(record(**{f"f{i}": "int" for i in range(20001)})), "more than 20000 fields"
    endless = record(k="int", loop=record("r", a="r"))
    yield header(endless) + block(1, b"\0"), "nests more than 500 deep", 'column "loop"'
    yield header(NUMBERED, "lz5"), 'codec "lz5" is not supported'
    yield b"Obj\1" + long(1) + sized(b"avro.schema") + long(2**40), "MiB of schema"
    yield b"Obj\1" + long(0) + bytes(16), "no schema", "the header"
    yield header("{"), "no JSON"
    yield header("[" * 9999 + "]" * 9999), "nests too deeply"
    yield header(record(v="Gone")), "a type is unknown: Gone"
    yield header(record(v=record())), "defined twice: row"
    yield header(record(v=[["int"]])), "a union holds a union"
    for codec in CODECS[1:]:
        packed = compress(codec, long(1) + sized(b"a" * 99))
        yield header(NUMBERED, codec) + block(1, packed[:-5]), f"does not decompress with {codec}"
    flipped = compress("snappy", long(1) + sized(b"a")).replace(b"a", b"b", 1)
    yield header(NUMBERED, "snappy") + block(1, flipped), "checksum does not match"
    yield header(NUMBERED, "snappy") + block(1, b"\xff\xff\xff\xff\x0f" + bytes(9)), "limit of"
    bomb = compress("zstandard", bytes(2**20)) * 10000
    yield header(NUMBERED, "zstandard") + block(1, bomb), "longer than the limit", "block 1"


def test_a_damaged_file_fails_with_its_place_and_loads_nothing(lade):
    lade.file("a.avro", write(NUMBERED, numbered(1)))
    lade.sql("CREATE TABLE t (k INT, v STRING)")
    for content, *parts in damaged_files():
        lade.file("b.avro", content)
        message = lade.refused(load("?.avro"))
        assert all(part in message for part in [*parts, "b.avro"]), message
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]


def test_values_of_no_bytes_cost_nothing_to_pass_over(lade):
    schema = record(a=array("null"), b=doubling(60, "null"), k="int")
    lade.file("a.avro", header(schema) + block(1, long(2**62) + long(0) + long(4)))
    assert lade.rows("CREATE TABLE t (k INT);" + load("a.avro") + "SELECT * FROM t") == [("4",)]


def test_a_row_is_measured_with_its_symbols_spelt_out(lade):
    symbols = array({"type": "enum", "name": "e", "symbols": ["S" * 100]})
    lade.file("a.avro", write(record(v=symbols), [{"v": ["S" * 100] * n} for n in (10, 11)]))
    message = lade.refused(
        "CREATE TABLE t (v JSON);" + load("a.avro", "", '"max_record_bytes"="1000"')
    )
    assert "limit of 1000 bytes" in message and "row 2" in message


def test_a_timeout_stops_a_file_of_endless_rows(lade):
    lade.file("a.avro", header(record(k="null")) + block(2**21, b"") * 100000)
    script = load("a.avro", "PRECEDING FILTER k IS NOT NULL", '"timeout"="1"')
    started = time.monotonic()
    assert "time" in lade.refused("CREATE TABLE t (k INT);" + script)
    assert time.monotonic() - started < 10
