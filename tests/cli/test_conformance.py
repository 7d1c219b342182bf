"""The conformance suite is kept apart from the project, and judges it when it lies beside it."""

import os
import sys

import pytest
from conftest import PROGRAM, ROOT
from mysql import KINDS
from servers import run

SUITE = ROOT.parent / "shared/conformance/run"

pytestmark = pytest.mark.skipif(not SUITE.exists(), reason="the conformance suite is not here")


def test_on_sqlite():
    assert " 0 failed, 0 skipped" in run([sys.executable, SUITE, "--lade", PROGRAM])


def test_on_postgres(postgres):
    command = [sys.executable, SUITE, "--lade", PROGRAM, "--target", postgres.new_database().url]
    assert " 0 failed, 0 skipped" in run(command)


@pytest.mark.parametrize("kind", KINDS if os.getenv("LADE_TEST_MYSQL") else KINDS[:1])
def test_on_a_mysql_server(mysql_servers, kind):
    command = [sys.executable, SUITE, "--lade", PROGRAM, "--target", mysql_servers(kind).url("")]
    assert " 0 failed, 0 skipped" in run(command)
