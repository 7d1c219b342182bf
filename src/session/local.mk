liblade_a_SOURCES += \
    %D%/databases.c \
    %D%/describe.c \
    %D%/extra_columns.c \
    %D%/functions.c \
    %D%/guard.c \
    %D%/history.c \
    %D%/infer.c \
    %D%/jobs.c \
    %D%/ledger.c \
    %D%/listing.c %D%/listing.h \
    %D%/rejects.c \
    %D%/resources.c \
    %D%/rows.c \
    %D%/session.c %D%/session.h %D%/statements.h \
    %D%/status.c \
    %D%/sync.c \
    %D%/tables.c \
    %D%/tasks.c \
    %D%/variables.c
