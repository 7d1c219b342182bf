liblade_a_SOURCES += \
    %D%/plan.c \
    %D%/values.c %D%/values.h
