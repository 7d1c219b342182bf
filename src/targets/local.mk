liblade_a_SOURCES += \
    %D%/change_log.h \
    %D%/database_url.c %D%/database_url.h \
    %D%/deferred.h \
    %D%/dry_run.c %D%/dry_run.h \
    %D%/jdbc.c %D%/jdbc.h \
    %D%/jdbc_source.c %D%/jdbc_source.h \
    %D%/positions.c %D%/positions.h \
    %D%/read_only.c %D%/read_only.h \
    %D%/schema_change.c %D%/schema_change.h \
    %D%/name_rules.h %D%/native.h \
    %D%/target.c %D%/target.h \
    %D%/sqlite/alter.c %D%/sqlite/alter.h \
    %D%/sqlite/catalog.c %D%/sqlite/catalog.h \
    %D%/sqlite/cell.c %D%/sqlite/cell.h \
    %D%/sqlite/child_indexes.c %D%/sqlite/child_indexes.h \
    %D%/sqlite/connection.c %D%/sqlite/connection.h \
    %D%/sqlite/copying.c %D%/sqlite/copying.h \
    %D%/sqlite/deferred.c %D%/sqlite/deferred.h \
    %D%/sqlite/encode.c %D%/sqlite/ordering.c %D%/sqlite/row.c %D%/sqlite/statements.c \
    %D%/sqlite/change.c %D%/sqlite/sums.c %D%/sqlite/writer.h \
    %D%/sqlite/row_table.c %D%/sqlite/row_table.h \
    %D%/sqlite/dependents.c %D%/sqlite/dependents.h \
    %D%/sqlite/foreign.c %D%/sqlite/foreign.h \
    %D%/sqlite/foreign_key.c %D%/sqlite/foreign_key.h \
    %D%/sqlite/orphans.c %D%/sqlite/orphans.h \
    %D%/sqlite/image.c %D%/sqlite/image.h \
    %D%/sqlite/indexes.c %D%/sqlite/indexes.h \
    %D%/sqlite/lock.c %D%/sqlite/lock.h \
    %D%/sqlite/native.c %D%/sqlite/native.h \
    %D%/sqlite/rebuild.c %D%/sqlite/rebuild.h \
    %D%/sqlite/driver.c %D%/sqlite/driver.h \
    %D%/sqlite/scan.c %D%/sqlite/scan.h \
    %D%/sqlite/schema.c %D%/sqlite/schema.h \
    %D%/sqlite/sink.c %D%/sqlite/sink.h \
    %D%/sqlite/sqlite.c %D%/sqlite/sqlite.h \
    %D%/sqlite/table_text.c %D%/sqlite/table_text.h \
    %D%/sqlite/tombstones.c %D%/sqlite/tombstones.h \
    %D%/sqlite/transfer.c %D%/sqlite/transfer.h \
    %D%/sqlite/verbatim.c %D%/sqlite/verbatim.h \
    %D%/sqlite/writeback.c %D%/sqlite/writeback.h

check_PROGRAMS += tests/unit/targets_test
tests_unit_targets_test_SOURCES = tests/unit/targets.c tests/unit/targets_rows.c \
    tests/unit/targets_bisect.c \
    tests/unit/targets_fixture.c tests/unit/targets_fixture.h
tests_unit_targets_test_LDADD = $(TEST_LIBS)
tests_unit_targets_test_CPPFLAGS = $(AM_CPPFLAGS)
