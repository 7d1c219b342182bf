#include "targets/mysql/table_text.h"

#include <strings.h>

/* A doubled quote counts as the end of one and the start of the next. */
static const char *skip_token(const char *at)
{
    const char quote = *at++;

    if (quote != '\'' && quote != '`')
        return at;
    for (; *at && *at != quote; at++)
        at += quote == '\'' && at[0] == '\\' && at[1];
    return at + (*at != '\0');
}

const char *my_find_unquoted(const char *sql, const char *words)
{
    for (const char *at = sql; *at; at = skip_token(at))
        if (strncasecmp(at, words, strlen(words)) == 0)
            return at;
    return NULL;
}

static struct my_part read_part(const char *line, struct arena *arena)
{
    const char *at = strchr(line, '`');
    struct buffer name = { 0 };
    struct my_part part = { .kind = PART_OTHER };

    if (text_starts_with(text_of(line), TEXT("PRIMARY KEY")))
        return (struct my_part){ PART_INDEX, "PRIMARY", line };
    if (!at)
        return (struct my_part){ PART_OTHER, "", line };
    const struct text head = { line, (size_t)(at - line) };

    for (at++; *at && (at[0] != '`' || at[1] == '`'); at += 1 + (*at == '`'))
        buffer_add_char(&name, *at);
    part.name = buffer_finish(&name, arena).bytes;
    part.rest = at + (*at != '\0');
    if (!head.length)
        part.kind = PART_COLUMN;
    else if (text_ends_with(head, TEXT("KEY ")))
        part.kind = PART_INDEX;
    else if (text_is(head, "CONSTRAINT "))
        part.kind = strncmp(part.rest, " FOREIGN", 8) == 0 ? PART_FOREIGN_KEY : PART_CHECK;
    return part;
}

bool my_read_parts(struct my_link *link, const char *table, struct arena *arena,
                   struct my_parts *out, struct lade_error *err)
{
    struct my_result result;

    *out = (struct my_parts){ 0 };
    if (!my_query(link, arena_printf(arena, "SHOW CREATE TABLE %s", table), arena, &result, err))
        return false;
    const char *create = my_cell(&result, 0, 1);
    const char *at = create && result.columns == 2 ? my_find_unquoted(create, "\n") : NULL;

    /* Each part has a line of its own, which two spaces start. */
    for (const char *end; at && at[1] == ' ' && (end = my_find_unquoted(at + 1, "\n")); at = end) {
        const struct text line = { at, (size_t)(end - at) - (end[-1] == ',') };
        const struct my_part part = read_part(arena_text(arena, text_trim(line)).bytes, arena);

        *LIST_PUSH(arena, out) = part;
    }
    out->is_partitioned = at && my_find_unquoted(at, " PARTITION BY ");
    out->is_versioned = at && my_find_unquoted(at, " WITH SYSTEM VERSIONING");
    return true;
}

const struct my_part *my_find_part(const struct my_parts *parts, unsigned kind, const char *name)
{
    for (size_t i = 0; i < parts->count; i++)
        if (parts->items[i].kind == kind && strcasecmp(parts->items[i].name, name) == 0)
            return &parts->items[i];
    return NULL;
}

const char *my_part_title(const struct my_part *part, struct arena *arena)
{
    static const char *const kinds[] = {
        [PART_COLUMN] = "column", [PART_INDEX] = "index",  [PART_FOREIGN_KEY] = "foreign key",
        [PART_CHECK] = "check",   [PART_OTHER] = "period",
    };

    return arena_printf(arena, "%s \"%s\"", kinds[part->kind], part->name);
}
