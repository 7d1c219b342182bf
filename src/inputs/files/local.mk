liblade_a_SOURCES += \
    %D%/after_load.c %D%/after_load.h %D%/after_load_sweep.c \
    %D%/arrivals.c %D%/arrivals.h \
    %D%/batch.c %D%/batch.h \
    %D%/input.c %D%/input.h \
    %D%/intake.c %D%/intake.h \
    %D%/intake_record.c \
    %D%/ledger.c %D%/ledger.h \
    %D%/plan.c \
    %D%/queries.c %D%/queries.h \
    %D%/replay.c %D%/replay.h \
    %D%/sheets.c %D%/sheets.h \
    %D%/undo.c %D%/undo.h
