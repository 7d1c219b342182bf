#include "cli/preview.h"

#include "cli/results.h"

static bool print_table(const char *title, const struct fields *columns, const struct names *cells,
                        struct lade_error *err)
{
    struct sink *sink = results_open(FORMAT_TABLE, &(struct result){ columns, .title = title });
    struct batch *batch = batch_of_strings(columns, cells);
    bool ok = sink->methods->write(sink, batch, err) && sink_finish(sink, err);

    batch_free(batch);
    sink_close(sink);
    return ok;
}

static const struct column_def *written_column(const struct clause_preview *preview, size_t index)
{
    return preview->clause->columns[preview->clause->write.columns[index].index].def;
}

static bool print_first_rows(const struct clause_preview *preview, struct arena *arena,
                             struct lade_error *err)
{
    struct fields columns = { 0 };

    for (size_t i = 0; i < preview->clause->write.column_count; i++)
        *LIST_PUSH(arena, &columns) =
            (struct field){ written_column(preview, i)->name, type_of(TYPE_STRING) };
    return print_table(arena_printf(arena, "First rows for %s", preview->clause->table.def->name),
                       &columns, &preview->cells, err);
}

static const char *print_bound(const struct type *type, const struct value *bound,
                               struct arena *arena)
{
    struct buffer text = { 0 };

    if (!bound->valid)
        return NULL;
    value_print(&text, range_type(type), bound);
    if (range_type(type) != type)
        buffer_printf(&text, " %s%s", type_is_nested(type) ? "item" : "byte",
                      plural((uint64_t)bound->integer));
    return buffer_finish(&text, arena).bytes;
}

static uint64_t count_altered(const struct account *account, const char *table, const char *column)
{
    for (size_t i = 0; i < account->columns.count; i++) {
        const struct column_account *known = &account->columns.items[i];

        if (!known->altered.is_filter && strcmp(known->table, table) == 0 &&
            strcmp(known->altered.subject, column) == 0)
            return known->altered.count;
    }
    return 0;
}

static bool print_ranges(const struct account *account, const struct clause_preview *preview,
                         struct arena *arena, struct lade_error *err)
{
    const struct type *text = type_of(TYPE_STRING), *count = type_of(TYPE_BIGINT);
    struct field headings[] = { { "column", text },   { "type", text },  { "nulls", count },
                                { "altered", count }, { "least", text }, { "most", text } };
    const char *table = preview->clause->table.def->name;
    struct names cells = { 0 };

    for (size_t i = 0; i < preview->clause->write.column_count; i++) {
        const struct column_def *column = written_column(preview, i);
        const struct column_range *range = &preview->ranges[i];
        const char *row[] = {
            column->name,
            type_name(arena, column->type),
            arena_digits(arena, (int64_t)range->nulls),
            arena_digits(arena, (int64_t)count_altered(account, table, column->name)),
            print_bound(column->type, &range->least, arena),
            print_bound(column->type, &range->most, arena),
        };

        for (size_t cell = 0; cell < COUNT(row); cell++)
            *LIST_PUSH(arena, &cells) = row[cell];
    }
    return print_table(arena_printf(arena, "Columns of %s", table),
                       &(struct fields){ headings, COUNT(headings) }, &cells, err);
}

bool preview_print(const struct account *account, struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < account->previews.count; i++)
        ok = print_first_rows(&account->previews.items[i], &arena, err) &&
             print_ranges(account, &account->previews.items[i], &arena, err);
    arena_free(&arena);
    return ok;
}
