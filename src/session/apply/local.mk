liblade_a_SOURCES += \
    %D%/apply.c \
    %D%/collect.c \
    %D%/pass.h \
    %D%/prune.c \
    %D%/reconcile.c \
    %D%/store.c
