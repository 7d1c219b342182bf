liblade_a_SOURCES += \
    %D%/archive.c %D%/archive.h \
    %D%/codec.c %D%/codec.h \
    %D%/decoding.c %D%/decoding.h \
    %D%/frames.c \
    %D%/zip_end.c %D%/zip_end.h

tests_unit_codecs_test_CPPFLAGS = $(AM_CPPFLAGS)
if WITH_LZO
liblade_a_SOURCES += %D%/lzop.c
else
liblade_a_SOURCES += %D%/lzop_left_out.c
tests_unit_codecs_test_CPPFLAGS += -DWITHOUT_LZO
endif

check_PROGRAMS += tests/unit/codecs_test
tests_unit_codecs_test_SOURCES = tests/unit/codecs.c
tests_unit_codecs_test_LDADD = $(TEST_LIBS)
