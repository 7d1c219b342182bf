liblade_a_SOURCES += \
    %D%/backfill.c %D%/backfill.h \
    %D%/cancelling.c %D%/cancelling.h \
    %D%/crew.c %D%/crew.h \
    %D%/cron.c %D%/cron.h \
    %D%/definition.c %D%/definition.h \
    %D%/notify.c %D%/notify.h \
    %D%/outcome.c %D%/outcome.h \
    %D%/routine/filler.c %D%/routine/filler.h %D%/routine/runner.c %D%/routine/runner.h \
    %D%/schedule.c %D%/schedule.h \
    %D%/scheduler.c %D%/scheduler.h \
    %D%/supervision.c %D%/supervision.h
