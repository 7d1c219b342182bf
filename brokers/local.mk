liblade_a_SOURCES += \
    %D%/braces.c %D%/braces.h \
    %D%/broker.c %D%/broker.h %D%/methods.h \
    %D%/glob.c %D%/glob.h \
    %D%/local.c %D%/local_file.c %D%/local_file.h \
    %D%/url.c %D%/url.h \
    %D%/walk.c %D%/walk.h
