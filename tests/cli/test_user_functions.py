"""Alias functions, and native ones built against the installed header."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

PROBES = """
#include <lade_function.h>
#include <math.h>

static void copy(struct lade_call *call)
{
    for (size_t row = 0; row < call->rows; row++) {
        call->result.texts[row] = call->arguments[0].texts[row];
        call->result.valid[row] = call->arguments[0].valid[row];
    }
}

static void chop(struct lade_call *call)
{
    copy(call);
    for (size_t row = 0; row < call->rows; row++)
        call->result.texts[row].length -= call->result.texts[row].length > 0;
}

static void invert(struct lade_call *call)
{
    for (size_t row = 0; row < call->rows; row++) {
        call->result.reals[row] = 1 / call->arguments[0].reals[row];
        call->result.valid[row] = true;
    }
}

const struct lade_function same = { LADE_FUNCTION_VERSION, "t", 't', copy },
    chopped = { LADE_FUNCTION_VERSION, "t", 't', chop },
    inverse = { LADE_FUNCTION_VERSION, "r", 'r', invert },
    newer = { LADE_FUNCTION_VERSION + 1, "t", 't', copy },
    hollow = { .version = LADE_FUNCTION_VERSION };
"""


def alias(signature, body, scope=""):
    names = "" if signature.endswith("()") else "x, y" if ", " in signature else "x"
    return f"CREATE {scope} ALIAS FUNCTION {signature} WITH PARAMETER({names}) AS {body};"


def test_an_alias_works_in_loads_and_queries(lade):
    lade.sql(alias("cents(DECIMAL(9,3))", "round(x * 100)") + "CREATE TABLE t (c INT);")
    lade.file("in.csv", "0.29\n-1.005\nfree\n\\N\n")
    summary = lade.load('LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t (p) SET (c = cents(p)))')
    assert summary["altered_values"] == 1
    assert lade.rows("SELECT db.CENTS(c) FROM t WHERE cents(c) != 0 ORDER BY c") == [
        ("-10100",),
        ("2900",),
    ]


def test_the_body_is_stored_as_it_was_meant(lade):
    body = r"concat(x, '\\''$${a}é', -(1 - 2) * 3, DATE '2024-01-31' + INTERVAL 1 MONTH, [1][1])"
    lade.sql(alias("f(STRING)", body))
    assert lade.rows("SELECT f('a')") == [("a\\'${a}é32024-02-291",)]


def test_an_argument_is_computed_once(lade):
    lade.sql(alias("same(STRING)", "x = x"))
    assert lade.rows("SELECT same(uuid())") == [("1",)]


def test_the_nearest_signature_is_chosen(lade):
    lade.sql("".join(alias(f"f({kind})", f"'{kind}'") for kind in ["INT", "DOUBLE", "STRING"]))
    assert lade.rows("SELECT f(1), f(1.5), f('1')") == [("INT", "DOUBLE", "STRING")]
    assert "more than one function" in lade.refused("SELECT f(NULL)")
    assert "f(DOUBLE) or f(INT) or f(STRING)" in lade.refused("SELECT f(1, 2)")


def test_a_database_hides_a_global_function_but_not_from_global_ones(lade):
    lade.sql(alias("f()", "'global'", "GLOBAL") + alias("g()", "f()", "GLOBAL"))
    lade.sql(alias("f()", "'own'") + alias("h()", "f()") + "CREATE DATABASE other")
    assert lade.rows("SELECT f(), g(), h()") == [("own", "global", "own")]
    assert lade.rows("USE other; SELECT f(), db.f(), db.h()") == [("global", "own", "own")]
    assert 'unknown function "h"' in lade.refused("USE other; SELECT h()")
    assert 'unknown function "h"' in lade.refused(alias("i()", "h()", "GLOBAL"))


def test_recursion_is_refused(lade):
    assert '"f" is recursive' in lade.refused(alias("f(INT)", "if(x > 0, f(x - 1), 0)"))
    assert '"f" is recursive' in lade.refused(alias("f(INT)", "f(x)", "GLOBAL"))
    lade.sql(alias("f(INT)", "x") + alias("g(INT)", "f(x)") + "DROP FUNCTION f(INT)")
    assert 'unknown function "f"' in lade.refused("SELECT g(1)")
    assert '"f" is recursive' in lade.refused(alias("f(INT)", "db.g(x)"))


def test_aliases_that_multiply_are_refused(lade):
    chain = [alias(f"f{n + 1}(INT)", " + ".join([f"f{n}(x)"] * 20)) for n in range(2)]
    assert "more than 100000 terms" in lade.refused(
        alias("f0(INT)", " + ".join(["x"] * 200)) + "".join(chain)
    )


def test_mistakes_are_explained(lade):
    lade.sql(alias("net_price(INT)", "x") + alias("tidy(INT)", "x", "GLOBAL"))
    for sql, words in [
        ("SELECT net_prize(1)", 'Did you mean "net_price"?'),
        ("SELECT db.net_prize(1)", 'Did you mean "net_price"?'),
        ("SELECT tidi(1)", 'Did you mean "tidy"?'),
        (alias("NET_PRICE(INT)", "0"), "net_price(INT) already exists"),
        (alias("Upper(INT)", "x"), "is the name of a built-in function"),
        (alias("f(INT)", "z"), '"z" is not a parameter of "f"'),
        (alias("f(INT)", "sum(x)"), "is an aggregate"),
        (alias("db.f(INT)", "x", "GLOBAL"), "belongs to no database"),
        ("DROP FUNCTION net_price(BIGINT)", "there is no function net_price(BIGINT)"),
        ("DROP FUNCTION tidy(INT)", "there is no function tidy(INT)"),
    ]:
        assert words in lade.refused(sql)


def test_show_and_drop(lade):
    def shown(statement):
        return [row[:3] for row in lade.rows(statement)]

    lade.sql(alias("pi2(INT, DATE)", "x") + alias("pi3()", "3", "GLOBAL"))
    own, shared, builtin = (
        ("pi2", "database", "INT, DATE"),
        ("pi3", "global", ""),
        ("pi", "builtin", ""),
    )
    assert shown("SHOW FUNCTIONS LIKE 'pi%'") == [own, shared, builtin]
    assert shown("SHOW GLOBAL FUNCTIONS") == [shared]
    assert shown("SHOW FULL BUILTIN FUNCTIONS IN db LIKE 'pi%'") == [builtin]
    definition = lade.rows("SHOW FUNCTIONS LIKE 'pi2'")[0][3]
    lade.sql("DROP FUNCTION pi2(INT, DATE); DROP FUNCTION IF EXISTS pi2(INT, DATE)")
    lade.sql(f"{definition}; DROP GLOBAL FUNCTION pi3()")
    assert shown("SHOW FUNCTIONS LIKE 'pi_'") == [own]
    assert shown("DROP DATABASE db; CREATE DATABASE db; SHOW FUNCTIONS IN db LIKE 'pi_'") == []


def test_check_keeps_no_function(lade):
    lade.sql(alias("kept()", "1"))
    lade.sql(alias("f()", "kept()") + "SELECT f(); DROP FUNCTION kept()", command="check")
    assert [row[0] for row in lade.rows("SHOW FUNCTIONS") if row[1] != "builtin"] == ["kept"]


@pytest.fixture(scope="module")
def built(need, tmp_path_factory):
    """A copy of examples/native, in which cards.so and probes.so are built."""
    folder = tmp_path_factory.mktemp("native")
    shutil.copytree(ROOT / "examples/native", folder, dirs_exist_ok=True)
    (folder / "probes.c").write_text(PROBES)
    install = [need("make"), "--silent", "install-includeHEADERS", f"prefix={folder}"]
    subprocess.run(install, cwd=Path(PROGRAM).parent, check=True)
    for name in ["cards", "probes"]:
        flags = f"-std=c11 -Wall -Wextra -Werror -Iinclude -shared -fPIC -o {name}.so {name}.c"
        subprocess.run([need("cc"), *flags.split()], cwd=folder, check=True)
    return folder


def native(signature, result, file, symbol):
    properties = f'"object_file" = "{file}", "symbol" = "{symbol}"'
    return f"CREATE FUNCTION {signature} RETURNS {result} PROPERTIES ({properties});"


def test_the_native_example(lade, built):
    done = lade.run("run", "--format", "json", built / "job.sql")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["rows"] == [
        ["1", "************1111", "1"],
        ["2", "************1112", "0"],
        ["3", None, None],
    ]
    assert lade.rows("SELECT billing.card_mask(12345, 2)") == [("***45",)]
    assert "not a valid argument" in lade.refused("SELECT billing.card_mask('x', 2)")


def test_a_native_function_has_instants_and_bytes_as_they_print(lade, built):
    lade.env["TZ"] = "Europe/Berlin"
    lade.sql(
        native("seen(VARBINARY)", "STRING", built / "probes.so", "same")
        + native("back(VARBINARY)", "VARBINARY", built / "probes.so", "same")
        + native("back(TIMESTAMPTZ)", "TIMESTAMPTZ", built / "probes.so", "same")
    )
    assert lade.rows("SELECT seen(x'61'), back(x'ff'), back(TIMESTAMPTZ '2025-10-26 01:30Z')") == [
        (r"\x61", r"\xff", "2025-10-26 02:30:00+01:00")
    ]


def test_native_outcomes_are_accounted_for_on_several_threads(lade, built):
    lade.file("in.csv", "18\t18\n19\tx\nx\t26\n" * 50000)
    summary = lade.load(
        native("ok(STRING)", "BOOLEAN", built / "cards.so", "card_is_valid")
        + native("mask(STRING, INT)", "STRING", f"file://{built}/cards.so", "card_mask")
        + """CREATE TABLE t (v BOOLEAN, m STRING);
        LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t (a, b) SET (v = ok(a), m = mask(b, 1)))
        PROPERTIES ("max_filter_ratio" = "0.5")""",
        "--threads=3",
    )
    assert (summary["filtered_rows"], summary["altered_values"]) == (50000, 50000)
    assert lade.rows("SELECT v, m, count(*) FROM t GROUP BY v, m ORDER BY m") == [
        (None, "*6", "50000"),
        ("1", "*8", "50000"),
    ]
    assert lade.rows("SELECT count(if(v, mask(if(v, 1, 'x'), 0), NULL)) FROM t") == [("50000",)]


@pytest.mark.parametrize(
    "kind, symbol, argument, expected",
    [
        ("DECIMAL(38,2)", "same", "9" * 36, "9" * 36 + ".00"),
        ("JSON", "same", "'\"a\"'", '"a"'),
        ("ARRAY<DATE>", "same", "['2024-3-9', NULL]", '["2024-03-09", null]'),
        ("STRING", "chopped", "'éa'", "é"),
        ("STRING", "chopped", "'aé'", None),
        ("DATE", "chopped", "'2024-03-09'", None),
        ("DOUBLE", "inverse", "4", "0.25"),
        ("DOUBLE", "inverse", "0", None),
    ],
)
def test_a_native_result_is_held_to_its_type(lade, built, kind, symbol, argument, expected):
    create = native(f"f({kind})", kind, built / "probes.so", symbol)
    assert lade.rows(f"{create} SELECT f({argument})") == [(expected,)]


def test_native_mistakes_are_explained(lade, built):
    probes = built / "probes.so"
    for kind, file, symbol, words in [
        ("STRING", "absent.so", "same", "absent.so: cannot open"),
        ("STRING", built / "probes.c", "same", "cannot load"),
        ("STRING", "https://example.com/f.so", "same", "not a URL"),
        ("STRING", probes, "sane", 'has no symbol "sane"'),
        ("STRING", probes, "newer", "not a lade function of version 1"),
        ("STRING", probes, "hollow", "not a lade function of version 1"),
        ("STRING", probes, 'same", "type" = "JAVA_UDF', '"type"'),
        ("INT", probes, "same", 'takes "t" and gives "t", but the declared types mean "i"'),
    ]:
        assert words in lade.refused(native(f"f({kind})", kind, file, symbol))
    assert lade.rows("SHOW FUNCTIONS LIKE 'f'") == []
