#include "targets/postgres/log/publication.h"

#include "targets/postgres/log/survey.h"

#define FIRST_VERSION_WITH_GENERATED_COLUMNS 180000

/*
 * The lock that publishing takes keeps no writer out. But DDL waits for it, and writers for the
 * DDL. The limit is above the second after which autovacuum gives way.
 */
static const char limit_waits_sql[] = "SET LOCAL lock_timeout = '2s'";

/* No row if it is not there. Only newer servers have the column pubgencols. */
static const char has_options_sql[] =
    "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot"
    " AND coalesce(to_jsonb(p) ->> 'pubgencols', 's') = 's' FROM pg_publication p WHERE pubname = "
    "$1";

static const char unwanted_sql[] =
    "SELECT string_agg(format('ONLY %I.%I', nspname, relname), ', ') FROM " TABLES
    " JOIN pg_publication_rel ON prrelid = c.oid JOIN pg_publication p ON p.oid = prpubid"
    " WHERE pubname = $1 AND (nspname != $2 OR relname != ALL ($3::name[])"
    " OR prqual IS NOT NULL OR prattrs IS NOT NULL)";

/* One transaction that changes the publication. */
struct revision {
    struct schema *schema;
    struct link *link;
    const char *name;
    struct arena arena;
};

static bool begin(struct revision *self, struct schema *schema, const char *name,
                  struct lade_error *err)
{
    *self = (struct revision){ .schema = schema, .link = &schema->link, .name = name };
    return link_begin(self->link, LINK_WRITES, self->link->standing, err) &&
           link_run(self->link, limit_waits_sql, NONE, err);
}

static bool finish(struct revision *self, bool ok, struct lade_error *err)
{
    ok = ok && link_run(self->link, "COMMIT", NONE, err);
    link_end(self->link);
    arena_free(&self->arena);
    return ok || error_add_place(err, "publication \"%s\"", self->name);
}

static bool run(struct revision *self, const char *verb, const char *clause, const char *operand,
                struct lade_error *err)
{
    const char *sql = arena_printf(&self->arena, "%s PUBLICATION %s %s %s", verb,
                                   quoted_name(&self->arena, self->name), clause, operand);

    return link_run(self->link, sql, NONE, err);
}

/*
 * lade reads no generated column. But where they can be published, a table with REPLICA IDENTITY
 * FULL takes no UPDATE unless they are.
 */
static const char *options_of(struct revision *self)
{
    const bool publishes_generated =
        PQserverVersion(self->link->server) >= FIRST_VERSION_WITH_GENERATED_COLUMNS;

    return arena_printf(
        &self->arena,
        "(publish = 'insert, update, delete, truncate', publish_via_partition_root = true%s)",
        publishes_generated ? ", publish_generated_columns = stored" : "");
}

static bool provide(struct revision *self, bool may_create, struct lade_error *err)
{
    const char *has_options;

    if (!link_string(self->link, has_options_sql, PASS(self->name), &self->arena, &has_options,
                     err))
        return false;
    if (has_options)
        return *has_options == 't' || run(self, "ALTER", "SET", options_of(self), err);
    if (may_create)
        return run(self, "CREATE", "WITH", options_of(self), err);
    return error_set(err, ERROR_NOT_FOUND,
                     "the publication is gone, and the log since then cannot be read");
}

static bool drop_unwanted(struct revision *self, const struct names *tables, struct lade_error *err)
{
    struct buffer wanted = { 0 };
    const char *unwanted;

    for (size_t i = 0; i < tables->count; i++)
        array_add(&wanted, tables->items[i]);
    if (!link_string(self->link, unwanted_sql,
                     PASS(self->name, self->schema->name, array_finish(&wanted, &self->arena)),
                     &self->arena, &unwanted, err))
        return false;
    return !unwanted || run(self, "ALTER", "DROP TABLE", unwanted, err);
}

/* Now that they are locked, nobody can take an identity away before the commit. */
static bool check_harmless(struct revision *self, const struct names *tables,
                           struct lade_error *err)
{
    struct surveyed_table *surveyed;

    if (!survey_tables(self->schema, self->name, tables, &self->arena, &surveyed, err))
        return false;
    for (size_t i = 0; i < tables->count; i++)
        if (publishing_breaks_writes(&surveyed[i]))
            return error_set(err, ERROR_ABORTED,
                             "another session has changed the replica identity of table \"%s\"",
                             tables->items[i]);
    return true;
}

static bool add_missing(struct revision *self, const struct names *tables, struct lade_error *err)
{
    struct names missing = { 0 }, operands = { 0 };
    struct surveyed_table *surveyed;

    if (!survey_tables(self->schema, self->name, tables, &self->arena, &surveyed, err))
        return false;
    for (size_t i = 0; i < tables->count; i++) {
        if (surveyed[i].is_listed)
            continue;
        const char *operand = arena_printf(&self->arena, "ONLY %s", surveyed[i].own.sql);

        *LIST_PUSH(&self->arena, &missing) = tables->items[i];
        *LIST_PUSH(&self->arena, &operands) = operand;
    }
    if (!missing.count)
        return true;
    if (run(self, "ALTER", "ADD TABLE", sql_join(&operands, ", ", &self->arena), err))
        return check_harmless(self, &missing, err);
    if (strcmp(self->link->state, UNDEFINED_TABLE) == 0)
        err->code = ERROR_ABORTED;
    return false;
}

bool publication_set_tables(struct schema *schema, const char *name, const struct names *tables,
                            bool may_create, struct lade_error *err)
{
    struct revision self;
    bool ok = begin(&self, schema, name, err);

    ok = ok && provide(&self, may_create, err);
    ok = ok && drop_unwanted(&self, tables, err);
    ok = ok && add_missing(&self, tables, err);
    return finish(&self, ok, err);
}

bool publication_remove_table(struct schema *schema, const char *name, const char *table,
                              struct lade_error *err)
{
    struct revision self;
    bool ok = begin(&self, schema, name, err);

    ok = ok && run(&self, "ALTER", "DROP TABLE ONLY", table, err);
    return finish(&self, ok, err);
}

/* IF EXISTS would fail where the session may not write, even with nothing to drop. */
bool publication_drop(struct schema *schema, const char *name, struct lade_error *err)
{
    struct revision self;
    const char *found = NULL;
    bool ok = begin(&self, schema, name, err);

    ok = ok && link_string(self.link, has_options_sql, PASS(name), &self.arena, &found, err);
    ok = ok && (!found || run(&self, "DROP", "", "", err));
    return finish(&self, ok, err);
}
