/* The first few distinct warnings of a piece of work. Any thread may add to them. */
#ifndef LADE_WARNINGS_H
#define LADE_WARNINGS_H
#include "base/arena.h"
#include "base/names.h"

#define MOST_DISTINCT_WARNINGS 10

/* It starts zeroed. Read `lines` only after the threads that add have ended. */
struct warnings {
    struct names lines;
    struct names remarks; /* the lines without their places */
    struct arena arena;
};

/* Copies both. A remark is kept once, with the first place that it came with; that may be NULL. */
void warnings_add(struct warnings *warnings, const char *place, const char *remark);
/* Each line of the text as a remark. */
void warnings_add_lines(struct warnings *warnings, const char *place, const char *lines);
void warnings_free(struct warnings *warnings);
#endif
