# Each folder's local.mk names its own unit test program and links it with TEST_LIBS.
check_LIBRARIES = tests/libtest.a
tests_libtest_a_SOURCES = %D%/lib/test.c %D%/lib/test.h
TEST_LIBS = tests/libtest.a $(LDADD) $(CUNIT_LIBS)
EXTRA_DIST += %D%/cli %D%/fixtures %D%/fuzz %D%/lib/faults.c %D%/lib/sqlite_spy.c \
    %D%/lib/slow_resolver.c %D%/lib/c11_threads.c %D%/lib/leaks.supp %D%/lib/races.supp
