#include "base/names.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"

#define LONGEST_COMPARED 128

struct names names_split(const char *list, struct arena *arena)
{
    struct names names = { 0 };

    while (list && *list) {
        const size_t length = strcspn(list, ",");
        const struct text name = text_trim((struct text){ list, length });

        if (name.length)
            *LIST_PUSH(arena, &names) = arena_text(arena, name).bytes;
        list += length + (list[length] == ',');
    }
    return names;
}

size_t names_find(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], name) == 0)
            return i;
    return NOT_FOUND;
}

bool names_have_exactly(const struct names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(struct names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits that turn a into b, where swapping two neighbours is one edit. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t rows[3][LONGEST_COMPARED + 1] = { 0 };

    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            size_t replaced = above[j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]);

            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    struct text typed = text_of(suggestion->typed), offered = text_of(candidate);

    if (offered.length > LONGEST_COMPARED || typed.length > LONGEST_COMPARED)
        return;
    size_t distance = edit_distance(typed, offered);
    bool is_near = distance <= (MAX(typed.length, offered.length) + 1) / 3;

    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

bool error_suggest(struct lade_error *err, const struct suggestion *suggestion)
{
    if (suggestion->nearest)
        error_hint(err, "Did you mean \"%s\"?", suggestion->nearest);
    return false;
}

bool error_suggest_among(struct lade_error *err, const char *typed, const struct names *names)
{
    struct suggestion suggestion = { .typed = typed };

    for (size_t i = 0; i < names->count; i++)
        suggestion_offer(&suggestion, names->items[i]);
    return error_suggest(err, &suggestion);
}
