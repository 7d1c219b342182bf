"""Seeded values of nested types, JSON and addresses come back as they went in."""

import ipaddress
import json
import random
from datetime import date, timedelta

import pytest

ROWS = 150
AWKWARD = [
    "null",
    "NULL",
    "\\N",
    " ",
    ",",
    ":",
    "'",
    '"',
    "\\",
    "[",
    "]",
    "{",
    "}",
    "\n",
    "é😀",
]


class Digits(str):
    """A JSON number as it was spelt."""


def text(rng):
    return "".join(rng.choices(AWKWARD, k=rng.randint(0, 3)))


def document(rng, depth=3):
    """Any JSON but null, which in a nested value is NULL."""
    count = range(rng.randint(0, 3) if depth else 0)
    return rng.choice(
        [
            text(rng),
            True,
            Digits(f"{rng.getrandbits(200)}.10"),
            Digits("-1E+400"),
            [rng.choice([None, document(rng, depth - 1)]) for _ in count],
            {text(rng): document(rng, depth - 1) for _ in count},
        ]
    )


def ipv6(rng):
    bits = rng.getrandbits(128) & ~(0xFFFFFFFF << 16 * rng.randrange(7))
    return rng.choice([str(ipaddress.IPv6Address(bits)), "::", "::1", "::ffff:192.0.2.1"])


SCALARS = {
    "STRING": text,
    "JSON": document,
    "VARIANT": document,
    "BOOLEAN": lambda rng: Digits(rng.randrange(2)),
    "LARGEINT": lambda rng: Digits(rng.randint(-(2**127), 2**127 - 1)),
    "DECIMAL(38,10)": lambda rng: Digits(f"{rng.randrange(10**28)}.{rng.randrange(10**10):010}"),
    "DOUBLE": lambda rng: Digits(rng.random() * 10.0 ** rng.choice([-300, -5, 0, 300])),
    "DATETIME(3)": lambda rng: f"{date.min + timedelta(rng.randrange(3652059))} 23:59:59.990",
    "IPV4": lambda rng: str(ipaddress.IPv4Address(rng.getrandbits(32))),
    "IPV6": ipv6,
}


def member(rng, make):
    return make(rng) if rng.random() < 0.9 else None


def scalar(name):
    return name, SCALARS[name]


def array(item):
    return f"ARRAY<{item[0]}>", lambda rng: [member(rng, item[1]) for _ in range(rng.randrange(4))]


def map_of(key, item):
    def make(rng):
        return {SCALARS[key](rng): member(rng, item[1]) for _ in range(rng.randrange(4))}

    return f"MAP<{key}, {item[0]}>", make


def struct(*items):
    fields = {f"f{i}": item for i, item in enumerate(items)}
    members = ", ".join(f"{name}: {item[0]}" for name, item in fields.items())
    return f"STRUCT<{members}>", lambda rng: {n: member(rng, item[1]) for n, item in fields.items()}


def spell(value):
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(str(k))}: {spell(v)}" for k, v in value.items()) + "}"
    return value if isinstance(value, Digits) else json.dumps(value, ensure_ascii=False)


def read(printed):
    return json.loads(printed, parse_int=Digits, parse_float=Digits)


KINDS = [
    # As in Doris, a JSON source hands a bare string or boolean to a column as plain text.
    *((name, lambda rng: [document(rng)]) for name in ("JSON", "VARIANT")),
    *map(scalar, ["IPV4", "IPV6"]),
    *(array(scalar(name)) for name in SCALARS),
    struct(*map(scalar, SCALARS)),
    array(array(array(scalar("STRING")))),
    map_of("STRING", scalar("STRING")),
    map_of("IPV6", array(scalar("DECIMAL(38,10)"))),
    map_of("DATETIME(3)", map_of("STRING", scalar("JSON"))),
    array(struct(map_of("STRING", struct(scalar("STRING"))), array(scalar("IPV4")))),
]


def test_round_trips(lade, any_target):
    def load(table, rows):
        lade.file("in.csv", "".join("\t".join(row) + "\n" for row in rows))
        summary = lade.load(f'LOAD LABEL {table} (DATA INFILE("in.csv") INTO TABLE {table})')
        assert summary["altered_values"] == 0
        return lade.rows(f"SELECT * FROM {table} ORDER BY n")

    rng = random.Random(9)
    columns = ", ".join(f"c{i} {name}" for i, (name, _) in enumerate(KINDS))
    lade.sql("".join(f"CREATE TABLE t{n} (n INT, {columns});" for n in range(4)))
    is_bare = [True] + [name.startswith("IPV") for name, _ in KINDS]
    values = [[str(n)] + [make(rng) for _, make in KINDS] for n in range(ROWS)]
    spelt = [[v if bare else spell(v) for v, bare in zip(row, is_bare)] for row in values]

    printed = load("t0", spelt)
    for row, wanted in zip(printed, spelt, strict=True):
        assert [cell if bare else spell(read(cell)) for cell, bare in zip(row, is_bare)] == wanted
    assert load("t1", printed) == printed
    assert lade.rows("INSERT INTO t2 SELECT * FROM t0; SELECT * FROM t2 ORDER BY n") == printed

    lade.file(
        "in.json",
        "".join(
            spell({"n": n, **{f"c{i}": v for i, v in enumerate(row)}}) + "\n" for n, *row in values
        ),
    )
    lade.sql('LOAD LABEL j (DATA INFILE("in.json") INTO TABLE t3 FORMAT AS "json")')
    assert lade.rows("SELECT * FROM t3 ORDER BY n") == printed


@pytest.mark.parametrize(
    "kind, given, stored, altered",
    [
        (
            "ARRAY<STRING>",
            "[it's, 'a,b' , 5\" nail, null]",
            '["it\'s", "a,b", "5\\" nail", null]',
            0,
        ),
        ("ARRAY<TINYINT>", "[1, 128, x]", "[1, null, null]", 1),
        ("ARRAY<INT>", "[1, 2", None, 1),
        ("MAP<INT, DATE>", "{1: 2024-3-9, '2':null}", '{1:"2024-03-09", 2:null}', 0),
        ("MAP<STRING, INT>", "{a}", None, 1),
        ("STRUCT<f: INT, g: STRING>", '{1, "x"}', '{"f":1, "g":"x"}', 0),
        ("STRUCT<f: INT, g: STRING>", '{"G": "x"}', '{"f":null, "g":"x"}', 0),
        ("STRUCT<f: INT, g: STRING>", "{1}", None, 1),
        ("VARIANT", "{a: 1}", None, 1),
    ],
)
def test_loose_and_wrong_spellings(lade, kind, given, stored, altered):
    lade.file("in.csv", f"1\t{given}\n")
    load = 'LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t)'
    summary, result = lade.sql(f"CREATE TABLE t (n INT, c {kind}); {load}; SELECT c FROM t")[-2:]
    assert (result["rows"], summary["altered_values"]) == ([[stored]], altered)
