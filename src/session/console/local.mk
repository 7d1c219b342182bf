liblade_a_SOURCES += \
    %D%/figures.c \
    %D%/jobs.c \
    %D%/load_report.c \
    %D%/loads.c \
    %D%/overview.c \
    %D%/reading.h \
    %D%/reject_digest.c %D%/reject_digest.h \
    %D%/rejects.c %D%/rejects.h \
    %D%/steps.c \
    %D%/streams.c \
    %D%/tables.c \
    %D%/view.c %D%/view.h
