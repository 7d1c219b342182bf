"""scripts/check-names, on small trees that break or keep each of its rules."""

import subprocess

import pytest
from conftest import ROOT


def check(tree, path, code):
    (tree / path).parent.mkdir(parents=True)
    (tree / path).write_text(f"/* Two lines\n   of comment. */\n{code}\n")
    return subprocess.run([ROOT / "scripts/check-names", tree], capture_output=True, text=True)


@pytest.mark.parametrize(
    "path, code, kind, word",
    [
        ("src/plan/a.c", '#include "targets/delta/log.h"', "target", "delta"),
        ("src/session/a.c", 'strcmp(target->kind, "PostgreSQL")', "target", "PostgreSQL"),
        ("jobs/a.h", "bool is_sqlite;", "target", "sqlite"),
        ("src/ddl/a.c", "sqlite3_step(row);", "target", "sqlite3"),
        ("src/home/a.c", 'open("sqlite:a");', "target", "sqlite"),
        ("src/cli/a.c", 'f("s3://b/*", postgres_open, "*/");', "target", "postgres"),
        ("src/load/a.c", "plan->kind == LOAD_OF_FILES", "input", "LOAD_OF"),
        ("src/load/a.h", '#include "inputs/kafka/plan.h"', "input", "kafka"),
        ("src/load/a.c", "watermark_claim(load);", "input", "watermark"),
        ("src/load/a.c", 'puts("a Stream Load");', "input", "Stream Load"),
    ],
)
def test_a_name_out_of_place_fails(tmp_path, path, code, kind, word):
    done = check(tmp_path, path, code)
    assert done.returncode == 1
    assert done.stderr == f'{path}:3 names a kind of {kind}: "{word}"\n'


@pytest.mark.parametrize(
    "path, code",
    [
        ("src/targets/a.c", 'postgres_open("postgres://");'),
        ("src/home/a.c", "sqlite3_step(row) == SQLITE_DONE"),
        ("src/types/a.c", "int deltas; /* as in PostgreSQL */"),
        ("src/inputs/kafka/a.c", "offsets_move(batch);"),
        ("src/load/a.c", "*LIST_PUSH(arena, list) = fdatasync(file);"),
    ],
)
def test_a_name_in_its_place_passes(tmp_path, path, code):
    done = check(tmp_path, path, code)
    assert (done.returncode, done.stderr) == (0, "")
