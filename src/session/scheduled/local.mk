liblade_a_SOURCES += \
    %D%/body.c \
    %D%/define.c \
    %D%/resumption.c \
    %D%/run.c \
    %D%/scheduled.h \
    %D%/stages.c \
    %D%/step_traits.c \
    %D%/steps.c
