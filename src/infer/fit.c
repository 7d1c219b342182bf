#include "infer/fit.h"

#include <strings.h>

#include "catalog/table/define.h"
#include "formats/extra_columns.h"
#include "formats/heading.h"
#include "infer/folders.h"
#include "plan/named_fields.h"
#include "plan/options.h"

static bool is_fed_by_files(const struct inference *inference, const struct column_def *column)
{
    const char *source = property_string(&inference->load_properties, "source_column");

    return column_is_listed_by_default(column) &&
           !(source && strcasecmp(source, column->name) == 0);
}

static bool may_be_left_out(const struct column_def *column)
{
    return column->auto_increment || column->default_kind > DEFAULT_NULL ||
           column_was_added(column);
}

void fit_request(const struct inference *inference, struct read_request *request)
{
    const struct column_defs *columns = &inference->table->columns;
    struct arena *arena = inference->planner->arena;
    struct field_use *uses = ARENA_ARRAY(arena, struct field_use, columns->count);

    for (size_t i = 0; i < columns->count; i++) {
        if (is_fed_by_files(inference, &columns->items[i])) {
            uses[request->fields.count].is_optional =
                may_be_left_out(&columns->items[i]) ||
                folders_can_fill(inference, columns->items[i].name);
            *LIST_PUSH(arena, &request->fields) =
                (struct field){ columns->items[i].name, type_of(TYPE_STRING) };
        }
    }
    request->uses = uses;
}

bool fit_list_fields(const struct inference *inference, struct fields *out)
{
    const struct column_defs *columns = &inference->table->columns;

    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i].name;
        const bool is_of_folders = inference->holds_to_rules && folders_can_fill(inference, name);

        if (is_fed_by_files(inference, &columns->items[i]) && !is_of_folders)
            LIST_PUSH(inference->planner->arena, out)->name = name;
    }
    return true;
}

const struct column_def *fit_find_column(const struct inference *inference, const char *key)
{
    const struct column_defs *columns = &inference->table->columns;
    struct arena scratch = { 0 };
    size_t i = 0;

    while (i < columns->count &&
           !(is_fed_by_files(inference, &columns->items[i]) &&
             strcmp(heading_key(&scratch, text_of(columns->items[i].name)), key) == 0))
        i++;
    arena_free(&scratch);
    return i < columns->count ? &columns->items[i] : NULL;
}

bool fit_has_rule_for_extras(const struct inference *inference, const char *rule)
{
    const char *stated = property_string(&inference->files.request.properties, "extra_columns");

    return stated && strcasecmp(stated, rule) == 0;
}

bool fit_adds_columns(const struct inference *inference)
{
    return fit_has_rule_for_extras(inference, "add");
}

static struct load_options stated_options(const struct inference *inference)
{
    struct load_options options;
    struct lade_error reported_when_opened;

    load_options_of_properties(&inference->load_properties, NULL, &options, &reported_when_opened);
    return options;
}

bool fit_takes_altered_values(const struct inference *inference)
{
    return inference_states(inference, "strict_mode") &&
           stated_options(inference).strictness != STRICT_ALL;
}

bool fit_is_lenient(const struct inference *inference)
{
    return stated_options(inference).max_filter_ratio.digits > 0 ||
           fit_takes_altered_values(inference);
}

bool fit_takes_new_columns(const struct inference *inference)
{
    if (!inference->holds_to_rules || property_find(&inference->request->properties, "jsonpaths"))
        return false;
    return fit_adds_columns(inference) || fit_has_rule_for_extras(inference, "fail");
}

static bool is_matched(const struct inference *inference, const struct column_def *def)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        if (inference->columns.items[i].name == def->name)
            return true;
    return false;
}

/* A field in the column list is never extra, so a stated "extra_columns" needs those left out. */
static void unlist_extra_fields(struct inference *inference)
{
    size_t in_files = inference->columns.count - inference->path_fields.count, kept = 0;

    for (size_t i = 0; i < inference->columns.count; i++)
        if (inference->columns.items[i].name || i >= in_files)
            inference->columns.items[kept++] = inference->columns.items[i];
    inference->columns.count = kept;
}

static void note_left_out(struct inference *inference, const struct names *fields)
{
    struct buffer names = { 0 }, note = { 0 };

    if (!fields->count)
        return;
    for (size_t i = 0; i < fields->count; i++)
        buffer_printf(&names, "%s\"%s\"", i ? ", " : "",
                      text_preview(text_of(fields->items[i])).string);
    /* No path would lead to a new column, so the property is no way on. */
    if (property_find(&inference->request->properties, "jsonpaths"))
        buffer_printf(&note, "the table has no column for %s", buffer_string(&names));
    else
        extra_columns_warn(&note, "column", buffer_string(&names), fields->count);
    *LIST_PUSH(inference->planner->arena, &inference->notes) =
        buffer_finish(&note, inference->planner->arena).bytes;
    buffer_free(&names);
}

/* Sparse rows may well lack a key, but not when they have another in its place. */
bool fit_columns(struct inference *inference, struct lade_error *err)
{
    const struct column_defs *defs = &inference->table->columns;
    struct arena *arena = inference->planner->arena;
    const struct properties *properties = &inference->files.request.properties;
    bool has_rule = property_find(properties, "extra_columns") &&
                    !property_find(properties, "jsonpaths") &&
                    !inference->files.format->goes_by_name;
    struct names left_out = { 0 };
    const char *extra = NULL;

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];
        const struct column_def *def = fit_find_column(inference, column->name);

        if (def && is_matched(inference, def))
            return error_set(err, ERROR_DATA, "the files name the column \"%s\" twice", def->name);
        column->given = column->type;
        if (!def && *column->name && fit_takes_new_columns(inference))
            continue;
        column->stored = def;
        column->is_key = def && inference_is_key(inference, def->name, arena);
        column->name = def ? def->name : NULL;
        column->type = def ? def->type : type_of(TYPE_STRING);
        if (def && inference->files.format->goes_by_name &&
            strcmp(heading_key(arena, text_of(def->name)), column->field) == 0)
            column->field = def->name;
        if (!def && !has_rule)
            *LIST_PUSH(arena, &left_out) = column->field;
        extra = def ? extra : column->field;
    }
    note_left_out(inference, &left_out);
    for (const struct column_def *def = defs->items; def < defs->items + defs->count; def++) {
        if (!is_fed_by_files(inference, def) || may_be_left_out(def) || is_matched(inference, def))
            continue;
        if (extra) {
            error_set(err, ERROR_DATA, "the files lack the column \"%s\"", def->name);
            return error_hint(err,
                              "They have \"%s\" instead. In a LOAD, SET (column = `name in the "
                              "file`) renames one.",
                              text_preview(text_of(extra)).string);
        }
        *LIST_PUSH(arena, &inference->notes) =
            arena_printf(arena, "the files lack the column \"%s\"", def->name);
    }
    if (has_rule)
        unlist_extra_fields(inference);
    return true;
}
