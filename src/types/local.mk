liblade_a_SOURCES += \
    %D%/batch.c %D%/batch.h \
    %D%/binary.c %D%/binary.h \
    %D%/calendar.c %D%/calendar.h \
    %D%/cast.c %D%/cast.h %D%/cast_column.c %D%/cast_lanes.c %D%/cast_text.c \
    %D%/convert.h \
    %D%/column.c %D%/column.h \
    %D%/prints_back.c %D%/prints_back.h \
    %D%/date_format.c %D%/date_format.h %D%/date_format_read.c \
    %D%/delimited.c %D%/delimited.h \
    %D%/exact.c %D%/exact.h \
    %D%/number.c %D%/number.h %D%/number_text.c \
    %D%/packing.c %D%/packing.h \
    %D%/parse.c %D%/parse_nested.c %D%/parse_temporal.c \
    %D%/real.cc %D%/real.h \
    %D%/slicer.c %D%/slicer.h \
    %D%/source.c %D%/source.h \
    %D%/spelling.c %D%/spelling.h \
    %D%/table.c %D%/table.h \
    %D%/type.c %D%/type.h \
    %D%/value.c %D%/value.h %D%/print.c \
    %D%/week.c %D%/week.h \
    %D%/write.c %D%/write.h \
    %D%/zone.c %D%/zone.h %D%/zone_rules.cc %D%/zone_rules.h

check_PROGRAMS += tests/unit/types_test
tests_unit_types_test_SOURCES = tests/unit/types.c tests/unit/types_random.c \
    tests/unit/types_text.c tests/unit/types_fixture.c tests/unit/types_fixture.h
tests_unit_types_test_LDADD = $(TEST_LIBS)
