liblade_a_SOURCES += \
    %D%/json.c %D%/json.h \
    %D%/parser.cc %D%/parser.h \
    %D%/path.c %D%/path.h \
    %D%/pieces.c \
    %D%/scan.c %D%/scan.h

check_PROGRAMS += tests/unit/json_test
tests_unit_json_test_SOURCES = tests/unit/json.c
tests_unit_json_test_LDADD = $(TEST_LIBS)
