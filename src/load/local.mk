liblade_a_SOURCES += \
    %D%/alter.c %D%/alter.h \
    %D%/change.c %D%/change.h \
    %D%/dangling.c %D%/dangling.h \
    %D%/deferred.c %D%/deferred.h \
    %D%/intake.c %D%/intake.h %D%/intake_record.c \
    %D%/ledger.c %D%/ledger.h \
    %D%/load.c %D%/load.h %D%/attempt.c %D%/progress.c %D%/running.h %D%/transaction.c \
    %D%/numbering.c %D%/numbering.h \
    %D%/offsets.c %D%/offsets.h \
    %D%/overwrite.c %D%/overwrite.h \
    %D%/queries.c %D%/queries.h \
    %D%/rebuild.c %D%/rebuild.h \
    %D%/recovery.c %D%/recovery.h \
    %D%/referrers.c %D%/referrers.h \
    %D%/rejects.c %D%/rejects.h \
    %D%/report.c %D%/report.h \
    %D%/shared_commit.c \
    %D%/spool.c %D%/spool.h \
    %D%/tables.c \
    %D%/two_phase.c %D%/two_phase.h \
    %D%/undo.c %D%/undo.h \
    %D%/watermark.c %D%/watermark.h
