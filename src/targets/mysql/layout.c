#include "targets/mysql/layout.h"

#include "targets/mysql/mysql.h"

/* Each leaves some room for the server's own bytes. */
#define MOST_ROW_BYTES 65000
#define MOST_PAGE_BYTES 8000
/* InnoDB keeps a string of up to this many bytes in the row's page. A longer one may leave it. */
#define LONGEST_IN_PAGE 255
#define BYTES_LEFT_IN_PAGE 41
#define LONGEST_PREFIX 255

static struct my_column *column_named(const struct table_def *table,
                                      const struct my_columns *columns, const char *name)
{
    return &columns->items[table_find_column(table, name)];
}

void my_take_collation(struct my_column *column, const struct my_type *from, struct arena *arena)
{
    if (from->collation)
        column->declared = arena_printf(arena, "%s CHARACTER SET %s COLLATE %s", column->declared,
                                        from->charset, from->collation);
    column->type = my_parse_type(column->declared, arena);
}

static void substitute(struct my_column *column, const char *declared, struct arena *arena)
{
    const struct my_type old = column->type;

    if (!column->stands_for)
        column->stands_for = column->declared;
    column->declared = declared;
    my_take_collation(column, &old, arena);
}

/* Nobody can choose other lengths for a copy, so its VARCHARs give way if they must. */
static bool has_free_length(const struct my_column *column, bool is_tight)
{
    return column->stands_for || my_is_open_ended(&column->type) ||
           (is_tight && column->type.family == MY_VARCHAR);
}

/* The columns that name no length share what the others leave. A prefix would merge keys. */
static bool fit_key(const struct table_def *table, const struct names *key,
                    struct my_columns *columns, struct arena *arena, struct lade_error *err)
{
    size_t total = 0, fixed = 0, sharers = 0;

    for (size_t i = 0; i < key->count; i++)
        total += column_named(table, columns, key->items[i])->type.bytes;
    const bool is_tight = table_was_copied(table) && total > MOST_KEY_BYTES;

    for (size_t i = 0; i < key->count; i++) {
        const struct my_column *column = column_named(table, columns, key->items[i]);

        sharers += has_free_length(column, is_tight);
        fixed += has_free_length(column, is_tight) ? 0 : column->type.bytes;
    }
    if (fixed + 4 * sharers > MOST_KEY_BYTES) {
        error_set(err, ERROR_LIMIT,
                  "the key (%s) of \"%s\" may take %zu bytes, and MySQL's keys have at most %d",
                  sql_join(key, ", ", arena), table->name, fixed + 4 * sharers, MOST_KEY_BYTES);
        return error_hint(err, "Each character counts as 4 bytes. Give its columns smaller "
                               "lengths, or none, so that they share the room.");
    }
    for (size_t i = 0; i < key->count; i++) {
        struct my_column *column = column_named(table, columns, key->items[i]);

        if (!has_free_length(column, is_tight))
            continue;
        const size_t share = (MOST_KEY_BYTES - fixed) / sharers / my_unit_bytes(&column->type);

        substitute(column,
                   arena_printf(arena, "%s(%zu)",
                                my_is_text(&column->type) ? "varchar" : "varbinary",
                                MIN(share, column->type.length)),
                   arena);
    }
    return true;
}

static bool is_indexed(const struct table_def *table, const char *name)
{
    for (size_t i = 0; i < table->indexes.count; i++)
        if (names_find(&table->indexes.items[i].columns, name) != NOT_FOUND)
            return true;
    return table->model != MODEL_DUPLICATE && names_find(&table->keys, name) != NOT_FOUND;
}

static size_t bytes_in_row(const struct my_type *type)
{
    return type->bytes + 2;
}

static size_t bytes_in_page(const struct my_type *type)
{
    return my_is_open_ended(type) || type->bytes > LONGEST_IN_PAGE ? BYTES_LEFT_IN_PAGE
                                                                   : type->bytes + 1;
}

/* Makes the widest VARCHARs LONGTEXT, until the row fits or none is left. */
static void fit_row(const struct table_def *table, size_t (*bytes_of)(const struct my_type *),
                    size_t most, struct my_columns *columns, struct arena *arena)
{
    for (;;) {
        struct my_column *widest = NULL;
        size_t total = 0, widest_bytes = BYTES_LEFT_IN_PAGE;

        for (size_t i = 0; i < columns->count; i++) {
            struct my_column *column = &columns->items[i];
            const size_t bytes = bytes_of(&column->type);

            total += bytes;
            if (bytes > widest_bytes && column->type.family == MY_VARCHAR &&
                !is_indexed(table, column->name)) {
                widest = column;
                widest_bytes = bytes;
            }
        }
        if (total <= most || !widest)
            return;
        substitute(widest, "longtext", arena);
    }
}

struct my_column my_plain_column(const struct column_def *column, struct arena *arena)
{
    const char *declared =
        column->declared ? column->declared : my_declare_type(column->type, arena);

    return (struct my_column){ column->name, declared, my_parse_type(declared, arena),
                               .not_null = column->not_null };
}

bool my_fit_columns(const struct table_def *table, struct my_columns *columns, struct arena *arena,
                    struct lade_error *err)
{
    if (table->model != MODEL_DUPLICATE && !fit_key(table, &table->keys, columns, arena, err))
        return false;
    for (size_t i = 0; i < table->indexes.count; i++)
        if (table->indexes.items[i].is_unique &&
            !fit_key(table, &table->indexes.items[i].columns, columns, arena, err))
            return false;
    fit_row(table, bytes_in_row, MOST_ROW_BYTES, columns, arena);
    fit_row(table, bytes_in_page, MOST_PAGE_BYTES, columns, arena);
    return true;
}

const char *my_column_type_sql(const struct my_server *server, const struct my_column *column,
                               struct arena *arena)
{
    const struct my_type *type = &column->type;

    if (type->collation || type->family < MY_CHAR || type->family > MY_SET)
        return column->declared;
    return arena_printf(arena, "%s CHARACTER SET utf8mb4 COLLATE %s", column->declared,
                        my_collation(server));
}

/* Without the word NULL, an older server makes a TIMESTAMP NOT NULL. */
const char *my_column_sql(const struct my_server *server, const struct my_column *column,
                          struct arena *arena)
{
    const char *sql = arena_printf(arena, "%s %s", my_column_type_sql(server, column, arena),
                                   column->not_null ? "NOT NULL" : "NULL");

    if (!column->stands_for)
        return sql;
    return arena_printf(arena, "%s COMMENT %s", sql,
                        my_string(arena, arena_printf(arena, STANDS_FOR "%s", column->stands_for)));
}

bool my_has_primary_key(const struct table_def *table)
{
    for (size_t i = 0; i < table->keys.count; i++)
        if (!table->columns.items[table_find_column(table, table->keys.items[i])].not_null)
            return false;
    return table->model != MODEL_DUPLICATE;
}

const char *my_key_sql(const struct table_def *table, struct arena *arena)
{
    if (table->model == MODEL_DUPLICATE)
        return NULL;
    return arena_printf(arena, "%s (%s)",
                        my_has_primary_key(table) ? "PRIMARY KEY" : "UNIQUE KEY " OWN_UNIQUE_KEY,
                        sql_quote_list(&my_dialect, "", &table->keys, arena));
}

static const char *free_name(const char *wanted, struct names *taken, struct arena *arena)
{
    struct lade_error unfit;
    const char *name = wanted;

    for (size_t number = 1;
         !my_check_name(name, &unfit) || names_find(taken, name) != NOT_FOUND ||
         text_is(text_of(name), "PRIMARY") || text_is(text_of(name), OWN_UNIQUE_KEY);
         number++) {
        name = arena_printf(arena, "%s_%zu", wanted, number);
        if (!my_check_name(name, &unfit))
            name = arena_printf(arena, "index_%zu", number);
    }
    *LIST_PUSH(arena, taken) = name;
    return name;
}

/* An index that is not unique finds the same rows by prefixes, so its columns keep their types. */
const char *my_index_sql(const struct table_def *table, const struct my_columns *columns,
                         const struct plain_index *index, struct names *taken, struct arena *arena)
{
    const size_t share = MOST_KEY_BYTES / index->columns.count;
    struct names parts = { 0 };
    size_t total = 0;
    bool has_prefix = false;

    for (size_t i = 0; i < index->columns.count; i++) {
        const struct my_type *type = &column_named(table, columns, index->columns.items[i])->type;

        total += my_is_open_ended(type) ? share : type->bytes;
    }
    for (size_t i = 0; i < index->columns.count; i++) {
        const struct my_column *column = column_named(table, columns, index->columns.items[i]);
        const struct my_type *type = &column->type;
        const char *part = my_name(arena, column->name);

        if (!index->is_unique &&
            (my_is_open_ended(type) || (total > MOST_KEY_BYTES && type->bytes > share))) {
            const size_t bytes = my_is_open_ended(type) ? MIN(share, type->length) : share;

            part = arena_printf(arena, "%s(%zu)", part,
                                MIN(bytes / my_unit_bytes(type), LONGEST_PREFIX));
            has_prefix = true;
        }
        *LIST_PUSH(arena, &parts) = part;
    }
    return arena_printf(arena, "%sKEY %s (%s)%s", index->is_unique ? "UNIQUE " : "",
                        my_name(arena, free_name(index->name, taken, arena)),
                        sql_join(&parts, ", ", arena),
                        has_prefix ? " COMMENT '" WHOLE_COLUMNS "'" : "");
}
