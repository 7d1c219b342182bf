liblade_a_SOURCES += \
    %D%/chunks.c %D%/chunks.h \
    %D%/column_properties.c %D%/column_properties.h \
    %D%/content.c %D%/content.h \
    %D%/encoding.c %D%/encoding.h \
    %D%/extra_columns.c %D%/extra_columns.h \
    %D%/format.c %D%/format.h \
    %D%/heading.c %D%/heading.h \
    %D%/separator.c %D%/separator.h \
    %D%/csv/csv_format.c %D%/csv/csv_format.h \
    %D%/csv/dialect.c %D%/csv/dialect.h \
    %D%/csv/faults.c %D%/csv/faults.h \
    %D%/csv/footer.c %D%/csv/footer.h \
    %D%/csv/guess.c %D%/csv/guess.h \
    %D%/csv/head.c %D%/csv/head.h \
    %D%/csv/header.c %D%/csv/header.h \
    %D%/csv/input.c %D%/csv/input.h \
    %D%/csv/inspect.c %D%/csv/inspect.h \
    %D%/csv/layout.c %D%/csv/layout.h \
    %D%/csv/match.c %D%/csv/match.h \
    %D%/csv/record.c %D%/csv/record.h \
    %D%/csv/rows.c %D%/csv/rows.h \
    %D%/csv/scanner.c %D%/csv/scanner.h \
    %D%/csv/survey.c %D%/csv/survey.h

check_PROGRAMS += tests/unit/csv_test
tests_unit_csv_test_SOURCES = tests/unit/csv.c
tests_unit_csv_test_LDADD = $(TEST_LIBS)
