liblade_a_SOURCES += \
    %D%/change.c %D%/change.h \
    %D%/load.c %D%/load.h \
    %D%/numbering.c %D%/numbering.h \
    %D%/overwrite.c %D%/overwrite.h \
    %D%/rebuild.c %D%/rebuild.h \
    %D%/recovery.c %D%/recovery.h \
    %D%/report.c %D%/report.h \
    %D%/spool.c %D%/spool.h
