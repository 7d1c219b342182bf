liblade_a_SOURCES += \
    %D%/account.c %D%/account.h \
    %D%/feed.c %D%/feed.h \
    %D%/files.c \
    %D%/pipeline.c %D%/pipeline.h \
    %D%/reasons.c %D%/reasons.h \
    %D%/transform.c %D%/transform.h \
    %D%/values.c \
    %D%/workers.c %D%/workers.h
