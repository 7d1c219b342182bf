liblade_a_SOURCES += \
    %D%/account.c %D%/account.h \
    %D%/feed.c %D%/feed.h \
    %D%/file_list.c %D%/file_list.h \
    %D%/file_table.c %D%/file_table.h \
    %D%/files.c \
    %D%/inputs.c %D%/inputs.h \
    %D%/members.c %D%/members.h \
    %D%/message_run.c %D%/message_run.h %D%/messages.c %D%/messages.h \
    %D%/pipeline.c %D%/pipeline.h \
    %D%/preview.c %D%/preview.h \
    %D%/reasons.c %D%/reasons.h \
    %D%/repeated_hour.c %D%/repeated_hour.h \
    %D%/share.c %D%/share.h \
    %D%/target_values.c %D%/target_values.h \
    %D%/transform.c %D%/transform.h \
    %D%/values.c \
    %D%/workers.c %D%/workers.h
