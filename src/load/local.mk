liblade_a_SOURCES += \
    %D%/load.c %D%/load.h \
    %D%/recovery.c %D%/recovery.h \
    %D%/report.c %D%/report.h
