liblade_a_SOURCES += \
    %D%/account.c %D%/account.h \
    %D%/comparison.c %D%/comparison.h \
    %D%/extra_members.c %D%/extra_members.h \
    %D%/hash_window.c %D%/hash_window.h \
    %D%/loaded_rows.c %D%/loaded_rows.h \
    %D%/pipeline.c %D%/pipeline.h \
    %D%/preview.c %D%/preview.h \
    %D%/reasons.c %D%/reasons.h \
    %D%/repeated_hour.c %D%/repeated_hour.h \
    %D%/row_hash.c %D%/row_hash.h \
    %D%/spool.c %D%/spool.h \
    %D%/stale_rows.c %D%/stale_rows.h \
    %D%/target_values.c %D%/target_values.h \
    %D%/transform.c %D%/transform.h
