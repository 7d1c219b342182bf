#include "inputs/kafka/status.h"

#include <strings.h>

#include "grammar/print.h"
#include "inputs/kafka/routine.h"

/* With secrets masked. */
static const char *object_of(const struct properties *members, bool are_numbers,
                             struct arena *arena)
{
    struct buffer json = { 0 };

    buffer_add_char(&json, '{');
    for (size_t i = 0; i < members->count; i++) {
        buffer_add_string(&json, i ? "," : "");
        buffer_add_json(&json, text_of(members->items[i].key));
        buffer_add_char(&json, ':');
        (are_numbers ? buffer_add : buffer_add_json)(&json,
                                                     text_of(property_shown(&members->items[i])));
    }
    buffer_add_char(&json, '}');
    return buffer_finish(&json, arena).bytes;
}

static void put(struct properties *members, const char *key, const char *value, struct arena *arena)
{
    properties_set(members, (struct property){ key, .value = value }, arena);
}

static const char *or_star(struct buffer *printed, struct arena *arena)
{
    return printed->length ? buffer_finish(printed, arena).bytes : "*";
}

static const char *condition_cell(const struct ast_expr *condition, struct arena *arena)
{
    struct buffer printed = { 0 };

    if (condition)
        print_expression(&printed, condition);
    return or_star(&printed, arena);
}

static const char *job_cell(const struct routine *routine, const struct ast_data *data,
                            const struct routine_limits *limits, bool runs, struct arena *arena)
{
    static const char *const modes[] = {
        [LOAD_APPEND] = "APPEND", [LOAD_MERGE] = "MERGE", [LOAD_DELETE] = "DELETE"
    };
    struct properties members = { 0 };
    struct buffer printed = { 0 };

    put(&members, "format", "csv", arena);
    put(&members, "strict_mode", "false", arena);
    put(&members, "max_batch_interval", arena_digits(arena, limits->interval_seconds), arena);
    put(&members, "max_batch_rows", arena_digits(arena, limits->rows), arena);
    put(&members, "max_batch_size", arena_digits(arena, limits->bytes), arena);
    put(&members, "max_error_number", arena_digits(arena, limits->errors), arena);
    put(&members, "max_filter_ratio", "1.0", arena);
    put(&members, "column_separator",
        data->column_separator.bytes ? arena_text(arena, data->column_separator).bytes : "\t",
        arena);
    put(&members, "line_delimiter", "\n", arena);
    for (size_t i = 0; i < routine->properties.count; i++)
        properties_set(&members, routine->properties.items[i], arena);
    print_assignments(&printed, &data->columns);
    buffer_add_string(&printed, data->columns.count && data->set.count ? ", " : "");
    print_assignments(&printed, &data->set);
    put(&members, "columnToColumnExpr", or_star(&printed, arena), arena);
    for (size_t i = 0; i < data->partitions.names.count; i++)
        buffer_printf(&printed, "%s%s", i ? "," : "", data->partitions.names.items[i]);
    put(&members, "partitions", or_star(&printed, arena), arena);
    put(&members, "precedingFilter", condition_cell(data->preceding_filter, arena), arena);
    put(&members, "whereExpr", condition_cell(data->where, arena), arena);
    put(&members, "delete", condition_cell(data->delete_on, arena), arena);
    put(&members, "merge_type", modes[data->mode], arena);
    put(&members, "current_concurrent_number", runs ? "1" : "0", arena);
    return object_of(&members, false, arena);
}

static const char *source_cell(const struct routine *routine, struct arena *arena)
{
    struct properties members = { 0 };
    struct buffer partitions = { 0 };

    for (size_t i = 0; i < routine->offsets.count; i++)
        buffer_printf(&partitions, "%s%s", i ? "," : "", routine->offsets.items[i].key);
    put(&members, "topic", property_string(&routine->source, "kafka_topic"), arena);
    put(&members, "currentKafkaPartitions", buffer_finish(&partitions, arena).bytes, arena);
    put(&members, "brokerList", property_string(&routine->source, "kafka_broker_list"), arena);
    put(&members, "resource", property_string(&routine->source, "resource"), arena);
    return object_of(&members, false, arena);
}

static const char *custom_cell(const struct routine *routine, struct arena *arena)
{
    struct properties members = { 0 };

    if (!property_find(&routine->source, "resource"))
        put(&members, "group.id", arena_printf(arena, "%s_%s", routine->name, routine->key), arena);
    for (size_t i = 0; i < routine->source.count; i++)
        if (strncasecmp(routine->source.items[i].key, KAFKA_CLIENT_PREFIX,
                        strlen(KAFKA_CLIENT_PREFIX)) == 0)
            put(&members, routine->source.items[i].key + strlen(KAFKA_CLIENT_PREFIX),
                routine->source.items[i].value, arena);
    return object_of(&members, false, arena);
}

static const char *statistic_cell(const struct routine *routine, struct arena *arena)
{
    const int64_t *figures = routine->figures;
    double seconds = (double)MAX(figures[FIGURE_MILLIS], 1) / 1000;
    const struct {
        const char *key;
        int64_t value;
    } all[] = {
        { "receivedBytes", figures[FIGURE_BYTES] },
        { "errorRows", figures[FIGURE_FILTERED] },
        { "committedTaskNum", figures[FIGURE_BATCHES] },
        { "loadedRows", figures[FIGURE_LOADED] },
        { "loadRowsRate", (int64_t)((double)figures[FIGURE_LOADED] / seconds) },
        { "abortedTaskNum", figures[FIGURE_ABORTED] },
        { "errorRowsAfterResumed",
          figures[FIGURE_FILTERED] - figures[FIGURE_FILTERED_BEFORE_RESUME] },
        { "totalRows", routine_count_rows(routine) },
        { "unselectedRows", figures[FIGURE_UNSELECTED] },
        { "receivedBytesRate", (int64_t)((double)figures[FIGURE_BYTES] / seconds) },
        { "taskExecuteTimeMs", figures[FIGURE_MILLIS] },
    };
    struct properties members = { 0 };

    put(&members, "runningTxns", "[]", arena);
    for (size_t i = 0; i < COUNT(all); i++)
        put(&members, all[i].key, arena_digits(arena, all[i].value), arena);
    return object_of(&members, true, arena);
}

/* Progress is the last offset that was read, and not the next. */
static const char *progress_cell(const struct routine *routine, struct arena *arena)
{
    struct properties members = { 0 };

    for (size_t i = 0; i < routine->offsets.count; i++) {
        const struct property *next = &routine->offsets.items[i];

        *LIST_PUSH(arena, &members) =
            (struct property){ next->key,
                               .value = arena_digits(arena, strtoll(next->value, NULL, 10) - 1) };
    }
    return object_of(&members, false, arena);
}

static const char *lag_cell(const struct routine *routine, bool is_running, struct arena *arena)
{
    struct properties members = { 0 };

    for (size_t i = 0; i < routine->offsets.count; i++)
        *LIST_PUSH(arena, &members) =
            (struct property){ routine->offsets.items[i].key,
                               .value = arena_digits(arena, routine_lag(routine, is_running, i)) };
    return object_of(&members, true, arena);
}

bool routine_status_read(const struct routine *routine, bool is_running, struct arena *arena,
                         struct routine_status *out, struct lade_error *err)
{
    struct routine_limits limits;
    struct ast_load load;

    if (!routine_recall(routine, arena, &load, err) ||
        !routine_read_limits(&routine->properties, &limits, err))
        return false;
    *out = (struct routine_status){ .job = job_cell(routine, load.data.items, &limits, is_running,
                                                    arena),
                                    .source = source_cell(routine, arena),
                                    .client = custom_cell(routine, arena),
                                    .statistic = statistic_cell(routine, arena),
                                    .progress = progress_cell(routine, arena),
                                    .lag = lag_cell(routine, is_running, arena),
                                    .comment = load.comment ? load.comment : "" };
    return true;
}

const char *routine_print_offsets(const struct routine *routine, struct arena *arena)
{
    return object_of(&routine->offsets, true, arena);
}

static void pin_offsets(const struct routine *routine, struct properties *source,
                        struct arena *arena)
{
    struct buffer partitions = { 0 }, offsets = { 0 };

    for (size_t i = 0; i < routine->offsets.count; i++) {
        buffer_printf(&partitions, "%s%s", i ? "," : "", routine->offsets.items[i].key);
        buffer_printf(&offsets, "%s%s", i ? "," : "", routine->offsets.items[i].value);
    }
    put(source, "kafka_partitions", buffer_finish(&partitions, arena).bytes, arena);
    put(source, "kafka_offsets", buffer_finish(&offsets, arena).bytes, arena);
}

bool routine_print_create(const struct routine *routine, struct arena *arena, const char **out,
                          struct lade_error *err)
{
    struct buffer sql = { 0 };
    struct ast_load load;

    if (!routine_recall(routine, arena, &load, err))
        return false;
    pin_offsets(routine, &load.storage.properties, arena);
    print_routine(&sql, routine->name, &load);
    *out = buffer_finish(&sql, arena).bytes;
    return true;
}
