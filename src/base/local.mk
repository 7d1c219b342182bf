liblade_a_SOURCES += \
    %D%/arena.c %D%/arena.h \
    %D%/budget.c %D%/budget.h \
    %D%/buffer.c %D%/buffer.h \
    %D%/cancel.c %D%/cancel.h \
    %D%/clock.c %D%/clock.h \
    %D%/counts.h \
    %D%/group_commit.c %D%/group_commit.h \
    %D%/blocking_call.c %D%/blocking_call.h \
    %D%/error.c %D%/error.h \
    %D%/files.c %D%/files.h \
    %D%/left_out.h \
    %D%/limits.h \
    %D%/memory.c %D%/memory.h \
    %D%/names.c %D%/names.h \
    %D%/paged.c %D%/paged.h \
    %D%/properties.c %D%/properties.h \
    %D%/scratch.c %D%/scratch.h \
    %D%/sorter.c %D%/sorter.h \
    %D%/stream.c %D%/stream.h \
    %D%/text.c %D%/text.h \
    %D%/thread.c %D%/thread.h \
    %D%/utf8.c %D%/utf8.h %D%/utf8_validate.cc \
    %D%/warnings.c %D%/warnings.h

check_PROGRAMS += tests/unit/base_test
tests_unit_base_test_SOURCES = tests/unit/base.c
tests_unit_base_test_LDADD = $(TEST_LIBS)
