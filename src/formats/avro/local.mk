liblade_a_SOURCES += \
    %D%/avro_format.c %D%/avro_format.h \
    %D%/builder.c %D%/builder.h \
    %D%/columns.c %D%/columns.h \
    %D%/compression.c %D%/compression.h \
    %D%/container.c %D%/container.h \
    %D%/decimal.c %D%/decimal.h \
    %D%/rows.c %D%/rows.h \
    %D%/schema.c %D%/schema.h \
    %D%/varint.h
