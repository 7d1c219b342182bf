liblade_a_SOURCES += \
    %D%/bounds.c %D%/bounds.h \
    %D%/census.c %D%/census.h \
    %D%/columns.c %D%/columns.h \
    %D%/define.c %D%/define.h \
    %D%/drift.c %D%/drift.h \
    %D%/partitioning.c %D%/partitioning.h \
    %D%/partitions.c %D%/partitions.h \
    %D%/series.c %D%/series.h
