"""The functions that MySQL also has, against a real MariaDB server on seeded rows."""

import math
import operator
import random
import re
import subprocess
import time
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

ROWS = 1000
TEXT = "VARCHAR(200)"
TABLE = f"""CREATE TABLE t (id INT, s {TEXT}, p {TEXT}, q {TEXT}, pattern {TEXT}, re {TEXT},
    f {TEXT}, n INT, m INT, big BIGINT, x DECIMAL(18,6), y DECIMAL(9,3), r DOUBLE,
    a DATETIME(6), b DATETIME, d DATE, j {TEXT})"""
UNITS = "YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MICROSECOND".split()
SPECIFIERS = "YymcMbdeDjWawHkhIlpisSfTrUuVvXx%q"
FORMATS = [
    "%Y-%m-%d %T.%f",
    "%d/%c/%Y %r",
    "%W %M %D %Y",
    "%Y %j",
    "%x %v %a",
    "%X %V %w",
    "%y%m%d",
]

# A condition after WHERE leaves out the rows of a difference that DIFFERENCES shows.
SAME = f"""
length(s); char_length(s); ascii(s); lower(s); upper(s); reverse(s); trim(s); ltrim(s); rtrim(s)
concat(s, p, n); concat_ws(p, s, q, x); substring(s, n); substring(s, n, m); left(s, n)
right(s, n) WHERE n >= 0; lpad(s, n, p) WHERE p != ''; rpad(s, n, p) WHERE p != ''
replace(s, p, q) WHERE q IS NOT NULL; repeat(p, n); space(n); instr(s, p); locate(p, s)
locate(p, s, n) WHERE p != ''; find_in_set(p, s) WHERE p NOT LIKE '%,%'
substring_index(s, p, n) WHERE char_length(p) < 2 OR n > 0
s LIKE pattern; s NOT LIKE pattern; s REGEXP re; regexp_replace(s, re, q)
hex(s); hex(big); unhex(hex(s)); bin(big); to_base64(s); from_base64(to_base64(s))
conv(big, 10, 36); conv(big, -10, -7); conv(hex(big), 16, abs(n) + 2); hex(char(abs(n), 50089))
md5(s); sha1(s); sha2(s, 224); sha2(s, 256); sha2(s, 384); sha2(s, 512); crc32(s)
s = p; p < q; p <=> q; n >= m; x > y; a < b; d <= b; n IN (1, 2, m); n NOT IN (1, m)
p IN ('a', 'é', q); n BETWEEN m AND 3; n AND m; n OR m; n XOR m; NOT n; n IS TRUE; n IS NOT FALSE
isnull(s); if(n, s, p); ifnull(n, x); coalesce(p, q, s); nullif(n, m); greatest(x, y, n)
least(p, q); greatest(a, b); CASE n WHEN 1 THEN s WHEN m THEN p END
CASE WHEN n > 0 THEN x WHEN m > 0 THEN y ELSE n END
n + m; big - n; n * m; x + y; x - n; x * y; x / y; y / n; x % y; big % n; big DIV n; x DIV y; -x
abs(big) & abs(n); abs(big) | 5; abs(big) ^ abs(m); mod(n, m); abs(x); sign(y); floor(x); ceil(x)
round(x); round(x, 2); round(x, -2); round(big, -3); truncate(x, 3); truncate(big, -2); floor(r)
CAST(x AS DECIMAL(16,2)); CAST(a AS DATE); CAST(d AS DATETIME); CAST(s AS CHAR(3))
year(a); quarter(a); month(a); day(a); hour(a); minute(a); second(a); microsecond(a); date(a)
timestamp(d); dayofweek(d); weekday(d); dayofyear(d); dayname(d); monthname(d); last_day(a)
week(d); week(d, abs(n)) WHERE n IS NOT NULL; weekofyear(d); yearweek(d)
yearweek(d, abs(n)) WHERE n IS NOT NULL; extract(MONTH FROM a); datediff(a, d); adddate(d, n)
subdate(b, n); date_format(a, f)
convert_tz(a, '+05:45', '-08:00') WHERE year(a) BETWEEN 1971 AND 2037
unix_timestamp(a) WHERE year(a) BETWEEN 1971 AND 2037; from_unixtime(abs(big) % 2000000000)
json_valid(j); json_unquote(json_extract(j, '$.a[1]')); json_extract(j, '$."b c"')
{";".join(f"a + INTERVAL n {unit}; date_sub(d, INTERVAL m {unit})" for unit in UNITS)}
{";".join(f"timestampadd({unit}, n, b); timestampdiff({unit}, a, b)" for unit in UNITS)}
{";".join(f"str_to_date(date_format(a, '{f}'), '{f}')" for f in FORMATS)}
"""
CLOSE = """
    r + n; r * y; r / x; pow(abs(y), n) WHERE y != 0; sqrt(r); exp(n); ln(r); log2(r)
    log10(r); log(n, r); pi() * r
"""

# The call, what lade gives, and what MariaDB does.
DIFFERENCES = [
    ("'7x' + 1", None, "8"),
    ("'0.29' * 100", "29", "28.999999999999996"),
    ("1 / 3", "0.3333333333333333", "0.3333"),
    ("-1 | 0", "-1", "18446744073709551615"),
    ("CAST(2.5 AS SIGNED)", "2", "3"),
    ("CAST(-1 AS UNSIGNED)", "-1", "18446744073709551615"),
    ("round(CAST(2.5 AS DOUBLE))", "3", "2"),
    ("right('ledger', -3)", "dger", ""),
    ("lpad('a', 3, '')", "", None),
    ("substring_index('a###b', '##', -1)", "b", "#b"),
    ("regexp_replace('ab', 'x*', '-')", "-a-b-", "ab"),
    ("unhex('4')", "", "\x04"),
    ("length(to_base64(repeat('a', 60)))", "80", "81"),
    ("conv('12', 2, 10)", None, "1"),
    ("CAST('2024-03-09 07:05:01.6' AS DATETIME)", "2024-03-09 07:05:02", "2024-03-09 07:05:01"),
    ("week('2024-03-09', NULL)", None, "9"),
    ("str_to_date('2024-03', '%Y-%m')", "2024-03-01", "2024-03-00"),
    ("str_to_date('2024-03-09 7 PM', '%Y-%m-%d %H')", None, "2024-03-09 07:00:00"),
    ("unix_timestamp('1960-01-01')", "0", None),
    ("from_unixtime(4102444800)", "2100-01-01 00:00:00", None),
    ("json_array(1, 2)", "[1,2]", "[1, 2]"),
]


@pytest.fixture(scope="module")
def mariadb(need, tmp_path_factory):
    """Runs SQL on a server of its own, and returns the rows of all its queries."""
    folder = tmp_path_factory.mktemp("mariadb")
    common = ["--no-defaults", f"--socket={folder}/socket"]
    (folder / "data").mkdir()
    options = f"""--datadir={folder}/data --tmpdir={folder} --skip-networking --skip-grant-tables
        --skip-innodb --default-storage-engine=MyISAM --default-time-zone=+00:00 --user=root
        --character-set-server=utf8mb4 --collation-server=utf8mb4_nopad_bin""".split()
    client = [need("mariadb"), *common, "--batch", "--skip-column-names"]

    def run(sql):
        setup = (
            "SET NAMES utf8mb4 COLLATE utf8mb4_nopad_bin; CREATE DATABASE IF NOT EXISTS db; USE db;"
        )
        done = subprocess.run(client, input=setup + sql, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return [
            tuple(None if cell == "NULL" else cell for cell in line.split("\t"))
            for line in done.stdout.split("\n")[:-1]
        ]

    with open(folder / "log", "w") as log:
        server = subprocess.Popen([need("mariadbd"), *common, *options], stderr=log)
    try:
        while not (folder / "socket").exists():
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.02)
        yield run
    finally:
        server.kill()
        server.wait()


def random_row(rng):
    def text(most, letters="aaab, Éé€😀"):
        return "".join(rng.choices(letters, k=rng.randint(0, most)))

    def decimal(whole, scale):
        units = rng.randint(-(10 ** (digits := rng.randint(0, whole + scale - 1))), 10**digits)
        return f"{rng.choice([units, units // 5 * 5])}e-{scale}"

    start = datetime(rng.choice([rng.randint(1000, 9000), rng.randint(1970, 2037)]), 1, 1)
    a = start + timedelta(rng.choice([rng.randint(-7, 7), rng.randint(0, 365), 30, 59]))
    a += timedelta(microseconds=rng.randrange(86400 * 10**6))
    b = a.replace(microsecond=0) + timedelta(rng.choice([0, 29, 31, -365, rng.randint(-999, 999)]))
    values = [
        text(12),
        text(2),
        text(1),
        text(5, "%%%__aé"),
        rng.choice(["a+", "^.b", "[é€]$", "(a|b){2}", "[^a ]", ",.?"]),
        "-".join("%" + letter for letter in rng.choices(SPECIFIERS, k=6)),
        rng.randint(-8, 12),
        rng.randint(-3, 6),
        rng.randint(-(2 ** (bits := rng.randint(0, 62))), 2**bits),
        format(Decimal(decimal(12, 6)), "f"),
        format(Decimal(decimal(6, 3)), "f"),
        rng.uniform(-1, 9) * 10 ** rng.randint(-5, 9),
        a,
        b,
        a.date() + timedelta(rng.randint(-3, 3)),
        rng.choice(['{"a": [1, "é"], "b c": 1.50}', '{"a": [1]}', "[]", '{"a"}', '{"b c": "x"}']),
    ]
    return ", ".join("NULL" if rng.random() < 0.04 else f"'{value}'" for value in values)


def split_list(expressions):
    return [part.strip() for part in re.split("[;\n]", expressions) if part.strip()]


def is_close(ours, theirs):
    return (
        ours == theirs
        or None not in (ours, theirs)
        and math.isclose(float(ours), float(theirs), rel_tol=1e-13)
    )


def test_seeded_rows(lade, mariadb):
    rng = random.Random(4)
    rows = [f"({i}, {random_row(rng)})" for i in range(ROWS)]
    fill = f"{TABLE}; INSERT INTO t VALUES {', '.join(rows)};"
    checks = [(e, operator.eq) for e in split_list(SAME)] + [
        (e, is_close) for e in split_list(CLOSE)
    ]
    columns = [re.sub("(.*) WHERE (.*)", r"if(\2, \1, NULL)", e) for e, _ in checks]
    query = f"SELECT {', '.join(columns)} FROM t ORDER BY id"
    ours, theirs = zip(*lade.rows(fill + query)), zip(*mariadb(fill + query))
    wrong = []
    for (expression, agree), got, wanted in zip(checks, ours, theirs, strict=True):
        assert len(got) == ROWS and wanted.count(None) < 0.95 * ROWS, expression
        wrong += [
            f"{expression} is {value!r}, not {other!r}, for {row}"
            for row, value, other in zip(rows, got, wanted)
            if not agree(value, other)
        ][:1]
    assert not wrong, "\n".join(wrong)


def test_differences_are_real_and_documented(lade, mariadb):
    calls, ours, theirs = zip(*DIFFERENCES)
    page = (Path(__file__).parents[2] / "doc/expressions.md").read_text("utf-8")
    assert lade.rows(f"SELECT {', '.join(calls)}") == [ours]
    assert mariadb(f"SELECT {', '.join(calls)}") == [theirs]
    assert [call for call in calls if f"`{call}`" not in page.replace("\\|", "|")] == []
