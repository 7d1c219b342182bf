"""Loads that go on past bad rows, and what they say of them."""

import itertools

NUMBERS = itertools.count()


def statement(lade, *clauses, ratio=1, **properties):
    """Each clause is the text of a CSV file, and its SQL from the table's name on."""
    label, parts = f"l{next(NUMBERS)}", []
    for number, (text, table) in enumerate(clauses):
        lade.file(name := f"{label}_{number}.csv", text)
        mode = "MERGE" if "DELETE ON" in table else ""
        table, _, rest = table.partition(" ")
        parts.append(
            f'{mode} DATA INFILE("{name}") INTO TABLE {table} COLUMNS TERMINATED BY "," {rest}'
        )
    pairs = ", ".join(f'"{k}"="{v}"' for k, v in {"max_filter_ratio": ratio, **properties}.items())
    return f"LOAD LABEL {label} ({', '.join(parts)}) PROPERTIES ({pairs})"


class Outcome:
    def __init__(self, lade, sql):
        self.summary = lade.load(sql)
        self.loaded = self.summary["loaded_rows"]
        report = lade.report(self.summary)
        self.rejects, self.warnings = report["rejects"], report["warnings"]
        self.reasons = {reject["line"]: reject["reason"] for reject in self.rejects}
        self.lines = sorted(reject["line"] for reject in self.rejects)


def load(lade, text, table="t", **properties):
    return Outcome(lade, statement(lade, (text, table), **properties))
