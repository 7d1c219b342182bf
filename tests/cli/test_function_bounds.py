"""Every built-in function, on large and awkward arguments, under a memory cap and a timeout."""

import itertools
import json
import random
import re
import time

import pytest
from test_limits import cap  # noqa: F401

SIZE = 30_000
ROWS = 24
SOON = 15


def many(unit, start="", end=""):
    return start + unit * (SIZE // len(unit)) + end


DEEP = '{"a":' * 499 + many("1,", "[", "1]") + "}" * 499
TEXTS = [many("a"), many("a", end="b"), many("é"), many("\1"), many("9"), many(" "), many("%41")]
TEXTS += [many("\\0"), many("/", "http://h"), many("0", "0.", "1"), "a", ",", ""]
LISTS = [many("1,", "[", "1]"), many("["), many("[],", "[", "[]]"), DEEP]
MAPS = [many('"a":1,', "{", '"b":2}'), many("{"), DEEP]
INTEGERS = [0, -1, 2, 2000, 500_000, 60_000_000, 2**31, 2**63 - 1, -(2**63)]
NUMBERS = ["1e308", "-1e-308", "1e999999999", "9" * 38, many("9"), *INTEGERS]
VALUES = {
    "text": TEXTS,
    "bytes": TEXTS,
    "string": TEXTS,
    "any": TEXTS + LISTS + MAPS,
    "json": LISTS + MAPS + [many("\\u0000", '"', '"')],
    "array": LISTS,
    "map": MAPS,
    "integer": INTEGERS,
    "number": NUMBERS,
    "double": NUMBERS,
    "boolean": [0, 1, many("1")],
    "time": ["0000-01-01", "9999-12-31 23:59:59.999999", many("1", "2026-01-01 00:00:00.")],
    "like": [many("%a"), many("a_", "%", "b%"), many("_", "%a", "b"), many("a", "%", "b%")],
    "regex": ["(a|b)*[cd]", "^(a+)+$", "", "(.*)(.*)\\2\\1[xy]", "(?=a*[cd])", many("(")],
    "format": [many("%r"), many("%"), many("%W")],
    "unit": ["YEAR", many("a")],
    "zone": ["+14:00", "Europe/Berlin", many("a/")],
    "path": [many(".a", "$"), "$" + ".a" * 499 + "[*]", "$" + "[*]" * 400],
    "part": ["PATH", many("a")],
}
# Those that are not written as a call with a field for each argument.
FORMS = {
    "~": "~ {0}",
    "not": "NOT {0}",
    "in": "{0} IN ({1}, {2})",
    "between": "{0} BETWEEN {1} AND {2}",
    "named_struct": "named_struct('a', {0}, 'b', {1})",
    "struct_element": "struct_element(struct({0}), 1)",
    "now": "now(6)",
    "utc_timestamp": "utc_timestamp(6)",
    "sha2": "sha2({0}, 512)",
    "timestampadd": "timestampadd(YEAR, {1}, {2})",
    "timestampdiff": "timestampdiff(MICROSECOND, {1}, {2})",
}
INFIX = {"div", "and", "or", "xor", "like", "regexp"}


def kinds_of(arguments):
    kinds = re.findall(r"(\w+) \w+", arguments)
    return kinds + kinds[-1:] if "..." in arguments else kinds


def call_of(name, fields):
    if name in FORMS:
        return FORMS[name].format(*fields)
    if name in INFIX or not name[0].isalpha():
        return f" {name} ".join(fields[:2])
    return f"{name}({', '.join(fields)})"


def rows_for(kinds, seed):
    every = list(itertools.product(*(VALUES[kind] for kind in kinds or ["integer"])))
    return random.Random(seed).sample(every, min(len(every), ROWS))


@pytest.mark.parametrize("part", range(4))
def test_every_function_ends_in_time_and_within_the_cap(lade, cap, part):  # noqa: F811
    functions = lade.records("SHOW BUILTIN FUNCTIONS")[part::4]
    lade.sql("CREATE TABLE t (v BOOLEAN)")
    lade.prefix = cap
    assert len(functions) > 30
    for number, function in enumerate(functions):
        name, kinds = function["Function Name"], kinds_of(function["Arguments"])
        rows = rows_for(kinds, name)
        fields = [f"f{n}" for n in range(len(rows[0]))]
        lade.file("a", "".join("\t".join(map(str, [1, *row])) + "\n" for row in rows))
        started = time.monotonic()
        done = lade.attempt(
            f"""LOAD LABEL l{number} (DATA INFILE("a") INTO TABLE t (id, {", ".join(fields)})
                SET (v = ({call_of(name, fields[:len(kinds)])}) IS NULL))
                PROPERTIES ("timeout" = "1", "max_filter_ratio" = "1")""",
            "--threads",
            2,
        )
        assert time.monotonic() - started < SOON, name
        if done.returncode == 0:
            assert json.loads(done.stdout)["read_rows"] == len(rows), name
        else:
            assert re.search("has run out|timeout|max_row_memory", done.stderr), name + done.stderr
