/* Lists of names, and the nearest to a misspelt one. Searches ignore case. */
#ifndef LADE_NAMES_H
#define LADE_NAMES_H
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

#define NOT_FOUND SIZE_MAX

struct names {
    const char **items;
    size_t count;
};

/* The index of the name, or NOT_FOUND. */
size_t names_find(const struct names *names, const char *name);
/* This one minds case. */
bool names_have_exactly(const struct names *names, const char *name);
/* The names between the commas, trimmed, without the empty ones. NULL has none. */
struct names names_split(const char *list, struct arena *arena);
/* Bytewise. */
void names_sort(struct names *names);

/* Start with { .typed = name }, offer each candidate, then ask for the hint. */
struct suggestion {
    const char *typed, *nearest;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* Sets the hint 'Did you mean "x"?' if a candidate was near enough. Returns false. */
bool error_suggest(struct lade_error *err, const struct suggestion *suggestion);
bool error_suggest_among(struct lade_error *err, const char *typed, const struct names *names);
#endif
