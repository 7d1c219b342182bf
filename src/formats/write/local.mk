liblade_a_SOURCES += \
    %D%/csv.c \
    %D%/json.c \
    %D%/parquet.c \
    %D%/writer.c %D%/writer.h
