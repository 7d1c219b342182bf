liblade_a_SOURCES += \
    %D%/decode.c %D%/decode.h \
    %D%/durations.c %D%/durations.h \
    %D%/encode.c %D%/encode.h \
    %D%/file.c %D%/file.h \
    %D%/helper.c %D%/helper.h \
    %D%/layout.c %D%/layout.h \
    %D%/parquet_file.c %D%/parquet_file.h \
    %D%/protocol.h \
    %D%/reader.c %D%/reader.h \
    %D%/shape.c %D%/shape.h \
    %D%/typed_format.c %D%/typed_format.h \
    %D%/wire.c %D%/wire.h

if HAVE_ARROW
bin_PROGRAMS += lade-arrow
EXTRA_lade_DEPENDENCIES = lade-arrow$(EXEEXT)
endif
lade_arrow_SOURCES = \
    %D%/helper/arrays.cc %D%/helper/arrays.h \
    %D%/helper/batch_pool.h \
    %D%/helper/ipc.cc \
    %D%/helper/link.h \
    %D%/helper/main.cc \
    %D%/helper/one_file.cc %D%/helper/one_file.h \
    %D%/helper/orc.cc \
    %D%/helper/parquet.cc \
    %D%/helper/read.cc \
    %D%/helper/sideline.h \
    %D%/helper/table.h \
    %D%/helper/weight.cc %D%/helper/weight.h \
    %D%/helper/write.cc
lade_arrow_CPPFLAGS = -I$(srcdir)/src -isystem $(ARROW_PREFIX)/include
lade_arrow_CXXFLAGS = -std=gnu++20 -pthread $(WARNINGS)
# The path also picks the C++ library that Arrow was built with.
lade_arrow_LDFLAGS = -pthread -L$(ARROW_PREFIX)/lib -Wl,-rpath,$(ARROW_PREFIX)/lib
lade_arrow_LDADD = -lparquet -larrow -lorc
