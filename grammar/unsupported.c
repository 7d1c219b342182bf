/*
 * SQL that Doris has and lade lacks. It is no part of the grammar, so a syntax error never offers
 * it; it is only recognised once the grammar has failed.
 */
#include "grammar/parsing.h"

#include <strings.h>

#include "base/memory.h"

struct lack {
    const char *words; /* in upper case, with one blank between tokens */
    const char *name;  /* if the words are not name enough */
    const char *hint;
};

static const char use_union[] = "Write a query for each level, with UNION ALL between them.";
static const char list_columns[] = "List the columns that you want.";
static const char use_query[] =
    "Have the database run it: SELECT * FROM query(\"catalog\" = \"db\", \"query\" = \"...\").";

static const struct lack statements[] = {
    { "UPDATE", .hint = "Load or insert the new rows into a UNIQUE KEY table." },
    { "EXPORT", .hint = "Use SELECT ... INTO OUTFILE." },
    { "SHOW JOBS", .hint = "Use SELECT * FROM jobs(\"type\"=\"insert\")." },
    { "SET @", .name = "a user variable", .hint = "Pass --set name=value, and write '${name}'." },
    { "CREATE EXTERNAL TABLE", .hint = "Read files with S3(), HDFS() or LOCAL() in FROM." },
    { "CREATE FILE", .hint = "Name the file by its path on the server." },
    { "CREATE SYNC JOB", .hint = "Put a SYNC TABLE in a CREATE JOB." },
    { "CREATE OR REPLACE TABLE", .hint = "\"lade apply\" adds the columns that a table lacks." },
    { "SWITCH", .hint = "Write USE catalog.database." },
    { "SHOW TRANSACTION", .hint = "Use SHOW LOAD." },
};

static const char *const other_statements[] = {
    "ADMIN",
    "ALTER SYSTEM",
    "ALTER VIEW",
    "ANALYZE",
    "BACKUP",
    "CANCEL EXPORT",
    "COPY INTO",
    "CREATE AGGREGATE FUNCTION",
    "CREATE INDEX",
    "CREATE MATERIALIZED VIEW",
    "CREATE ROLE",
    "CREATE TEMPORARY TABLE",
    "CREATE VIEW",
    "DROP INDEX",
    "DROP MATERIALIZED VIEW",
    "DROP ROLE",
    "DROP VIEW",
    "EXPLAIN DELETE",
    "MERGE INTO",
    "RECOVER",
    "REFRESH DATABASE",
    "REFRESH MATERIALIZED VIEW",
    "REFRESH TABLE",
    "RESTORE",
    "SET PROPERTY",
    "SHOW ALTER",
    "SHOW BACKENDS",
    "SHOW DATA",
    "SHOW EXPORT",
    "SHOW FRONTENDS",
    "SHOW ROLES",
    "SHOW TABLE STATUS",
};

/* These start at the token that failed, or at the one before it. */
static const struct lack constructs[] = {
    { "( SELECT", .name = "a subquery in this place",
      .hint = "As an argument it needs parentheses of its own. For ANY, SOME and ALL, use IN, or "
              "compare with its min() or max()." },
    { "OVER (", .name = "a window function (OVER)", .hint = use_query },
    { "* REPLACE", .name = "SELECT * REPLACE", .hint = list_columns },
    { "QUALIFY", .hint = use_query },
    { "WITH ROLLUP", .hint = use_union },
    { "GROUPING SETS", .hint = use_union },
    { "NATURAL", .name = "NATURAL JOIN", .hint = "Name the columns with USING (...)." },
    { "SEMI JOIN", .hint = use_query },
    { "ANTI JOIN", .hint = use_query },
    { "ASOF", .name = "ASOF JOIN", .hint = use_query },
    { "LATERAL VIEW", .name = "LATERAL VIEW in this place",
      .hint = "Put it right after its table, before any ON." },
    { "TABLESAMPLE", .hint = use_query },
    { "COLLATE", .hint = "Text is compared byte by byte." },
    { "- >", .name = "the operator ->", .hint = "For JSON, use json_extract()." },
    { "FROM TABLE", .name = "DATA FROM TABLE", .hint = "Use INSERT ... SELECT." },
    { "ON DUPLICATE KEY", .hint = "A UNIQUE KEY table replaces the rows of equal keys." },
    { "PRIMARY KEY", .hint = "Write UNIQUE KEY (...) after the list of columns." },
    { "BITMAP_UNION", .hint = NULL },
    { "HLL_UNION", .hint = NULL },
    { "QUANTILE_UNION", .hint = NULL },
    { "GENERIC", .name = "the aggregation GENERIC" },
    { "ADD INDEX", .hint = NULL },
    { "ADD ROLLUP", .hint = NULL },
    { "ADD TEMPORARY PARTITION", .hint = NULL },
    { "MODIFY PARTITION", .hint = NULL },
    { "REPLACE PARTITION", .hint = "Use INSERT OVERWRITE." },
    { "REPLACE WITH TABLE", .hint = "Use INSERT OVERWRITE." },
    { "RENAME PARTITION", .hint = NULL },
    { "SET DATA QUOTA", .hint = NULL },
    { "SET REPLICA QUOTA", .hint = NULL },
};

static bool starts_with(const struct parser *parser, struct token start, const char *words)
{
    struct lexer written = parser->lexer, wanted = lexer_start(NULL, text_of(words));

    written.offset = (size_t)(start.text.bytes - written.sql.bytes);
    for (struct token word; (word = lexer_next(&wanted)).kind != TK_FINISH;) {
        struct text found = lexer_next(&written).text;

        if (found.length != word.text.length ||
            strncasecmp(found.bytes, word.text.bytes, found.length) != 0)
            return false;
    }
    return true;
}

static bool refuse(struct parser *parser, struct token start, struct lack lack)
{
    if (!starts_with(parser, start, lack.words))
        return false;
    parser_fail(parser, ERROR_UNSUPPORTED, start.at, "%s is not supported",
                lack.name ? lack.name : lack.words);
    if (lack.hint)
        error_hint(parser->err, "%s", lack.hint);
    return true;
}

static bool refuse_construct(struct parser *parser, struct lack lack)
{
    bool has_previous = parser->next.text.bytes != parser->first.text.bytes;

    return refuse(parser, parser->next, lack) ||
           (has_previous && strchr(lack.words, ' ') && refuse(parser, parser->previous, lack));
}

/* The grammar takes it for the set operator, and so fails only after the parenthesis. */
static bool refuse_star_except(struct parser *parser)
{
    const struct lack lack = { "* EXCEPT (", "SELECT * EXCEPT", list_columns };
    struct lexer lexer = parser->lexer;
    struct token star = parser->first, except = parser->first;

    if (parser->previous.kind != TK_LP)
        return false;
    lexer.offset = (size_t)(parser->first.text.bytes - lexer.sql.bytes);
    for (struct token token = lexer_next(&lexer);
         token.kind != TK_FINISH && token.text.bytes < parser->previous.text.bytes;
         token = lexer_next(&lexer)) {
        star = except;
        except = token;
    }
    star.at = parser->previous.at;
    return refuse(parser, star, lack);
}

/* For the place where the query of a WITH must start. */
static bool refuse_after_with(struct parser *parser)
{
    static const struct lack lacks[] = {
        { "INSERT", "WITH before INSERT", "Write INSERT INTO t WITH ... SELECT ..." },
        { "DELETE", "WITH before DELETE", "Put the WITH inside the subquery that reads it." },
    };

    for (size_t i = 0; i < COUNT(lacks); i++)
        if (refuse(parser, parser->next, lacks[i]))
            return true;
    return false;
}

/* Words that mean something else in other places. */
static bool refuse_in_context(struct parser *parser)
{
    struct probe probe = probe_start(parser);
    struct token next = parser->next;

    if (probe_allows(probe, TK_SELECT) && refuse_star_except(parser))
        return true;
    if (probe_allows(probe, TK_SELECT) && probe_allows(probe, TK_COMMA) &&
        refuse_after_with(parser))
        return true;
    if (probe_allows(probe, TK_AS) && probe_allows(probe, TK_LP) &&
        refuse(parser, parser->previous, (struct lack){ "RECURSIVE", "WITH RECURSIVE", use_query }))
        return true;
    if (probe_allows(probe, TK_CARET))
        return refuse(parser, next,
                      (struct lack){ "ESCAPE", .name = "LIKE ... ESCAPE",
                                     .hint = "Escape with a backslash." });
    if (starts_with(parser, parser->first, "ALTER DATABASE") ||
        starts_with(parser, parser->first, "ALTER CATALOG"))
        return refuse(parser, next,
                      (struct lack){ "RENAME", .hint = "Create another of that name." });
    if (probe_allows(probe, TK_MODIFY))
        return refuse(parser, next, (struct lack){ "SET", .name = "ALTER TABLE ... SET" });
    return probe_allows(probe, TK_AUTO_INCREMENT) &&
           refuse(parser, next, (struct lack){ "UNSIGNED", .hint = "Use the next wider integer." });
}

/* The lexer makes a token of a hint that it cannot pass over. */
static bool refuse_hint(struct parser *parser)
{
    if (!text_starts_with(parser->next.text, TEXT("/*+")))
        return false;
    parser_fail(parser, ERROR_UNSUPPORTED, parser->next.at,
                "setting this variable in a hint is not supported");
    error_hint(parser->err, "SET it in a statement before this one.");
    return true;
}

bool report_unsupported(struct parser *parser)
{
    if (refuse_hint(parser))
        return true;
    for (size_t i = 0; i < COUNT(statements); i++)
        if (refuse(parser, parser->first, statements[i]))
            return true;
    for (size_t i = 0; i < COUNT(other_statements); i++)
        if (refuse(parser, parser->first, (struct lack){ .words = other_statements[i] }))
            return true;
    for (size_t i = 0; i < COUNT(constructs); i++)
        if (refuse_construct(parser, constructs[i]))
            return true;
    return refuse_in_context(parser);
}
