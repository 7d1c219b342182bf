liblade_a_SOURCES += \
    %D%/account.c %D%/account.h \
    %D%/extra_members.c %D%/extra_members.h \
    %D%/pipeline.c %D%/pipeline.h \
    %D%/preview.c %D%/preview.h \
    %D%/reasons.c %D%/reasons.h \
    %D%/repeated_hour.c %D%/repeated_hour.h \
    %D%/spool.c %D%/spool.h \
    %D%/target_values.c %D%/target_values.h \
    %D%/transform.c %D%/transform.h
