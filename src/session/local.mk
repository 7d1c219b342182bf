liblade_a_SOURCES += \
    %D%/actions.c \
    %D%/actions.h \
    %D%/assert.c \
    %D%/catalogs.c \
    %D%/client_variables.c %D%/client_variables.h \
    %D%/databases.c \
    %D%/definitions.c %D%/definitions.h \
    %D%/execute.c \
    %D%/extra_columns.c \
    %D%/follow.c %D%/follow.h \
    %D%/functions.c \
    %D%/guard.c \
    %D%/held_inserts.c %D%/held_inserts.h \
    %D%/infer.c \
    %D%/job_differences.c %D%/job_folders.c %D%/jobs.c \
    %D%/ledger.c \
    %D%/logins.c \
    %D%/masks.c \
    %D%/moves.c \
    %D%/network.c \
    %D%/outcomes.c \
    %D%/planning.c %D%/push.c %D%/push.h \
    %D%/reject_survey.h \
    %D%/rejects.c \
    %D%/resources.c \
    %D%/routines.c \
    %D%/rows.c \
    %D%/session.c %D%/session.h \
    %D%/statements.h \
    %D%/sync.c %D%/sync_command.c \
    %D%/table_differences.c \
    %D%/tables.c \
    %D%/tasks.c \
    %D%/transactions.c \
    %D%/users.c \
    %D%/vacuum.c \
    %D%/variables.c
