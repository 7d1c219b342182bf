liblade_a_SOURCES += \
    %D%/changes.c \
    %D%/claim.c %D%/claim.h \
    %D%/files.c \
    %D%/options.c %D%/options.h \
    %D%/plan.c %D%/plan.h \
    %D%/progress.c %D%/running.h \
    %D%/worker.c %D%/worker.h
