/* Unit tests on CUnit. A program runs all its tests, or those whose name holds its argument. */
#ifndef LADE_TESTS_TEST_H
#define LADE_TESTS_TEST_H
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* Defines and registers a test. */
#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        test_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

/* Each check returns whether it held. `name` tells which row of a table of cases failed. */
#define CHECK(condition) CHECK_CASE(#condition, condition)
#define CHECK_CASE(name, condition) test_check(__FILE__, __LINE__, (name), (condition))
#define CHECK_TEXT(name, got, want) test_check_text(__FILE__, __LINE__, (name), (got), (want))

void test_register(const char *name, void (*body)(void));
bool test_check(const char *file, unsigned line, const char *name, bool held);
bool test_check_text(const char *file, unsigned line, const char *name, struct text got,
                     const char *want);

/* The next number below `limit` of the sequence that *seed stands for. */
uint64_t random_below(uint64_t *seed, uint64_t limit);
#endif
