liblade_a_SOURCES += \
    %D%/alter_plan.c %D%/alter_plan.h \
    %D%/catalog.c %D%/catalog.h \
    %D%/deletion.c %D%/deletion.h \
    %D%/destination.c %D%/destination.h \
    %D%/explain.c \
    %D%/file_set.c %D%/file_set.h \
    %D%/file_table.c %D%/file_table.h \
    %D%/functions.c %D%/functions.h \
    %D%/headers.c %D%/headers.h \
    %D%/insert.c \
    %D%/label.c %D%/label.h \
    %D%/load.c %D%/load_plan.h \
    %D%/mapping.c %D%/mapping.h \
    %D%/merge.c %D%/merge.h \
    %D%/named_fields.c %D%/named_fields.h \
    %D%/options.c %D%/options.h \
    %D%/planner.c %D%/planner.h \
    %D%/rebuild.c %D%/rebuild.h \
    %D%/spark.c %D%/spark.h \
    %D%/typed_fields.c %D%/typed_fields.h \
    %D%/replay.c %D%/replay.h \
    %D%/resource.c %D%/resource.h \
    %D%/routine.c %D%/routine.h
