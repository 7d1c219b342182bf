#include "targets/postgres/conversion.h"

#include "targets/postgres/encode.h"
#include "targets/postgres/text_forms.h"
#include "types/cast.h"

#define PAGE_ROWS "256"

/* Text that depends on no setting of the server, but those that every transaction makes. */
static const char *text_sql(const struct type *type, const char *value, struct arena *arena)
{
    return arena_printf(arena, type_is_instant(type) ? "(%s AT TIME ZONE 'UTC')::text" : "%s::text",
                        value);
}

static bool print_for_server(const struct column_def *column, const struct value *value,
                             struct arena *arena, const char **out, struct lade_error *err)
{
    struct buffer printed = { 0 };

    if (type_is_nested(column->type))
        value_print_json(&printed, column->type, value);
    else if (type_is_temporal(column->type))
        print_time(&printed, column->type, value);
    else
        value_print(&printed, column->type, value);
    struct text text = buffer_finish(&printed, arena);

    *out = text.bytes;
    return strlen(text.bytes) == text.length ||
           error_set(err, ERROR_DATA,
                     "a value of \"%s\" has a NUL, which PostgreSQL's text cannot hold",
                     column->name);
}

/* *out is NULL for a value that does not convert, which only a deleted key can have by now. */
static bool convert_text(const struct schema_change *change, const struct column_change *step,
                         const char *text, struct arena *arena, const char **out,
                         struct lade_error *err)
{
    const struct cast_context in_utc = { .arena = arena };
    const struct native_value old =
        read_server_text(NULL, step->before->type, ',', &in_utc, text_of(text));
    struct value new = { 0 };

    if (old.fault == FAULT_NONE)
        retype_value(change, step, &old.value, arena, &new);
    *out = NULL;
    return !new.valid || print_for_server(step->after, &new, arena, out, err);
}

static bool convert_page(struct schema *schema, const struct schema_change *change,
                         const struct column_change *step, const PGresult *page,
                         struct lade_error *err)
{
    struct buffer olds = { 0 }, news = { 0 };
    struct arena arena = { 0 };
    bool ok = true;

    for (int row = 0; ok && row < PQntuples(page); row++) {
        const char *converted;

        ok = convert_text(change, step, cell_string(page, row, 0), &arena, &converted, err);
        array_add(&olds, cell_string(page, row, 0));
        array_add(&news, converted);
    }
    const char *arrays[] = { array_finish(&olds, &arena), array_finish(&news, &arena) };

    ok =
        ok && schema_run_verbatim(
                  schema,
                  "INSERT INTO pg_temp.lade_converted SELECT * FROM unnest($1::text[], $2::text[])",
                  (struct parameters){ arrays, .count = 2 }, NULL, err);
    arena_free(&arena);
    return ok;
}

static bool declare_values(struct schema *schema, const struct schema_change *change,
                           const struct column_change *step, struct lade_error *err)
{
    const struct type *type = step->before->type;
    const size_t place = (size_t)(step->before - change->before->columns.items) + 1;
    struct arena arena = { 0 };
    const char *deleted =
        arena_printf(&arena, "key[%zu]::%s", place, declaration_of_column(step->before, &arena));
    const char *sql = arena_printf(&arena,
                                   "DECLARE lade_values NO SCROLL CURSOR FOR SELECT * FROM (SELECT "
                                   "%s FROM %s UNION SELECT %s FROM %s.lade_tombstones"
                                   " WHERE table_name = $1) v (old) WHERE old IS NOT NULL",
                                   text_sql(type, quoted_name(&arena, step->name), &arena),
                                   schema_qualify(schema, change->before->name, &arena),
                                   text_sql(type, deleted, &arena), schema->quoted);
    bool ok = schema_run_verbatim(schema, sql, PASS(change->before->name), NULL, err);

    arena_free(&arena);
    return ok;
}

bool conversion_begin(struct schema *schema, const struct schema_change *change,
                      const struct column_change *step, struct lade_error *err)
{
    /* USING takes no subquery, so the look-up is a function. A hash index takes text of any length.
     */
    static const char look_up[] =
        "CLOSE lade_values; CREATE INDEX ON pg_temp.lade_converted USING hash (old); ANALYZE "
        "pg_temp.lade_converted;"
        " CREATE FUNCTION pg_temp.lade_convert(text) RETURNS text LANGUAGE sql STABLE STRICT"
        " AS 'SELECT new FROM pg_temp.lade_converted WHERE old = $1'";
    bool ok = true;

    if (!schema_run_verbatim(schema, "CREATE TEMPORARY TABLE lade_converted (old text, new text)",
                             NONE, NULL, err))
        return err->code == ERROR_IO &&
               error_hint(
                   err, "To convert a column, the role needs the right TEMPORARY on the database.");
    if (!declare_values(schema, change, step, err))
        return false;
    for (bool has_more = true; ok && has_more;) {
        PGresult *page = NULL;

        ok =
            schema_run_verbatim(schema, "FETCH " PAGE_ROWS " FROM lade_values", NONE, &page, err) &&
            convert_page(schema, change, step, page, err);
        has_more = PQntuples(page) > 0;
        PQclear(page);
    }
    return ok && schema_run_verbatim(schema, look_up, NONE, NULL, err);
}

/* A copy's text and arrays come about by the server's cast, as those of its source have. */
bool conversion_is_lades(const struct column_change *step)
{
    const struct type *from = step->before->type, *to = step->after->type;

    if (step->after->as_stored &&
        (to->kind == TYPE_ARRAY || (type_is_string(to) && !type_is_instant(from))))
        return false;
    return retype_converts(step);
}

static const char *lades_conversion(const struct column_change *step, const char *old,
                                    struct arena *arena)
{
    if (!conversion_is_lades(step))
        return old;
    return arena_printf(arena, "pg_temp.lade_convert(%s)",
                        text_sql(step->before->type, old, arena));
}

const char *conversion_sql(const struct column_change *step, const char *old, struct arena *arena)
{
    return arena_printf(arena, "%s::%s", lades_conversion(step, old, arena),
                        declaration_of(step->after->type, arena));
}

/*
 * What lade reads as text has no other way to a new type. A cast to a length would cut a value in
 * silence, so the length is left to the assignment, which refuses.
 */
bool conversion_of_column(struct schema *schema, const struct column_change *step,
                          struct arena *arena, const char **out, struct lade_error *err)
{
    const char *name = quoted_name(arena, step->name), *type;
    const struct type *from = step->before->type;
    const bool is_text = type_is_string(from->kind == TYPE_ARRAY ? type_of_item(from, 0) : from);

    if (!step->after->declared) {
        *out = conversion_sql(step, name, arena);
        return true;
    }
    if (!schema_string(schema, "SELECT format_type($1::regtype, -1)", PASS(step->after->declared),
                       arena, &type, err))
        return false;
    *out = arena_printf(arena, "%s%s::%s", lades_conversion(step, name, arena),
                        is_text ? "::text" : "", type);
    return true;
}

bool conversion_end(struct schema *schema, struct lade_error *err)
{
    return schema_run_verbatim(
        schema, "DROP FUNCTION pg_temp.lade_convert; DROP TABLE pg_temp.lade_converted", NONE, NULL,
        err);
}

bool literal_of(struct schema *schema, const struct column_def *column, const struct value *value,
                struct arena *arena, const char **out, struct lade_error *err)
{
    const char *type = declaration_of(column->type, arena), *text;
    const bool is_array = text_ends_with(text_of(type), TEXT("[]"));

    return print_for_server(column, value, arena, &text, err) &&
           schema_string(schema,
                         arena_printf(arena, "SELECT quote_literal(%s::%s)",
                                      is_array ? "ARRAY(SELECT json_array_elements_text($1::json))"
                                               : "$1::text",
                                      type),
                         PASS(text), arena, out, err);
}
