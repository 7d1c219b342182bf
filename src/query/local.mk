liblade_a_SOURCES += \
    %D%/accumulator.c %D%/accumulator.h \
    %D%/explode.c \
    %D%/export.c %D%/export.h \
    %D%/file_table.c %D%/file_table.h \
    %D%/group.c \
    %D%/join.c \
    %D%/lost_values.c %D%/lost_values.h \
    %D%/query.c %D%/query.h \
    %D%/runner.c %D%/runner.h \
    %D%/series.c %D%/series.h \
    %D%/set.c \
    %D%/shared_rows.c %D%/shared_rows.h \
    %D%/sort.c \
    %D%/spill.c %D%/spill.h \
    %D%/streaming.c \
    %D%/subqueries.c %D%/subqueries.h \
    %D%/text_order.c %D%/text_order.h
