/*
 * Native functions for lade. A shared object exports one `struct lade_function` for each, and
 *
 *     CREATE FUNCTION f(STRING) RETURNS BOOLEAN
 *     PROPERTIES ("object_file" = "/path/to/f.so", "symbol" = "f");
 *
 * makes it callable. This header is all that it needs: there is no library to link.
 */
#ifndef LADE_FUNCTION_H
#define LADE_FUNCTION_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It changes only if an object built against an older header would no longer work. */
#define LADE_FUNCTION_VERSION 1

/* UTF-8, with no NUL after it. */
struct lade_text {
    const char *bytes;
    size_t length;
};

/*
 * One value for each row, in the member that a letter names:
 *
 *     i  integers  BOOLEAN, TINYINT, SMALLINT, INT, BIGINT
 *     r  reals     FLOAT, DOUBLE
 *     t  texts     every other type, as lade prints it: "12.50", "2024-03-09", "[1, 2]"
 *
 * Where `valid` is false the value is NULL, and the member holds zero or empty text.
 */
struct lade_column {
    union {
        int64_t *integers;
        double *reals;
        struct lade_text *texts;
    };
    bool *valid;
};

enum lade_outcome {
    LADE_OK,
    LADE_ALTERED, /* the result is NULL, and a load counts it as an altered value */
    LADE_REJECTED /* a load filters the row, and a query fails */
};

struct lade_call {
    size_t rows;
    const struct lade_column *arguments; /* to be read only */
    struct lade_column result;           /* each row starts as NULL */
    uint8_t *outcomes;                   /* each row starts as LADE_OK */
    /*
     * Memory for the result's text, aligned to 8. It cannot fail, and lade frees it. A result may
     * also point into an argument, or to a constant.
     */
    void *(*allocate)(struct lade_call *call, size_t size);
};

struct lade_function {
    int version; /* LADE_FUNCTION_VERSION */
    /* A letter for each argument, and one for the result. They must fit the declared types. */
    const char *arguments;
    char result;
    /* Computes a batch of rows. Several threads may be in it at once. */
    void (*run)(struct lade_call *call);
};
#endif
