liblade_a_SOURCES += \
    %D%/diagnosis.c %D%/diagnosis.h \
    %D%/explode.c %D%/explode.h \
    %D%/flatten.c %D%/flatten.h \
    %D%/framer.c %D%/framer.h \
    %D%/inspect.c %D%/inspect.h \
    %D%/json_format.c %D%/json_format.h \
    %D%/lines.c %D%/lines.h \
    %D%/options.c %D%/options.h \
    %D%/parent.c %D%/parent.h \
    %D%/rows.c %D%/rows.h \
    %D%/shape.c %D%/shape.h

check_PROGRAMS += tests/unit/json_reader_test
tests_unit_json_reader_test_SOURCES = tests/unit/json_reader.c
tests_unit_json_reader_test_LDADD = $(TEST_LIBS)
