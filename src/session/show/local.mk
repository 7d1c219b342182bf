liblade_a_SOURCES += \
    %D%/create_job.c \
    %D%/describe.c \
    %D%/history.c \
    %D%/listing.c %D%/listing.h \
    %D%/routine_status.c \
    %D%/status.c \
    %D%/totals.c
