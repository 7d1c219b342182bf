liblade_a_SOURCES += \
    %D%/body.c \
    %D%/define.c \
    %D%/run.c \
    %D%/scheduled.h \
    %D%/steps.c
