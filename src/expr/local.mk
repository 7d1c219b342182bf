liblade_a_SOURCES += \
    %D%/bind.c %D%/expr.h \
    %D%/call.c %D%/function.h \
    %D%/kernel.c \
    %D%/key_set.c %D%/key_set.h \
    %D%/library.c %D%/library.h \
    %D%/load_forms.c \
    %D%/native.c %D%/native.h \
    %D%/node.c %D%/node.h \
    %D%/rounding.c \
    %D%/signature.c \
    %D%/subquery.c %D%/subquery.h \
    %D%/typing.c %D%/typing.h \
    %D%/user.c \
    %D%/functions/arithmetic.c \
    %D%/functions/characters.h \
    %D%/functions/comparison.c \
    %D%/functions/conditional.c \
    %D%/functions/date.c \
    %D%/functions/date_shift.c \
    %D%/functions/date_text.c \
    %D%/functions/encoding.c \
    %D%/functions/json.c \
    %D%/functions/nested.c \
    %D%/functions/number.c \
    %D%/functions/pattern.c \
    %D%/functions/search.c \
    %D%/functions/string.c \
    %D%/functions/url.c

include_HEADERS = include/lade_function.h

check_PROGRAMS += tests/unit/functions_test
tests_unit_functions_test_SOURCES = tests/unit/functions.c
tests_unit_functions_test_LDADD = $(TEST_LIBS)
