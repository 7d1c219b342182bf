"""Seeded sequences of loads, deletes and schema changes leave what a simple model says.

The counts of each statement are the model's too, whatever the threads, batches and zones.
"""

import itertools
import random
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

pytestmark = pytest.mark.usefixtures("any_target")

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kathmandu"]
# Berlin's clocks show the first two as one time.
INSTANTS = [
    datetime(2025, 10, 26, 0, 30, tzinfo=timezone.utc) + timedelta(hours=hours)
    for hours in (0, 1, 2, 3000)
]
COUNTS = ["loaded_rows", "filtered_rows", "merged_keys", "ignored_keys", "rejected_keys"]
RULES = {
    "SUM": lambda old, new: sum(known(old, new)) if known(old, new) else None,
    "MIN": lambda old, new: min(known(old, new), default=None),
    "MAX": lambda old, new: max(known(old, new), default=None),
    "REPLACE": lambda old, new: new,
    "REPLACE_IF_NOT_NULL": lambda old, new: old if new is None else new,
}


def known(*values):
    return [value for value in values if value is not None]


def rank(sequence):
    return (sequence is not None, sequence or 0)


def spelt(value, zone):
    """As a file has it. An instant goes without its offset if the zone's clock tells it apart."""
    if not isinstance(value, datetime):
        return "\\N" if value is None else str(value)
    local = value.astimezone(ZoneInfo(zone))
    return str(local if local.fold else local.replace(tzinfo=None))


def printed(value, zone):
    if isinstance(value, datetime):
        return str(value.astimezone(ZoneInfo(zone)))
    return None if value is None else str(value)


@dataclass
class Column:
    name: str
    type: str = "INT"
    rule: str = ""
    default: int = None

    def sql(self):
        default = "" if self.default is None else f'DEFAULT "{self.default}"'
        return f"{self.name} {self.type} {self.rule} {default}"


class Model:
    """The table t. Each action changes the model, and returns the SQL that should do the same."""

    def __init__(self, lade, kind, seed):
        self.lade, self.kind, self.rng = lade, kind, random.Random(f"{kind}{seed}")
        self.numbers = itertools.count()
        self.rows, self.tombstones = {}, {}
        self.counts = Counter()  # what the latest action should report
        self.zone = "UTC"  # of the session, and so of its loads
        self.files, self.undoable = [], {}  # those in the ledger, and the label of some
        self.second_keys = INSTANTS if seed % 2 else ["", "a", "A", "é"]
        self.fixed = [Column("k1"), Column("k2", "TIMESTAMPTZ" if seed % 2 else "VARCHAR(5)")]
        self.origin = Column("origin", "STRING", "REPLACE" * (kind == "aggregate"))
        self.fixed += [Column("seq")] * (kind == "sequenced")
        self.values = [self.new_column(rule) for rule in RULES]

    def new_column(self, rule):
        rule = rule if self.kind == "aggregate" else ""
        default = None if rule == "SUM" else self.rng.choice([None, 7])
        return Column(f"v{next(self.numbers)}", "INT", rule, default)

    def columns(self):
        return self.fixed + [self.origin] + self.values

    def names(self):
        return [column.name for column in self.columns()]

    def create(self):
        columns = ", ".join(column.sql() for column in self.columns())
        model = self.kind.replace("sequenced", "unique")
        sequence = 'PROPERTIES ("function_column.sequence_col"="seq")' * (self.kind == "sequenced")
        return f"CREATE TABLE t ({columns}) {model} KEY (k1, k2) {sequence}"

    def apply(self, row, deletes=False, is_partial=False, on_conflict="overwrite"):
        key = next(self.numbers) if self.kind == "duplicate" else (row["k1"], row["k2"])
        old = self.rows.get(key)
        is_conflict = bool(old) and not deletes
        counted = {"overwrite": "merged", "ignore": "ignored", "reject": "rejected"}[on_conflict]
        self.counts[f"{counted}_keys"] += is_conflict
        self.counts[
            "filtered_rows" if is_conflict and counted == "rejected" else "loaded_rows"
        ] += 1
        if "seq" in row and rank(row["seq"]) < rank(
            old["seq"] if old else self.tombstones.get(key)
        ):
            self.counts["added_nothing"] += not is_conflict
            return
        if deletes:
            self.counts["added_nothing"] += 1
            self.counts["removed"] += bool(self.rows.pop(key, None))
            self.tombstones[key] = row.get("seq")
            return
        self.tombstones.pop(key, None)
        defaults = {column.name: column.default for column in self.columns()}
        new = {**(old if old and is_partial else defaults), **row}
        if old and self.kind == "aggregate":
            new.update({c.name: RULES[c.rule](old[c.name], new[c.name]) for c in self.values})
        if not old or on_conflict == "overwrite":
            self.rows[key] = new

    def random_rows(self, names, most=40):
        def value(name):
            choices = {"k1": range(6), "k2": self.second_keys, "seq": range(9)}
            return self.rng.choice([None, *choices.get(name, range(-4, 5))])

        return [{n: value(n) for n in names} for _ in range(self.rng.randint(1, most))]

    def some_names(self):
        chosen = self.rng.sample(self.values, self.rng.randint(1, len(self.values)))
        return [column.name for column in self.fixed + chosen]

    def remove(self, is_doomed):
        kept = {key: row for key, row in self.rows.items() if not is_doomed(row)}
        self.counts["removed"] += len(self.rows) - len(kept)
        self.rows = kept

    def text(self, names, rows):
        """With a last field whose width decides how many rows a batch has."""
        padding = "x" * self.rng.choice([0, 2_000_000 // max(len(rows), 100)])
        lines = ([*(spelt(row[name], self.zone) for name in names), padding] for row in rows)
        return "".join("\t".join(fields) + "\n" for fields in lines)

    def statement(self, label, path, names, mode="", clauses="", properties='"timeout"="600"'):
        fields = ", ".join([*names, "padding"])
        data = f'{mode} DATA INFILE("{path}") INTO TABLE t ({fields}) {clauses}'
        return f"LOAD LABEL {label} ({data}) PROPERTIES ({properties})"

    def load(self, names, rows, *parts, **named):
        """From one file or several, each of which starts a batch."""
        label, step = f"l{next(self.numbers)}", max(len(rows) // self.rng.choice([1, 3, 12]), 1)
        for start in range(0, len(rows), step):
            self.lade.file(f"{label}/{start:06}.csv", self.text(names, rows[start : start + step]))
        return self.statement(label, f"{label}/*", names, *parts, **named)

    def load_tracked(self, path, properties, on_conflict="overwrite"):
        """A file whose rows name it."""
        rows = self.random_rows(names := self.some_names())
        self.lade.deliver(path, self.text(names, rows))
        for row in rows:
            self.apply({**row, "origin": str(path)}, on_conflict=on_conflict)
        properties = f'"source_column"="origin", {properties}'
        return self.statement(f"file_{path.stem}", path, names, properties=properties)

    def add_file(self):
        self.files.append(path := self.lade.work / f"{next(self.numbers)}.csv")
        if self.kind in ("duplicate", "unique"):
            self.undoable[path] = f"file_{path.stem}"
        if self.kind == "unique":
            return self.load_tracked(path, '"on_conflict"="ignore"', "ignore")
        return self.load_tracked(path, '"timeout"="600"')

    def traceable(self, paths):
        """lade refuses to guess whether rows that name no file are those of one that has none."""
        origins = {row["origin"] for row in self.rows.values()}
        return [path for path in paths if str(path) in origins or None not in origins]

    def replace_file(self):
        if not (paths := self.traceable(self.files)):
            return self.add_file()
        path = self.rng.choice(paths)
        self.undoable.pop(path, None)
        self.remove(lambda row: row["origin"] == str(path))
        return self.load_tracked(path, '"skip_loaded_files"="true", "on_changed_file"="replace"')

    def undo(self):
        """No SQL does this, so it is done at once."""
        if not (paths := self.traceable(self.undoable)):
            return self.add_file()
        label = self.undoable.pop(path := self.rng.choice(paths))
        self.files.remove(path)
        self.remove(lambda row: row["origin"] == str(path))
        self.lade.json("undo", label)
        return ""

    def append(self):
        rows = self.random_rows(names := self.some_names(), self.rng.choice([40, 40, 20000]))
        for row in rows:
            self.apply(row)
        return self.load(names, rows)

    def overwrite(self):
        self.remove(lambda row: True)
        self.tombstones = {}
        return self.append().replace('"timeout"="600"', '"overwrite"="true"')

    def insert(self):
        rows = self.random_rows(names := self.some_names())
        for row in rows:
            self.apply(row)
        tuples = (", ".join(repr(spelt(v, self.zone)) for v in row.values()) for row in rows)
        values = ", ".join(f"({fields})" for fields in tuples).replace(repr("\\N"), "NULL")
        return f"INSERT INTO t ({', '.join(names)}) VALUES {values}"

    def delete_where(self):
        bound = self.rng.randrange(6)
        self.remove(lambda row: row["k1"] == bound)
        return f"DELETE FROM t WHERE k1 = {bound}"

    def merge(self):
        rows = self.random_rows(names := self.some_names() + ["flag"])
        for row in rows:
            self.apply({n: row[n] for n in names[:-1]}, deletes=(row["flag"] or 0) > 1)
        return self.load(names, rows, "MERGE", "DELETE ON flag > 1")

    def delete_keys(self):
        rows = self.random_rows(names := [column.name for column in self.fixed], 9)
        for row in rows:
            self.apply(row, deletes=True)
        return self.load(names, rows, "DELETE")

    def update_partly(self):
        rows = self.random_rows(names := self.some_names())
        for row in rows:
            self.apply(row, is_partial=True)
        return self.load(names, rows, properties='"partial_columns"="true"')

    def keep_stored(self):
        rows = self.random_rows(names := self.some_names())
        mode = self.rng.choice(["ignore", "reject"])
        for row in rows:
            self.apply(row, on_conflict=mode)
        return self.load(names, rows, properties=f'"on_conflict"="{mode}", "max_filter_ratio"="1"')

    def negate(self):
        rows = self.random_rows(names := [column.name for column in self.fixed + self.values])
        for row in rows:
            sums = [c.name for c in self.values if c.rule == "SUM" and row[c.name]]
            self.apply({**row, **{name: -row[name] for name in sums}})
        return self.load(names, rows).replace('") INTO', '") NEGATIVE INTO')

    def add_column(self):
        column = self.new_column(self.rng.choice(list(RULES)))
        place = self.rng.randrange(len(self.values))
        after = self.values[place].name
        self.values.insert(place + 1, column)
        for row in self.rows.values():
            row[column.name] = column.default
        return f"ALTER TABLE t ADD COLUMN {column.sql()} AFTER {after}"

    def drop_column(self):
        if len(self.values) < 3:
            return self.add_column()
        return f"ALTER TABLE t DROP COLUMN {self.values.pop(self.rng.randrange(3)).name}"

    def rename_column(self):
        column = self.rng.choice(self.values)
        old, column.name = column.name, f"v{next(self.numbers)}"
        for row in self.rows.values():
            row[column.name] = row[old]
        return f"ALTER TABLE t RENAME COLUMN {old} {column.name}"

    def widen_column(self):
        column = self.rng.choice(self.values)
        column.type = "BIGINT" if column.type == "INT" else "LARGEINT"
        return f"ALTER TABLE t MODIFY COLUMN {column.sql()}"

    def act(self):
        self.counts, self.zone = Counter(), self.rng.choice(ZONES)
        actions = [self.append, self.append, self.insert, self.delete_where, self.overwrite]
        actions += [self.add_column, self.drop_column, self.rename_column, self.widen_column]
        actions += [self.add_file, self.replace_file, self.replace_file] * (
            self.kind != "aggregate"
        )
        changes = [self.merge, self.merge, self.delete_keys, self.update_partly]
        own = {
            "duplicate": [self.undo] * 2,
            "unique": changes + [self.keep_stored] + [self.undo] * 3,
            "sequenced": changes * 2,
            "aggregate": [self.negate],
        }
        return self.rng.choice(actions + own.get(self.kind, []))()

    def printed(self):
        cells = ((row[name] for name in self.names()) for row in self.rows.values())
        return Counter(tuple(printed(cell, self.zone) for cell in row) for row in cells)


def check_counts(model, report, growth):
    """Each loaded row added a row, unless its key was there, or it deleted or came too late."""
    if "deleted_rows" in report.get("columns", []):
        assert report["rows"] == [[str(-growth)]]
    if "loaded_rows" in report:
        assert [report[name] for name in COUNTS] == [model.counts[name] for name in COUNTS]
        assert report["read_rows"] == report["loaded_rows"] + report["filtered_rows"]
        added = report["loaded_rows"] - report["merged_keys"] - report["ignored_keys"]
        assert growth == added - model.counts["added_nothing"] - model.counts["removed"]


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("kind", ["duplicate", "unique", "sequenced", "aggregate"])
def test_a_table_matches_its_model(lade, kind, threads):
    model, size = Model(lade, kind, threads), 0
    lade.sql(model.create())
    for _ in range(40):
        sql = model.act()
        lade.env["TZ"] = model.rng.choice(ZONES)
        script = "; ".join(
            filter(None, [f"SET time_zone = '{model.zone}'", sql, "SELECT * FROM t"])
        )
        *reports, result = lade.sql(script, "--threads", threads)
        assert result["columns"] == model.names(), sql
        assert Counter(map(tuple, result["rows"])) == model.printed(), sql
        assert reports or not model.counts["loaded_rows"], sql
        for report in reports:
            check_counts(model, report, len(result["rows"]) - size)
        size = len(result["rows"])
