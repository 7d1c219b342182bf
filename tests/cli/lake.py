"""Independent readers and writers: pyarrow and deltalake, in a Python of their own."""

import inspect
import pickle
import subprocess

import pytest
from servers import CACHE

# Runs each piece of code that it is sent, and answers with the value of its last line.
EVALUATOR = """
import ast, os, pickle, sys, traceback, uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
import deltalake as dl, pyarrow as pa, pyarrow.orc as orc, pyarrow.parquet as pq

while sys.stdin.buffer.peek():
    folder, code, names = pickle.load(sys.stdin.buffer)
    try:
        os.chdir(folder)
        scope, tree = {**globals(), **names}, ast.parse(code)
        last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
        exec(compile(tree, "<test>", "exec"), scope)
        last = ast.fix_missing_locations(ast.Expression(last))
        value = eval(compile(last, "<test>", "eval"), scope)
        answer = pickle.dumps((None, value))
    except Exception:
        answer = pickle.dumps((traceback.format_exc(), None))
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()
"""


@pytest.fixture(scope="session")
def arrow(need, program):
    """For tests that need lade's Arrow helper."""
    return need(program + "-arrow")


@pytest.fixture(scope="session")
def evaluator(need, arrow):
    command = [need(CACHE / "spark/bin/python"), "-I", "-c", EVALUATOR]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"AWS_EC2_METADATA_DISABLED": "true"}, **pipes) as python:
        yield python


@pytest.fixture
def py(evaluator, lade):
    """Runs indented code in lade's working folder, with the names given."""

    def run(code, **names):
        pickle.dump((str(lade.work), inspect.cleandoc(code), names), evaluator.stdin)
        evaluator.stdin.flush()
        failure, value = pickle.load(evaluator.stdout)
        assert not failure, failure
        return value

    return run


class Lake:
    """The folder to which `db` is bound, as another program sees it."""

    def __init__(self, lade, py, bucket=None):
        self.py, self.options = py, None
        self.url, self.properties = str(lade.work / "lake"), ""
        if bucket:
            self.url, self.properties = f"{bucket.url}/lake", f", {bucket.login()}"
            self.options = bucket.delta_options
        self.bind(lade)

    def bind(self, lade):
        properties = f'"target"="delta:{self.url}"{self.properties}'
        lade.sql(f"DROP DATABASE db; CREATE DATABASE db PROPERTIES ({properties})")
        return lade

    def url_of(self, table):
        """deltalake would drop the first folder of an az:// URL."""
        return f"{self.url}/{table}".replace("az://", "abfs://")

    def ask(self, code, table="t"):
        """Runs code in which `t` is the table."""
        start = "t = dl.DeltaTable(url, storage_options=options)"
        return self.py(f"{start}; {code}", url=self.url_of(table), options=self.options)

    def rows(self, table="t", **filters):
        rows = self.ask(f"t.to_pyarrow_table(**{filters}).to_pylist()", table)
        return sorted(
            (tuple(row.values()) for row in rows), key=lambda row: (row[0] is None, row[0])
        )

    def write(self, columns, table="t", **options):
        code = f"dl.write_deltalake(url, pa.table({columns}), storage_options=options, **{options})"
        self.py(code, url=self.url_of(table), options=self.options)
