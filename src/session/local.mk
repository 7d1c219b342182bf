liblade_a_SOURCES += \
    %D%/client_variables.c %D%/client_variables.h \
    %D%/databases.c \
    %D%/describe.c \
    %D%/extra_columns.c \
    %D%/functions.c \
    %D%/guard.c \
    %D%/held_inserts.c \
    %D%/held_inserts.h \
    %D%/history.c \
    %D%/infer.c \
    %D%/jobs.c \
    %D%/ledger.c \
    %D%/listing.c %D%/listing.h \
    %D%/network.c \
    %D%/push.c %D%/push.h %D%/transactions.c \
    %D%/rejects.c \
    %D%/reports.c \
    %D%/resources.c \
    %D%/routine_status.c %D%/routines.c \
    %D%/rows.c \
    %D%/session.c %D%/session.h %D%/statements.h \
    %D%/status.c \
    %D%/sync.c \
    %D%/tables.c \
    %D%/tasks.c \
    %D%/users.c \
    %D%/vacuum.c \
    %D%/variables.c
