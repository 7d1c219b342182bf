#include "infer/study.h"

#include <inttypes.h>
#include <strings.h>

#include "base/limits.h"
#include "expr/typing.h"
#include "formats/csv/csv_format.h"
#include "formats/heading.h"
#include "formats/json/options.h"
#include "infer/folders.h"
#include "pipeline/workers.h"
#include "plan/mapping.h"
#include "plan/named_fields.h"

/* What one batch shows of a column. */
struct finding {
    struct text field;
    size_t latest_row; /* from 1 */
    struct evidence evidence;
};

struct findings {
    struct finding *items;
    size_t count;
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

/* The table's columns tell which line is the header. */
static void want_table(const struct inference *inference, struct read_request *request)
{
    const struct column_defs *columns = &inference->table->columns;
    struct arena *arena = inference->planner->arena;
    struct field_use *uses = ARENA_ARRAY(arena, struct field_use, columns->count);

    for (size_t i = 0; i < columns->count; i++) {
        if (is_fed_by_files(inference, &columns->items[i])) {
            uses[request->fields.count].is_optional = may_be_left_out(&columns->items[i]);
            add_field(arena, &request->fields, columns->items[i].name);
        }
    }
    request->uses = uses;
}

static bool inspect(struct inference *inference, struct names *out, struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct file_set files = inference->files;

    if (inference->table && files.format->goes_by_name)
        want_table(inference, &files.request);
    return configure(inference, &files, err) &&
           inspect_files(&files, planner->cancel, planner->arena, out, err);
}

/* Without a header, the fields are in the table's order. */
static bool list_table(const struct inference *inference, struct fields *out)
{
    const struct column_defs *columns = &inference->table->columns;

    for (size_t i = 0; i < columns->count; i++)
        if (is_fed_by_files(inference, &columns->items[i]))
            LIST_PUSH(inference->planner->arena, out)->name = columns->items[i].name;
    return true;
}

/* The reader knows an array when it meets one, valid or not. */
static bool blames_outer_array(const struct lade_error *err)
{
    return strcmp(err->hint, STRIP_HINT) == 0 || strstr(err->cause, ", path $[");
}

/* One that holds every value of both. Any has its text. */
static const struct type *type_for_both(struct arena *arena, const struct type *a,
                                        const struct type *b)
{
    if (type_equal(a, b) || (type_is_integer(a) && type_is_integer(b)) ||
        (type_is_real(a) && type_is_real(b)))
        return a->kind > b->kind ? a : b;
    if (type_is_temporal(a) && type_is_temporal(b))
        return a->kind > b->kind || a->scale > b->scale ? a : b;
    if (type_is_nested(a) || type_is_nested(b))
        return type_of(TYPE_JSON);
    int scale = MAX(a->scale, b->scale), precision = MAX_DECIMAL_DIGITS + 1;

    if ((type_is_integer(a) || a->kind == TYPE_DECIMAL) &&
        (type_is_integer(b) || b->kind == TYPE_DECIMAL))
        precision = MAX(whole_digits(a), whole_digits(b)) + scale;
    return precision <= MAX_DECIMAL_DIGITS ? type_decimal(arena, precision, scale)
                                           : type_of(TYPE_STRING);
}

static void merge_fields(struct arena *arena, const struct fields *more, struct fields *all)
{
    const size_t known = all->count;

    for (const struct field *field = more->items; field < more->items + more->count; field++) {
        size_t i = 0;

        while (i < known && strcasecmp(all->items[i].name, field->name) != 0)
            i++;
        if (i == known)
            *LIST_PUSH(arena, all) =
                (struct field){ arena_string(arena, field->name), type_copy(field->type, arena) };
        else if (!type_equal(all->items[i].type, field->type))
            all->items[i].type =
                type_copy(type_for_both(arena, all->items[i].type, field->type), arena);
    }
}

/* From the footer of every file, since schemas grow. */
static bool list_typed_fields(struct inference *inference, struct fields *out,
                              struct lade_error *err)
{
    const struct file_list *list = inference->list;
    struct file_set files = inference->files;
    bool ok = true;

    for (size_t i = 0; ok && i < list->count && out->count <= MAX_COLUMNS; i++) {
        struct chosen_file file = { list->items[i].entry, list->items[i].pattern };
        struct arena scratch = { 0 };
        struct fields found = { 0 };

        files.choice = &(struct file_choice){ &file, .count = 1 };
        files.may_be_empty = true;
        ok = inspect_typed_files(&files, inference->planner->cancel, &scratch, &found, err);
        merge_fields(inference->planner->arena, &found, out);
        arena_free(&scratch);
    }
    if (out->count)
        folders_add_fields(inference, out);
    return ok;
}

/* The files' columns. A format that knows their types gives those; for any other they are NULL. */
static bool list_fields(struct inference *inference, struct fields *out, struct lade_error *err)
{
    const struct planner *planner = inference->planner;
    struct names names;

    if (inference->files.format->list_fields)
        return list_typed_fields(inference, out, err);
    if (inference->table && inference->files.format == &csv_format)
        return list_table(inference, out);
    if (!inspect(inference, &names, err)) {
        if (!blames_outer_array(err) || inference_states(inference, "strip_outer_array"))
            return false;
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
    column->name = heading_key(inference->planner->arena, text_of(field.name));
    column->type = field.type;
    if (field.type && field.type->is_instant)
        column->note =
            "the files have instants, which are stored on the clock of the load's \"timezone\"";
    return column;
}

static void *study_cells(const void *context, const struct input *input, struct batch *batch)
{
    const struct inference *inference = context;
    struct witness witness = { &inference->dates, &batch->arena, .input = input };
    struct findings *findings = ARENA_NEW(&batch->arena, struct findings);

    findings->count = batch->column_count;
    findings->items = ARENA_ARRAY(&batch->arena, struct finding, findings->count);
    for (size_t i = 0; i < batch->column_count; i++) {
        const struct column *column = &batch->columns[i];

        findings->items[i].field = text_of(inference->columns.items[i].field);
        for (size_t row = 0; type_is_string(column->type) && row < batch->rows; row++) {
            witness.line = batch->origins[row].line;
            if (column->valid[row])
                evidence_add_text(&findings->items[i].evidence, &witness, column->texts[row]);
        }
    }
    return findings;
}

static bool is_same_key(struct text a, struct text b)
{
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}

/* Rows mostly have their keys in one order, so the search starts at `guess`. */
static struct finding *find_key(struct findings *findings, struct text key, size_t guess,
                                struct arena *arena)
{
    for (size_t i = 0; i < findings->count; i++)
        if (is_same_key(findings->items[(guess + i) % findings->count].field, key))
            return &findings->items[(guess + i) % findings->count];
    LIST_PUSH(arena, findings)->field = key;
    return &findings->items[findings->count - 1];
}

static void reject_row(struct batch *batch, size_t row, const char *reason)
{
    *LIST_PUSH(&batch->arena, &batch->rejects) =
        (struct reject){ batch->origins[row], .reason = reason,
                         .hint = "Pick the columns with the property \"jsonpaths\"." };
}

static void study_object(struct findings *findings, const struct witness *witness,
                         struct batch *batch, size_t row)
{
    struct text json;

    if (!json_compact(&batch->arena, batch->columns[0].texts[row], &json) ||
        json_kind_of(json) != JSON_OBJECT) {
        reject_row(batch, row, "the row is not a JSON object");
        return;
    }

    struct json_members members = json_split(&batch->arena, json);

    for (size_t i = 0; i < members.count && findings->count <= MAX_COLUMNS; i++) {
        struct finding *finding = find_key(findings, members.items[i].key, i, &batch->arena);

        if (finding->latest_row != row + 1)
            evidence_add_json(&finding->evidence, witness, members.items[i].json);
        else
            reject_row(batch, row,
                       arena_printf(&batch->arena,
                                    "the row has the key \"%s\" twice, if case is ignored",
                                    text_preview(finding->field).string));
        finding->latest_row = row + 1;
    }
}

static void *study_objects(const void *context, const struct input *input, struct batch *batch)
{
    const struct inference *inference = context;
    struct witness witness = { &inference->dates, &batch->arena, .input = input };
    struct findings *findings = ARENA_NEW(&batch->arena, struct findings);

    for (size_t row = 0; row < batch->rows; row++) {
        witness.line = batch->origins[row].line;
        study_object(findings, &witness, batch, row);
    }
    return findings;
}

static struct inferred_column *find_column(struct inference *inference, struct text field,
                                           size_t guess)
{
    for (size_t i = 0, count = inference->columns.count; i < count; i++)
        if (is_same_key(text_of(inference->columns.items[(guess + i) % count].field), field))
            return &inference->columns.items[(guess + i) % count];
    return add_column(inference,
                      (struct field){ .name = arena_text(inference->planner->arena, field).bytes });
}

static bool gather(struct inference *inference, const struct delivery *delivery,
                   struct lade_error *err)
{
    const struct findings *findings = delivery->result;
    const struct batch *batch = delivery->batch;
    struct text head = delivery->input->head;

    /* A load into a table that exists reports its own rejects, and keeps them. */
    if (batch->rejects.count && !inference->table &&
        !inference_states(inference, "max_filter_ratio"))
        return error_of_reject(err, delivery->input, &batch->rejects.items[0]);
    if (!inference->rows && batch->rows && head.length && batch->origins[0].line > 2 &&
        !inference->table)
        *LIST_PUSH(inference->planner->arena, &inference->notes) =
            arena_printf(inference->planner->arena,
                         "the rows start on line %" PRIu64 ", below the header \"%s\"",
                         batch->origins[0].line, text_preview(text_trim(head)).string);
    inference->rows += batch->rows;
    inference->has_semicolons |= head.length && memchr(head.bytes, ';', head.length);
    for (size_t i = 0; i < findings->count && inference->columns.count <= MAX_COLUMNS; i++)
        evidence_merge(&find_column(inference, findings->items[i].field, i)->evidence,
                       &findings->items[i].evidence, inference->planner->arena);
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
    return read_rows(inference, files, study_objects, err);
}

static const struct column_def *find_in_table(const struct inference *inference, const char *key)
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

static bool read_cells(struct inference *inference, const struct fields *fields,
                       struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct file_set *files = copy_files(inference);
    bool is_typed = true;

    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->items[i].name;

        /* What a header has beyond the table's columns is for the load to report. */
        if (inference->table && files->format->goes_by_name && !find_in_table(inference, name))
            continue;
        add_column(inference, fields->items[i]);
        add_field(arena, &files->request.fields, name);
        is_typed &= fields->items[i].type != NULL;
    }
    return is_typed || read_rows(inference, files, study_cells, err);
}

static bool is_matched(const struct inference *inference, const struct column_def *def)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        if (inference->columns.items[i].name == def->name)
            return true;
    return false;
}

/* Sparse rows may well lack a key, but not when they have another in its place. */
static bool match_table(struct inference *inference, struct lade_error *err)
{
    const struct column_defs *defs = &inference->table->columns;
    struct arena *arena = inference->planner->arena;
    const char *extra = NULL;

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];
        const struct column_def *def = find_in_table(inference, column->name);

        if (def && is_matched(inference, def))
            return error_set(err, ERROR_DATA, "the files name the column \"%s\" twice", def->name);
        column->name = def ? def->name : NULL;
        column->type = def ? def->type : type_of(TYPE_STRING);
        if (def && inference->files.format->goes_by_name)
            column->field = def->name;
        if (!def)
            *LIST_PUSH(arena, &inference->notes) =
                arena_printf(arena, "the extra column \"%s\" is not loaded",
                             text_preview(text_of(column->field)).string);
        extra = def ? extra : column->field;
    }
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
    return true;
}

/* A lone object that holds a list of objects is most often an envelope around the rows. */
static void doubt_envelope(struct inference *inference)
{
    for (size_t i = 0; inference->rows == 1 && i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];
        const struct sighting *nested = &column->evidence.seen[SEEN_NESTED];

        if (nested->count && text_starts_with(nested->first.value, TEXT("[{")) &&
            !inference_states(inference, "json_root") &&
            !inference_states(inference, "strip_outer_array"))
            error_hint(inference_ask(inference, column, SEEN_NESTED, "may hold the rows"),
                       "If it does, add the property \"json_root\"=\"$.%s\"; if the whole is one "
                       "row, \"json_root\"=\"$\".",
                       text_preview(text_of(column->field)).string);
    }
}

bool study_files(struct inference *inference, struct lade_error *err)
{
    bool has_keys = inference_is_json(inference) && !inference_states(inference, "jsonpaths");
    struct fields fields = { 0 };

    if (!list_fields(inference, &fields, err) ||
        !(has_keys ? read_objects(inference, err) : read_cells(inference, &fields, err)))
        return false;
    doubt_envelope(inference);
    if (!inference->columns.count) {
        error_set(err, ERROR_DATA, "the files are empty, so they have no columns");
        return error_hint(err, "Check what delivers them.");
    }
    return !inference->table || inference->questions.count || match_table(inference, err);
}
