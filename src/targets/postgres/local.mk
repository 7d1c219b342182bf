if WITH_LIBPQ
liblade_a_SOURCES += \
    %D%/catalog.c %D%/ledger.c %D%/records.c %D%/scan.c %D%/sink.c %D%/tables.c %D%/schema.h \
    %D%/copier.c %D%/copier.h \
    %D%/encode.c %D%/encode.h \
    %D%/link.c %D%/link.h \
    %D%/merge.c %D%/merge_statement.c %D%/merge.h \
    %D%/postgres.c %D%/postgres.h \
    %D%/sifting.c %D%/sifting.h \
    %D%/types.c %D%/types.h
else
liblade_a_SOURCES += %D%/left_out.c
tests_unit_targets_test_CPPFLAGS += -DWITHOUT_LIBPQ
endif
