/* The reader's part for what is logged as SQL: the bounds of transactions, XA and DDL. */
#include "targets/mysql/binlog/reader.h"
#include "targets/mysql/binlog/statement.h"

#define XA_REASON "an XA transaction has changed it"

/* A name without a table stands for all of its database. */
static bool names_table(const struct followed *followed, struct qualified_name name,
                        struct qualified_name table)
{
    return followed_is_name(followed, text_of(name.database), table.database) &&
           (!name.table || followed_is_name(followed, text_of(name.table), table.table));
}

static void notify_named(struct binlog_reader *reader, struct qualified_name name,
                         enum log_event_kind kind, const char *reason)
{
    const struct followed *followed = &reader->followed;

    for (size_t i = 0; i < followed->table_count; i++)
        if (names_table(followed, name,
                        (struct qualified_name){ followed->database, followed->tables[i].name }))
            reader_notify(reader, kind, i, reason);
}

static void lose_children(struct binlog_reader *reader, struct qualified_name name,
                          const char *reason)
{
    const struct cascades *cascades = &reader->followed.cascades;

    for (size_t i = 0; i < cascades->count; i++)
        if (names_table(&reader->followed, name, cascades->items[i].parent))
            reader_notify(reader, LOG_GAP, cascades->items[i].child, reason);
}

/* The cascades are those of one moment, and hold only between two changes of their parents. */
static void read_ddl(struct binlog_reader *reader, const struct logged_statement *statement)
{
    for (size_t i = 0; i < statement->tables.count; i++) {
        const struct qualified_name name = statement->tables.items[i];

        notify_named(reader, name, LOG_REDEFINITION, "a statement in the source has redefined it");
        lose_children(reader, name, "a table whose changes cascade to it has been redefined");
    }
}

static void read_truncate(struct binlog_reader *reader, const struct event *event,
                          struct qualified_name name)
{
    if (event->flags & EVENT_USES_TEMPORARY_TABLE)
        notify_named(reader, name, LOG_GAP, "it, or a temporary table of its name, was emptied");
    else
        notify_named(reader, name, LOG_TRUNCATE, NULL);
}

/* Through triggers, views and functions it may reach tables that it does not name. */
static void read_dml(struct binlog_reader *reader, const struct query_event *query)
{
    static const char reason[] =
        "a session has changed rows while its binlog_format was not ROW, perhaps of this table";
    struct cursor databases = { .rest = query->changed_databases };

    /* A single empty name says that they are not known. */
    if (databases.rest.length <= 1)
        reader_lose_all(reader, reason);
    while (databases.rest.length) {
        const struct qualified_name all = { .database = cursor_string(&databases).bytes };

        notify_named(reader, all, LOG_GAP, reason);
        lose_children(reader, all, reason);
    }
}

static struct prepared **find_prepared(struct binlog_reader *reader, const char *xid)
{
    struct prepared **link = &reader->prepared;

    while (*link && strcmp((*link)->xid, xid) != 0)
        link = &(*link)->next;
    return link;
}

static void forget_prepared(struct prepared **link)
{
    struct prepared *prepared = *link;

    if (!prepared)
        return;
    *link = prepared->next;
    free(prepared->xid);
    free(prepared);
}

void queries_free(struct binlog_reader *reader)
{
    while (reader->prepared)
        forget_prepared(&reader->prepared);
}

static void remember_prepared(struct binlog_reader *reader, const char *xid)
{
    const size_t count = reader->followed.table_count;
    struct prepared *prepared = memory_new(sizeof *prepared + count * sizeof(bool));

    forget_prepared(find_prepared(reader, xid));
    prepared->xid = memory_copy_string(xid);
    for (size_t i = 0; i < count; i++)
        prepared->changes[i] = reader->marks[i].changed_in == reader->transaction.number;
    prepared->next = reader->prepared;
    reader->prepared = prepared;
}

static void commit_prepared(struct binlog_reader *reader, const char *xid)
{
    struct prepared **link = find_prepared(reader, xid);

    if (!*link) {
        reader_lose_all(reader, "an XA transaction that was prepared earlier may have changed it");
        return;
    }
    for (size_t i = 0; i < reader->followed.table_count; i++)
        if ((*link)->changes[i])
            reader_notify(reader, LOG_GAP, i, XA_REASON);
    forget_prepared(link);
}

/* Only here does MySQL say that a transaction commits in one phase. XA END has just come. */
bool queries_read_xa_prepare(struct binlog_reader *reader, const struct event *event,
                             struct lade_error *err)
{
    if (!event->body.length)
        return reader_refuse_damaged(event, err);
    if (event->body.bytes[0]) {
        reader->transaction.is_xa = false;
        reader_lose_changed(reader, XA_REASON);
        forget_prepared(&reader->prepared);
    }
    reader->owes_commit = true;
    return true;
}

static void apply(struct binlog_reader *reader, const struct event *event,
                  const struct query_event *query, const struct logged_statement *statement,
                  struct arena *arena)
{
    struct source_transaction *transaction = &reader->transaction;
    const enum query_kind kind = statement->kind;

    switch (kind) {
    case QUERY_BEGIN:
    case QUERY_XA_START:
        transaction->state = IN_BEGIN;
        transaction->is_xa = kind == QUERY_XA_START;
        break;
    case QUERY_XA_END:
        remember_prepared(reader, arena_text(arena, statement->xid).bytes);
        break;
    case QUERY_XA_COMMIT:
        commit_prepared(reader, arena_text(arena, statement->xid).bytes);
        break;
    case QUERY_XA_ROLLBACK:
        forget_prepared(find_prepared(reader, arena_text(arena, statement->xid).bytes));
        break;
    case QUERY_ROLLBACK:
    case QUERY_ROLLBACK_TO:
        reader_lose_changed(reader, "a transaction has rolled back changes that were logged");
        break;
    case QUERY_TRUNCATE:
        read_truncate(reader, event, statement->tables.items[0]);
        break;
    case QUERY_DDL:
        read_ddl(reader, statement);
        break;
    case QUERY_DML:
        read_dml(reader, query);
        break;
    case QUERY_COMMIT:
    case QUERY_HARMLESS:
        break;
    }
    reader->owes_commit =
        transaction->state == IN_STATEMENT || kind == QUERY_COMMIT || kind == QUERY_ROLLBACK;
}

/* The SQL is in the character set of its session. *sql loses its bytes if lade cannot read that. */
static bool convert_sql(struct binlog_reader *reader, unsigned collation, struct arena *arena,
                        struct text *sql, struct lade_error *err)
{
    struct followed *followed = &reader->followed;
    struct my_link link = { followed->address, .standing = reader->cancel };
    const struct charset *charset;

    if (is_ascii(*sql))
        return true;
    const char *name = charsets_name_of(&followed->charsets, collation);

    if (!name || !charset_is_supported(name)) {
        *sql = (struct text){ 0 };
        return true;
    }
    const bool ok =
        charsets_load(&followed->charsets, &link, name, &followed->arena, &charset, err);

    my_close(&link);
    if (ok)
        charset_convert(charset, *sql, arena, sql);
    return ok;
}

static bool read_statement(struct binlog_reader *reader, const struct event *event,
                           const struct query_event *query, struct arena *arena,
                           struct lade_error *err)
{
    struct sql_lexer lexer = { query->sql, query->sql_mode,
                               .is_mariadb = reader->followed.is_mariadb };
    struct logged_statement statement = { .kind = QUERY_DML };

    /* MySQL logs this for each transaction. */
    if (text_equal(query->sql, TEXT("BEGIN")))
        statement.kind = QUERY_BEGIN;
    else if (!convert_sql(reader, query->collation, arena, &lexer.rest, err))
        return false;
    else if (lexer.rest.bytes)
        statement = statement_classify(lexer, arena_text(arena, query->database).bytes, arena);
    apply(reader, event, query, &statement, arena);
    return true;
}

bool queries_read(struct binlog_reader *reader, const struct event *event, struct lade_error *err)
{
    struct buffer *inflated = &reader->rows.inflated;
    struct arena arena = { 0 };
    struct query_event query;

    if (!event_parse_query(event, &query))
        return reader_refuse_damaged(event, err);
    if (query.is_compressed) {
        if (!binlog_inflate(query.sql, inflated))
            return reader_refuse_damaged(event, err);
        query.sql = buffer_text(inflated);
    }
    const bool ok = read_statement(reader, event, &query, &arena, err);

    arena_free(&arena);
    return ok;
}
