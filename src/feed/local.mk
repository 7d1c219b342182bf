liblade_a_SOURCES += \
    %D%/feed.c %D%/feed.h \
    %D%/field_rules.c %D%/field_rules.h \
    %D%/file_list.c %D%/file_list.h \
    %D%/file_set.c %D%/file_set.h \
    %D%/files.c \
    %D%/members.c %D%/members.h \
    %D%/opening.c %D%/opening.h \
    %D%/path_columns.c %D%/path_columns.h \
    %D%/share.c %D%/share.h \
    %D%/source_feed.c \
    %D%/storage.c %D%/storage.h \
    %D%/workers.c %D%/workers.h
