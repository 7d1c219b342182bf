liblade_a_SOURCES += \
    %D%/compound.c %D%/compound.h \
    %D%/describe.c \
    %D%/file_table.c %D%/file_table.h \
    %D%/from.c %D%/from.h \
    %D%/grouping.c %D%/grouping.h \
    %D%/hints.c %D%/hints.h \
    %D%/information_schema.c %D%/information_schema.h \
    %D%/joins.c %D%/joins.h \
    %D%/lateral.c %D%/lateral.h \
    %D%/orderings.c %D%/orderings.h \
    %D%/outfile.c %D%/outfile.h \
    %D%/scope.c %D%/scope.h \
    %D%/select.c %D%/select.h \
    %D%/steps.c %D%/steps.h \
    %D%/subqueries.c %D%/subqueries.h \
    %D%/table_functions.c %D%/table_functions.h \
    %D%/walk.c %D%/walk.h \
    %D%/with.c %D%/with.h
