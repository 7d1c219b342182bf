liblade_a_SOURCES += \
    %D%/bookkeeping.c \
    %D%/change.c \
    %D%/checkpoint.c %D%/checkpoint.h \
    %D%/commit.c \
    %D%/database.h \
    %D%/definition.c %D%/definition.h \
    %D%/delete.c \
    %D%/delta.c %D%/delta.h \
    %D%/files.c %D%/files.h \
    %D%/index.c \
    %D%/log.c %D%/log.h \
    %D%/members.c %D%/members.h \
    %D%/metadata.c %D%/metadata.h \
    %D%/partitions.c %D%/partitions.h \
    %D%/protocol.c %D%/protocol.h \
    %D%/records.c %D%/records.h \
    %D%/restore.c %D%/restore.h \
    %D%/retention.c %D%/retention.h \
    %D%/scan.c \
    %D%/schema.c %D%/schema.h \
    %D%/sharing.c \
    %D%/sink.c \
    %D%/snapshot.c %D%/snapshot.h \
    %D%/statistics.c %D%/statistics.h \
    %D%/store.c %D%/store.h \
    %D%/tables.c \
    %D%/vacuum.c
