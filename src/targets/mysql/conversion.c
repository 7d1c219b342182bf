/*
 * The server's casts are not lade's. So for a column that gets a new type, lade converts each
 * distinct value, and the server looks the results up by a hash of the old.
 */
#include "targets/mysql/alter.h"
#include "targets/mysql/encode.h"
#include "targets/mysql/inserter.h"
#include "targets/mysql/layout.h"
#include "targets/mysql/writing.h"

#define PAGE_ROWS "256"

/* Bytes, or else text that value_parse() takes. A FLOAT's own text has only six digits. */
static const char *text_sql(const struct my_column *column, const char *value, struct arena *arena)
{
    if (my_lade_type(&column->type, arena)->kind == TYPE_VARBINARY)
        return value;
    if (column->type.family == MY_FLOAT || column->type.family == MY_BIT)
        value = arena_printf(arena, "%s + %s", value, column->type.family == MY_BIT ? "0" : "0e0");
    return arena_printf(arena, "CONVERT(%s USING utf8mb4)", value);
}

/* The values were tried before the table was locked, and another program may have added one. */
static bool convert(const struct my_alteration *alteration, const struct column_change *step,
                    struct text text, struct arena *arena, struct value *out,
                    struct lade_error *err)
{
    struct value old = { .text = text, .valid = true };
    enum fault fault = FAULT_NONE;

    if (!type_is_binary(step->before->type))
        fault =
            value_parse(&(struct cast_context){ .arena = arena }, text, step->before->type, &old);
    if (fault <= FAULT_ROUNDED)
        fault = retype_value(alteration->change, step, &old, arena, out);
    if (fault <= FAULT_ROUNDED)
        return true;
    error_set(err, ERROR_DATA, "value \"%s\" %s for column \"%s\"", text_preview(text).string,
              fault_describe(fault), step->name);
    return error_hint(err, "The table is as it was. Correct or delete such rows first.");
}

struct conversion {
    const struct my_alteration *alteration;
    const struct column_change *step;
};

static bool convert_row(const void *context, const struct text *cells, struct arena *arena,
                        const char **out, struct lade_error *err)
{
    const struct conversion *self = context;
    const struct value hash = { .text = cells[0], .valid = true };
    struct value new;

    if (!convert(self->alteration, self->step, cells[1], arena, &new, err))
        return false;
    *out = arena_printf(arena, "%s, %s", my_literal(type_of(TYPE_VARBINARY), &hash, arena),
                        my_literal(self->step->after->type, &new, arena));
    return true;
}

bool my_rewrite_rows(struct my_link *link, const struct my_rewriting *rewriting,
                     struct lade_error *err)
{
    struct my_inserter inserter = { link, .head = rewriting->insert };
    struct buffer last = { 0 };
    bool ok = true;

    for (bool has_more = true; ok && has_more;) {
        struct arena arena = { 0 };
        struct my_result page;
        const char *select = arena_printf(&arena, "%s > x'%s' ORDER BY 1 LIMIT " PAGE_ROWS,
                                          rewriting->select, buffer_string(&last));

        ok = my_query(link, select, &arena, &page, err);
        has_more = page.rows > 0;
        for (size_t row = 0; ok && row < page.rows; row++) {
            const struct text *cells = &page.cells[row * page.columns];
            const char *values = NULL;

            ok = rewriting->rewrite(rewriting->context, cells, &arena, &values, err);
            ok = ok && (!values || my_inserter_add(&inserter, text_of(values), err));
            last.length = 0;
            buffer_add_hex(&last, cells[0].bytes, cells[0].length);
        }
        arena_free(&arena);
    }
    buffer_free(&last);
    return my_inserter_finish(&inserter, ok, err);
}

/* A column with ON UPDATE keeps its value only if it is set. */
static const char *keep_timestamps(const struct my_alteration *alteration, struct arena *arena)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i < alteration->columns.count; i++) {
        const char *name = my_name(arena, alteration->columns.items[i].name);

        if (strcasestr(alteration->columns.items[i].extra, "on update"))
            buffer_printf(&sql, ", %s.%s = %s.%s", alteration->table, name, alteration->table,
                          name);
    }
    return buffer_finish(&sql, arena).bytes;
}

bool my_convert_column(const struct my_alteration *alteration, size_t index, struct arena *arena,
                       struct lade_error *err)
{
    struct my_link *link = &alteration->database->link;
    const struct my_fate *fate = &alteration->fates[index];
    const char *table = alteration->table, *lookup;
    const char *column = arena_printf(arena, "%s.%s", table, my_name(arena, fate->old->name));
    const char *text = text_sql(fate->old, column, arena);
    const char *hash = arena_printf(arena, "UNHEX(SHA2(%s, 256))", text);
    const char *columns =
        arena_printf(arena, "hash binary(32) PRIMARY KEY, old longblob, new %s NULL",
                     my_column_type_sql(&alteration->database->link.server,
                                        &alteration->laid.items[index], arena));

    if (!my_create_temporary(alteration->database, columns, NULL, arena, &lookup, err))
        return false;
    const char *collect = arena_printf(arena,
                                       "INSERT INTO %s (hash, old) SELECT %s, %s FROM %s WHERE %s"
                                       " IS NOT NULL ON DUPLICATE KEY UPDATE %s.new = NULL",
                                       lookup, hash, text, table, column, lookup);
    const char *update = arena_printf(
        arena, "UPDATE %s STRAIGHT_JOIN %s ON %s.hash = %s SET %s.%s = %s.new%s", table, lookup,
        lookup, hash, table, fate->helper, lookup, keep_timestamps(alteration, arena));
    const struct my_rewriting rewriting = {
        arena_printf(arena, "SELECT hash, old FROM %s WHERE hash", lookup),
        arena_printf(arena, "REPLACE INTO %s (hash, new) VALUES ", lookup),
        convert_row,
        &(struct conversion){ alteration, fate->retype },
    };

    return my_run(link, collect, err) && my_rewrite_rows(link, &rewriting, err) &&
           my_run(link, update, err);
}
