"""The conformance suite is kept apart from the project, and judges it when it lies beside it."""

import sys

import pytest
from conftest import PROGRAM, ROOT
from servers import run

SUITE = ROOT.parent / "shared/conformance/run"

pytestmark = pytest.mark.skipif(not SUITE.exists(), reason="the conformance suite is not here")


def test_on_sqlite():
    assert " 0 failed, 0 skipped" in run([sys.executable, SUITE, "--lade", PROGRAM])


def test_on_postgres(postgres):
    command = [sys.executable, SUITE, "--lade", PROGRAM, "--target", postgres.new_database().url]
    assert " 0 failed, 0 skipped" in run(command)
