#include "base/warnings.h"

#include <pthread.h>

static void add_line(struct warnings *warnings, const char *place, const char *remark)
{
    struct arena *arena = &warnings->arena;
    const char *copy = arena_string(arena, remark);
    const char *line = place ? arena_printf(arena, "in %s, %s", place, remark) : copy;

    *LIST_PUSH(arena, &warnings->remarks) = copy;
    *LIST_PUSH(arena, &warnings->lines) = line;
}

void warnings_add(struct warnings *warnings, const char *place, const char *remark)
{
    /* Warnings are rare, so one lock serves all lists. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    bool is_new = names_find(&warnings->remarks, remark) == NOT_FOUND;

    if (is_new && warnings->lines.count < MOST_DISTINCT_WARNINGS)
        add_line(warnings, place, remark);
    else if (is_new && warnings->lines.count == MOST_DISTINCT_WARNINGS)
        add_line(warnings, NULL, "there are more warnings, which are not shown");
    pthread_mutex_unlock(&lock);
}

void warnings_add_lines(struct warnings *warnings, const char *place, const char *lines)
{
    struct arena scratch = { 0 };

    for (char *rest = arena_copy(&scratch, lines, strlen(lines) + 1); rest;)
        warnings_add(warnings, place, strsep(&rest, "\n"));
    arena_free(&scratch);
}

void warnings_free(struct warnings *warnings)
{
    arena_free(&warnings->arena);
    *warnings = (struct warnings){ 0 };
}
