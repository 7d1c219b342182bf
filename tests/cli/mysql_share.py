"""Which of the tests that all targets share run on MariaDB and MySQL.

Usually those of USUAL do, as the servers are slow. With LADE_TEST_MYSQL=1 it is all that apply.
"""

import os
from fnmatch import fnmatch

from mysql import KINDS

USUAL = []
# These need what the servers lack.
NEVER = [
    "*deferred*",
    "test_a_reference_that_no_row_can_be_blamed_for*",
    "test_a_dangling_reference*",  # rows that refer to each other
    "*-SET DEFAULT]",
    "*(lower(v)) WHERE*",
    "test_a_row_that_breaks_an_index*",
    # A trigger cannot skip a row.
    "*that_a_trigger_*drops*",
    "test_a_routed_row*",
    "test_an_overwrite_fails_if_old_rows_stay*",
]


def runs(item):
    chosen = getattr(item, "callspec", None)
    if not chosen or not any(chosen.params.get(f) in KINDS for f in ("any_target", "stranger")):
        return True
    if any(fnmatch(item.name, pattern) for pattern in NEVER):
        return False
    return bool(os.getenv("LADE_TEST_MYSQL")) or any(fnmatch(item.name, p) for p in USUAL)


def pytest_collection_modifyitems(items):
    items[:] = filter(runs, items)
