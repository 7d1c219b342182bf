#include "feed/feed.h"

#include <inttypes.h>

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    warnings_free(&feed->warnings);
    feed->methods->close(feed);
}

void feed_note_remarks(struct feed *feed, const struct input *input, const struct batch *batch)
{
    for (size_t i = 0; i < batch->remarks.count; i++) {
        struct lade_error where = { 0 };

        error_add_origin(&where, input, batch->remarks.items[i].line);
        warnings_add(&feed->warnings, where.place, batch->remarks.items[i].text);
    }
}

static bool is_partition(const struct input *input)
{
    return input->format && !input->file;
}

bool error_add_origin(struct lade_error *err, const struct input *input, uint64_t line)
{
    if (is_partition(input))
        return error_add_place(err, line ? "%s, offset %" PRIu64 : "%s", input->name, line);
    if (!input->file)
        return line && error_add_place(err, "row %" PRIu64 " of %s", line, input->name);
    if (input->sheet.name)
        return error_add_place(
            err, line ? "file \"%s\", sheet \"%s\", row %" PRIu64 : "file \"%s\", sheet \"%s\"",
            input->name, input->sheet.name, line);
    if (line)
        return error_add_place(err, "file \"%s\", line %" PRIu64, input->name, line);
    return error_add_place(err, "file \"%s\"", input->name);
}

const char *reject_name_cell(const struct input *input, const struct reject *reject,
                             struct arena *arena)
{
    const struct sheet_place *sheet = &input->sheet;

    if (!sheet->name)
        return NULL;
    for (size_t i = 0; reject->field && sheet->column_letters && i < input->fields->count; i++)
        if (sheet->column_letters[i] && strcmp(input->fields->items[i].name, reject->field) == 0)
            return arena_printf(arena, "sheet \"%s\", cell %s%" PRIu64, sheet->name,
                                sheet->column_letters[i], reject->origin.line);
    return arena_printf(arena, "sheet \"%s\", row %" PRIu64, sheet->name, reject->origin.line);
}

bool error_of_reject(struct lade_error *err, const struct input *input, const struct reject *reject)
{
    struct arena scratch = { 0 };
    const char *cell = reject_name_cell(input, reject, &scratch);

    error_set(err, ERROR_DATA, "%s", reject->reason);
    if (is_partition(input))
        error_add_place(err, "%s, offset %" PRIu64, input->name, reject->origin.line);
    else if (cell)
        error_add_place(err, "file \"%s\", %s", input->name, cell);
    else
        error_add_origin(err, input, reject->origin.line);
    arena_free(&scratch);
    return reject->hint && error_hint(err, "%s", reject->hint);
}

void batch_number_rows(struct batch *batch, uint64_t rows_before)
{
    batch->origins = ARENA_ARRAY(&batch->arena, struct origin, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        batch->origins[row].line = rows_before + row + 1;
}

void batch_add_origin_columns(struct batch *batch, const struct file_set *files,
                              const struct input *input, const bool *wanted)
{
    size_t own = files->request.fields.count, texts = files->path_columns.count + 1;
    struct column *columns = ARENA_ARRAY(&batch->arena, struct column, own + texts + 1);

    memcpy(columns, batch->columns, own * sizeof *columns);
    batch->columns = columns;
    batch->column_count = own + texts + 1;
    for (size_t i = 0; i < texts; i++) {
        struct value value = { .valid = true };

        value.text = i + 1 < texts ? input->origin.path_values[i] : text_of(input->origin.name);
        if (wanted[own + i]) {
            value.valid = !text_equal(value.text, TEXT(NULL_IN_PATH));
            value.text = arena_text(&batch->arena, value.text);
            columns[own + i] =
                column_repeat(&batch->arena, type_of(TYPE_STRING), &value, batch->rows);
        }
    }
    if (!wanted[own + texts])
        return;
    struct column *lines = &columns[own + texts];

    *lines = column_new(&batch->arena, type_of(TYPE_BIGINT), batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        lines->integers[row] = (int64_t)batch->origins[row].line;
        lines->valid[row] = true;
    }
}
