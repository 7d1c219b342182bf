#include "infer/study.h"

#include <strings.h>

#include "base/limits.h"
#include "feed/workers.h"
#include "formats/column_properties.h"
#include "formats/json/options.h"
#include "infer/fit.h"
#include "infer/folders.h"
#include "infer/naming.h"
#include "infer/schemas.h"
#include "infer/shape.h"

/* What one batch shows of a column. */
struct finding {
    struct text field;
    size_t latest_row; /* from 1 */
    struct evidence evidence;
    struct flat_sighting flat;
    struct witness witness;
    struct null_words null_words; /* that the user has stated for it */
};

struct findings {
    struct finding *items;
    size_t count;
    size_t blank_rows;
    bool needs_exact_keys; /* a row has two that differ only in case */
};

static bool configure(struct inference *inference, struct file_set *files, struct lade_error *err)
{
    return files->format->configure(&files->request, inference->planner->arena, &files->options,
                                    err);
}

static void add_field(struct arena *arena, struct fields *fields, const char *name)
{
    *LIST_PUSH(arena, fields) = (struct field){ name, type_of(TYPE_STRING) };
}

static bool inspect(struct inference *inference, struct names *out, struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct file_set files = inference->files;

    if (inference->table && files.format->goes_by_name)
        fit_request(inference, &files.request);
    return configure(inference, &files, err) &&
           inspect_files(&files, planner->cancel, planner->arena, out, err);
}

/* The reader knows an array when it meets one, valid or not. */
static bool blames_outer_array(const struct lade_error *err)
{
    return strcmp(err->hint, STRIP_HINT) == 0 || strstr(err->cause, ", path $[");
}

/* In a table that inference has named, the keys have moved to the front, so the numbers count. */
static bool goes_by_table_order(const struct inference *inference)
{
    const struct format *format = inference->files.format;

    return format->with_header || (format->has_stated_layout && !fit_find_column(inference, "c1"));
}

static void note_positions(struct inference *inference)
{
    const bool skips =
        inference_states(inference, "skip_lines") || inference_states(inference, "skip_header");

    if (!inference->table && inference->files.format->has_stated_layout && !skips)
        *LIST_PUSH(inference->planner->arena, &inference->notes) =
            "the columns are named from \"c1\" on, and line 1 is a row; the property "
            "\"skip_lines\"=\"1\" would pass over a header";
}

/* The files' columns. A format that knows their types gives those; for any other they are NULL. */
static bool list_fields(struct inference *inference, struct fields *out, struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct names names = { 0 };

    if (inference->files.format->is_typed)
        return schemas_list_fields(inference, out, err);
    if (inference->table && goes_by_table_order(inference))
        return fit_list_fields(inference, out);
    if (inference->files.format->goes_by_name && !shape_settle(inference, &names, err))
        return false;
    if (!names.count && !inspect(inference, &names, err)) {
        if (!blames_outer_array(err) || inference_states(inference, "strip_outer_array"))
            return json_rows_take_kind(inference, err);
        inference_settle(inference, "strip_outer_array", "true");
        return list_fields(inference, out, err);
    }
    for (size_t i = 0; i < names.count; i++)
        LIST_PUSH(planner->arena, out)->name = names.items[i];
    return true;
}

static struct inferred_column *add_column(struct inference *inference, struct field field)
{
    struct inferred_column *column = LIST_PUSH(inference->planner->arena, &inference->columns);

    column->field = field.name;
    column->name = naming_column_of(inference, field.name, inference->planner->arena);
    column->type = field.type;
    column->mixes_kinds = names_find(&inference->mixed_fields, field.name) != NOT_FOUND;
    return column;
}

static void start_finding(const struct inference *inference, const struct input *input,
                          struct text field, struct arena *arena, struct finding *out)
{
    const char *name = arena_text(arena, field).bytes;
    const struct date_spellings dates = inference_date_spellings(inference, name, arena);

    out->field = field;
    out->witness =
        (struct witness){ arena_copy(arena, &dates, sizeof dates), arena, .input = input };
    if (inference_is_key(inference, name, arena))
        out->witness.times = ARENA_NEW(arena, struct read_times);
    out->null_words = column_null_words(&inference->files.request.properties, name, arena);
}

static void *study_cells(const void *context, const struct input *input, struct batch *batch)
{
    const struct inference *inference = context;
    struct findings *findings = ARENA_NEW(&batch->arena, struct findings);

    for (size_t row = 0; row < batch->rows; row++)
        findings->blank_rows += shape_is_blank_row(inference, batch->origins[row].raw);
    findings->count = batch->column_count;
    findings->items = ARENA_ARRAY(&batch->arena, struct finding, findings->count);
    for (size_t i = 0; i < batch->column_count; i++) {
        const struct column *column = &batch->columns[i];
        struct finding *finding = &findings->items[i];

        start_finding(inference, input, text_of(inference->columns.items[i].field), &batch->arena,
                      finding);
        for (size_t row = 0; type_is_string(column->type) && row < batch->rows; row++) {
            finding->witness.line = batch->origins[row].line;
            if (column->valid[row] && !null_words_hold(&finding->null_words, column->texts[row]))
                evidence_add_text(&finding->evidence, &finding->witness, column->texts[row]);
        }
    }
    return findings;
}

static bool is_same_key(const struct inference *inference, struct text a, struct text b)
{
    if (inference->has_exact_keys)
        return text_equal(a, b);
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}

/* Rows mostly have their keys in one order, so the search starts at `guess`. */
static struct finding *find_key(const struct inference *inference, struct findings *findings,
                                struct text key, size_t guess)
{
    for (size_t i = 0; i < findings->count; i++)
        if (is_same_key(inference, findings->items[(guess + i) % findings->count].field, key))
            return &findings->items[(guess + i) % findings->count];
    return NULL;
}

static void reject_row(struct batch *batch, size_t row, const char *reason)
{
    *LIST_PUSH(&batch->arena, &batch->rejects) =
        (struct reject){ batch->origins[row], .reason = reason,
                         .hint = "Pick the columns with the property \"jsonpaths\"." };
}

static void study_object(const struct inference *inference, const struct input *input,
                         struct findings *findings, struct batch *batch, size_t row)
{
    struct json_members members = json_rows_split(inference, batch, row);

    for (size_t i = 0; i < members.count && findings->count <= MAX_COLUMNS; i++) {
        const struct json_member *member = &members.items[i];
        struct finding *finding = find_key(inference, findings, member->key, i);

        if (!finding) {
            finding = LIST_PUSH(&batch->arena, findings);
            start_finding(inference, input, member->key, &batch->arena, finding);
        }
        finding->witness.line = batch->origins[row].line;
        if (finding->latest_row == row + 1 && !inference->has_exact_keys)
            findings->needs_exact_keys = true;
        else if (finding->latest_row == row + 1)
            reject_row(batch, row,
                       arena_printf(&batch->arena, "the row has the key \"%s\" twice",
                                    text_preview(finding->field).string));
        else if (!finding->null_words.count ||
                 !null_words_hold(&finding->null_words, json_unquote(&batch->arena, member->json)))
            evidence_add_json(&finding->evidence, &finding->witness, member->json);
        flat_sighting_add(&finding->flat, member->json);
        finding->latest_row = row + 1;
    }
}

static void *study_objects(const void *context, const struct input *input, struct batch *batch)
{
    const struct inference *inference = context;
    struct findings *findings = ARENA_NEW(&batch->arena, struct findings);

    for (size_t row = 0; row < batch->rows; row++)
        study_object(inference, input, findings, batch, row);
    return findings;
}

static struct inferred_column *find_column(struct inference *inference, struct text field,
                                           size_t guess)
{
    for (size_t i = 0, count = inference->columns.count; i < count; i++)
        if (is_same_key(inference, text_of(inference->columns.items[(guess + i) % count].field),
                        field))
            return &inference->columns.items[(guess + i) % count];
    return add_column(inference,
                      (struct field){ .name = arena_text(inference->planner->arena, field).bytes });
}

static bool gather(struct inference *inference, const struct delivery *delivery,
                   struct lade_error *err)
{
    const struct findings *findings = delivery->result;
    const struct batch *batch = delivery->batch;

    /* A load into a table that exists reports its own rejects, and keeps them. */
    if (batch->rejects.count && !inference->table &&
        !inference_states(inference, "max_filter_ratio"))
        return error_of_reject(err, delivery->input, &batch->rejects.items[0]);
    if (inference_is_json(inference))
        json_rows_gather(inference, delivery->batch);
    inference->rows += batch->rows;
    inference->blank_rows += findings->blank_rows;
    inference->needs_exact_keys |= findings->needs_exact_keys;
    for (size_t i = 0; i < findings->count && inference->columns.count <= MAX_COLUMNS; i++) {
        const struct finding *finding = &findings->items[i];
        struct inferred_column *column = find_column(inference, finding->field, i);

        evidence_merge(&column->evidence, &finding->evidence, inference->planner->arena);
        column->flat.has_members |= finding->flat.has_members;
        column->flat.has_value |= finding->flat.has_value;
        if (finding->witness.times &&
            !key_times_add(&column->key_times, finding->witness.times, err))
            return false;
    }
    if (inference->columns.count <= MAX_COLUMNS)
        return true;
    error_set(err, ERROR_LIMIT, "the rows have more keys than the limit of %d columns",
              MAX_COLUMNS);
    return error_hint(err, "Pick the columns with the property \"jsonpaths\".");
}

static bool read_rows(struct inference *inference, struct file_set *files, work_function *study,
                      struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct workers *workers = NULL;
    struct delivery delivery = { 0 };
    bool ok = configure(inference, files, err) &&
              feed_of_files(files, planner->cancel, &inference->feed, err) &&
              workers_start(inference->feed, planner->threads, study, inference, &workers, err);

    while (ok && !delivery.is_end) {
        delivery.batch = NULL;
        ok = cancel_check(planner->cancel, err) && workers_next(workers, &delivery, err) &&
             (!delivery.batch || gather(inference, &delivery, err));
        batch_free(delivery.batch);
    }
    workers_stop(workers);
    return ok;
}

/* A copy that may be changed, and lasts as long as the feed. */
static struct file_set *copy_files(const struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct file_set *files = arena_copy(arena, &inference->files, sizeof *files);

    files->request.properties = (struct properties){ 0 };
    properties_append(&files->request.properties, &inference->files.request.properties, arena);
    return files;
}

/* Each row is read whole, since any may bring a new key, and its text alone hides its kinds. */
static bool read_objects(struct inference *inference, struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct file_set *files = copy_files(inference);

    add_field(arena, &files->request.fields, "row");
    *LIST_PUSH(arena, &files->request.properties) =
        (struct property){ "jsonpaths", .value = "[\"$\"]" };
    *LIST_PUSH(arena, &files->request.properties) =
        (struct property){ "extra_columns", .value = "ignore" };
    if (!read_rows(inference, files, study_objects, err))
        return false;
    json_rows_drop_branches(inference);
    return true;
}

static bool read_cells(struct inference *inference, const struct fields *fields,
                       struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct file_set *files = copy_files(inference);
    bool is_typed = true;

    /* As 1 and 0, the booleans that paths lead to would pass for numbers. */
    if (inference_is_json(inference) && inference->holds_to_rules &&
        !inference_states(inference, "boolean_as_string"))
        *LIST_PUSH(arena, &files->request.properties) =
            (struct property){ "boolean_as_string", .value = "true" };
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->items[i].name;

        /* What a header has beyond the table's columns is for the load to report. */
        if (inference->table && files->format->goes_by_name &&
            !fit_find_column(inference, naming_column_of(inference, name, arena)) &&
            !fit_takes_new_columns(inference))
            continue;
        add_column(inference, fields->items[i]);
        add_field(arena, &files->request.fields, name);
        is_typed &= fields->items[i].type != NULL;
    }
    if (inference->blank_dialect)
        *LIST_PUSH(arena, &files->request.properties) =
            (struct property){ "skip_blank_rows", .value = "false" };
    return is_typed || read_rows(inference, files, study_cells, err);
}

static void forget_rows(struct inference *inference)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        key_times_free(&inference->columns.items[i].key_times);
    feed_free(inference->feed);
    inference->feed = NULL;
    memset(&inference->columns, 0, sizeof inference->columns);
    inference->rows = inference->blank_rows = 0;
}

static bool study_keys(struct inference *inference, struct lade_error *err)
{
    if (!read_objects(inference, err))
        return false;
    if (json_rows_settle(inference)) {
        forget_rows(inference);
        inference->needs_exact_keys = false;
        return list_fields(inference, &(struct fields){ 0 }, err) && study_keys(inference, err);
    }
    for (size_t i = 0; i < inference->columns.count; i++)
        inference->needs_exact_keys |=
            !*inference->columns.items[i].name ||
            naming_is_reserved(inference, inference->columns.items[i].field);
    if (!inference->needs_exact_keys)
        return true;
    forget_rows(inference);
    inference->has_exact_keys = true;
    if (!read_objects(inference, err))
        return false;
    naming_pin_keys(inference);
    return true;
}

static bool study_fields(struct inference *inference, const struct fields *fields,
                         struct lade_error *err)
{
    while (!read_cells(inference, fields, err)) {
        if (!shape_mend(inference, err))
            return false;
        forget_rows(inference);
    }
    shape_settle_blank_rows(inference);
    return true;
}

/* Records without items show no columns, but for a table that exists they are no fault. */
static void allow_no_items(struct inference *inference)
{
    struct fields fields = { 0 };

    if (inference->table && !inference->columns.count &&
        json_explodes(&inference->files.request.properties))
        fit_list_fields(inference, &fields);
    for (size_t i = 0; i < fields.count; i++)
        add_column(inference, fields.items[i]);
}

static bool states_semicolons(const struct inference *inference)
{
    const char *separator =
        property_string(&inference->files.request.properties, "column_separator");

    return separator && strcmp(separator, ";") == 0;
}

bool study_files(struct inference *inference, struct lade_error *err)
{
    bool has_keys = inference_is_json(inference) && !inference_states(inference, "jsonpaths");
    struct fields fields = { 0 };

    if (inference_is_json(inference) && !json_rows_judge_arrays(inference, err))
        return false;
    if (!list_fields(inference, &fields, err) ||
        !(has_keys ? study_keys(inference, err) : study_fields(inference, &fields, err)))
        return false;
    note_positions(inference);
    json_rows_add_index(inference);
    allow_no_items(inference);
    inference->has_semicolons |= states_semicolons(inference);
    naming_settle(inference);
    if (!inference->columns.count && json_explodes(&inference->files.request.properties)) {
        error_set(err, ERROR_DATA, "no record has an item at %s, so there are no columns",
                  property_string(&inference->files.request.properties, "explode"));
        return error_hint(err, "The path starts at the row, and must match in case too.");
    }
    if (!inference->columns.count) {
        error_set(err, ERROR_DATA, "the files are empty, so they have no columns");
        return error_hint(err, "Check what delivers them.");
    }
    if (!folders_add_columns(inference, err))
        return false;
    return !inference->table || inference->questions.count || fit_columns(inference, err);
}
