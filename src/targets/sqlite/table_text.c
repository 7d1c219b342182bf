#include "targets/sqlite/table_text.h"

#include <assert.h>
#include <ctype.h>
#include <strings.h>

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_past(const char *sql, const char *end)
{
    const char *found = strstr(sql, end);

    return found ? found + strlen(end) : strchr(sql, '\0');
}

static bool is_comment(const char *sql)
{
    return strncmp(sql, "--", 2) == 0 || strncmp(sql, "/*", 2) == 0;
}

/* Past one word, quoted name, string, comment or other character. SQLite has parsed the text. */
static const char *skip_token(const char *sql)
{
    const char first = *sql;

    if (is_comment(sql))
        return skip_past(sql + 2, first == '-' ? "\n" : "*/");
    if (first == '[')
        return skip_past(sql, "]");
    if (is_one_of(first, "'\"`")) {
        while (*sql == first)
            sql = skip_past(sql + 1, (char[]){ first, '\0' });
        return sql;
    }
    if (!is_word_byte(first))
        return sql + 1;
    while (is_word_byte(*sql))
        sql++;
    return sql;
}

static const char *skip_space(const char *sql)
{
    while (is_blank(*sql) || is_comment(sql))
        sql = skip_token(sql);
    return sql;
}

/* Reads up to the comma or parenthesis that ends a column's definition, and returns that. */
static const char *read_rest(const char *sql, struct arena *arena, const char **out)
{
    const char *start = skip_space(sql), *end = start;
    size_t depth = 0;

    for (sql = start; *sql && (depth || !is_one_of(*sql, ",)")); sql = skip_space(end)) {
        depth += *sql == '(';
        depth -= *sql == ')';
        end = skip_token(sql);
    }
    *out = arena_text(arena, (struct text){ start, (size_t)(end - start) }).bytes;
    return sql;
}

/* The columns, which have their names, come before the table's constraints. */
static void cut(const char *sql, struct arena *arena, struct table_text *text)
{
    while (*sql && *sql != '(')
        sql = skip_token(sql);
    for (size_t i = 0; i < text->columns.count; i++) {
        assert(*sql == (i ? ',' : '('));
        const char *after_name = skip_token(skip_space(sql + 1));

        sql = read_rest(after_name, arena, &text->columns.items[i].rest);
    }
    text->tail = sql;
}

bool table_text_read(struct connection *connection, const char *table, struct arena *arena,
                     struct table_text *out, struct lade_error *err)
{
    static const char text_sql[] =
        "SELECT sql FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE AND sql LIKE 'CREATE TABLE%'";
    static const char columns_sql[] =
        "SELECT (hidden > 1) || name FROM pragma_table_xinfo(?1) ORDER BY cid";
    struct names sql = { 0 }, columns = { 0 };

    *out = (struct table_text){ 0 };
    if (!sql_strings(connection, text_sql, WITH(table), arena, &sql, err) ||
        !sql_strings(connection, columns_sql, WITH(table), arena, &columns, err))
        return false;
    if (!sql.count)
        return error_set(err, ERROR_REFUSED,
                         "another program has made \"%s\" a view or a virtual table", table);
    for (size_t i = 0; i < columns.count; i++)
        *LIST_PUSH(arena, &out->columns) =
            (struct column_text){ columns.items[i] + 1, .is_generated = *columns.items[i] == '1' };
    cut(sql.items[0], arena, out);
    return true;
}

struct column_text *table_text_find(const struct table_text *text, const char *name)
{
    for (size_t i = 0; i < text->columns.count; i++)
        if (strcasecmp(text->columns.items[i].name, name) == 0)
            return &text->columns.items[i];
    return NULL;
}

const char *table_text_print(const struct table_text *text, struct arena *arena)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i < text->columns.count; i++)
        buffer_printf(&sql, "%s\n  %s %s", i ? "," : "(",
                      sql_name(arena, text->columns.items[i].name), text->columns.items[i].rest);
    buffer_printf(&sql, "\n%s", text->tail);
    return buffer_finish(&sql, arena).bytes;
}
