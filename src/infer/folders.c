#include "infer/folders.h"

#include <strings.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "feed/path_columns.h"
#include "formats/heading.h"
#include "infer/fit.h"
#include "infer/folder_twins.h"
#include "infer/naming.h"
#include "types/cast.h"

/* Ends the name of a folder's column where the files have one of its own name. */
#define TWIN_SUFFIX "_folder"

struct survey {
    struct inference *inference;
    struct arena *arena;
    struct names loaded, unloaded, partial; /* keys; the first go with `path_fields` */
    struct names renamed;                   /* columns */
};

static const char *url_of(const struct inference *inference, size_t file)
{
    return inference->list->items[file].entry.url;
}

/* Appends those that are new. */
static void list_keys(const char *path, struct arena *arena, struct names *keys)
{
    for (const char *end; (end = strchr(path, '/')) && keys->count < MAX_COLUMNS; path = end + 1) {
        const struct text key = { path, strcspn(path, "=/") };
        size_t known = 0;

        if (!key.length || path[key.length] != '=' || !utf8_is_valid(key))
            continue;
        while (known < keys->count && !text_is(key, keys->items[known]))
            known++;
        if (known == keys->count)
            *LIST_PUSH(arena, keys) = arena_text(arena, key).bytes;
    }
}

static bool is_above_every_file(const struct inference *inference, const char *key)
{
    struct text value;

    for (size_t i = 0; i < inference->list->count; i++)
        if (!path_find_value(url_of(inference, i), key, &value) || !utf8_is_valid(value))
            return false;
    return true;
}

bool folders_can_fill(const struct inference *inference, const char *column)
{
    struct arena scratch = { 0 };
    const char *wanted = heading_key(&scratch, text_of(column));
    struct names keys = { 0 };
    bool can_fill = false;

    list_keys(url_of(inference, 0), &scratch, &keys);
    for (size_t i = 0; i < keys.count && !can_fill; i++) {
        const char *twin = arena_printf(&scratch, "%s" TWIN_SUFFIX, keys.items[i]);
        const char *name = naming_column_of(inference, keys.items[i], &scratch);
        const char *of_twin = naming_column_of(inference, twin, &scratch);

        can_fill = (strcmp(wanted, name) == 0 || strcmp(wanted, of_twin) == 0) &&
                   is_above_every_file(inference, keys.items[i]);
    }
    arena_free(&scratch);
    return can_fill;
}

static bool stays_the_same(struct text text, const struct type *type)
{
    struct arena scratch = { 0 };
    struct buffer printed = { 0 };
    struct value value;

    if (!value_parse(&(struct cast_context){ .arena = &scratch }, text, type, &value))
        value_print(&printed, type, &value);
    bool is_same = printed.length && text_equal(buffer_text(&printed), text);

    buffer_free(&printed);
    arena_free(&scratch);
    return is_same;
}

static const struct type *type_of_folders(const struct inference *inference, const char *key)
{
    const struct spelling *spelling = inference->files.spelling;
    bool are_integers = true, are_dates = !(spelling && spelling->reorders_dates),
         has_value = false;

    for (size_t i = 0; i < inference->list->count; i++) {
        struct text value = { 0 };

        path_find_value(url_of(inference, i), key, &value);
        if (text_equal(value, TEXT(NULL_IN_PATH)))
            continue;
        has_value = true;
        are_integers = are_integers && stays_the_same(value, type_of(TYPE_BIGINT));
        are_dates = are_dates && stays_the_same(value, type_of(TYPE_DATE));
    }
    if (!has_value || are_integers == are_dates)
        return type_of(TYPE_STRING);
    return type_of(are_dates ? TYPE_DATE : TYPE_BIGINT);
}

static size_t find_column(const struct survey *survey, const char *name)
{
    const struct inference *inference = survey->inference;
    const char *wanted = naming_column_of(inference, name, survey->arena);

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (strcmp(column->name, wanted) == 0 || strcasecmp(column->field, name) == 0)
            return i;
    }
    return NOT_FOUND;
}

/* NULL also where there is no table yet. */
static const struct column_def *find_in_table(const struct survey *survey, const char *name)
{
    if (!survey->inference->table)
        return NULL;
    return fit_find_column(survey->inference,
                           naming_column_of(survey->inference, name, survey->arena));
}

/* False if the table has no place for it. */
static bool add_column(struct survey *survey, const char *key, const char *field)
{
    struct inference *inference = survey->inference;
    const struct column_def *def = find_in_table(survey, field);
    const bool is_for_rule =
        inference_states(inference, "extra_columns") && fit_takes_new_columns(inference);
    const char *name = naming_column_of(inference, field, survey->arena);

    if (inference->table && !def && !is_for_rule) {
        *LIST_PUSH(survey->arena, &survey->unloaded) = key;
        return false;
    }
    if (def || heading_is_reserved(field))
        field = def ? def->name : name;
    if (strcasecmp(field, key) != 0)
        inference_settle(inference, arena_printf(survey->arena, "path_key.%s", field), key);
    *LIST_PUSH(survey->arena, &inference->columns) = (struct inferred_column){
        .name = name, .field = field, .type = type_of_folders(inference, key)
    };
    *LIST_PUSH(survey->arena, &inference->path_fields) = field;
    *LIST_PUSH(survey->arena, &survey->loaded) = key;
    return true;
}

static const char *free_name(const struct survey *survey, const char *key)
{
    const char *name = key;

    while (find_column(survey, name) != NOT_FOUND)
        name = arena_printf(survey->arena, "%s" TWIN_SUFFIX, name);
    return name;
}

/* A folder that only repeats a column of the files needs none of its own. */
static void add_twins(struct survey *survey, const struct folder_twins *twins)
{
    for (size_t i = 0; i < twins->count; i++) {
        const char *key = twins->items[i].key, *name = free_name(survey, key);

        if (find_in_table(survey, name))
            add_column(survey, key, name);
        else if (twins->items[i].differs && add_column(survey, key, name))
            *LIST_PUSH(survey->arena, &survey->renamed) = name;
    }
}

/* Escapes are decoded in all folders or in none. */
static void settle_escapes(const struct survey *survey)
{
    struct inference *inference = survey->inference;
    struct names escaped = { 0 };
    bool decode_to_text = true;

    for (size_t k = 0; k < survey->loaded.count; k++) {
        bool has_escapes = false;

        for (size_t i = 0; i < inference->list->count; i++) {
            struct arena scratch = { 0 };
            struct text value = { 0 };

            path_find_value(url_of(inference, i), survey->loaded.items[k], &value);
            const size_t length = value.length;
            const bool is_text = path_decode_value(&value, &scratch);

            has_escapes |= !is_text || value.length < length;
            decode_to_text &= is_text;
            arena_free(&scratch);
        }
        if (has_escapes)
            *LIST_PUSH(survey->arena, &escaped) = inference->path_fields.items[k];
    }
    if (!escaped.count || inference_states(inference, "decode_path_values"))
        return;
    if (decode_to_text)
        inference_settle(inference, "decode_path_values", "true");
    naming_list(inference,
                decode_to_text ? "% escapes are decoded in the folders for"
                               : "% escapes that are not all UTF-8 are kept in the folders for",
                &escaped);
}

bool folders_add_columns(struct inference *inference, struct lade_error *err)
{
    struct survey survey = { inference, .arena = inference->planner->arena };
    struct names keys = { 0 }, unique = { 0 };
    struct folder_twins twins = { 0 };

    for (size_t i = 0; i < inference->list->count; i++)
        list_keys(url_of(inference, i), survey.arena, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        const size_t column = find_column(&survey, keys.items[i]);
        const bool is_everywhere = is_above_every_file(inference, keys.items[i]);

        if (!is_everywhere)
            *LIST_PUSH(survey.arena, &survey.partial) = keys.items[i];
        else if (column != NOT_FOUND)
            *LIST_PUSH(survey.arena, &twins) =
                (struct folder_twin){ keys.items[i], .column = column };
        else
            *LIST_PUSH(survey.arena, &unique) = keys.items[i];
    }
    if (!folder_twins_compare(inference, &twins, err))
        return false;
    for (size_t i = 0; i < unique.count; i++)
        add_column(&survey, unique.items[i], free_name(&survey, unique.items[i]));
    add_twins(&survey, &twins);
    settle_escapes(&survey);
    naming_list(inference, "folders that differ from the files' column of their name are loaded as",
                &survey.renamed);
    naming_list(inference, "folders that only some files have are not loaded:", &survey.partial);
    if (!fit_has_rule_for_extras(inference, "ignore"))
        naming_list(inference, "the table has no column for the folders", &survey.unloaded);
    return true;
}
