#include "tests/lib/test.h"

#include <CUnit/Basic.h>
#include <stdio.h>

#include "base/memory.h"

static struct {
    const char *name;
    void (*body)(void);
} tests[512];
static size_t test_count;

void test_register(const char *name, void (*body)(void))
{
    if (test_count == COUNT(tests))
        abort();
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

bool test_check(const char *file, unsigned line, const char *name, bool held)
{
    return CU_assertImplementation(held, line, name, file, "", CU_FALSE);
}

bool test_check_text(const char *file, unsigned line, const char *name, struct text got,
                     const char *want)
{
    char message[2048];

    snprintf(message, sizeof message, "%s: got <%.*s>, want <%s>", name, TEXT_ARG(got), want);
    return test_check(file, line, message, text_equal(got, text_of(want)));
}

/* SplitMix64, so that any seed will do. */
uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed ^ mixed >> 31) % limit;
}

int main(int argc, char **argv)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);

    for (size_t i = 0; i < test_count; i++)
        if (argc < 2 || strstr(tests[i].name, argv[1]))
            CU_add_test(suite, tests[i].name, tests[i].body);
    CU_basic_run_tests();
    bool passed = CU_get_number_of_tests_run() > 0 && CU_get_number_of_failures() == 0;

    CU_cleanup_registry();
    return passed ? 0 : 1;
}
