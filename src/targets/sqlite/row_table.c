#include "targets/sqlite/row_table.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

struct vtab {
    sqlite3_vtab base;
    const struct row_table *source;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct cell *row, *end;
    size_t width;
};

static int connect_table(sqlite3 *db, void *context, int argument_count,
                         const char *const *arguments, sqlite3_vtab **out, char **message)
{
    const struct row_table *source = context;
    struct buffer sql = { 0 };

    (void)argument_count, (void)arguments, (void)message;
    for (size_t i = 0; i < source->width; i++)
        buffer_printf(&sql, "%sc%zu", i ? ", " : "CREATE TABLE x (", i);
    buffer_add_char(&sql, ')');

    int code = sqlite3_declare_vtab(db, buffer_string(&sql));

    buffer_free(&sql);
    if (code == SQLITE_OK) {
        struct vtab *table = memory_new(sizeof *table);

        table->source = source;
        *out = &table->base;
    }
    return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int choose_index(sqlite3_vtab *table, sqlite3_index_info *choice)
{
    (void)table, (void)choice;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    *out = memory_new(sizeof(struct cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int index, const char *index_name,
                         int argument_count, sqlite3_value **arguments)
{
    struct cursor *cursor = (struct cursor *)base;
    const struct row_table *source = ((struct vtab *)base->pVtab)->source;

    (void)index, (void)index_name, (void)argument_count, (void)arguments;
    assert(source->rows);
    cursor->row = source->rows;
    cursor->end = source->rows + source->row_count * source->width;
    cursor->width = source->width;
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;

    assert(cursor->row < cursor->end);
    cursor->row += cursor->width;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (struct cursor *)base;

    return cursor->row == cursor->end;
}

/* The result is NULL until it is set. */
static int give_value(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    const struct cell *cell = &cursor->row[column];

    assert(cursor->row < cursor->end && (size_t)column < cursor->width);
    if (cell->kind == CELL_TEXT)
        sqlite3_result_text(result, cell->bytes, cell->length, SQLITE_STATIC);
    else if (cell->kind == CELL_INTEGER)
        sqlite3_result_int64(result, cell->integer);
    else if (cell->kind == CELL_REAL)
        sqlite3_result_double(result, cell->real);
    else if (cell->kind == CELL_BLOB)
        sqlite3_result_blob(result, cell->bytes, cell->length, SQLITE_STATIC);
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    const struct cursor *cursor = (struct cursor *)base;

    *out = cursor->row - cursor->end;
    return SQLITE_OK;
}

bool row_table_open(struct row_table *source, struct connection *connection, size_t width,
                    struct lade_error *err)
{
    /* Without xCreate, the module is itself a table, and no trace of it enters the file. */
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = choose_index,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = rewind_cursor,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = give_value,
        .xRowid = give_rowid,
    };

    assert(width > 0 && !source->name[0]);
    source->width = width;
    snprintf(source->name, sizeof source->name, "lade_rows_%" PRIxPTR, (uintptr_t)source);
    return sqlite3_create_module(connection->db, source->name, &module, source) == SQLITE_OK ||
           connection_fail(connection, err);
}

void row_table_close(struct row_table *source, struct connection *connection)
{
    if (source->name[0])
        sqlite3_create_module(connection->db, source->name, NULL, NULL);
}
