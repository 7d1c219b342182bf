"""Which of the tests that all targets share run on MariaDB and MySQL.

Usually those of USUAL do, as the servers are slow. With LADE_TEST_MYSQL=1 it is all that apply.
"""

import os
from fnmatch import fnmatch

from mysql import KINDS

FIXTURES = ["any_target", "stranger", "once_target"]
USUAL = [
    "test_a_table_matches_its_model?mariadb-sequenced-2]",
    "test_a_table_matches_its_model?mysql-aggregate-2]",
    "test_a_statement_changes_only_what_it_names?mysql-0]",
    "test_calls_of_a_load_to_mysql*kill-13-mariadb]",
    "test_eight_labels_racing_on_one_folder?mariadb]",
    "test_rows_meet_a_unique_index_and_a_check*",
    "test_the_targets_*",
    "test_a_run_goes_on_at_the_step*mariadb]",
    "test_sql_that_takes_no_transaction*mariadb]",
    "test_a_shuffled_forest*overwrite*",
    "test_a_cascade_spares*",
    "test_one_delete_takes_parents_and_children*mariadb-]",
]
# These need what the servers lack.
NEVER = [
    "*deferred*",
    "test_a_reference_that_no_row_can_be_blamed_for*",
    "*-SET DEFAULT]",
    "*(lower(v)) WHERE*",
    "test_a_row_that_breaks_an_index*",
    # A trigger cannot skip a row.
    "*that_a_trigger_*drops*",
    "test_a_routed_row*",
    "test_an_overwrite_fails_if_old_rows_stay*",
    # Rows cannot refer to each other.
    "test_a_dangling_reference*",
    "test_a_row_may_refer_to_one_far_later*",
    # DDL commits by itself.
    "test_a_failed_sync_leaves_no_new_column*",
    "test_a_failed_load_adds_no_extra_column*",
    "test_rows_merge_without_a_key_column*",
    # A view does not follow a new name, and a key has 3072 bytes.
    "test_columns_can_trade_names*",
    "test_one_alter_serves_all_columns*",
]


def runs(item):
    chosen = getattr(item, "callspec", None)
    if not chosen or not any(chosen.params.get(f) in KINDS for f in FIXTURES):
        return True
    if any(fnmatch(item.name, pattern) for pattern in NEVER):
        return False
    return bool(os.getenv("LADE_TEST_MYSQL")) or any(fnmatch(item.name, p) for p in USUAL)


def pytest_collection_modifyitems(items):
    items[:] = filter(runs, items)
