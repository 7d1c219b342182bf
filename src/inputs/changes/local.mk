liblade_a_SOURCES += \
    %D%/batch.c %D%/pass.c %D%/report.c %D%/run.c %D%/running.h \
    %D%/capture.c %D%/capture.h \
    %D%/cells.h \
    %D%/change_set.c %D%/change_set.h \
    %D%/fold.c %D%/fold.h \
    %D%/gatherer.c %D%/gatherer.h \
    %D%/mirror_load.c %D%/mirror_plan.c %D%/mirror.h \
    %D%/options.c %D%/options.h \
    %D%/ownership.c \
    %D%/state.c %D%/state.h \
    %D%/subscription.c \
    %D%/stream_load.c %D%/stream_plan.c %D%/stream.h

check_PROGRAMS += tests/unit/fold_test
tests_unit_fold_test_SOURCES = tests/unit/fold.c
tests_unit_fold_test_LDADD = $(TEST_LIBS)
