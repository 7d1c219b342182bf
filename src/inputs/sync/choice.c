#include "inputs/sync/choice.h"

#include <fnmatch.h>
#include <strings.h>

struct table_choice choice_of_properties(const struct properties *properties, struct arena *arena)
{
    return (struct table_choice){
        .include = property_find(properties, "include_tables"),
        .included = names_split(property_string(properties, "include_tables"), arena),
        .excluded = names_split(property_string(properties, "exclude_tables"), arena),
    };
}

static bool matches(const char *pattern, const char *name)
{
    return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool matches_any(const struct names *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (matches(patterns->items[i], name))
            return true;
    return false;
}

static bool any_matches(const char *pattern, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (matches(pattern, names->items[i]))
            return true;
    return false;
}

bool choice_includes(const struct table_choice *self, const char *name)
{
    if (self->names_win && names_find(&self->included, name) != NOT_FOUND)
        return true;
    return (!self->included.count || matches_any(&self->included, name)) &&
           !matches_any(&self->excluded, name);
}

/* A misspelt name would leave a table out, or copy one that was to stay behind. */
static bool check_patterns(const struct table_choice *self, struct arena *arena,
                           struct names *warnings, struct lade_error *err)
{
    if (self->include && !self->included.count)
        return error_at(err, self->include->at, "\"include_tables\" names no table");
    for (size_t i = 0; i < self->included.count; i++) {
        const char *pattern = self->included.items[i];

        if (any_matches(pattern, &self->tables))
            continue;
        error_at(err, self->include->at, "no table of the source matches \"%s\"", pattern);
        if (any_matches(pattern, &self->views))
            return error_hint(err, "A view does. SYNC TABLE copies the rows of a view.");
        return error_suggest_among(err, pattern, &self->tables);
    }
    for (size_t i = 0; i < self->excluded.count; i++) {
        const char *pattern = self->excluded.items[i];

        if (any_matches(pattern, &self->tables) || any_matches(pattern, &self->views))
            continue;
        const char *warning = arena_printf(
            arena, "\"%s\" in \"exclude_tables\" matches no table of the source", pattern);

        *LIST_PUSH(arena, warnings) = warning;
    }
    return true;
}

bool choice_check(const struct table_choice *self, const char *source, struct arena *arena,
                  struct names *warnings, struct lade_error *err)
{
    if (!check_patterns(self, arena, warnings, err))
        return false;
    for (size_t i = 0; i < self->tables.count; i++)
        if (choice_includes(self, self->tables.items[i]))
            return true;
    if (self->tables.count)
        return error_set(err, ERROR_REFUSED, "\"exclude_tables\" leaves no table to sync");
    error_set(err, ERROR_NOT_FOUND, "the source \"%s\" has no tables", source);
    return error_hint(err, "See whether it names the right database and schema, and whether its "
                           "user may read them.");
}

static bool refuse_twins(const char *first, const char *second, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the names of the tables \"%s\" and \"%s\" differ only in case",
              first, second);
    return error_hint(err, "lade cannot tell them apart. Rename one, or leave both out with "
                           "\"exclude_tables\".");
}

bool choice_list(const struct table_choice *self, struct arena *arena, struct names *out,
                 struct lade_error *err)
{
    *out = (struct names){ 0 };
    for (size_t i = 0; i < self->tables.count; i++) {
        const char *name = self->tables.items[i];
        const size_t twin = names_find(out, name);

        if (!choice_includes(self, name))
            continue;
        if (twin != NOT_FOUND)
            return refuse_twins(out->items[twin], name, err);
        *LIST_PUSH(arena, out) = name;
    }
    names_sort(out);
    return true;
}
