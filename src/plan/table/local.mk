liblade_a_SOURCES += \
    %D%/alter.c %D%/alter.h \
    %D%/bounds.c %D%/bounds.h \
    %D%/census.c %D%/census.h \
    %D%/column_steps.c %D%/column_steps.h \
    %D%/columns.c %D%/columns.h \
    %D%/define.c %D%/define.h \
    %D%/derive.c %D%/derive.h \
    %D%/drift.c %D%/drift.h \
    %D%/partitioning.c %D%/partitioning.h \
    %D%/partitions.c %D%/partitions.h \
    %D%/series.c %D%/series.h
