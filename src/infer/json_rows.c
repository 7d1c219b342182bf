#include "infer/json_rows.h"

#include <ctype.h>

#include "base/limits.h"
#include "formats/column_properties.h"
#include "formats/heading.h"
#include "formats/json/options.h"
#include "infer/fit.h"
#include "infer/heads.h"
#include "infer/naming.h"
#include "types/json/scan.h"

/* An array that is longer is taken for a list of rows, and not for one row. */
#define LONGEST_ARRAY_ROW MiB
#define DEEPEST_ENVELOPE 8

static void note(struct inference *inference, const char *words)
{
    *LIST_PUSH(inference->planner->arena, &inference->notes) = words;
}

static struct text from_first_token(struct text text, size_t start)
{
    return text_slice(text, json_skip_blanks(text, start), text.length);
}

static const struct json_options *stated_options(const struct inference *inference)
{
    return inference->files.options;
}

/* Whether each of the paths that the user has stated is like $[0]. */
static bool has_positional_paths(const struct inference *inference)
{
    const struct json_options *options = stated_options(inference);

    for (size_t i = 0; i < options->paths.count; i++)
        if (options->paths.items[i].count != 1 ||
            options->paths.items[i].items[0].kind != JSON_STEP_INDEX)
            return false;
    return options->paths.count > 0;
}

static void judge_array(struct inference *inference, struct text text)
{
    const struct text first = from_first_token(text, 1);
    const struct json_extent extent = json_measure(text);
    const bool has_sequel =
        extent.ending == JSON_CLOSED && from_first_token(text, extent.length).length;

    if (!first.length)
        return;
    if (has_sequel && !json_is_opener(first.bytes[0]) && first.bytes[0] != ']')
        inference_settle(inference, "strip_outer_array", "false");
    if (!has_sequel && first.bytes[0] == '[' && has_positional_paths(inference)) {
        inference_settle(inference, "strip_outer_array", "true");
        note(inference, "each inner array is a row");
        inference_offer(inference, "the outer array is one row", "strip_outer_array", "false");
    }
}

bool json_rows_judge_arrays(struct inference *inference, struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct text head;

    if (inference_states(inference, "strip_outer_array") ||
        inference_states(inference, "json_root"))
        return true;

    const bool ok = heads_read_first(inference, LONGEST_ARRAY_ROW, &scratch, &head, err);

    if (ok) {
        head = from_first_token(head, text_starts_with(head, TEXT("\xEF\xBB\xBF")) ? 3 : 0);
        if (text_starts_with(head, TEXT("[")))
            judge_array(inference, head);
    }
    arena_free(&scratch);
    return ok;
}

static bool strips_array(const struct inference *inference)
{
    struct lade_error reported_by_the_format;
    bool strips = false;

    property_bool(&inference->files.request.properties, "strip_outer_array", &strips,
                  &reported_by_the_format);
    return strips;
}

bool json_rows_take_kind(struct inference *inference, const struct lade_error *err)
{
    if (json_explodes(&inference->files.request.properties))
        return false;
    if (strcmp(err->cause, ROW_IS_ARRAY) == 0)
        inference->json_rows.kind = ROWS_ARE_ARRAYS;
    else if (text_ends_with(text_of(err->cause), TEXT(NOT_AN_OBJECT)) &&
             (strips_array(inference) || !inference_states(inference, "json_root")))
        inference->json_rows.kind = ROWS_ARE_VALUES;
    return inference->json_rows.kind != ROWS_ARE_OBJECTS;
}

static void reject_other_kind(const struct inference *inference, struct batch *batch, size_t row)
{
    *LIST_PUSH(&batch->arena, &batch->rejects) = (struct reject){
        batch->origins[row],
        .reason = inference->json_rows.kind == ROWS_ARE_ARRAYS
                      ? "the row is not a JSON array with values, as the first is"
                      : "the row is not a JSON object",
        .hint = arena_printf(&batch->arena,
                             "To load each row whole into one column, add " WHOLE_ROW_PATHS "%s.",
                             strips_array(inference) ? " \"strip_outer_array\"=\"true\"" : ""),
    };
}

struct json_members json_rows_split(const struct inference *inference, struct batch *batch,
                                    size_t row)
{
    struct arena *arena = &batch->arena;
    const bool is_array = inference->json_rows.kind == ROWS_ARE_ARRAYS;
    struct json_members cells = { 0 };
    struct text json;

    /* The field has lost a string's quotes, which the record still has. */
    if (inference->json_rows.kind == ROWS_ARE_VALUES &&
        json_compact(arena, batch->origins[row].raw, &json)) {
        *LIST_PUSH(arena, &cells) = (struct json_member){ TEXT("c1"), json };
        return cells;
    }
    if (!json_compact(arena, batch->columns[0].texts[row], &json) ||
        json_kind_of(json) != (is_array ? JSON_ARRAY : JSON_OBJECT) ||
        text_equal(json, TEXT("[]"))) {
        reject_other_kind(inference, batch, row);
        return cells;
    }
    if (!is_array && stated_options(inference)->flattens)
        return json_split_flat(arena, json);
    cells = json_split(arena, json);
    for (size_t i = 0; is_array && i < MIN(cells.count, MAX_COLUMNS + 1); i++)
        cells.items[i].key = text_of(arena_printf(arena, "c%zu", i + 1));
    return cells;
}

static bool are_all(const struct json_members *members, enum json_kind kind)
{
    for (size_t i = 0; i < members->count; i++)
        if (json_kind_of(members->items[i].json) != kind ||
            text_equal(members->items[i].json, TEXT("[]")))
            return false;
    return members->count > 0;
}

static const char *path_with_key(struct arena *arena, const char *path, struct text key)
{
    struct buffer out = { 0 };
    bool is_plain = key.length > 0;

    for (size_t i = 0; i < key.length; i++)
        is_plain &= isalnum((unsigned char)key.bytes[i]) || key.bytes[i] == '_';
    buffer_printf(&out, "%s.", path);
    if (is_plain)
        buffer_add(&out, key);
    else
        buffer_add_json(&out, key);
    return buffer_finish(&out, arena).bytes;
}

struct search {
    struct arena *arena;
    struct envelope best;
    size_t best_bytes;
};

/* Looks for the longest list of objects, or of arrays, that keys alone lead to. */
static void search_value(struct search *search, struct text json, struct envelope way, int depth)
{
    const enum json_kind kind = json_kind_of(json);

    if (kind < JSON_ARRAY || json.length <= search->best_bytes || depth > DEEPEST_ENVELOPE)
        return;

    const struct json_members members = json_split(search->arena, json);

    if (kind == JSON_ARRAY && (are_all(&members, JSON_OBJECT) || are_all(&members, JSON_ARRAY))) {
        search->best = way;
        search->best_bytes = json.length;
    }
    for (size_t i = 0; kind == JSON_OBJECT && i < members.count; i++) {
        const struct text key = members.items[i].key;
        const struct envelope onward = { path_with_key(search->arena, way.path, key),
                                         depth ? way.member : arena_text(search->arena, key).bytes,
                                         way.is_all && members.count == 1 };

        search_value(search, members.items[i].json, onward, depth + 1);
    }
}

static void gather_envelope(struct inference *inference, struct batch *batch)
{
    struct arena *arena = inference->planner->arena;
    struct envelope *known = &inference->json_rows.envelope;
    struct search search = { .arena = &batch->arena };
    struct text json;

    if (inference->rows && !known->path)
        return;
    if (batch->rows == 1 && json_compact(&batch->arena, batch->columns[0].texts[0], &json))
        search_value(&search, json, (struct envelope){ "$", .is_all = true }, 0);
    if (!search.best.member || (known->path && strcmp(known->path, search.best.path) != 0))
        *known = (struct envelope){ 0 };
    else if (known->path)
        known->is_all &= search.best.is_all;
    else
        *known = (struct envelope){ arena_string(arena, search.best.path),
                                    arena_string(arena, search.best.member), search.best.is_all };
}

/* Strings alone, above a row that has something else or digits. */
static bool starts_with_names(struct batch *batch)
{
    struct json_members rows[2];
    struct text json;

    for (size_t i = 0; i < COUNT(rows); i++) {
        if (i == batch->rows || !json_compact(&batch->arena, batch->columns[0].texts[i], &json) ||
            json_kind_of(json) != JSON_ARRAY)
            return false;
        rows[i] = json_split(&batch->arena, json);
    }
    if (!are_all(&rows[0], JSON_STRING))
        return false;
    for (size_t i = 0; i < MIN(rows[0].count, rows[1].count); i++) {
        const struct text above = json_unquote(&batch->arena, rows[0].items[i].json);
        const struct text below = json_unquote(&batch->arena, rows[1].items[i].json);

        if (json_is_bare_value(below) && !json_is_bare_value(above) &&
            !text_equal(below, TEXT("null")))
            return true;
    }
    return false;
}

void json_rows_gather(struct inference *inference, struct batch *batch)
{
    if (!batch->rows || inference_states(inference, "jsonpaths") ||
        stated_options(inference)->explode.count)
        return;
    if (inference->json_rows.kind == ROWS_ARE_ARRAYS && !inference->rows)
        inference->json_rows.may_have_header = starts_with_names(batch);
    if (!inference_states(inference, "json_root") &&
        !inference_states(inference, "strip_outer_array"))
        gather_envelope(inference, batch);
}

static void settle_positions(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct buffer paths = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++)
        buffer_printf(&paths, "%s\"$[%zu]\"", i ? ", " : "[", i);
    buffer_add_char(&paths, ']');
    inference_settle(inference, "jsonpaths", buffer_finish(&paths, arena).bytes);
    if (!inference->table)
        note(inference, "the rows are arrays, so their columns are named from \"c1\" on");
    if (inference->json_rows.may_have_header)
        note(inference, "the first row may be a header, but is loaded as a row");
}

static void ask_of_envelope(struct inference *inference, const struct envelope *envelope)
{
    struct arena *arena = inference->planner->arena;
    struct lade_error *question = LIST_PUSH(arena, &inference->questions);

    error_set(question, ERROR_DATA, "the key \"%s\" may hold the rows, but others stand beside it",
              text_preview(text_of(envelope->member)).string);
    error_hint(question, "If it does, add the property %s; if the whole is one row, %s.",
               column_property_quote(arena, "json_root", NULL, envelope->path),
               column_property_quote(arena, "json_root", NULL, "$"));
}

/* Only an envelope that holds nothing but the rows can be taken off without loss. */
static bool settle_envelope(struct inference *inference, struct envelope envelope)
{
    struct arena *arena = inference->planner->arena;
    const struct preview shown = text_preview(text_of(envelope.path));

    if (inference->table &&
        fit_find_column(inference, heading_key(arena, text_of(envelope.member))))
        return false;
    if (envelope.is_all) {
        inference_settle(inference, "json_root", envelope.path);
        if (!inference->table) {
            note(inference, arena_printf(arena, "the rows are those at %s", shown.string));
            inference_offer(inference, "the whole is one row", "json_root", "$");
        }
        return true;
    }
    if (inference->table) {
        ask_of_envelope(inference, &envelope);
        return false;
    }
    note(inference, arena_printf(arena, "the whole is one row, though \"%s\" may hold the rows",
                                 text_preview(text_of(envelope.member)).string));
    inference_offer(inference, arena_printf(arena, "only the rows at %s are wanted", shown.string),
                    "json_root", envelope.path);
    return false;
}

bool json_rows_settle(struct inference *inference)
{
    const struct json_rows rows = inference->json_rows;

    inference->json_rows.envelope = (struct envelope){ 0 };
    if (rows.kind == ROWS_ARE_ARRAYS && inference->columns.count)
        settle_positions(inference);
    if (rows.kind == ROWS_ARE_VALUES) {
        inference_settle(inference, "jsonpaths", "[\"$\"]");
        if (!inference->table)
            note(inference, "the rows are single values, so their column is named \"c1\"");
    }
    return rows.envelope.path && inference->rows == inference->list->count &&
           settle_envelope(inference, rows.envelope);
}

/* Whether a column of the table takes an object that the field lies within. */
static bool is_taken_whole(const struct inference *inference, const char *field)
{
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *outer = &inference->columns.items[i];

        if (outer->flat.has_members && flat_name_is_within(text_of(field), text_of(outer->field)) &&
            fit_find_column(inference, outer->name))
            return true;
    }
    return false;
}

static bool needs_flat_column(const struct inference *inference,
                              const struct inferred_column *column)
{
    if (!inference->table)
        return flat_sighting_needs_column(column->flat);
    if (fit_find_column(inference, column->name))
        return true;
    /* A null may stand for an object whose members the table has. */
    return column->flat.has_value &&
           (fit_adds_columns(inference) || !is_taken_whole(inference, column->field));
}

void json_rows_drop_branches(struct inference *inference)
{
    const size_t count = inference->columns.count;
    struct inferred_column *columns = inference->columns.items;

    if (!stated_options(inference)->flattens || inference->json_rows.kind != ROWS_ARE_OBJECTS)
        return;

    bool *is_needed = ARENA_ARRAY(inference->planner->arena, bool, count);

    for (size_t i = 0; i < count; i++)
        is_needed[i] = needs_flat_column(inference, &columns[i]);
    inference->columns.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_needed[i])
            columns[inference->columns.count++] = columns[i];
        else
            key_times_free(&columns[i].key_times);
}

static bool has_column(const struct inference *inference, const char *name)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        if (strcmp(inference->columns.items[i].name, name) == 0)
            return true;
    return false;
}

/* After the array's key, as in items_index, unless the files have that name. */
static const char *name_index(const struct inference *inference)
{
    const struct json_path *path = &stated_options(inference)->explode;
    struct arena *arena = inference->planner->arena;
    const char *stem = arena_printf(arena, "%s_index", path->items[path->count - 1].key.bytes);
    const char *own = heading_key(arena, TEXT(INDEX_FIELD));
    const char *name = naming_column_of(inference, stem, arena);

    if (inference->table && fit_find_column(inference, own))
        return own;
    for (size_t n = 2; has_column(inference, name); n++)
        name = naming_column_of(inference, arena_printf(arena, "%s_%zu", stem, n), arena);
    return name;
}

void json_rows_add_index(struct inference *inference)
{
    if (!json_explodes(&inference->files.request.properties) || !inference->columns.count)
        return;

    const struct inferred_column column = { name_index(inference), INDEX_FIELD,
                                            type_of(TYPE_BIGINT), .is_index = true };

    if (!inference->table || fit_find_column(inference, column.name))
        *LIST_PUSH(inference->planner->arena, &inference->columns) = column;
}

void json_rows_note_nesting(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;

    if (!inference_is_json(inference) || inference_states(inference, "jsonpaths"))
        return;

    const struct json_options *options = stated_options(inference);

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];
        const struct text first = column->evidence.seen[SEEN_NESTED].first.value;

        if (column->note || !evidence_is_all(&column->evidence, SEEN_NESTED))
            continue;
        if (column->flat.has_members && !options->flattens)
            column->note = "with the property flatten=true, each of its keys is a column";
        else if (text_starts_with(first, TEXT("[{")) && !options->flattens &&
                 !options->explode.count)
            column->note =
                arena_printf(arena, "with the property explode=%s, each of its items is a row",
                             path_with_key(arena, "$", text_of(column->field)));
    }
}

void json_rows_drop_adding(struct inference *inference)
{
    if (!fit_adds_columns(inference) || !inference_states(inference, "jsonpaths") ||
        property_find(&inference->request->properties, "jsonpaths"))
        return;
    properties_set(&inference->files.request.properties,
                   (struct property){ .key = "extra_columns" }, inference->planner->arena);
    if (!inference->table)
        note(inference, "the rows are read by paths, so only lade load can add columns for later "
                        "files, and not a script");
}
