/* MySQL as a driver of targets/sql, and the creation of the lade_* tables in a database. */
#include <assert.h>
#include <inttypes.h>
#include <mysqld_error.h>

#include "targets/mysql/inserter.h"
#include "targets/mysql/writing.h"
#include "targets/sql/records.h"

#define PAGE_ROWS 5000

static void add_value(struct buffer *sql, const struct sql_value *value)
{
    if (value->type == SQL_INTEGER || value->type == SQL_BOOLEAN) {
        buffer_printf(sql, "%" PRId64, value->integer);
    } else if (value->string) {
        buffer_add_string(sql, "_binary");
        my_add_string(sql, text_of(value->string));
    } else {
        buffer_add_string(sql, "NULL");
    }
}

static struct text fill_in(const char *text, struct sql_values values, struct arena *arena)
{
    struct buffer sql = { 0 };
    size_t count = 0;

    for (; *text; text++) {
        if (*text == '?')
            add_value(&sql, &values.items[count++]);
        else if (*text != '@')
            buffer_add_char(&sql, *text);
    }
    assert(count == values.count);
    return buffer_finish(&sql, arena);
}

static void visit_rows(const struct my_result *result, const struct sql_statement *statement)
{
    struct sql_value cells[SQL_MOST_COLUMNS] = { 0 };

    assert(result->columns <= SQL_MOST_COLUMNS);
    for (size_t row = 0; row < result->rows; row++) {
        for (size_t i = 0; i < result->columns; i++)
            cells[i] = (struct sql_value){ SQL_TEXT, my_cell(result, row, i),
                                           my_cell_number(result, row, i) };
        if (!statement->visit(statement->context, cells))
            return;
    }
}

static bool hint_rights(const struct my_link *link, struct lade_error *err)
{
    if (my_is_denied(link))
        error_hint(err,
                   "The user needs SELECT, INSERT, UPDATE and DELETE on the tables lade_*, and "
                   "CREATE on the database until they are there.");
    return false;
}

static bool run(struct sql_target *target, const struct sql_statement *statement,
                struct lade_error *err)
{
    struct my_link *link = &((struct my_database *)target)->link;
    struct arena arena = { 0 };
    struct my_result result;
    const struct text sql = fill_in(statement->text, statement->parameters, &arena);
    const bool ok = my_query_text(link, sql, &arena, &result, err) || hint_rights(link, err);

    if (ok && statement->visit)
        visit_rows(&result, statement);
    if (ok && statement->changed)
        *statement->changed = result.affected;
    arena_free(&arena);
    return ok;
}

static bool upsert(struct sql_target *target, const struct sql_table *table,
                   struct sql_values cells, struct lade_error *err)
{
    struct my_inserter inserter = { .link = &((struct my_database *)target)->link };
    struct buffer head = { 0 }, row = { 0 };
    bool ok = true;

    buffer_printf(&head, "REPLACE INTO %s (", table->name);
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&head, "%s`%s`", i ? ", " : "", table->columns[i].name);
    buffer_add_string(&head, ") VALUES ");
    inserter.head = buffer_string(&head);
    for (size_t first = 0; ok && first < cells.count; first += table->column_count) {
        row.length = 0;
        for (size_t i = 0; i < table->column_count; i++) {
            buffer_add_string(&row, i ? "," : "");
            add_value(&row, &cells.items[first + i]);
        }
        ok = my_inserter_add(&inserter, buffer_text(&row), err);
    }
    ok = my_inserter_finish(&inserter, ok, err) || hint_rights(inserter.link, err);
    buffer_free(&head);
    buffer_free(&row);
    return ok;
}

/* lade_format is created last, so one look, which is remembered, answers for all. */
static bool has_table(struct sql_target *target, const char *name, bool *out,
                      struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;

    (void)name;
    if (!my_look_for_records(database, err))
        return false;
    *out = database->has_records;
    return true;
}

/* Keys are bytes, which no collation pads or folds. A table's name and the rest share 3072. */
const struct sql_driver my_driver = {
    .type_names = {
        [SQL_TEXT] = "longtext",
        [SQL_TABLE_NAME] = "varbinary(192)",
        [SQL_BYTES] = "varbinary(2880)",
        [SQL_INTEGER] = "bigint",
        [SQL_BOOLEAN] = "boolean",
        [SQL_ROW_KEY] = "varbinary(2880)",
    },
    .key_text_type = "varbinary(2880)",
    .word_quote = "`",
    .version_column = "int PRIMARY KEY",
    .table_options = " ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = utf8mb4_bin",
    .skip_duplicate = "ON DUPLICATE KEY UPDATE label = label",
    .sorts_bytewise = true,
    .page_rows = PAGE_ROWS,
    .run = run,
    .upsert = upsert,
    .has_table = has_table,
    .lock = my_lock,
};

/* Another process may be at it too, or have been killed halfway. */
static bool create_tables(struct my_database *database, struct arena *arena, struct lade_error *err)
{
    const struct names ddl = sql_records_ddl(&my_driver, arena);
    struct my_link *link = &database->link;

    for (size_t i = 0; i < ddl.count; i++)
        if (!run(&database->base, &(struct sql_statement){ .text = ddl.items[i] }, err) &&
            link->code != ER_TABLE_EXISTS_ERROR && link->code != ER_DUP_ENTRY)
            return false;
    return my_run(link, "COMMIT", err);
}

bool my_create_records(struct my_database *database, const struct cancel *cancel,
                       struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!my_look_for_records(database, err))
        return false;
    if (database->has_records && database->base.format == SQL_FORMAT_VERSION)
        return true;
    bool ok = my_begin(&database->link, MY_WRITES, cancel, err);

    ok = ok && create_tables(database, &arena, err);
    my_end(&database->link);
    arena_free(&arena);
    database->has_records = false;
    return ok && my_look_for_records(database, err);
}
