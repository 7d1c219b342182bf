#include "targets/postgres/postgres.h"

#include "targets/database_url.h"
#include "targets/postgres/copier.h"
#include "targets/postgres/custom_types.h"
#include "targets/postgres/dependents.h"
#include "targets/postgres/log/log.h"
#include "targets/postgres/types.h"
#include "targets/sql/records.h"

bool schema_run_verbatim(struct schema *schema, const char *sql, struct parameters parameters,
                         PGresult **out, struct lade_error *err)
{
    return (!schema->copying || copier_flush(schema->copying, err)) &&
           link_query(&schema->link, sql, parameters, out, err);
}

void schema_expand(const struct schema *schema, const char *sql, struct buffer *out)
{
    for (; *sql; sql++) {
        if (*sql == '@')
            buffer_printf(out, "%s.", schema->quoted);
        else
            buffer_add_char(out, *sql);
    }
}

bool schema_query(struct schema *schema, const char *sql, struct parameters parameters,
                  PGresult **out, struct lade_error *err)
{
    struct buffer full = { 0 };

    schema_expand(schema, sql, &full);
    bool ok = schema_run_verbatim(schema, buffer_string(&full), parameters, out, err) ||
              hint_grants(schema, NULL, err);

    buffer_free(&full);
    return ok;
}

bool schema_string(struct schema *schema, const char *sql, struct parameters parameters,
                   struct arena *arena, const char **out, struct lade_error *err)
{
    return (!schema->copying || copier_flush(schema->copying, err)) &&
           link_string(&schema->link, sql, parameters, arena, out, err);
}

const char *schema_qualify(const struct schema *schema, const char *table, struct arena *arena)
{
    return arena_printf(arena, "%s.%s", schema->quoted, quoted_name(arena, table));
}

static void end_transaction(struct txn *txn)
{
    link_end(&schema_of(txn)->link);
}

/* The commit must be durable. */
static bool begin(struct target *target, const struct cancel *cancel, struct txn **out,
                  struct lade_error *err)
{
    static const char durably[] = "SELECT set_config('synchronous_commit', 'local', true)"
                                  " WHERE current_setting('synchronous_commit') = 'off'";
    struct schema *self = (struct schema *)target;

    if (!records_create(self, cancel, err) || !link_begin(&self->link, LINK_WRITES, cancel, err) ||
        !link_run(&self->link, durably, NONE, err)) {
        link_end(&self->link);
        return false;
    }
    *out = &self->txn;
    return true;
}

static bool defer_constraints(struct txn *txn, struct lade_error *err)
{
    return schema_run_verbatim(schema_of(txn), "SET CONSTRAINTS ALL DEFERRED", NONE, NULL, err);
}

static bool commit(struct txn *txn, struct lade_error *err)
{
    struct link *link = &schema_of(txn)->link;

    /* In a transaction that has failed, COMMIT rolls back and calls that a success. */
    if (PQtransactionStatus(link->server) == PQTRANS_INERROR)
        return error_set(err, ERROR_IO, "PostgreSQL has given up on the transaction");
    return link_run(link, "COMMIT", NONE, err);
}

static void close_target(struct target *target)
{
    struct schema *self = (struct schema *)target;

    postgres_end_snapshot(target);
    link_close(&self->link);
    arena_free(&self->arena);
    free(self);
}

/* A slash in a password ends the login early. libpq then takes the password for a port, and says
 * so. */
static bool has_misread_login(const PQconninfoOption *options)
{
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val && strcmp(option->keyword, "port") == 0)
            return option->val[strspn(option->val, "0123456789, ")] != '\0';
    return false;
}

bool postgres_resolve(const char *address, const struct target_binding *binding,
                      struct arena *arena, const char **out, struct lade_error *err)
{
    const char *whole = binding->url, *schema = server_url_take(&whole, "schema", arena);
    PQconninfoOption *options = PQconninfoParse(whole, NULL);
    bool is_valid = options && !has_misread_login(options);
    struct buffer url = { 0 };

    PQconninfoFree(options);
    /* libpq's own message would repeat the URL, password and all. */
    if (!is_valid) {
        error_set(err, ERROR_REFUSED, "the target's URL is not one that libpq takes");
        return error_hint(err, "Write postgresql://USER@HOST:PORT/DATABASE?sslmode=..., and "
                               "percent-encode special characters.");
    }
    if (schema && binding->schema && strcmp(schema, binding->schema) != 0)
        return error_set(err, ERROR_REFUSED,
                         "the URL and the property \"schema\" name two schemas");
    if (!schema)
        schema = binding->schema     ? binding->schema
                 : binding->database ? binding->database
                                     : "public";
    if (!*schema)
        return error_set(err, ERROR_REFUSED, "the name of the schema is empty");
    if (!check_name(schema, err))
        return false;
    buffer_printf(&url, "%s#", whole + (address - binding->url));
    buffer_add_hex(&url, schema, strlen(schema));
    *out = buffer_finish(&url, arena).bytes;
    return true;
}

/* A source whose schema is misspelt would seem to have no tables. */
static bool check_exists(struct schema *self, struct lade_error *err)
{
    static const char look[] = "SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname = $1";
    const char *found;

    if (!schema_string(self, look, PASS(self->name), &self->arena, &found, err))
        return false;
    return found ||
           error_set(err, ERROR_NOT_FOUND, "PostgreSQL has no schema \"%s\" there", self->name);
}

static bool open_schema(const char *address, bool is_source, const struct cancel *cancel,
                        struct target **out, struct lade_error *err)
{
    static const struct target_methods target_methods = {
        .list_tables = postgres_list_tables,
        .list_views = postgres_list_views,
        .find_table = postgres_find_table,
        .hint_table = postgres_hint_table,
        .declare_type = declaration_of,
        .choose_type = postgres_choose_type,
        .check_name = check_name,
        .list_uncarried = postgres_list_uncarried,
        .list_referrers = postgres_list_referrers,
        .check_alter = postgres_check_alter,
        .check_removal = postgres_check_removal,
        .check_write = postgres_check_write,
        .check_delete = postgres_check_delete,
        .scan = postgres_scan,
        .begin_snapshot = postgres_begin_snapshot,
        .end_snapshot = postgres_end_snapshot,
        .query = postgres_query,
        .execute = postgres_execute,
        .begin = begin,
        .close = close_target,
    };
    static const struct txn_methods txn_methods = {
        .hold_table = postgres_hold_table,
        .create_table = postgres_create_table,
        .create_bare_table = postgres_create_bare_table,
        .index_table = postgres_index_table,
        .drop_table = postgres_drop_table,
        .truncate_table = postgres_truncate_table,
        .alter_table = postgres_alter_table,
        .delete_rows = postgres_delete_rows,
        .write = postgres_write,
        .execute = postgres_execute_within,
        .commit = commit,
        .close = end_transaction,
        .defer_foreign_keys = defer_constraints,
        .deferred = &postgres_deferred_methods,
    };
    struct schema *self = memory_new(sizeof *self);
    const char *mark = strrchr(address, '#');

    self->is_source = is_source;
    self->base.base.methods = &target_methods;
    self->base.base.records = &sql_record_methods;
    self->base.base.log = &postgres_log_methods;
    self->base.driver = &postgres_driver;
    self->txn = (struct txn){ &txn_methods, &self->base.base };
    self->name = decode_schema(mark + 1, &self->arena);
    self->quoted = quoted_name(&self->arena, self->name);
    self->link.standing = cancel;
    self->link.url =
        arena_printf(&self->arena, "postgresql://%.*s", (int)(mark - address), address);
    if ((is_source && !check_exists(self, err)) || !records_look(self, err)) {
        close_target(&self->base.base);
        return false;
    }
    self->database = arena_string(&self->arena, PQdb(self->link.server));
    *out = &self->base.base;
    return true;
}

bool postgres_open(const char *address, bool create, const struct cancel *cancel,
                   struct target **out, struct lade_error *err)
{
    /* A database that is only read needs nothing of lade's, so the first write creates that. */
    (void)create;
    return open_schema(address, false, cancel, out, err);
}

bool postgres_open_source(const char *address, const struct cancel *cancel, struct target **out,
                          struct lade_error *err)
{
    return open_schema(address, true, cancel, out, err);
}
