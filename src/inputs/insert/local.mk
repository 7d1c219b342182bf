liblade_a_SOURCES += \
    %D%/input.c %D%/input.h \
    %D%/plan.c \
    %D%/values.c %D%/values.h
