liblade_a_SOURCES += \
    %D%/choice.c %D%/choice.h \
    %D%/database.c \
    %D%/follow.c \
    %D%/increment.c \
    %D%/input.c %D%/input.h \
    %D%/mark.c %D%/mark.h \
    %D%/planning.c %D%/planning.h \
    %D%/notes.c %D%/notes.h \
    %D%/recall.c \
    %D%/renames.c %D%/renames.h \
    %D%/replacing.c \
    %D%/removals.c \
    %D%/table.c \
    %D%/schema.c %D%/schema.h \
    %D%/shape.c %D%/shape.h \
    %D%/state.c %D%/state.h \
    %D%/study.c \
    %D%/sync.h \
    %D%/watermark.c %D%/watermark.h
