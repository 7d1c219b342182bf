liblade_a_SOURCES += \
    %D%/batch.c %D%/batch.h \
    %D%/calendar.c %D%/calendar.h \
    %D%/column.c %D%/column.h \
    %D%/source.c %D%/source.h \
    %D%/table.c %D%/table.h \
    %D%/type.c %D%/type.h \
    %D%/write.c %D%/write.h
