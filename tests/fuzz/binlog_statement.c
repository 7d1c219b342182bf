/* SQL in a binary log, in each mode. DDL must name a table, and a comment must change nothing. */
#include "targets/mysql/binlog/statement.h"
#include "tests/fuzz/fuzz.h"

#include "base/buffer.h"

static void check(struct sql_lexer lexer, struct text commented, struct arena *arena)
{
    const struct logged_statement plain = statement_classify(lexer, "db", arena);

    lexer.rest = commented;
    const struct logged_statement again = statement_classify(lexer, "db", arena);

    REQUIRE(plain.kind == again.kind && plain.tables.count == again.tables.count);
    REQUIRE(plain.kind != QUERY_DDL || plain.tables.count > 0);
    REQUIRE(plain.kind != QUERY_TRUNCATE || (plain.tables.count == 1 && plain.tables.items->table));
    for (size_t i = 0; i < plain.tables.count; i++)
        REQUIRE(strcmp(plain.tables.items[i].database, again.tables.items[i].database) == 0);
}

void fuzz(struct text input, struct arena *arena)
{
    static const uint64_t modes[] = { 0, MODE_ANSI_QUOTES | MODE_MSSQL, MODE_NO_BACKSLASH_ESCAPES };
    struct buffer commented = { 0 };

    buffer_add_string(&commented, "/* DROP TABLE `t */ # '\n");
    buffer_add(&commented, input);
    for (size_t i = 0; i < 2 * COUNT(modes); i++)
        check((struct sql_lexer){ input, modes[i / 2], .is_mariadb = i % 2 },
              buffer_text(&commented), arena);
    buffer_free(&commented);
}
