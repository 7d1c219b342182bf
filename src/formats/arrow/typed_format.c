#include "formats/arrow/typed_format.h"

#include <strings.h>

#include "formats/arrow/durations.h"

#define EXTRAS_NAMED 8

bool typed_configure(const char *format, const struct read_request *request, struct arena *arena,
                     const void **out, struct lade_error *err)
{
    struct typed_options options = { format, .request = request };

    if (request->column_separator.bytes || request->line_delimiter.bytes) {
        error_set(err, ERROR_REFUSED, "the format %s has no separators", format);
        return error_hint(err, "Leave out COLUMNS TERMINATED BY and LINES TERMINATED BY.");
    }
    if (!extra_columns_of_request(request, EXTRA_IGNORE, &options.extra, err))
        return false;
    *out = arena_copy(arena, &options, sizeof options);
    return true;
}

void typed_describe(const void *context, struct buffer *out)
{
    const struct typed_options *options = context;
    const struct read_request *request = options->request;
    size_t needed = 0;

    for (size_t i = 0; i < request->fields.count; i++)
        needed += !request->needs || request->needs[i].is_needed;
    buffer_printf(out, "%zu column%s, by name", needed, plural(needed));
    if (options->extra != EXTRA_IGNORE)
        buffer_printf(out, ", extra_columns %s", extra_columns_name(options->extra));
}

void typed_frame_file(const void *options, struct buffer *head)
{
    (void)options, (void)head;
}

/* A line that is not JSON stops a replay, which would otherwise go without the row. */
void typed_frame_record(const void *options, struct text raw, struct buffer *before,
                        struct buffer *after)
{
    (void)options;
    if (!raw.length)
        buffer_add_string(before, "The target refused a row. Copy it here from the file.");
    buffer_add_char(after, '\n');
}

/* Appends the names of the file's columns that no field takes, and returns their number. */
static size_t list_extras(const struct fields *fields, const struct arrow_field *columns,
                          struct buffer *names)
{
    bool *is_taken = memory_new(columns->children.count + 1);
    size_t count = 0;

    for (size_t i = 0; i < fields->count; i++) {
        size_t column = arrow_find_child(columns, fields->items[i].name);

        if (column != NOT_FOUND)
            is_taken[column] = true;
    }
    for (size_t i = 0; i < columns->children.count; i++)
        if (!is_taken[i] && count++ < EXTRAS_NAMED)
            buffer_printf(names, "%s\"%s\"", count > 1 ? ", " : "",
                          text_preview(text_of(columns->children.items[i].name)).string);
    if (count > EXTRAS_NAMED)
        buffer_printf(names, " and %zu more", count - EXTRAS_NAMED);
    free(is_taken);
    return count;
}

static bool review_extras(const struct typed_options *options, const struct arrow_field *columns,
                          struct buffer *warning, struct lade_error *err)
{
    struct buffer names = { 0 };

    if (options->extra == EXTRA_IGNORE)
        return true;

    size_t count = list_extras(&options->request->fields, columns, &names);

    if (count && options->extra == EXTRA_FAIL) {
        extra_columns_refuse("the file", "column", buffer_string(&names), count, err);
    } else if (count) {
        buffer_add_string(warning, warning->length ? "\n" : "");
        extra_columns_warn(warning, "column", buffer_string(&names), count);
    }
    buffer_free(&names);
    return !count || options->extra != EXTRA_FAIL;
}

bool typed_lay_out(const struct typed_options *options, const struct arrow_field *columns,
                   struct arena *arena, bool *wanted, struct buffer *warning,
                   struct file_layout **out, struct lade_error *err)
{
    return file_layout_make(options->request, options->is_table_data, columns, arena, wanted,
                            warning, out, err) &&
           review_extras(options, columns, warning, err) &&
           file_layout_review_members(*out, warning, err);
}

static void add_remark(struct column_remarks *remarks, const struct column_remark *remark)
{
    size_t i = 0;

    if (!remark->refusal && !remark->duration_units && !remark->time_units &&
        !remark->has_instants && !remark->has_wall_times && !remark->has_booleans)
        return;
    while (i < remarks->count && strcasecmp(remarks->items[i].name, remark->name) != 0)
        i++;
    if (i == remarks->count)
        LIST_PUSH(remarks->arena, remarks)->name = arena_string(remarks->arena, remark->name);
    if (remark->refusal && !remarks->items[i].refusal)
        remarks->items[i].refusal = arena_string(remarks->arena, remark->refusal);
    remarks->items[i].duration_units |= remark->duration_units;
    remarks->items[i].time_units |= remark->time_units;
    remarks->items[i].has_instants |= remark->has_instants;
    remarks->items[i].has_wall_times |= remark->has_wall_times;
    remarks->items[i].has_nanoseconds |= remark->has_nanoseconds;
    remarks->items[i].has_booleans |= remark->has_booleans;
}

void typed_list_fields(const struct typed_options *options, const struct arrow_field *columns,
                       struct arena *arena, struct fields *out)
{
    for (size_t i = 0; i < columns->children.count; i++) {
        const struct arrow_field *column = &columns->children.items[i];
        struct column_remark remark = { .name = column->name };
        struct lade_error refusal; /* a load meets it again, if it needs the column */
        struct shape shape;

        if (shape_of_field(column, NULL, arena, &shape, &refusal)) {
            *LIST_PUSH(arena, out) = (struct field){ column->name, shape.type };
            durations_list_units(&shape, &remark);
            remark.has_instants = type_is_instant(shape.type);
            remark.has_wall_times = type_is_temporal(shape.type) && !remark.has_instants;
            remark.has_nanoseconds =
                shape.storage == STORED_TIMESTAMP && shape.unit_digits > MAX_DATETIME_SCALE;
            remark.has_booleans = shape.type->kind == TYPE_BOOLEAN;
        } else {
            remark.refusal = refusal.cause;
        }
        if (options->request->remarks)
            add_remark(options->request->remarks, &remark);
    }
}
