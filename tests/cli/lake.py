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
