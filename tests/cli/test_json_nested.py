"""The JSON properties "explode" and "flatten", and a model of both in Python as the judge."""

import gzip
import json
import random

import pytest
from serving import eventually

ORDERS = [
    {"id": 1, "ship": {"town": "Oslo"}, "items": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]},
    {"id": 2, "ship": None, "items": []},
    {"id": 3, "items": None},
    {"id": 4},
    {
        "items": [{"sku": "c", "qty": "x"}, {"sku": "d", "qty": 4}, {"sku": "e", "qty": "x"}],
        "id": 5,
    },
]
ITEMS = "CREATE TABLE t (id INT, n INT, sku STRING, qty INT);"
BY_PATH = dict(
    clauses="(id, sku, qty) SET (n = __INDEX__)",
    explode="$.items",
    jsonpaths='["$.id", "$.items.sku", "$.items.qty"]',
)
BY_NAME = dict(
    clauses="(id, items_sku, items_qty) SET (n = __INDEX__, sku = items_sku, qty = items_qty)",
    explode="$.items",
    flatten="true",
)
LENIENT = '"max_filter_ratio"="1", "strict_mode"="all"'


def lines(rows, **style):
    return "".join(json.dumps(row, **style) + "\n" for row in rows)


def pairs(properties):
    return ", ".join(f'"{key}"={json.dumps(value)}' for key, value in properties.items())


def clause(file="a.json", table="t", clauses="", **properties):
    return f'DATA INFILE("{file}") INTO TABLE {table} {clauses} PROPERTIES({pairs(properties)})'


def statement(label="l", job=LENIENT, **options):
    return f"LOAD LABEL {label} ({clause(**options)}) PROPERTIES({job})"


def local(**properties):
    return f'LOCAL("file_path"="a.json", "format"="json", {pairs(properties)})'


def reasons(lade, summary):
    return [(reject["line"], reject["reason"]) for reject in lade.report(summary)["rejects"]]


def test_one_label_fills_a_parent_and_a_child_table(lade, any_target):
    lade.file("a.json", lines(ORDERS).replace('"x"', "9"))
    parents = clause(table="p", flatten="true")
    summary = lade.load(
        f"""{ITEMS} CREATE TABLE p (id INT, ship_town STRING);
        LOAD LABEL l ({parents}, {clause(**BY_PATH)})"""
    )
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (10, 0)
    assert lade.rows("SELECT * FROM p WHERE id < 3 ORDER BY id") == [("1", "Oslo"), ("2", None)]
    found = lade.rows("SELECT id, n, sku FROM t ORDER BY id, n")
    assert ["".join(row) for row in found] == ["11a", "12b", "51c", "52d", "53e"]


STRIP = {"strip_outer_array": "true"}
LAYOUTS = {
    "lines": (lines(ORDERS), {}),
    "pretty": ("\ufeff" + lines(ORDERS, indent=2).replace("\n", "\r\n"), {}),
    "array": (json.dumps(ORDERS), STRIP),
    "root": (lines({"r": row, "z": 0} for row in ORDERS), {"json_root": "$.r"}),
    "root of each": (json.dumps([{"r": row} for row in ORDERS]), {"json_root": "$.r", **STRIP}),
    "root named like the array": (json.dumps({"items": ORDERS}), {"json_root": "$.items", **STRIP}),
    "indexed root": (json.dumps({"r": [0, ORDERS]}), {"json_root": "$.r[1]", **STRIP}),
    "compressed": (gzip.compress(lines(ORDERS).encode()), {"file": "a.jsonl.gz"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_replay_restores_the_index_and_loads_no_sibling_twice(lade, layout):
    text, options = LAYOUTS[layout]
    options = {**options, **(BY_NAME if len(layout) % 2 else BY_PATH)}
    lade.file(options.get("file", "a.json"), text)
    summary = lade.load(ITEMS + statement(**options))
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (3, 2)
    lade.json("rejects", "l", "--output", "fix.json")
    kept = (lade.work / "fix.json").read_text()
    assert '"c"' in kept and '"e"' in kept and '"d"' not in kept

    # The second is still wrong, and so is rejected and replayed once more.
    lade.file("fix.json", kept.replace('"x"', "3", 1))
    again = lade.json("replay", "l", "fix.json")[-1]
    assert (again["loaded_rows"], again["filtered_rows"]) == (1, 1)
    lade.json("rejects", again["label"], "--output", "fix2.json")
    lade.file("fix2.json", (lade.work / "fix2.json").read_text().replace('"x"', "5"))
    lade.json("replay", again["label"], "fix2.json")
    found = lade.rows("SELECT * FROM t ORDER BY id, n")
    assert ["".join(row) for row in found] == ["11a1", "12b2", "51c3", "52d4", "53e5"]


def test_a_row_that_the_target_refuses_keeps_its_item_too(lade, any_target):
    lade.file("a.json", '{"id": 1, "items": [{"sku": "a"}, {"sku": "b"}, {"sku": "c"}]}')
    lade.sql(
        """CREATE TABLE t (sku VARCHAR(9), id INT, n INT, qty INT) UNIQUE KEY (sku);
        INSERT INTO t VALUES ('b', 0, 0, 0);"""
        + statement(job='"max_filter_ratio"="1", "on_conflict"="reject"', **BY_PATH)
    )
    lade.json("rejects", "l", "--output", "fix.json")
    kept = json.loads((lade.work / "fix.json").read_text())
    assert kept == {"id": 1, "items": [{"sku": "b"}], "__FIRST_INDEX__": 2}


def test_what_is_no_array_is_filtered_and_a_path_that_no_record_has_warns(lade):
    values = ['{"sku": "a"}', '"[1]"', "7", '[{}], "__FIRST_INDEX__": 0', "[tru]"]
    lade.file("a.json", "".join(f'{{"id": 1, "items": {value}}}\n' for value in values) + "[1]\n")
    found = reasons(lade, lade.load(ITEMS + statement(**BY_PATH)))
    assert [reason.split(",")[0] for _, reason in found] == [
        "the value at $.items is an object",
        "the value at $.items is a string",
        "the value at $.items is a number",
        'the key "__FIRST_INDEX__" does not hold a whole number from 1',
        "invalid JSON at offset 20",
        "the row is a JSON array",
    ]
    lade.file("a.json", '{"id": 1, "items": [{}]}\n{"id": 1, "Items": [{}]}\n')
    (found,) = reasons(lade, lade.load(statement("k", **BY_PATH)))
    assert "in another case" in found[1]
    lade.file("a.json", '{"id": 1, "lines": [1]}\n' * 30_000)
    assert "no record has $.items" in lade.attempt(statement("m", **BY_PATH)).stderr
    lade.file("b.json", '{"id": 1, "items": null}\n' + '{"id": 1}\n' * 60_000)
    assert lade.attempt(statement("n", file="b.json", **BY_PATH)).stderr == ""
    lade.file("a.json", '[{"id": 1, "items": [{"sku": "a"}]}, {"id": 2, "items": [tru]}]')
    assert "outer JSON array is damaged" in lade.refused(statement("o", **BY_PATH, **STRIP))
    for path, cause in [("$", "end in a key"), ("$.a[0]", "end in a key"), ("$.a[*].b", "[*]")]:
        assert cause in lade.refused(statement("p", explode=path))


def test_the_index_is_a_number_in_every_clause(lade):
    lade.file("a.json", json.dumps({"id": 7, "a": [0, {"tags": list("abcdefghijkl")}]}))
    options = dict(explode="$.a[1].tags", jsonpaths='["$.id", "$.a[1].tags"]')
    clauses = "(id, sku) PRECEDING FILTER __INDEX__ > 1 WHERE __index__ % 9 = 1"
    assert lade.rows(ITEMS + statement(clauses=clauses, **options) + "; SELECT sku FROM t") == [
        ("j",)
    ]
    top = f"SELECT tags, __INDEX__ FROM {local(**options)} ORDER BY __INDEX__ DESC LIMIT 1"
    assert lade.rows(top) == [("l", "12")]
    assert lade.sql(f"SELECT * FROM {local(**options)}")[0]["columns"] == ["id", "tags"]
    listed = "CREATE TABLE u (id INT, tag STRING, __INDEX__ INT);"
    listed += statement("m", table="u", **options) + "; SELECT max(__INDEX__) FROM u"
    assert lade.rows(listed) == [("12",)]
    assert "explode=$.a[1].tags" in str(lade.sql("EXPLAIN " + statement("n", **options)))


def test_without_explode_the_name_of_the_index_is_the_users(lade):
    lade.file("a.json", '{"__INDEX__": "own", "__FIRST_INDEX__": 9, "items": [5]}')
    table = "CREATE TABLE t (__INDEX__ STRING, __FIRST_INDEX__ INT);"
    assert lade.rows(table + statement() + "; SELECT * FROM t") == [("own", "9")]
    assert lade.rows(f"SELECT * FROM {local(flatten='false')}") == [("own", "9", "[5]")]
    lade.json("load", "a.json", "--into", "db.plain", "--create")
    assert lade.rows("SELECT __index__ FROM plain") == [("own",)]
    lade.json("load", "a.json", "--into", "db.child", "--create", "--property", "explode=$.items")
    assert lade.records("SELECT * FROM child") == [
        {"c__index__": "own", "items": "5", "items_index": "9"}
    ]


def test_flat_names_paths_and_whole_objects(lade):
    rows = [
        {"id": 1, "A": {"b": {"c": 'q"é'}, "e": {}, "list": [{"x": 1}]}},
        {"id": 2, "a": None},
        {"id": 3, "a_b": {"c": 1}, "a": {"b_c": None}},
        {"id": 4, "a": {"b": {"c": "w"}, "new": 1}},
    ]
    lade.file("a.json", lines(rows))
    table = "CREATE TABLE t (id INT, a_b_c STRING, a_list STRING, a_b STRING);"
    done = lade.attempt(table + statement(flatten="true"))
    assert reasons(lade, json.loads(done.stdout)) == [(3, 'two keys give the name "a_b_c"')]
    (extra,) = [line for line in done.stderr.splitlines() if "extra key" in line]
    assert 'line 4, the extra key "a_new"' in extra
    assert lade.rows("SELECT * FROM t") == [
        ("1", 'q"é', '[{"x":1}]', '{"c":"q\\"\\u00e9"}'),
        ("2", None, None, None),
        ("4", "w", None, '{"c":"w"}'),
    ]
    lade.file("a.json", lines([rows[1], rows[3]]))
    assert lade.sql(f"SELECT * FROM {local(flatten='true')}")[0]["columns"] == [
        "id",
        "a_b_c",
        "a_new",
    ]
    both = local(flatten="true", jsonpaths='["$.id", "$.a_b_c", "$.a.b.c"]')
    assert lade.rows(f"SELECT * FROM {both}")[1] == ("4", "w", "w")
    lade.sql(statement("m", flatten="true", extra_columns="add"))
    assert [row[0] for row in lade.rows("DESC t")][4:] == ["a_new"]
    lade.file("a.json", json.dumps({"k" * 10**5: {str(n): 0 for n in range(10**4)}}))
    assert "too large to flatten" in reasons(lade, lade.load(statement("n", flatten="true")))[0][1]


def test_inference_makes_the_flat_table_and_the_child_table(lade):
    lade.deliver("a.json", lines(ORDERS).replace('"x"', "9"))
    script = lade.run("infer", "a.json").stdout
    assert "flatten=true" in script and "explode=$.items" in script
    flat = ["--property", "flatten=true"]
    child = [*flat, "--property", "explode=$.items", "--key", "id,items_index"]
    assert lade.run("load", "a.json", "--into", "db.p", "--create", *flat).returncode == 0
    assert [row[0] for row in lade.rows("DESC p")] == ["id", "ship_town", "items"]
    lade.sql(lade.run("infer", "a.json", "--into", "db.c", *child).stdout)
    assert [row[:2] for row in lade.rows("DESC c")] == [
        ("id", "BIGINT"),
        ("items_index", "BIGINT"),
        ("ship_town", "STRING"),
        ("items_sku", "STRING"),
        ("items_qty", "BIGINT"),
    ]
    lade.deliver("b.json", '{"id": 5, "ship": null, "items": [{"sku": "C"}, {"sku": "D"}]}')
    done = lade.run("load", "b.json", "--into", "db.c", *child[:4])
    assert done.returncode == 0 and "extra" not in done.stderr, done.stderr
    assert lade.rows("SELECT items_sku FROM c WHERE id = 5 ORDER BY items_index") == [
        ("C",),
        ("D",),
        ("e",),
    ]
    lade.deliver("c.json", '{"id": 6, "items": []}')
    assert lade.json("load", "c.json", "--into", "db.c", *child[:4])[-1]["loaded_rows"] == 0
    lade.sql("CREATE TABLE whole (id INT, ship JSON, items JSON)")
    assert "warning" not in lade.run("load", "a.json", "--into", "db.whole", *flat).stderr
    assert lade.rows("SELECT ship FROM whole WHERE id = 1") == [('{"town":"Oslo"}',)]
    assert (
        "no record has an item" in lade.run("infer", "a.json", "--property", "explode=$.x").stderr
    )


def test_a_long_item_gives_the_same_values_as_a_short_one(lade):
    items = [{"v": "a", "pad": "p" * size} for size in (1, 70_000, 600_000, 1)]
    records = [{"w": 0, "r": {"b": "b\n", "in": {"items": items}, "z": 12}, "y": 0}]
    lade.file("a.json", lines(records, separators=",:"))
    paths = json.dumps(["$.b", "$.in.items.v", "$.in.items.pad", "$.in", "$.z"])
    source = local(json_root="$.r", explode="$.in.items", jsonpaths=paths)
    assert lade.rows(f"SELECT * FROM {source}") == [
        ("b\n", "a", item["pad"], json.dumps({"items": item}, separators=",:"), "12")
        for item in items
    ]


def test_a_long_array_beside_another_takes_linear_time(lade):
    count = 40_000
    items = [{"sku": "s", "qty": n} for n in range(count)] + [{"sku": "last", "qty": "x"}]
    order = {"items_old": items, "items": items, "more": items, "id": 1}
    lade.file("a.json", json.dumps({"r": order, "page": items}))
    # A copy of the rest for each item would be over 100 GB.
    job = LENIENT + ', "timeout"="60"'
    done = lade.attempt(ITEMS + statement(job=job, json_root="$.r", **BY_NAME))
    assert 'the extra key "more"' in done.stderr
    assert lade.rows("SELECT count(*) FROM t WHERE n = qty + 1 AND id = 1") == [(str(count),)]
    lade.json("rejects", "l", "--output", "fix.json")
    assert json.loads((lade.work / "fix.json").read_text()) == {
        "r": {"items_old": None, "items": items[-1:], "__FIRST_INDEX__": count + 1, "id": 1}
    }


def test_stream_load_and_routine_load_take_both(lade, server, kafka):
    options = dict(format="json", explode="$.a", flatten="true")
    columns = "a_v, k = __INDEX__, v = a_v"
    body = '{"a": [{"v": "x"}, {"v": "y"}]}'
    assert server.push(body, columns=columns, **options)["NumberLoadedRows"] == 2
    kafka.send('{"a": []}', body.upper().replace('"A"', '"a"'), '{"a": [{"v": "z"}]}')
    lade.sql(
        f"""CREATE ROUTINE LOAD db.r ON t COLUMNS ({columns})
        PROPERTIES ({pairs(options)}, "max_batch_interval" = "1")
        FROM KAFKA ("kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
        "property.kafka_default_offsets" = "OFFSET_BEGINNING")"""
    )
    eventually(lambda: len(lade.rows("SELECT * FROM t")) == 5)
    assert sorted(map("".join, lade.rows("SELECT * FROM t"))) == ["1X", "1x", "1z", "2Y", "2y"]


FIELDS = ["id", "a", "b", "a_b", "b_a", "a_a_b", "x", "x_a", "x_b", "x_a_b"]


def random_value(rng, depth):
    kind = rng.randrange(7 if depth else 5)
    if kind < 5:
        return [None, rng.randrange(99), 'é"\\\n', "w" * rng.randrange(90), [1, {"a": "]"}]][kind]
    keys = rng.sample(["a", "b", "a_b", "c"], rng.randrange(4))
    return {key: random_value(rng, depth - 1) for key in keys}


def random_record(rng, number):
    record = {"id": number}
    for key in rng.sample(["a", "b", "a_b", "x_a", "c"], rng.randrange(4)):
        record[key] = random_value(rng, 2)
    # These have their parent cut down after some items.
    is_large = number % 150 == 0
    record["pad"] = "p" * (90_000 if is_large else rng.randrange(900))
    if is_large or rng.random() < 0.9:
        record["x"] = [random_value(rng, 2) for _ in range(40 if is_large else rng.randrange(4))]
    elif rng.random() < 0.7:
        record["x"] = random_value(rng, 1)
    return dict(rng.sample(list(record.items()), len(record)))


def flat_members(row, outer=""):
    for key, value in row.items():
        yield outer + key, value
        if isinstance(value, dict):
            yield from flat_members(value, outer + key + "_")


def model_row(row, flattens):
    """The fields' texts, or None for a row that is filtered."""
    members = list(flat_members(row) if flattens else row.items())
    values = [member for member in members if not isinstance(member[1], dict)]
    if len(dict(values)) < len(values):
        return None
    found = {**dict(reversed(members)), **dict(values)}
    return tuple(
        value if value is None or isinstance(value, str) else json.dumps(value, separators=",:")
        for value in map(found.get, FIELDS)
    )


def model(records, explodes, flattens):
    for record in records:
        items = record.get("x") if explodes else [None]
        if items is not None and not isinstance(items, list):
            yield None
            continue
        for index, item in enumerate(items or [], 1):
            row = model_row({**record, "x": item} if explodes else record, flattens)
            yield row and (*row, str(index))


@pytest.mark.parametrize("explodes, flattens", [(True, False), (False, True), (True, True)])
def test_random_records_load_as_the_model_says(lade, explodes, flattens):
    rng = random.Random(f"{explodes} {flattens}")
    records = [random_record(rng, number) for number in range(900)]
    wanted = list(model(records, explodes, flattens))
    options = dict(explode="$.x" * explodes, flatten=str(flattens))
    clauses = f"({', '.join(FIELDS)}) SET (n = {'__INDEX__' if explodes else 1})"
    columns = ", ".join(f"{name} STRING" for name in [*FIELDS, "n"])
    rejects = []
    # Each layout has its chunks end at other places.
    for threads, text, layout in [
        (1, lines(records), {}),
        (3, lines(records, indent=1), {}),
        (8, json.dumps({"r": records}), {"json_root": "$.r", **STRIP}),
    ]:
        lade.file("a.json", text)
        name = f"t{threads}"
        job = '"max_filter_ratio"="1"'
        load = statement(name, job, table=name, clauses=clauses, **options, **layout)
        summary, table = lade.sql(
            f"CREATE TABLE {name} ({columns}); {load}; SELECT * FROM {name}", "--threads", threads
        )
        assert [tuple(row) for row in table["rows"]] == [row for row in wanted if row]
        assert summary["filtered_rows"] == wanted.count(None) > 0
        rejects.append([reason for _, reason in reasons(lade, summary)])
    assert rejects[0] == rejects[1] == rejects[2]
