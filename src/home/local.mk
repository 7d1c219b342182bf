liblade_a_SOURCES += \
    %D%/applied.c %D%/applied.h \
    %D%/browsing.c %D%/browsing.h \
    %D%/followers.c %D%/followers.h \
    %D%/history.c %D%/history.h \
    %D%/home.c %D%/home.h \
    %D%/jobs.c %D%/jobs.h \
    %D%/lease.c %D%/lease.h \
    %D%/parent_runs.c %D%/parent_runs.h \
    %D%/queue.c %D%/queue.h \
    %D%/reach.c %D%/reach.h \
    %D%/registry.c %D%/registry.h \
    %D%/rights.c %D%/rights.h \
    %D%/routines.c %D%/routines.h \
    %D%/runner_status.c %D%/runner_status.h \
    %D%/settings.c %D%/settings.h \
    %D%/sharing.c %D%/sharing.h \
    %D%/state.h \
    %D%/status_tables.c %D%/status_tables.h \
    %D%/streaming_jobs.c %D%/streaming_jobs.h \
    %D%/summaries.h \
    %D%/totals.c %D%/totals.h \
    %D%/users.c %D%/users.h
