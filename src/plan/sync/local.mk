liblade_a_SOURCES += %D%/mark.c %D%/mark.h %D%/recall.c %D%/rows.c \
    %D%/schema.c %D%/schema.h %D%/study.c %D%/sync.h
