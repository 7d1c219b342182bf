#include "targets/mysql/binlog/statement.h"

#include "base/memory.h"

struct classifier {
    struct sql_lexer lexer;
    const char *database;
    struct arena *arena;
    struct logged_statement statement;
};

static bool take(struct classifier *self, const char *word)
{
    return sql_accept(&self->lexer, word);
}

static bool take_either(struct classifier *self, const char *one, const char *other)
{
    return take(self, one) || take(self, other);
}

static void skip_if_exists(struct classifier *self)
{
    if (!take(self, "IF"))
        return;
    take(self, "NOT");
    take(self, "EXISTS");
}

static bool add_table(struct classifier *self)
{
    struct qualified_name name;

    skip_if_exists(self);
    if (!sql_take_table(&self->lexer, self->database, self->arena, &name))
        return false;
    *LIST_PUSH(self->arena, &self->statement.tables) = name;
    return true;
}

static bool add_database(struct classifier *self)
{
    skip_if_exists(self);
    const char *name = sql_take_name(&self->lexer, self->arena);

    if (name)
        *LIST_PUSH(self->arena, &self->statement.tables) = (struct qualified_name){ name, NULL };
    return name != NULL;
}

static enum query_kind ddl_if(bool is_understood)
{
    return is_understood ? QUERY_DDL : QUERY_DML;
}

static enum query_kind classify_index(struct classifier *self)
{
    return ddl_if(sql_seek(&self->lexer, "ON") && add_table(self));
}

/* A CREATE TABLE that replaces nothing changes no table that was there. */
static enum query_kind classify_create(struct classifier *self)
{
    const bool replaces = take(self, "OR") && take(self, "REPLACE");

    if (replaces && take_either(self, "TABLE", "SEQUENCE"))
        return ddl_if(add_table(self));
    if (replaces && take_either(self, "DATABASE", "SCHEMA"))
        return ddl_if(add_database(self));
    take_either(self, "UNIQUE", "FULLTEXT");
    take_either(self, "SPATIAL", "VECTOR");
    return take(self, "INDEX") ? classify_index(self) : QUERY_HARMLESS;
}

static enum query_kind classify_drop(struct classifier *self)
{
    if (take_either(self, "DATABASE", "SCHEMA"))
        return ddl_if(add_database(self));
    if (take(self, "INDEX"))
        return classify_index(self);
    if (!take_either(self, "TABLE", "TABLES"))
        return QUERY_HARMLESS;
    do {
        if (!add_table(self))
            return QUERY_DML;
    } while (take(self, ","));
    return QUERY_DDL;
}

/* A further table is its new name, or one that a partition is exchanged with or converted to. */
static enum query_kind classify_alter(struct classifier *self)
{
    while (take_either(self, "ONLINE", "IGNORE"))
        continue;
    if (!take(self, "TABLE"))
        return QUERY_HARMLESS;
    if (!add_table(self))
        return QUERY_DML;
    while (self->lexer.kind != SQL_END) {
        if (take(self, "TABLE")) {
            add_table(self);
        } else if (!take(self, "RENAME")) {
            sql_advance(&self->lexer);
        } else if (!take(self, "COLUMN") && !take_either(self, "INDEX", "KEY")) {
            take_either(self, "TO", "AS");
            take(self, "=");
            add_table(self);
        }
    }
    return QUERY_DDL;
}

static enum query_kind classify_rename(struct classifier *self)
{
    if (!take_either(self, "TABLE", "TABLES"))
        return QUERY_HARMLESS;
    do {
        if (!add_table(self) || !sql_seek(&self->lexer, "TO") || !add_table(self))
            return QUERY_DML;
    } while (take(self, ","));
    return QUERY_DDL;
}

static enum query_kind classify_truncate(struct classifier *self)
{
    take(self, "TABLE");
    return add_table(self) ? QUERY_TRUNCATE : QUERY_DML;
}

static enum query_kind classify_rollback(struct classifier *self)
{
    return sql_seek(&self->lexer, "TO") ? QUERY_ROLLBACK_TO : QUERY_ROLLBACK;
}

static enum query_kind classify_xa(struct classifier *self)
{
    self->statement.xid = text_trim(self->lexer.rest);
    if (take(self, "START"))
        return QUERY_XA_START;
    if (take(self, "END"))
        return QUERY_XA_END;
    if (take(self, "COMMIT"))
        return QUERY_XA_COMMIT;
    return take(self, "ROLLBACK") ? QUERY_XA_ROLLBACK : QUERY_DML;
}

/* Hosted servers log their heartbeats so. A table of the schema "mysql" can have no trigger. */
static enum query_kind classify_write(struct classifier *self)
{
    struct qualified_name name;

    if (!take_either(self, "INTO", "FROM") ||
        !sql_take_table(&self->lexer, self->database, self->arena, &name))
        return QUERY_DML;
    const bool is_only_table = !take_either(self, ",", ".");

    return is_only_table && strcmp(name.database, "mysql") == 0 ? QUERY_HARMLESS : QUERY_DML;
}

/* MariaDB also has ANALYZE UPDATE, which runs the statement. */
static enum query_kind classify_analyze(struct classifier *self)
{
    return take_either(self, "TABLE", "TABLES") ? QUERY_HARMLESS : QUERY_DML;
}

static enum query_kind classify(struct classifier *self)
{
    static const struct {
        const char *word;
        enum query_kind kind;
        enum query_kind (*classify_rest)(struct classifier *self);
    } starts[] = {
        { "BEGIN", .kind = QUERY_BEGIN },
        { "COMMIT", .kind = QUERY_COMMIT },
        { "ROLLBACK", .classify_rest = classify_rollback },
        { "XA", .classify_rest = classify_xa },
        { "CREATE", .classify_rest = classify_create },
        { "ALTER", .classify_rest = classify_alter },
        { "DROP", .classify_rest = classify_drop },
        { "RENAME", .classify_rest = classify_rename },
        { "TRUNCATE", .classify_rest = classify_truncate },
        { "INSERT", .classify_rest = classify_write },
        { "REPLACE", .classify_rest = classify_write },
        { "DELETE", .classify_rest = classify_write },
        { "ANALYZE", .classify_rest = classify_analyze },
        { "SAVEPOINT", .kind = QUERY_HARMLESS },
        { "RELEASE", .kind = QUERY_HARMLESS },
        { "GRANT", .kind = QUERY_HARMLESS },
        { "REVOKE", .kind = QUERY_HARMLESS },
        { "FLUSH", .kind = QUERY_HARMLESS },
        { "OPTIMIZE", .kind = QUERY_HARMLESS },
        { "REPAIR", .kind = QUERY_HARMLESS },
        { "INSTALL", .kind = QUERY_HARMLESS },
        { "UNINSTALL", .kind = QUERY_HARMLESS },
    };

    /* Any other SET that is logged sets a password or a role. */
    while (take(self, "SET")) {
        if (!take(self, "STATEMENT"))
            return QUERY_HARMLESS;
        if (!sql_seek(&self->lexer, "FOR"))
            return QUERY_DML;
    }
    for (size_t i = 0; i < COUNT(starts); i++)
        if (take(self, starts[i].word))
            return starts[i].classify_rest ? starts[i].classify_rest(self) : starts[i].kind;
    return self->lexer.kind == SQL_END ? QUERY_HARMLESS : QUERY_DML;
}

struct logged_statement statement_classify(struct sql_lexer lexer, const char *database,
                                           struct arena *arena)
{
    struct classifier self = { .lexer = lexer, .database = database, .arena = arena };

    sql_advance(&self.lexer);
    self.statement.kind = classify(&self);
    return self.statement;
}
