liblade_a_SOURCES += \
    %D%/assertions.c %D%/assertions.h \
    %D%/deletion.c %D%/deletion.h \
    %D%/destination.c %D%/destination.h \
    %D%/explain.c \
    %D%/load_plan.h \
    %D%/mapping.c %D%/mapping.h \
    %D%/merge.c %D%/merge.h \
    %D%/named_fields.c %D%/named_fields.h \
    %D%/operands.c %D%/operands.h \
    %D%/options.c %D%/options.h \
    %D%/spark.c %D%/spark.h \
    %D%/text_sources.c %D%/text_sources.h \
    %D%/typed_fields.c %D%/typed_fields.h
