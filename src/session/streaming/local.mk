liblade_a_SOURCES += \
    %D%/alter.c \
    %D%/create.c \
    %D%/definition.c %D%/definition.h \
    %D%/drop.c \
    %D%/steer.c
