/*
 * Patterns for paths, as doc/sources.md describes them: `*`, `?`, `[a-z]`, `[!0-9]`, `{a,b}`,
 * `{01..12}`, `**`, and a backslash that makes the next character plain. A bracket or brace that
 * is never closed is plain too.
 */
#ifndef LADE_GLOB_H
#define LADE_GLOB_H
#include "base/arena.h"
#include "base/cancel.h"

enum glob_step_kind { GLOB_PLAIN, GLOB_WILD, GLOB_ANY_FOLDERS };

/* What stands between two slashes. */
struct glob_step {
    enum glob_step_kind kind;
    struct text text;             /* ends in a NUL; a plain step has lost its backslashes */
    const struct glob_step *next; /* NULL after the last, which is never GLOB_ANY_FOLDERS */
};

/* One way through the braces. */
struct glob_branch {
    struct text prefix; /* what every match starts with; ends in a NUL */
    bool is_plain;      /* the prefix is the only match */
    const struct glob_step *first;
};

/* Its branches are ordered by prefix. */
struct glob {
    struct glob_branch *items;
    size_t count;
};

/* Fails only past a limit. */
bool glob_compile(struct arena *arena, const char *pattern, struct glob *out,
                  struct lade_error *err);
/* Whether the whole path matches. A leading wildcard never matches a hidden name. */
bool glob_match(const struct glob *glob, struct text path);
/* The same for work that may be long. It gives up once cancelled, so check the token after it. */
bool glob_match_until(const struct glob *glob, struct text path, const struct cancel *cancel);
/* The same for one name. GLOB_ANY_FOLDERS matches the names that it may pass through. */
bool glob_step_match(const struct glob_step *step, struct text name);

/*
 * Whether the glob would miss a file named just like its pattern, such as report[1].csv. Such a
 * file, if it exists, is all that the pattern means. It gives up as glob_match_until() does.
 */
bool glob_misses_itself(const struct glob *glob, const char *pattern, const struct cancel *cancel);
/* The pattern that matches just this path. */
const char *glob_escape(struct arena *arena, const char *path);
#endif
