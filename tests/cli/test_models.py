"""Seeded sequences of loads, deletes and schema changes leave what a simple model says."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass

import pytest

pytestmark = pytest.mark.usefixtures("any_target")

KEYS = ["k1", "k2"]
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
        self.fixed = [Column("k1"), Column("k2", "VARCHAR(5)")]
        self.fixed += [Column("seq")] * (kind == "sequenced")
        self.values = [self.new_column(rule) for rule in RULES]

    def new_column(self, rule):
        rule = rule if self.kind == "aggregate" else ""
        default = None if rule == "SUM" else self.rng.choice([None, 7])
        return Column(f"v{next(self.numbers)}", "INT", rule, default)

    def names(self):
        return [column.name for column in self.fixed + self.values]

    def create(self):
        columns = ", ".join(column.sql() for column in self.fixed + self.values)
        model = self.kind.replace("sequenced", "unique")
        sequence = 'PROPERTIES ("function_column.sequence_col"="seq")' * (self.kind == "sequenced")
        return f"CREATE TABLE t ({columns}) {model} KEY (k1, k2) {sequence}"

    def apply(self, row, deletes=False, is_partial=False, on_conflict="overwrite"):
        key = next(self.numbers) if self.kind == "duplicate" else (row["k1"], row["k2"])
        old = self.rows.get(key)
        if "seq" in row and rank(row["seq"]) < rank(
            old["seq"] if old else self.tombstones.get(key)
        ):
            return
        if deletes:
            self.rows.pop(key, None)
            self.tombstones[key] = row.get("seq")
            return
        defaults = {column.name: column.default for column in self.fixed + self.values}
        new = {**(old if old and is_partial else defaults), **row}
        if old and self.kind == "aggregate":
            new.update({c.name: RULES[c.rule](old[c.name], new[c.name]) for c in self.values})
        if not old or on_conflict == "overwrite":
            self.rows[key] = new

    def random_rows(self, names, most=40):
        def value(name):
            choices = {"k1": range(6), "k2": ["", "a", "A", "é"], "seq": range(9)}
            return self.rng.choice([None, *choices.get(name, range(-4, 5))])

        return [{n: value(n) for n in names} for _ in range(self.rng.randint(1, most))]

    def some_names(self):
        chosen = self.rng.sample(self.values, self.rng.randint(1, len(self.values)))
        return [column.name for column in self.fixed + chosen]

    def load(self, names, rows, mode="", clauses="", properties='"timeout"="600"'):
        """From files of several batches, so that threads have work to share."""
        label, step = f"l{next(self.numbers)}", max(len(rows) // 3, 1)
        for start in range(0, len(rows), step):
            fields = (
                ["\\N" if row[n] is None else str(row[n]) for n in names]
                for row in rows[start : start + step]
            )
            self.lade.file(f"{label}/{start:06}.csv", "".join("\t".join(f) + "\n" for f in fields))
        data = f'{mode} DATA INFILE("{label}/*") INTO TABLE t ({", ".join(names)}) {clauses}'
        return f"LOAD LABEL {label} ({data}) PROPERTIES ({properties})"

    def append(self):
        rows = self.random_rows(names := self.some_names(), self.rng.choice([40, 40, 20000]))
        for row in rows:
            self.apply(row)
        return self.load(names, rows)

    def overwrite(self):
        self.rows, self.tombstones = {}, {}
        return self.append().replace('"timeout"="600"', '"overwrite"="true"')

    def insert(self):
        rows = self.random_rows(names := self.some_names())
        for row in rows:
            self.apply(row)
        values = ", ".join(str(tuple(row.values())).replace("None", "NULL") for row in rows)
        return f"INSERT INTO t ({', '.join(names)}) VALUES {values}"

    def delete_where(self):
        bound = self.rng.randrange(6)
        self.rows = {key: row for key, row in self.rows.items() if row["k1"] != bound}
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
        for row in rows:
            self.apply(row, on_conflict="ignore")
        mode = self.rng.choice(["ignore", "reject"])
        return self.load(names, rows, properties=f'"on_conflict"="{mode}", "max_filter_ratio"="1"')

    def negate(self):
        rows = self.random_rows(names := self.names())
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
        actions = [self.append, self.append, self.insert, self.delete_where, self.overwrite]
        actions += [self.add_column, self.drop_column, self.rename_column, self.widen_column]
        changes = [self.merge, self.merge, self.delete_keys, self.update_partly]
        own = {
            "unique": changes + [self.keep_stored],
            "sequenced": changes * 2,
            "aggregate": [self.negate],
        }
        return self.rng.choice(actions + own.get(self.kind, []))()

    def printed(self):
        cells = ((row[name] for name in self.names()) for row in self.rows.values())
        return Counter(tuple(None if cell is None else str(cell) for cell in row) for row in cells)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("kind", ["duplicate", "unique", "sequenced", "aggregate"])
def test_a_table_matches_its_model(lade, kind, threads):
    model = Model(lade, kind, threads)
    lade.sql(model.create())
    for _ in range(40):
        sql = model.act()
        result = lade.sql(f"{sql}; SELECT * FROM t", "--threads", threads)[-1]
        assert result["columns"] == model.names(), sql
        assert Counter(map(tuple, result["rows"])) == model.printed(), sql
