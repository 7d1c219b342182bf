liblade_a_SOURCES += %D%/rows.c %D%/schema.c %D%/schema.h %D%/study.c %D%/sync.h
