liblade_a_SOURCES += \
    %D%/alter.c %D%/alter.h \
    %D%/alter_plan.c %D%/alter_plan.h \
    %D%/alter_rules.c %D%/alter_rules.h \
    %D%/change.c %D%/change.h \
    %D%/column_steps.c %D%/column_steps.h \
    %D%/derive.c %D%/derive.h \
    %D%/prepared.c %D%/prepared.h \
    %D%/rebuild.c %D%/rebuild.h \
    %D%/rebuild_plan.c %D%/rebuild_plan.h \
    %D%/referrers.c %D%/referrers.h \
    %D%/source_columns.c %D%/source_columns.h
