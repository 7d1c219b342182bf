liblade_a_SOURCES += \
    %D%/bind.c %D%/expr.h \
    %D%/call.c %D%/function.h \
    %D%/kernel.c \
    %D%/library.c %D%/library.h \
    %D%/load_forms.c \
    %D%/native.c %D%/native.h \
    %D%/node.c %D%/node.h \
    %D%/signature.c \
    %D%/typing.c %D%/typing.h \
    %D%/user.c \
    %D%/functions/arithmetic.c \
    %D%/functions/comparison.c \
    %D%/functions/conditional.c \
    %D%/functions/pattern.c

include_HEADERS = include/lade_function.h
