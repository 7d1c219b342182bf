#include "feed/field_rules.h"

#include "formats/excel_text.h"

static size_t count_fields(const struct file_set *files)
{
    return files->request.fields.count + files->path_columns.count;
}

static struct names list_fields(const struct file_set *files, struct arena *arena)
{
    struct names names = { 0 };

    for (size_t i = 0; i < files->request.fields.count; i++)
        *LIST_PUSH(arena, &names) = files->request.fields.items[i].name;
    for (size_t i = 0; i < files->path_columns.count; i++)
        *LIST_PUSH(arena, &names) = files->path_columns.items[i];
    return names;
}

bool field_rules_settle(struct file_set *files, struct arena *arena, struct lade_error *err)
{
    const struct properties *properties = &files->request.properties;
    const struct names fields = list_fields(files, arena);
    struct field_rule *rules = ARENA_ARRAY(arena, struct field_rule, fields.count);

    if (!column_properties_check(properties, &fields, err))
        return error_locate(err, files->request.at);
    for (size_t i = 0; i < fields.count; i++) {
        const char *field = fields.items[i];
        const bool has_spelling = column_states_marks(properties, field) ||
                                  column_property_find(properties, "date_format", field);

        rules[i] =
            (struct field_rule){ files->spelling, column_null_words(properties, field, arena) };
        if (has_spelling && !column_spelling(properties, field, files->format->goes_by_name, arena,
                                             &rules[i].spelling, err))
            return error_locate(err, files->request.at);
        if (has_spelling || rules[i].null_words.count)
            files->field_rules = rules;
    }
    return true;
}

const struct spelling *field_spelling(const struct file_set *files, size_t field)
{
    return files->field_rules && field < count_fields(files) ? files->field_rules[field].spelling
                                                             : files->spelling;
}

/* A batch that proves too large is tried again in slices, which must find what was read. */
static void take_own_arrays(struct column *column, struct batch *batch)
{
    column->texts = arena_copy(&batch->arena, column->texts, batch->rows * sizeof *column->texts);
    column->valid = arena_copy(&batch->arena, column->valid, batch->rows * sizeof *column->valid);
}

static void erase_null_words(const struct null_words *words, struct column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        if (null_words_hold(words, column->texts[row])) {
            column->texts[row] = PADDED_EMPTY_TEXT;
            column->valid[row] = false;
        }
    }
}

static void unquote_excel_text(struct column *column, struct batch *batch)
{
    bool has_own_arrays = false;

    for (size_t row = 0; row < batch->rows; row++) {
        struct text cell = column->texts[row];

        if (!excel_text_unquote(&cell, &batch->arena))
            continue;
        if (!has_own_arrays)
            take_own_arrays(column, batch);
        has_own_arrays = true;
        column->texts[row] = cell;
        column->padded = false;
    }
}

/* A column that nothing reads may be left zeroed. */
static bool has_text(const struct column *column)
{
    return column->type && type_is_string(column->type);
}

void field_rules_apply(const struct file_set *files, struct batch *batch)
{
    for (size_t i = 0; files->unquotes_excel_text && i < files->request.fields.count; i++)
        if (has_text(&batch->columns[i]))
            unquote_excel_text(&batch->columns[i], batch);
    for (size_t i = 0; files->field_rules && i < count_fields(files); i++) {
        const struct null_words *words = &files->field_rules[i].null_words;
        struct column *column = &batch->columns[i];

        if (!words->count || !has_text(column))
            continue;
        take_own_arrays(column, batch);
        erase_null_words(words, column, batch->rows);
    }
}
