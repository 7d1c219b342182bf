liblade_a_SOURCES += \
    %D%/attempt.c \
    %D%/changes.c \
    %D%/checks.c %D%/checks.h \
    %D%/commit.c %D%/commit.h \
    %D%/dangling.c %D%/dangling.h \
    %D%/deferred.c %D%/deferred.h \
    %D%/grouped.c \
    %D%/input.h \
    %D%/load.c %D%/load.h \
    %D%/numbering.c %D%/numbering.h \
    %D%/overwrite.c %D%/overwrite.h \
    %D%/progress.c \
    %D%/reconcile.c \
    %D%/recovery.c %D%/recovery.h \
    %D%/rejects.c %D%/rejects.h \
    %D%/report.c %D%/report.h \
    %D%/rowless.c %D%/rowless.h \
    %D%/running.h \
    %D%/table_order.c %D%/table_order.h \
    %D%/tables.c \
    %D%/transaction.c \
    %D%/two_phase.c %D%/two_phase.h \
    %D%/writing.c %D%/writing.h
