liblade_a_SOURCES += \
    %D%/history.c %D%/history.h \
    %D%/home.c %D%/home.h \
    %D%/registry.c %D%/registry.h \
    %D%/state.h
