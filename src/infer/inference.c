#include "infer/inference.h"

#include "brokers/options.h"
#include "feed/storage.h"
#include "formats/column_properties.h"
#include "formats/heading.h"
#include "infer/abilities.h"
#include "infer/heads.h"
#include "infer/misfits.h"
#include "infer/naming.h"
#include "infer/rules.h"
#include "infer/shape.h"
#include "infer/spellings.h"
#include "infer/strictness.h"
#include "infer/study.h"
#include "infer/typing.h"
#include "plan/options.h"

#define MOST_EXPLAINED_DOUBTS 3
#define MOST_NAMED_DOUBTS 20

static const char *const own_keys[] = { "format", "resource", NULL };
static const char *const any_format_keys[] = { "compress_type", "decode_path_values", NULL };
/* Those of a LOAD but for the ledger's, which `lade load` sets itself. */
static const char *const load_keys[] = {
    "timeout",
    "max_filter_ratio",
    "strict_mode",
    "timezone",
    "partial_columns",
    "overwrite",
    "allow_empty",
    "on_conflict",
    "max_record_bytes",
    "max_string_bytes",
    "max_reject_bytes",
    "source_column",
    "after_load",
    "nan_as_null",
    "strict_spelling",
    "strict_spelling_except",
    NULL,
};

static const struct format *format_of_name(const char *name)
{
    struct text stem;

    codec_for_path(text_of(name), &stem);
    return format_to_infer(stem);
}

static bool choose_format(const struct inference *inference, const struct format **out,
                          struct lade_error *err)
{
    const char *named = property_string(&inference->request->properties, "format");
    const char *pattern = inference->files.patterns.items[0], *members;
    struct arena *arena = inference->planner->arena;

    if (!named && property_find(&inference->request->properties, "widths"))
        named = "fixed";
    if (named)
        return format_find(named, out, err);
    file_pattern_split(arena, pattern, &members);
    *out = format_of_name(inference->list && !members ? inference->list->items[0].entry.url
                                                      : broker_shown_url(arena, pattern));
    return true;
}

static bool part_properties(struct inference *inference, struct lade_error *err)
{
    const struct format *format;
    struct properties rest = { 0 };

    if (!choose_format(inference, &format, err))
        return false;

    const char *const *const known[] = {
        own_keys,
        any_format_keys,
        load_keys,
        format->property_names,
        format_inferred_property_names(inference->planner->arena),
        NULL,
    };

    if (!storage_set_apart(inference->planner, &inference->request->properties, known,
                           &inference->files, &rest, err))
        return false;
    for (size_t i = 0; i < rest.count; i++) {
        struct properties *list = keys_hold(load_keys, rest.items[i].key)
                                      ? &inference->load_properties
                                      : &inference->files.request.properties;

        if (!keys_hold(own_keys, rest.items[i].key))
            *LIST_PUSH(inference->planner->arena, list) = rest.items[i];
    }
    return true;
}

static bool check_no_pipe(const struct inference *inference, struct lade_error *err)
{
    for (size_t i = 0; i < inference->list->count; i++) {
        const struct file_entry *file = &inference->list->items[i].entry;

        if (file->size == SIZE_UNKNOWN && broker_is_local(file->url, &inference->files.storage)) {
            error_set(err, ERROR_REFUSED, "\"%s\" can be read only once", file->url);
            return error_hint(err, "Save it to a file, or read it with a LOAD of your own.");
        }
    }
    return true;
}

bool inference_open(const struct planner *planner, const struct inference_request *request,
                    struct inference *out, struct lade_error *err)
{
    struct file_set *files = &out->files;
    const struct format *format;
    struct load_options options;

    *out = (struct inference){ planner, request, .files.patterns = request->patterns };
    if (!part_properties(out, err) ||
        !load_options_of_properties(&out->load_properties, planner->environment.zone, &options,
                                    err))
        return false;
    files->request.max_record_bytes = options.max_record_bytes;
    return file_list_open(files, planner->cancel, &out->list, err) && check_no_pipe(out, err) &&
           choose_format(out, &format, err) &&
           file_set_complete(planner, files, format->name, NULL, NULL, err);
}

static bool check_column_properties(const struct inference *inference, struct lade_error *err)
{
    struct names fields = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++)
        *LIST_PUSH(inference->planner->arena, &fields) = inference->columns.items[i].field;
    return column_properties_check(&inference->files.request.properties, &fields, err);
}

bool inference_run(struct inference *inference, const struct table_def *table,
                   struct lade_error *err)
{
    inference->table = table;
    inference->holds_to_rules = !table || table_was_inferred(table);
    inference->dates = date_spellings_list(inference->files.spelling, inference->planner->arena);
    if (!heads_check(inference, err))
        return false;
    if (!study_files(inference, err)) {
        heads_explain(inference, err);
        return false;
    }
    if (!check_column_properties(inference, err))
        return false;
    if (!table && !typing_mark_keys(inference, err))
        return false;
    inference_settle(inference, "strict_mode", "all");
    const bool is_later = table && inference->holds_to_rules && !inference->questions.count;

    if (is_later)
        misfits_find_text(inference);
    /* A format that knows its types has no spelling. */
    if (inference->feed && !rules_apply(inference, err))
        return false;
    if (!table || is_later)
        typing_choose(inference);
    if (!table)
        json_rows_note_nesting(inference);
    if (is_later && !misfits_find_narrow(inference, err))
        return false;
    if (!abilities_adapt(inference, err))
        return false;
    if (!table || !inference->questions.count)
        strictness_state(inference);
    if (inference->feed)
        spellings_state(inference);
    shape_offer(inference);
    json_rows_drop_adding(inference);
    return true;
}

void inference_take_new_files(struct inference *inference)
{
    struct property pair[] = { { "skip_loaded_files", .value = "true" },
                               { "on_changed_file", .value = "append" } };

    properties_append(&inference->load_properties, &(struct properties){ pair, COUNT(pair) },
                      inference->planner->arena);
}

/* The first few with their reasons, and many more by name. */
static void add_doubts(const struct inference *inference, struct buffer *out)
{
    size_t count = 0, listed = 0;

    for (size_t i = 0; i < inference->columns.count; i++)
        count += inference->columns.items[i].is_doubtful;
    if (count)
        buffer_printf(out, "%s%zu column%s text: ", out->length ? "; " : "", count,
                      count == 1 ? " stays" : "s stay");
    for (size_t i = 0; i < inference->columns.count && listed < MOST_NAMED_DOUBTS; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (!column->is_doubtful)
            continue;
        buffer_printf(out, "%s\"%s\"", listed ? ", " : "",
                      text_preview(text_of(column->name)).string);
        if (listed++ < MOST_EXPLAINED_DOUBTS)
            buffer_printf(out, " (%s)", column->note);
    }
    if (listed < count)
        buffer_printf(out, " and %zu more", count - listed);
}

const char *inference_summary(const struct inference *inference)
{
    struct buffer line = { 0 };

    for (size_t i = 0; i < inference->notes.count; i++)
        buffer_printf(&line, "%s%s", i ? "; " : "", inference->notes.items[i]);
    add_doubts(inference, &line);
    return line.length ? buffer_finish(&line, inference->planner->arena).bytes : NULL;
}

void inference_close(struct inference *inference)
{
    for (size_t i = 0; i < inference->columns.count; i++)
        key_times_free(&inference->columns.items[i].key_times);
    feed_free(inference->feed);
    file_list_close(inference->list);
}

bool inference_is_json(const struct inference *inference)
{
    return inference->files.format->has_json_records;
}

bool inference_states(const struct inference *inference, const char *key)
{
    return property_find(&inference->files.request.properties, key) ||
           property_find(&inference->load_properties, key);
}

void inference_settle(struct inference *inference, const char *key, const char *value)
{
    struct properties *list = keys_hold(load_keys, key) ? &inference->load_properties
                                                        : &inference->files.request.properties;

    if (!inference_states(inference, key))
        *LIST_PUSH(inference->planner->arena, list) = (struct property){ key, .value = value };
}

void inference_offer(struct inference *inference, const char *assumption, const char *key,
                     const char *value)
{
    struct arena *arena = inference->planner->arena;

    if (names_find(&inference->assumptions, assumption) == NOT_FOUND)
        *LIST_PUSH(arena, &inference->assumptions) = assumption;
    properties_set(&inference->offered, (struct property){ key, .value = value }, arena);
}

struct date_spellings inference_date_spellings(const struct inference *inference, const char *field,
                                               struct arena *arena)
{
    const struct properties *properties = &inference->files.request.properties;
    const struct spelling *stated;
    struct lade_error reported_by_the_rules;

    if (column_property_find(properties, "date_format", field) &&
        column_spelling(properties, field, true, arena, &stated, &reported_by_the_rules))
        return date_spellings_list(stated, arena);
    return inference->dates;
}

bool inference_is_key(const struct inference *inference, const char *field, struct arena *arena)
{
    const struct table_def *table = inference->table;
    const struct names *keys = table ? &table->keys : &inference->request->keys;

    if (table && (!inference->holds_to_rules || table->model == MODEL_DUPLICATE))
        return false;
    for (size_t i = 0; i < keys->count; i++)
        if (!strcmp(naming_column_of(inference, keys->items[i], arena),
                    naming_column_of(inference, field, arena)))
            return true;
    return false;
}

struct lade_error *inference_ask(struct inference *inference, const struct inferred_column *column,
                                 enum value_kind example, const char *doubt)
{
    const struct example *first = &column->evidence.seen[example].first;
    struct lade_error *question = LIST_PUSH(inference->planner->arena, &inference->questions);

    error_set(question, ERROR_DATA, "value \"%s\" of column \"%s\" %s",
              text_preview(first->value).string, column->name, doubt);
    error_add_origin(question, first->input, first->line);
    return question;
}
