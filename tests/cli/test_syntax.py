"""The grammar, its errors, variables, and the limits on a statement."""

import pytest

PASTED = """CREATE TABLE IF NOT EXISTS `db`.`größe ``x` (
  `id` largeint NOT NULL COMMENT "it's", `date` datev2 NULL, `key` int(11) DEFAULT "0",
  value decimalv3(20, 4), label varchar(64) DEFAULT 'a\\\\b', tags array<map<string,int>>,
  INDEX by_label (`label`) USING INVERTED PROPERTIES("parser" = "english") COMMENT ''
) ENGINE=OLAP DUPLICATE KEY(`id`, `date`) COMMENT 'OLAP'
PARTITION BY RANGE(`date`) (PARTITION p1 VALUES [('2026-01-01'), ('2026-02-01')),
  FROM ("2026-02-01") TO ("2026-05-01") INTERVAL 1 MONTH)
DISTRIBUTED BY HASH(`id`) BUCKETS AUTO /* as /* is */ -- usual
PROPERTIES ("replication_allocation" = "tag.location.default: 1");"""


def test_a_pasted_table_prints_as_sql_that_makes_it_again(lade):
    name = "`größe ``x`"
    shown = lade.rows(f"{PASTED} SHOW CREATE TABLE {name}")
    assert lade.rows(f"DROP TABLE {name}; {shown[0][1]}; SHOW CREATE TABLE {name}") == shown


@pytest.mark.parametrize(
    "sql, place, words",
    [
        ("SELECT 1;\nLOAD LABEL l (DATA INFILE('é') INTO t)", "2:37", "TABLE"),
        ("SELECT 'open", "1:8", "never closed"),
        ("SELECT 1 /* open", "1:10", "comment"),
        ("CREATE TABLE t (a INT,, b INT)", "1:23", "expected"),
        ("SELECT “a”", "1:8", "quote"),
    ],
)
def test_a_syntax_error_points_at_its_place(lade, sql, place, words):
    message = lade.refused(sql)
    assert message.startswith(f"<stdin>:{place}") and words in message and "^\n" in message


def test_a_script_as_windows_saves_it(lade):
    assert lade.rows("\ufeffSELECT 1 -- one\r\n  + 2;\r\n") == [("3",)]


def test_a_hint_that_only_tunes_is_a_comment(lade):
    assert lade.rows("SELECT /*+ SET_VAR(query_timeout=1) */ 1 /* time_zone */") == [("1",)]


def test_a_variable_never_becomes_sql(lade):
    lade.env["WHO"] = "${x}"
    value = "'); DROP DATABASE db; -- \\"
    result = lade.sql("SELECT '${x}', '$${x}', '${env:WHO}'", "--set", f"x={value}")
    assert result[0]["rows"] == [[value, "${x}", "${x}"]]
    assert 'unknown variable "x"' in lade.refused("SELECT '${x}'")


def test_dates_in_variables(lade):
    assert lade.rows("SELECT datediff('${date:%F}', '${date-1d:%Y%m%d}')") == [("1",)]


@pytest.mark.parametrize(
    "sql, limit",
    [
        ("SELECT " + "-(" * 100000 + "1" + ")" * 100000, "500"),
        ("SELECT CAST(NULL AS " + "ARRAY<" * 600 + "INT" + ">" * 600 + ")", "500"),
        ("CREATE TABLE t (" + ", ".join(f"c{n} INT" for n in range(2001)) + ")", "2000"),
        ("SELECT '" + "x" * 2**24 + "'", "16 MiB"),
    ],
    ids=["nesting", "types", "columns", "length"],
)
def test_limits_are_named(lade, sql, limit):
    assert limit in lade.refused(sql).replace(",", "")
