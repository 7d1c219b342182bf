"""Tables that others have made in MySQL and MariaDB, as lade finds and reads them."""

import pytest
from mysql import KINDS

WIDE = "9" * 35 + "." + "0" * 29 + "1"
POINT = "\\x000000000101000000000000000000f03f0000000000000040"
# The server's type, lade's, and literals with what lade prints for each.
TYPES = [
    ("tinyint(1)", "TINYINT", {"2": "2", "-128": "-128"}),
    ("tinyint unsigned", "SMALLINT", {"255": "255"}),
    ("smallint", "SMALLINT", {"-32768": "-32768"}),
    ("smallint unsigned", "INT", {"65535": "65535"}),
    ("mediumint", "INT", {"-8388608": "-8388608"}),
    ("mediumint unsigned", "INT", {"16777215": "16777215"}),
    ("int", "INT", {"-2147483648": "-2147483648"}),
    ("int(7) zerofill", "BIGINT", {"4294967295": "4294967295", "5": "5"}),
    ("bigint", "BIGINT", {str(-(2**63)): str(-(2**63))}),
    ("bigint unsigned", "DECIMAL(20,0)", {str(2**64 - 1): str(2**64 - 1)}),
    ("decimal(38,2)", "DECIMAL(38,2)", {"-" + "9" * 36 + ".01": "-" + "9" * 36 + ".01"}),
    ("decimal(6,2) zerofill", "DECIMAL(6,2)", {"1.5": "1.50"}),
    ("decimal(65,30)", "STRING", {WIDE: WIDE}),
    ("float", "FLOAT", {"16777215": "16777215", "1.2345678": "1.2345678"}),
    ("double", "DOUBLE", {"0.30000000000000004e0": "0.30000000000000004", "5e-324": "5e-324"}),
    ("bit(1)", "BOOLEAN", {"1": "1", "0": "0"}),
    ("bit(10)", "BIGINT", {"b'1000000010'": "514"}),
    ("bit(64)", "DECIMAL(20,0)", {"0xfffffffffffffffe": str(2**64 - 2)}),
    ("year", "SMALLINT", {"2155": "2155", "0": "0"}),
    ("date", "DATE", {"'0001-01-01'": "0001-01-01", "'0000-00-00'": None, "'2020-02-00'": None}),
    (
        "datetime(6)",
        "DATETIME(6)",
        {
            "'9999-12-31 23:59:59.999999'": "9999-12-31 23:59:59.999999",
            "'2020-01-01'": "2020-01-01 00:00:00.000000",
            "0": None,
        },
    ),
    (
        "timestamp(3) null",
        "TIMESTAMPTZ(3)",
        {"'2038-01-19 03:14:07.5'": "2038-01-19 03:14:07.500+00:00", "0": None},
    ),
    ("time", "STRING", {"'-838:59:59'": "-838:59:59", "0": "00:00:00"}),
    ("time(3)", "STRING", {"'-00:00:00.5'": "-00:00:00.500", "'25:00:01'": "25:00:01.000"}),
    ("enum('a) unsigned', 'é')", "STRING", {"2": "é", "'none'": ""}),
    ("set('a', 'b')", "STRING", {"'b,a'": "a,b"}),
    ("char(5)", "STRING", {"'a'": "a", "''": ""}),
    ("varchar(9) charset utf8mb4", "STRING", {"'😀 \\0\\\\ '": "😀 \0\\ "}),
    ("varchar(9) charset latin1", "STRING", {"0x80e981": "€é\x81"}),
    ("varchar(9) charset cp1251", "STRING", {"'я?'": "я?"}),
    ("varchar(9) charset utf16", "STRING", {"'😀'": "😀"}),
    ("text charset sjis", "STRING", {"'表?'": "表?"}),
    ("mediumtext", "STRING", {"repeat('ab', 200)": "ab" * 200, "repeat('a', 70000)": "a" * 70000}),
    ("json", "JSON", {"""'{"a": [1, 18446744073709551615]}'""": '{"a":[1,18446744073709551615]}'}),
    ("binary(3)", "VARBINARY", {"0xff": "\\xff0000"}),
    ("blob", "VARBINARY", {"0x00fe": "\\x00fe", "''": "\\x"}),
    ("point", "VARBINARY", {"point(1, 2)": POINT}),
]
UUID = "123e4567-e89b-12d3-a456-426614174000"
MARIADB_TYPES = [
    ("uuid", "STRING", {f"'{UUID}'": UUID}),
    ("inet6", "STRING", {"'2001:db8::1'": "2001:db8::1"}),
    ("inet4", "STRING", {"'10.0.0.1'": "10.0.0.1"}),
]


def create_every_type(database):
    """Makes the table t, and returns its types and the rows that lade should give."""
    types = TYPES + (MARIADB_TYPES if database.kind == "mariadb" else [])
    columns = ", ".join(f"c{i} {declared}" for i, (declared, _, _) in enumerate(types))
    cells = [[*values.items(), *[("NULL", None)] * 4][:4] for _, _, values in types]
    rows = [[(str(n), str(n)), *row] for n, row in enumerate(zip(*cells))]
    values = ", ".join("(" + ", ".join(literal for literal, _ in row) + ")" for row in rows)
    database.sql(f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t VALUES {values}")
    return types, [tuple(printed for _, printed in row) for row in rows]


def test_every_type_is_read_exactly(lade, my):
    types, rows = create_every_type(my)
    assert [row[1] for row in lade.rows("DESC t")[1:]] == [ours for _, ours, _ in types]
    assert lade.rows("SELECT * FROM t ORDER BY id") == rows
