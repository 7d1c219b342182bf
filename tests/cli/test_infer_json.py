"""Where inference finds the rows of JSON files."""

import json

import pytest

TWO = [("1", "a"), ("2", "b")]


def load(lade, data, *settings, name="a.json"):
    """What it said."""
    lade.file(name, data)
    flags = [f"--property={setting}" for setting in settings]
    done = lade.run("load", name, "--into", "db.t", "--create", "--quiet", *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "data, want, said",
    [
        ('[[1,"a"],[2,"b"]]\n', TWO, "arrays"),
        ('\ufeff[\n [1, "a"],\n [2, "b"]\n]', TWO, "arrays"),
        ('[1,"a"]\n[2,"b"]\n', TWO, "arrays"),
        ('[[1,"a"]]\n[[2,"b"]]\n', TWO, "arrays"),
        ('[[1],[2,"07",{"x":1}]]', [("1", None, None), ("2", "07", '{"x":1}')], "arrays"),
        ('[["k","v"],["1","a"]]', [("k", "v"), ("1", "a")], "may be a header"),
        ('3\n"a"\n', [("3",), ("a",)], "single values"),
        ("[3, null, 4]", [("3",), (None,), ("4",)], "single values"),
        ('["007", "{}", "null"]', [("007",), ("{}",), ("null",)], "single values"),
        ('[{"k":1,"v":"a"}]\n[{"k":2,"v":"b"}]\n', TWO, ""),
        ('{"rows":[{"k":1,"v":"a"},{"k":2,"v":"b"}]}', TWO, "$.rows"),
        ('{"a.b":{"rows":[[1,"a"],[2,"b"]]}}', TWO, ".rows"),
        ('{"n":1,"rows":[{"k":1}]}', [("1", '[{"k":1}]')], '"rows" may hold the rows'),
        ('{"rows":[{"k":1},2]}', [('[{"k":1},2]',)], ""),
        ('{"rows":[{"k":1}]}\n{"rows":[{"k":2}]}', [('[{"k":1}]',), ('[{"k":2}]',)], ""),
    ],
)
def test_every_row_is_loaded_and_the_script_does_the_same(lade, data, want, said):
    warning = load(lade, data)
    assert said in warning and bool(warning) == bool(said)
    assert lade.rows("SELECT * FROM t") == want
    lade.file("job.sql", lade.run("infer", "a.json", "--into", "db.u").stdout)
    lade.json("run", "job.sql")
    assert lade.rows("SELECT * FROM u") == want


def test_positional_paths_alone_take_each_inner_array(lade):
    load(lade, '[[1,"a"],[2,"b"]]', 'jsonpaths=["$[0]","$[1]"]')
    assert lade.rows("SELECT * FROM t") == TWO


def test_a_late_row_may_be_the_widest(lade):
    load(lade, json.dumps([[k] for k in range(50_000)] + [[-1, "last"]]))
    assert lade.rows("SELECT count(*), max(c2) FROM t") == [("50001", "last")]


@pytest.mark.parametrize("form", ['{"rows":[{"k":%s,"v":"%s"}]}', '[[%s,"%s"]]'])
def test_a_later_file_is_read_as_the_first(lade, form):
    load(lade, form % TWO[0])
    assert load(lade, form % TWO[1], name="b.json") == ""
    assert lade.rows("SELECT * FROM t") == TWO


def test_wider_arrays_can_add_columns(lade):
    load(lade, "[[1]]")
    assert "ADD COLUMN" in load(lade, '[[2.5,"b"]]', "extra_columns=add", name="b.json")
    assert lade.rows("SELECT * FROM t") == [("1.00", None), ("2.50", "b")]


def test_an_envelope_stays_if_any_file_has_more_in_it(lade):
    lade.file("d/a.json", '{"rows":[{"k":1}]}')
    lade.file("d/b.json", '{"rows":[{"k":2}],"next":"c"}')
    lade.json("load", "d/*.json", "--into", "db.t", "--create")
    assert lade.rows("SELECT count(*), max(next) FROM t") == [("2", "c")]
