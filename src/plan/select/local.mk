liblade_a_SOURCES += \
    %D%/describe.c \
    %D%/from.c %D%/from.h \
    %D%/grouping.c %D%/grouping.h \
    %D%/hints.c %D%/hints.h \
    %D%/joins.c %D%/joins.h \
    %D%/scope.c %D%/scope.h \
    %D%/select.c %D%/select.h \
    %D%/steps.c %D%/steps.h
