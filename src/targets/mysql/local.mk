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
    %D%/transaction.c \
    %D%/writing.h
else
liblade_a_SOURCES += %D%/left_out.c
tests_unit_targets_test_CPPFLAGS += -DWITHOUT_LIBMARIADB
endif
