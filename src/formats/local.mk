liblade_a_SOURCES += \
    %D%/chunks.c %D%/chunks.h \
    %D%/format.h
