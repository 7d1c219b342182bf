liblade_a_SOURCES += \
    %D%/archive.c %D%/archive.h \
    %D%/codec.c %D%/codec.h \
    %D%/decoding.c %D%/decoding.h \
    %D%/frames.c \
    %D%/lzop.c
