/* What the fuzz targets share. Each is one file here, and one row of targets.mk. */
#ifndef LADE_FUZZ_H
#define LADE_FUZZ_H
#include <stdio.h>

#include "base/arena.h"
#include "base/memory.h"

/* Each target defines it. The arena is freed after each input. */
void fuzz(struct text input, struct arena *arena);

/* Cuts a line off the input, and returns it with a NUL after it. */
struct text take_line(struct text *input, struct arena *arena);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))
#endif
