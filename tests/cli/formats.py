"""Turns a target back into format 1, which kept a SYNC's positions in the ledger."""

import sqlite3
from contextlib import closing
from urllib.parse import unquote


def sqlite_to_format_1(path):
    with closing(sqlite3.connect(path)) as target, target:
        syncs = "FROM lade_positions WHERE name LIKE 'table:%'"
        for table, name, value in target.execute(f"SELECT table_name, name, bytes {syncs}"):
            rows, time, label, content = unquote(value).split(",", 3)
            entry = [table, name, content, rows, label, time]
            target.execute("INSERT INTO lade_files VALUES (?, ?, ?, 0, ?, ?, ?, NULL, 0)", entry)
        target.execute(f"DELETE {syncs}")
        target.execute("ALTER TABLE lade_positions DROP COLUMN bytes")
        target.execute("UPDATE lade_format SET version = 1")
