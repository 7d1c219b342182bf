"""JSON sources: layouts, fields, broken input and limits, and Python's json as the judge."""

import gzip
import json
import random
import subprocess

import pytest

COLUMNS = "id INT, s STRING"
STRIP = {"strip_outer_array": "true"}
ROWS = [{"id": 1, "s": "a"}, {"id": 2, "s": "},\n{"}, {"id": 3, "s": None}]


def statement(file="a.json", clauses="", job='"max_filter_ratio"="1"', **properties):
    pairs = ", ".join(f'"{key}"={json.dumps(value)}' for key, value in properties.items())
    data = f'DATA INFILE("{file}") INTO TABLE t {clauses} PROPERTIES({pairs})'
    return f"LOAD LABEL l ({data}) PROPERTIES({job})"


def load(lade, text, columns=COLUMNS, **options):
    """The rows that are loaded, and the line and reason of each reject."""
    lade.file(options.get("file", "a.json"), text)
    summary, table = lade.sql(
        f"CREATE TABLE t ({columns}); {statement(**options)}; SELECT * FROM t"
    )
    rejects = [(reject["line"], reject["reason"]) for reject in lade.report(summary)["rejects"]]
    return [tuple(row) for row in table["rows"]], rejects


def failure(lade, text, **options):
    lade.file("a.json", text)
    message = lade.refused(f"CREATE TABLE t ({COLUMNS}); {statement(**options)}")
    assert lade.rows("SELECT * FROM t") == []
    return message


def each(rows, between="\n", **style):
    return between.join(json.dumps(row, **style) for row in rows)


LAYOUTS = {
    "lines": (each(ROWS) + "\n", {}),
    "windows": ("\ufeff" + each(ROWS, "\r\n\r\n"), {"read_json_by_line": "false"}),
    "back to back": (each(ROWS, ""), {}),
    "pretty": (each(ROWS, indent=2), {"read_json_by_line": "true"}),
    "array": (json.dumps(ROWS), STRIP),
    "pretty array": (json.dumps(ROWS, indent="\t"), STRIP),
    "last comma": ("[" + each(ROWS, ",\n") + ",\n]", STRIP),
    "array per line": (each([ROWS[:2], ROWS[2:]]), STRIP),
    "root": (each({"r": row} for row in ROWS), {"json_root": "$.r"}),
    "root of each": (json.dumps([{"r": row} for row in ROWS]), {"json_root": "$.r", **STRIP}),
    "array at root": (json.dumps({"n": [], "r": {"d": ROWS}}), {"json_root": "$.r.d", **STRIP}),
    "indexed root": (json.dumps({"r": [0, ROWS]}, indent=1), {"json_root": "$.r[1]", **STRIP}),
    "rows as arrays": (each([*row.values()] for row in ROWS), {"jsonpaths": '["$[0]", "$[1]"]'}),
    "compressed": (gzip.compress(each(ROWS).encode()), {"file": "a.ndjson.gz"}),
}


@pytest.mark.parametrize("text, options", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_gives_the_same_rows(lade, text, options):
    assert load(lade, text, **options) == ([("1", "a"), ("2", "},\n{"), ("3", None)], [])


def test_an_exact_key_beats_another_case_and_the_first_beats_its_equal(lade):
    text = """{"ID":1,"S":"a"}
              {"ID":0,"id":2,"Id":0}
              {"id":3,"id":0,"s":null,"s":"x"}
              {"\\u0069d":4,"s":"b"}
              {"s":"5","id":6}"""
    want = [("1", "a"), ("2", None), ("3", None), ("4", "b"), ("6", "5")]
    assert load(lade, text, fuzzy_parse="true") == (want, [])


@pytest.mark.parametrize("absent_key, value", [("null", None), ("default", "x")])
@pytest.mark.parametrize("paths", ["", '["$.id", "$.s"]'])
def test_only_an_absent_key_may_take_the_default(lade, absent_key, value, paths):
    text, columns = '{"id":1}\n{"id":2,"s":null}\n{}', 'id INT, s STRING DEFAULT "x"'
    rows, rejects = load(lade, text, columns, absent_key=absent_key, jsonpaths=paths)
    assert rows == [("1", value), ("2", None)] and [line for line, _ in rejects] == [3]


def test_paths_match_exactly_and_fill_fields_by_position(lade):
    paths = ["$.A", '$.o."x.y"', "$.l[1].k", "$.l[*].k", "$.", "$.a"]
    text = '{"a": 1, "o": {"x.y": "\\u00e9"}, "l": [{"k": 2}, {"k": 3}]}'
    columns = ", ".join(f"c{i} STRING" for i in range(5))
    rows, _ = load(lade, text, columns, jsonpaths=json.dumps(paths))
    assert rows == [(None, "é", "3", "[2,3]", text.replace(" ", ""))]


def test_values_fill_nested_columns_and_keep_every_digit(lade):
    columns = """n DECIMAL(38,9), flag STRING, s STRING, j JSON, v VARIANT, a ARRAY<LARGEINT>,
                 m MAP<STRING,DECIMAL(4,2)>, t STRUCT<x:INT,y:ARRAY<STRING>>"""
    wide, nest = "12345678901234567890123456789", '{"k": [1.50, "a b", true]}'
    text = f"""{{"n": {wide}.123456789, "flag": true, "s": {nest}, "j": {nest}, "v": [1e400],
                 "a": [{wide}, null], "m": {{"\\u00e9": 1.5}}, "t": {{"y": ["],"], "X": 2}}}}"""
    compact = '{"k":[1.50,"a b",true]}'
    scalars = (wide + ".123456789", "1", compact, compact, "[1e400]")
    nested = (f"[{wide}, null]", '{"é":1.50}', '{"x":2, "y":["],"]}')
    assert load(lade, text, columns) == ([scalars + nested], [])


@pytest.mark.parametrize(
    "line, reason",
    [
        (b'{"id":2,"s":[1,{"x":tru}]}', "offset 20, path $.s[1].x: a value is missing"),
        (b'{"id":02}', "offset 6, path $.id: a value"),
        (b'{"id":2,"s":"cut', "offset 12, path $.s: a string is not closed"),
        (b'{"id":2,"s":', "a bracket is not closed"),
        (b'{"id":2,"s":[', "a bracket is not closed"),
        (b'{"id":2,}', "offset 8, path $: a comma"),
        (b'{"id":2},', "offset 8, path $: there is more"),
        (b'"x":{"id":2}}', "there is more"),
        (b'{"id":2,"s":"\xe9"}', "offset 13, path $.s: the text is not UTF-8"),
        (b'{"id":2,"s":"\\ud800"}', "half of a surrogate pair"),
        (b'{"id":2,"s":"\t"}', "offset 13, path $.s: a string holds a control character"),
        (b'{"id":2,"unused":[1 2]}', "path $.unused[0]"),
        (b'{"id":2,"s":' + b"[" * 500 + b"]" * 500 + b"}", "limit of 500 levels"),
        (b"17", "a JSON number, not an object"),
        (b'[{"id":2}]', "a JSON array, not an object"),
        (b'{"other":2}', "no key matches"),
    ],
    ids=range(16),
)
def test_a_broken_line_costs_only_itself(lade, line, reason):
    rows, rejects = load(lade, b'{"id":1,"s":"a"}\n' + line + b'\n{"id":3,"s":"c"}\n')
    assert rows == [("1", "a"), ("3", "c")]
    assert len(rejects) == 1 and rejects[0][0] == 2 and reason in rejects[0][1]


def test_the_inner_objects_of_a_broken_pretty_document_are_not_rows(lade):
    documents = [json.dumps({"id": k, "in": [{"id": 0}]}, indent=2) for k in (1, 2, 3)]
    documents[1] = documents[1].replace('"in": [', '"in: [')
    rows, rejects = load(lade, "\n".join(documents))
    assert rows == [("1", None), ("3", None)] and [line for line, _ in rejects] == [9]


def test_a_line_that_holds_an_array_gives_all_its_rows_or_none(lade):
    rows, rejects = load(lade, '[{"id":1}]\n[{"id":0},{"id":x}]\n[]\n[{"id":2},3]\n', **STRIP)
    assert rows == [("1", None), ("2", None)] and [line for line, _ in rejects] == [2, 3, 4]


@pytest.mark.parametrize(
    "text, words",
    [
        ('[{"id":1},\n{"id":2}', "ends inside its outer JSON array"),
        ('[{"id":1},\n{"id":2,"s":"a', "line 2, offset 25"),
        ('[{"id":1},', "ends inside"),
        ('[{"id":1} {"id":2}]', "a comma is missing"),
        ('[{"id":1},,{"id":2}]', "is damaged"),
        ('[{"id":1},\n{"id":NaN}]', "path $.id; line 2, offset 17"),
        ('[{"id":1}] x', "more after its end"),
        ('[{"s":' + "[" * 500 + "]" * 500 + "}]", "limit of 500 levels"),
    ],
    ids=range(8),
)
def test_a_cut_or_damaged_outer_array_fails_whatever_the_ratio(lade, text, words):
    assert words in failure(lade, text, **STRIP)


@pytest.mark.parametrize(
    "text, hint",
    [
        (json.dumps(ROWS, indent=1), '"strip_outer_array"="true"'),
        (json.dumps(ROWS * 30_000), '"strip_outer_array"="true"'),
        (json.dumps({"data": ROWS}), '"json_root"'),
        ('{"id":NaN}', "no NaN"),
        (str(ROWS[0]), "double quotes"),
        ("id,s\n1,a\n", "Is the file JSON?"),
        (each(ROWS).encode("utf-16"), '"encoding"="UTF-16"'),
        (each(ROWS).encode("utf-16-le"), "UTF-16"),
    ],
    ids=range(8),
)
def test_a_usual_mistake_gets_its_hint(lade, text, hint):
    assert hint in failure(lade, text, job="")


@pytest.mark.parametrize(
    "properties, words",
    [
        ({"jsonpaths": "$.id"}, "a JSON array of paths"),
        ({"jsonpaths": '["id"]'}, "must start with $"),
        ({"json_root": "$.a[*]"}, "End the path at the array"),
        ({"absent_key": "zero"}, "absent_key"),
        ({"num_as_string": "maybe"}, "num_as_string"),
        ({"line_delimiter": "|"}, "not supported with JSON"),
    ],
)
def test_a_wrong_property_is_refused(lade, properties, words):
    assert words in failure(lade, each(ROWS), **properties)


@pytest.mark.parametrize("form, options", [("{}\n", {}), ("[{}]", STRIP)])
def test_a_record_may_reach_its_limits_but_not_pass_them(lade, form, options):
    record = '{"id":1,"s":' + "[" * 499 + "]" * 499 + "}"
    limits = [f'"max_record_bytes"="{len(record) - less}"' for less in (1, 0)]
    assert "max_record_bytes" in failure(lade, form.format(record), job=limits[0], **options)
    assert lade.load(statement(job=limits[1], **options))["loaded_rows"] == 1


def test_records_longer_than_a_chunk_are_read_like_short_ones(lade):
    bulk = {f"k{i}": [i, {"id": 0}] for i in range(30_000)}
    long = json.dumps({"ID": 0, **bulk, "id": 2, "s": "\n"})
    lines = ['{"id":1}', long, long.replace("[29999,", "[29999"), '{"id":3}']
    rows, [(line, reason)] = load(lade, "\n".join(lines))
    assert rows == [("1", None), ("2", "\n"), ("3", None)]
    assert line == 3 and "path $.k29999[0]" in reason


class Number(str):
    """A number as it is spelt."""


def spell(value, gap=""):
    if isinstance(value, Number):
        return value
    if isinstance(value, dict):
        members = (f"{spell(key)}:{gap[:1] and ' '}{spell(v, gap)}" for key, v in value.items())
        return "{" + gap + f",{gap}".join(members) + gap[:1] + "}"
    if isinstance(value, list):
        return "[" + f",{gap}".join(spell(item, gap) for item in value) + "]"
    return json.dumps(value, ensure_ascii=isinstance(value, str) and len(value) % 2 == 0)


def random_value(seeded, depth=0):
    kind = seeded.randrange(7 if depth < 2 else 5)
    if kind < 2:
        return "".join(seeded.choices('abcdefgh {}[],:"\\\n\t/é字😀', k=seeded.randrange(40)))
    if kind < 4:
        whole = seeded.randrange(-(10 ** seeded.randrange(30)), 1000)
        return Number(f"{whole}{seeded.choice(['', '', '.50', '.000000000000000001', 'E+400'])}")
    if kind == 4:
        return seeded.choice([None, True, False])
    items = [random_value(seeded, depth + 1) for _ in range(seeded.randrange(4))]
    return items if kind == 5 else dict(zip("xyz", items))


def random_records(seeded, gap=""):
    """Runs of rows with the same keys, which fill several chunks."""
    for _ in range(400):
        keys = seeded.sample(["a", "b", "other"], seeded.randrange(4))
        for _ in range(seeded.randrange(40)):
            row = {"id": Number(seeded.randrange(1000)), **{k: random_value(seeded) for k in keys}}
            yield spell(row, gap)


def parse(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def as_row(document):
    def as_text(value):
        if isinstance(value, (dict, list)):
            return spell(value)
        return str(int(value)) if isinstance(value, bool) else value

    return tuple(as_text(document.get(key)) for key in ("id", "a", "b"))


def check_on_any_threads(lade, text, rows, rejected_lines=(), **options):
    lade.file("a.json", text)
    for threads in (1, 5):
        script = f"""CREATE DATABASE d{threads}; USE d{threads};
                     CREATE TABLE t (id STRING, a STRING, b STRING); {statement(**options)};
                     SELECT * FROM t"""
        summary, table = lade.sql(script, "--threads", threads)
        assert [tuple(row) for row in table["rows"]] == rows
        assert [reject["line"] for reject in lade.report(summary)["rejects"]] == [*rejected_lines]


@pytest.mark.parametrize(
    "head, gap, between, tail, options",
    [
        ("", "", "\n", "\n", {}),
        ("", "\n  ", "\n", "", {}),
        ("", " ", "", "", {"jsonpaths": '["$.id", "$.a", "$.b"]'}),
        ("[", "", ",", "]", STRIP),
        ('{"r":[\n', "\n  ", ",\n", '\n],"z":0}', {"json_root": "$.r", **STRIP}),
    ],
    ids=["lines", "pretty", "back to back", "array", "pretty array at root"],
)
def test_random_rows_are_read_as_python_reads_them(lade, head, gap, between, tail, options):
    records = list(random_records(random.Random(len(head + gap + between)), gap))
    rows = [as_row(parse(record)) for record in records]
    check_on_any_threads(lade, head + between.join(records) + tail, rows, **options)


def test_the_lines_that_python_refuses_are_the_rejects(lade):
    seeded, lines, rows, rejected = random.Random(7), [], [], []
    for line in random_records(seeded):
        if seeded.random() < 0.03:
            at = seeded.randrange(1, len(line))
            line = line[:at] + seeded.choice(["", line[at + 1 :], '"' + line[at:], "x" + line[at:]])
        try:
            document = parse(line)
            json.dumps(document, ensure_ascii=False).encode()  # no half of a surrogate pair
        except ValueError:
            document = {}
        lines.append(line)
        if document.keys() & {"id", "a", "b"}:
            # Damage may respell a string inside a nested value, which lade keeps as written.
            lines[-1] = spell(document)
            rows.append(as_row(document))
        else:
            rejected.append(len(lines))
    assert len(rejected) > 100
    check_on_any_threads(lade, "\n".join(lines), rows, rejected)


def test_python_agrees_on_which_texts_are_json(lade):
    seeded, texts = random.Random(11), []
    tokens = [*"{}[],: ", '"k"', '"\\n"', "1", "null", "-", "e", '"']
    for _ in range(30_000):
        parts = '{ "a" : [ "b" , { "c" : "d" } , [ ] , 1 ] , "e" : { "f" : 2.5 } }'.split()
        for _ in range(seeded.randrange(1, 4)):
            at = seeded.randrange(len(parts))
            parts[at : at + seeded.randrange(4)] = seeded.choices(tokens, k=seeded.randrange(2))
        texts.append("".join(parts))

    def is_json(text):
        try:
            return [json.loads(text)]
        except ValueError:
            return False

    rows, _ = load(lade, each({"s": text, "j": text} for text in texts), "s STRING, j JSON")
    assert [text for text, value in rows if value] == [*filter(is_json, texts)]


def test_memory_does_not_grow_with_an_outer_array(lade):
    lade.sql(f"CREATE TABLE t ({COLUMNS})")
    lade.env["ASAN_OPTIONS"] = lade.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    megabyte = (json.dumps({"id": 1, "s": "x" * 980}) + ",") * 1000
    sql = statement("/dev/stdin", "FORMAT AS json", **STRIP)
    arguments = ("--database", "db", "--threads", 2, "--format", "json", "-e", sql)
    peaks = []
    with lade.start("check", *arguments, stdin=subprocess.PIPE) as process:
        process.stdin.write("[")
        for count in (50, 150):
            process.stdin.writelines([megabyte] * count)
            with open(f"/proc/{process.pid}/status") as status:
                peaks += [int(line.split()[1]) for line in status if line.startswith("VmHWM")]
        printed, _ = process.communicate("]")
    assert json.loads(printed)["loaded_rows"] == 200_000
    assert peaks[1] - peaks[0] < 50 * 1024
