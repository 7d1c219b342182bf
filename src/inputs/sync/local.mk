liblade_a_SOURCES += \
    %D%/input.c %D%/input.h \
    %D%/mark.c %D%/mark.h \
    %D%/recall.c \
    %D%/replacing.c %D%/replacing.h \
    %D%/rows.c \
    %D%/schema.c %D%/schema.h \
    %D%/state.c %D%/state.h \
    %D%/study.c \
    %D%/sync.h \
    %D%/watermark.c %D%/watermark.h
