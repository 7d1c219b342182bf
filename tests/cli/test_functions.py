"""Every built-in function, on the cases of function_cases.txt, and the load-only forms."""

import re
from collections import namedtuple
from pathlib import Path

import pytest

Case = namedtuple("Case", "name form result")
NEED_CONSTANTS = {"named_struct", "struct_element", "now", "utc_timestamp"}


def read_cases():
    for line in Path(__file__).with_name("function_cases.txt").read_text("utf-8").splitlines():
        if " => " not in line:
            names = line[1:-1].split() if line.startswith("[") else []
            continue
        form, results = line.split(" => ")
        results = [{"NULL": None, "''": ""}.get(text, text) for text in results.split(" | ")]
        assert len(results) in (1, len(names)), line
        yield from map(Case, names, [form] * len(names), results * len(names))


def is_error(case):
    return case.result is not None and case.result.startswith("! ")


def spell(case):
    return case.name + case.form if case.form[0] == "(" else case.form.replace("?", case.name)


def kinds_of(case):
    found = {
        "NULL": "NULL" in case.form.removesuffix("IS NULL"),
        "empty": re.search(r"''|\[\]|\{\}|^\(\)$", case.form),
        "non-ASCII": not case.form.isascii(),
    }
    return {kind for kind in found if found[kind]} or {"boundary"}


CASES = list(read_cases())
VALUES = [case for case in CASES if not is_error(case)]


def check(lade, cases, tail="", simplify=lambda text: text):
    results = lade.sql("".join(f"SELECT {spell(case)} {tail};\n" for case in cases))
    wrong = [
        f"{spell(case)} is {result['rows']}, not {case.result!r}"
        for case, result in zip(cases, results, strict=True)
        if {simplify(row[0]) for row in result["rows"]} != {simplify(case.result)}
    ]
    assert cases and not wrong, "\n".join(wrong)


def test_every_function_has_each_kind_of_case(lade):
    listed = {row[0] for row in lade.rows("SHOW BUILTIN FUNCTIONS")}
    covered = {(case.name, kind) for case in CASES for kind in kinds_of(case)}
    kinds = ["NULL", "empty", "non-ASCII", "boundary"]
    assert "substring" in listed
    assert {(name, kind) for name in listed for kind in kinds} - covered == set()


def test_constants(lade):
    check(lade, VALUES)


def test_other_names_mean_the_same(lade):
    others = {
        name: description.partition("Also called: ")[2].rstrip(".").split()
        for name, _, _, description in lade.rows("SHOW BUILTIN FUNCTIONS")
    }
    cases = [case._replace(name=n.upper()) for case in VALUES for n in others.get(case.name, [])]
    check(lade, cases)


def hide_constants(form):
    """Each argument of the call, as a value that is known only when the row is."""
    arguments, start, depth = [], 1, 0
    for token in re.finditer(r"'[^']*'|.", form):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if (token[0], depth) in ((",", 1), (")", 0)):
            arguments.append(form[start : token.start()])
            start = token.end()
    hidden = ", ".join(f"if(n > 0, {argument}, NULL)" for argument in arguments if argument)
    return f"({hidden}){form[start:]}"


def test_columns_give_what_constants_do(lade):
    def without_padding(text):
        """A constant may choose a type with fewer digits."""
        return text and re.sub(r"(\.\d*[1-9])0+$|( 00:00:00)?(\.0+)?$", r"\1", text)

    lade.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3)")
    cases = [
        case._replace(form=hide_constants(case.form))
        for case in VALUES
        # Bytes that are not text last only from one call straight into the next.
        if case.form[0] == "(" and case.name not in NEED_CONSTANTS and "unhex" not in case.form
    ]
    check(lade, cases, "FROM t", without_padding)


def test_errors(lade):
    for case in filter(is_error, CASES):
        assert case.result[2:] in lade.refused(f"SELECT {spell(case)}"), spell(case)


def test_mistakes_are_explained(lade):
    for call, words in [
        ("lenght('a')", 'Did you mean "length"?'),
        ("upper('a', 'b')", "Call it as upper(text s)."),
        ("year([1])", 'argument 1 of "year" must be a date or time, not ARRAY<TINYINT>'),
        ("now() + 1", "add an INTERVAL"),
        ("now() + INTERVAL 1 FORTNIGHT", 'unknown INTERVAL unit "fortnight"'),
        ("if(1, [1], 2)", "cannot mix ARRAY<TINYINT> with TINYINT"),
        ("CAST([1] AS INT)", "cannot cast ARRAY<TINYINT> to INT"),
        ("replace_value('a')", "load-only form"),
        ("to_bitmap(1)", "there are no BITMAP, HLL or QUANTILE_STATE columns"),
    ]:
        assert words in lade.refused(f"SELECT {call}")


def test_a_cast_keeps_the_characters_that_its_type_names(lade):
    casts = ["'né😀' AS CHAR(2)", "12345 AS VARCHAR(3)", "'abc' AS CHAR", "'abc' AS VARCHAR"]
    assert lade.rows("SELECT " + ", ".join(f"CAST({cast})" for cast in casts)) == [
        ("né", "123", "abc", "abc")
    ]


def test_random_functions_differ_from_row_to_row(lade):
    lade.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES " + ", ".join(["(1)"] * 50))
    uuids, reals = zip(*lade.rows("SELECT uuid(), rand() FROM t"))
    version_4 = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
    assert len(set(uuids)) == len(set(reals)) == 50
    assert all(re.fullmatch(version_4, uuid) for uuid in uuids)
    assert all(0 <= float(real) < 1 for real in reals)


def load_through(lade, expression, lines, properties=""):
    """The summary, and what the expression made of each line, which it knows as c."""
    lade.file("in.csv", "".join(f"{n}\t{line}\n" for n, line in enumerate(lines)))
    summary = lade.load(
        f"""CREATE TABLE t (n INT, c STRING DEFAULT "none");
        LOAD LABEL l (DATA INFILE("in.csv") INTO TABLE t (n, c) SET (c = {expression}))
        PROPERTIES ("timezone" = "+05:30" {properties})"""
    )
    return summary, [row[0] for row in lade.rows("SELECT c FROM t ORDER BY n")]


@pytest.mark.parametrize(
    "form, lines, expected",
    [
        ("default_value('é')", ["a", "\\N"], ["é", "é"]),
        ("substitute(upper(c))", ["é", "", "\\N"], ["É", "", None]),
        ("replace_value('é', 'e')", ["é", "", "\\N"], ["e", "", None]),
        ("replace_value('', NULL)", ["é", ""], ["é", None]),
        ("replace_value(NULL)", ["", "\\N"], ["", "none"]),
        ("strftime('%Y', c)", ["0", "", "é", "\\N"], ["1970-01-01 05:30:00", None, None, None]),
        ("time_format('%Y年', '%d.%m.%y', c)", ["9.3.69", "", "\\N"], ["2069年", None, None]),
        (
            "alignment_timestamp('hour', c)",
            ["5399", "5400", "", "\\N"],
            ["1800", "5400", None, None],
        ),
        ("alignment_timestamp('year', c)", ["1709967901"], ["1704047400"]),
    ],
)
def test_load_only_forms(lade, form, lines, expected):
    assert load_through(lade, form, lines)[1] == expected


@pytest.mark.parametrize(
    "expression, altered",
    [
        ("1 / c", 2),
        ("if(c = '0' OR c = 'x', 0, 1 / c)", 0),
        ("coalesce(c + 1, 0)", 1),
        ("round(c / 3)", 1),
        ("str_to_date(c, '%Y')", 1),
        ("split_part(c, ',', 2)", 0),
    ],
)
def test_only_a_failure_that_counts_is_an_altered_value(lade, expression, altered):
    assert load_through(lade, expression, ["0", "x", "2", "\\N"])[0]["altered_values"] == altered


def test_a_refused_argument_costs_only_its_row(lade):
    lines = ["a.", "(", "a.", "b"]
    summary, values = load_through(lade, "'ab' REGEXP c", lines, ', "max_filter_ratio" = "0.5"')
    assert (summary["filtered_rows"], values) == (1, ["1", "1", "1"])
