/* Keeps the mask that SHOW CREATE prints for a secret from being stored as the secret. */
#include "grammar/lexer.h"
#include "session/definitions.h"

#define MASK "******"

/* SHOW CREATE may mask any property of these. */
static bool is_connection(const struct statement *statement)
{
    return statement->kind == STATEMENT_CREATE_RESOURCE ||
           statement->kind == STATEMENT_CREATE_DATABASE ||
           statement->kind == STATEMENT_CREATE_CATALOG || statement_alters_properties(statement);
}

static bool is_job(const struct statement *statement)
{
    return statement->kind == STATEMENT_CREATE_JOB || statement->kind == STATEMENT_ALTER_JOB ||
           statement->kind == STATEMENT_CREATE_ROUTINE ||
           statement->kind == STATEMENT_ALTER_ROUTINE;
}

static bool is_string(struct token token)
{
    return token.text.length > 1 && is_one_of(token.text.bytes[0], "'\"");
}

static const char *unquoted(struct token token, struct arena *arena)
{
    if (!is_string(token))
        return arena_text(arena, token.text).bytes;
    return arena_text(arena, text_slice(token.text, 1, token.text.length - 1)).bytes;
}

static bool is_masked_url(const char *value)
{
    return strstr(value, "://" MASK "@") ||
           (strstr(value, "://") && text_ends_with(text_of(value), TEXT("?" MASK)));
}

static bool is_secret(const char *key)
{
    return property_shown(&(struct property){ key, .value = key }) != key ||
           text_is(text_of(key), "jdbc_url");
}

/* What holds a mask, or NULL. Asterisks in data, or as the value of "null_format", are no mask. */
static const char *find_mask(const struct statement *statement, struct arena *arena)
{
    struct lexer lexer = lexer_start(NULL, statement->expanded);
    struct token key = { 0 }, previous = { 0 };
    bool is_in_paths = false;

    for (struct token token; (token = lexer_next(&lexer)).text.length;
         key = previous, previous = token) {
        const bool is_value = previous.kind == TK_EQ && (is_string(key) || !is_job(statement));

        is_in_paths = text_is(token.text, "infile") || (is_in_paths && token.kind != TK_RP);
        if (!is_string(token) || !(is_value || is_in_paths))
            continue;
        const char *value = unquoted(token, arena);

        if (!is_value && is_masked_url(value))
            return "a file's URL";
        if (!is_value)
            continue;
        const char *name = unquoted(key, arena);

        if (is_masked_url(value) ||
            (strcmp(value, MASK) == 0 && (is_connection(statement) || is_secret(name))))
            return arena_printf(arena, "\"%s\"", name);
    }
    for (size_t i = 0; i < statement->job.steps.count; i++) {
        const char *sql = statement->job.steps.items[i].native_sql;

        if (sql && (strcmp(sql, MASK) == 0 || strstr(sql, "://" MASK "@")))
            return "the SQL of EXECUTE_STMT";
    }
    return NULL;
}

bool statement_check_unmasked(const struct statement *statement, struct arena *arena,
                              struct lade_error *err)
{
    const bool is_setting = statement->kind == STATEMENT_SET && statement->global;

    if (!is_connection(statement) && !is_job(statement) && !is_setting)
        return true;
    const char *holder = find_mask(statement, arena);

    if (!holder)
        return true;
    error_at(err, statement->at, "%s has the mask " MASK " that SHOW prints in place of a secret",
             holder);
    return error_hint(err, "Write the secret there, or ${env:NAME}.");
}
