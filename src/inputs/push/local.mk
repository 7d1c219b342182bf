liblade_a_SOURCES += \
    %D%/headers.c %D%/headers.h \
    %D%/input.c %D%/input.h
