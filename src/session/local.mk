liblade_a_SOURCES += \
    %D%/databases.c \
    %D%/describe.c \
    %D%/functions.c \
    %D%/guard.c \
    %D%/listing.c %D%/listing.h \
    %D%/resources.c \
    %D%/rows.c \
    %D%/session.c %D%/session.h %D%/statements.h \
    %D%/tables.c \
    %D%/variables.c
