if WITH_LIBMARIADB
liblade_a_SOURCES += \
    %D%/alter.c %D%/alter_plan.c %D%/conversion.c %D%/deleted_keys.c \
    %D%/dependents.c %D%/alter.h \
    %D%/catalog.c %D%/choice.c %D%/uncarried.c \
    %D%/database.h \
    %D%/definitions.c %D%/definitions.h \
    %D%/dial.c %D%/dial.h \
    %D%/layout.c %D%/layout.h \
    %D%/link.c %D%/link.h \
    %D%/login.c %D%/login.h \
    %D%/mysql.c %D%/mysql.h \
    %D%/option_file.c %D%/option_file.h \
    %D%/rounding.c \
    %D%/rows.c %D%/rows.h \
    %D%/scan.c \
    %D%/stream.c %D%/stream.h \
    %D%/table_text.c %D%/table_text.h \
    %D%/tables.c \
    %D%/types.c %D%/types.h
liblade_a_SOURCES += \
    %D%/bulk.c %D%/bulk.h \
    %D%/delete.c \
    %D%/driver.c \
    %D%/encode.c %D%/encode.h \
    %D%/foreign_keys.c \
    %D%/inserter.c %D%/inserter.h \
    %D%/loader.c %D%/loader.h \
    %D%/locks.c \
    %D%/merge.c %D%/merge.h %D%/merge_steps.c \
    %D%/refusal.c %D%/refusal.h \
    %D%/rights.c \
    %D%/self_reference.c \
    %D%/sink.c \
    %D%/suspects.c \
    %D%/upsert.c %D%/upsert.h \
    %D%/transaction.c \
    %D%/writing.h
liblade_a_SOURCES += \
    %D%/binlog/binary_json.c %D%/binlog/binary_json.h \
    %D%/binlog/binding.c %D%/binlog/binding.h \
    %D%/binlog/cascades.c %D%/binlog/cascades.h \
    %D%/binlog/charsets.c %D%/binlog/charsets.h \
    %D%/binlog/check.c \
    %D%/binlog/compression.c %D%/binlog/compression.h \
    %D%/binlog/cursor.h \
    %D%/binlog/dump.c %D%/binlog/dump.h \
    %D%/binlog/event.c %D%/binlog/event.h \
    %D%/binlog/followed.c %D%/binlog/followed.h \
    %D%/binlog/gtids.c %D%/binlog/gtids.h \
    %D%/binlog/lexer.c %D%/binlog/lexer.h \
    %D%/binlog/log.c %D%/binlog/log.h \
    %D%/binlog/packed.c %D%/binlog/packed.h \
    %D%/binlog/position.c %D%/binlog/position.h \
    %D%/binlog/progress.c %D%/binlog/progress.h \
    %D%/binlog/queries.c \
    %D%/binlog/reader.c %D%/binlog/reader.h \
    %D%/binlog/row_image.c %D%/binlog/row_image.h \
    %D%/binlog/rows.c \
    %D%/binlog/server.c %D%/binlog/server.h \
    %D%/binlog/snapshot.c \
    %D%/binlog/start.c %D%/binlog/start.h \
    %D%/binlog/statement.c %D%/binlog/statement.h \
    %D%/binlog/table_map.c %D%/binlog/table_map.h \
    %D%/binlog/values.c \
    %D%/binlog/versions.c
else
liblade_a_SOURCES += %D%/left_out.c
tests_unit_targets_test_CPPFLAGS += -DWITHOUT_LIBMARIADB
endif
