#include "home/reach.h"

#include <strings.h>

#include "base/memory.h"
#include "grammar/lexer.h"

#define DEEPEST 63

struct scan {
    const struct rights *rights;
    struct arena *arena;
    struct lexer lexer;
    bool is_covered;
    bool has_bare_table, has_qualified_target;
};

/* `words` ends with NULL. */
static bool is_among(struct token token, const char *const *words)
{
    for (; *words; words++)
        if (token.text.length == strlen(*words) &&
            strncasecmp(token.text.bytes, *words, token.text.length) == 0)
            return true;
    return false;
}

#define IS(token, ...) is_among(token, (const char *const[]){ __VA_ARGS__, NULL })

static void require_database(struct scan *scan, struct token token)
{
    struct text name = token.text;

    if (name.length > 2 && (name.bytes[0] == '`' || name.bytes[0] == '"'))
        name = text_slice(name, 1, name.length - 1);
    if (!rights_hold(scan->rights, PRIVILEGE_SELECT, arena_text(scan->arena, name).bytes, NULL))
        scan->is_covered = false;
}

/* `first` starts the name of a table, a label or a table function. */
static void note_table(struct scan *scan, struct token first, bool is_read)
{
    struct lexer ahead = scan->lexer;
    const struct token second = lexer_next(&ahead);

    if (is_read && IS(second, "(")) {
        if (!IS(first, "local", "s3", "hdfs", "http", "http_stream", "file", "numbers"))
            scan->is_covered = false;
        return;
    }
    if (!IS(second, ".")) {
        scan->has_bare_table = true;
        /* A variable may stand for a database too. */
        if (is_read && (memchr(first.text.bytes, '$', first.text.length) ||
                        (second.text.length && *second.text.bytes == '$')))
            scan->is_covered = false;
        return;
    }
    const struct token third = lexer_next(&ahead);
    const bool has_catalog = IS(lexer_next(&ahead), ".");

    if (has_catalog && !IS(first, "internal", "`internal`"))
        scan->is_covered = false;
    require_database(scan, has_catalog ? third : first);
    scan->has_qualified_target |= !is_read;
}

static void scan_text(struct scan *scan, const char *sql)
{
    enum { NOTHING, SOURCE, TARGET } expected = NOTHING;
    bool is_in_from[DEEPEST + 1] = { false }, is_query = false;
    struct token previous = { 0 };
    size_t depth = 0;

    scan->lexer = lexer_start(NULL, text_of(sql));
    while (scan->is_covered) {
        const struct token token = lexer_next(&scan->lexer);

        if (!token.text.length)
            break;
        if (IS(token, "(")) {
            scan->is_covered = depth < DEEPEST;
            depth = MIN(depth + 1, DEEPEST);
            is_in_from[depth] = expected == SOURCE;
        } else if (IS(token, ")")) {
            depth -= depth > 0;
            expected = NOTHING;
        } else if (IS(previous, ".")) {
            expected = NOTHING;
        } else if (IS(token, "SELECT", "DELETE", "WHERE", ";")) {
            is_query = !IS(token, ";") && (is_query || !IS(token, "WHERE"));
            is_in_from[depth] = false;
            expected = NOTHING;
        } else if (is_query && IS(token, "FROM", "JOIN", "USING")) {
            is_in_from[depth] = true;
            expected = SOURCE;
        } else if (is_in_from[depth] && IS(token, ",")) {
            expected = SOURCE;
        } else if (IS(token, "INTO", "LABEL", "TABLE")) {
            /* The table of a LOAD is in the database of its label, as is that of WITH LABEL. */
            expected = IS(previous, "INTO", "WITH") ? NOTHING : TARGET;
        } else if (expected != NOTHING) {
            note_table(scan, token, expected == SOURCE);
            expected = NOTHING;
        }
        previous = token;
    }
}

static bool is_readable(const struct rights *rights, const char *database)
{
    return database && rights_hold(rights, PRIVILEGE_SELECT, database, NULL);
}

bool rights_cover_text(const struct rights *rights, const char *sql, const char *current,
                       struct arena *arena)
{
    struct scan scan = { rights, arena, .is_covered = true };

    if (rights_hold(rights, PRIVILEGE_SELECT, NULL, NULL))
        return true;
    scan_text(&scan, sql);
    return scan.is_covered && (!scan.has_bare_table || is_readable(rights, current));
}

bool rights_cover_load(const struct rights *rights, const char *sql, const char *database,
                       struct arena *arena)
{
    struct scan scan = { rights, arena, .is_covered = true };

    if (rights_hold(rights, PRIVILEGE_SELECT, NULL, NULL))
        return true;
    scan_text(&scan, sql);
    /* A target without a database shows that the current one was the load's. */
    return scan.is_covered && is_readable(rights, database) &&
           !(scan.has_bare_table && scan.has_qualified_target);
}
