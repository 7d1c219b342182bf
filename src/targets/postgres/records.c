/* The lade_* tables: their format, the rights to them, and the labels and positions in them. */
#include <inttypes.h>
#include <stdio.h>

#include "targets/postgres/schema.h"

#define FORMAT_VERSION 1
#define NO_RIGHT "42501"
#define RECORD_TABLES                                                                              \
    "@lade_format, @lade_tables, @lade_labels, @lade_files, @lade_positions, @lade_tombstones"

static const char definitions[] =
    "CREATE TABLE @lade_format (version integer PRIMARY KEY);\n"
    "INSERT INTO @lade_format VALUES (1);\n"
    "CREATE TABLE @lade_tables (name text PRIMARY KEY, definition text NOT NULL);\n"
    "CREATE TABLE @lade_labels (label text PRIMARY KEY, attempt text, digest text, finished_at "
    "bigint,\n"
    "    loaded bigint, filtered bigint, unselected bigint, altered bigint, files bigint);\n"
    "CREATE TABLE @lade_files (table_name text, url bytea, version text NOT NULL, size bigint NOT "
    "NULL,\n"
    "    rows bigint NOT NULL, label text, loaded_at bigint NOT NULL, source_column text,\n"
    "    is_undoable boolean NOT NULL, PRIMARY KEY (table_name, url));\n"
    "CREATE TABLE @lade_positions (table_name text, name text, value bigint NOT NULL,\n"
    "    PRIMARY KEY (table_name, name));\n"
    "CREATE TABLE @lade_tombstones (table_name text, key text[], sequence text NOT NULL,\n"
    "    PRIMARY KEY (table_name, key));\n";

bool records_look(struct schema *schema, struct lade_error *err)
{
    static const char look[] = "SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                               "WHERE nspname = $1 AND relname = 'lade_format'";
    PGresult *result;

    if (schema->has_records)
        return true;
    if (!schema_query(schema, look, PASS(schema->name), &result, err))
        return false;
    bool exists = PQntuples(result);

    PQclear(result);
    if (!exists)
        return true;
    if (!schema_query(schema, "SELECT max(version) FROM @lade_format", NONE, &result, err))
        return false;
    int64_t version = cell_number(result, 0, 0);

    PQclear(result);
    schema->has_records = version <= FORMAT_VERSION;
    if (schema->has_records)
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "schema \"%s\" has format version %" PRId64 ", which is newer than this program's %d",
              schema->name, version, FORMAT_VERSION);
    return error_hint(err, "Use a newer lade.");
}

bool hint_grants(struct schema *schema, const char *table, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct buffer sql = { 0 };

    if (!schema->link.server || strcmp(schema->link.state, NO_RIGHT) != 0)
        return false;
    const char *role = quoted_name(&arena, PQuser(schema->link.server));

    if (!schema->has_records && schema->link.in_transaction) {
        buffer_printf(&sql, "CREATE SCHEMA IF NOT EXISTS %s;\n", schema->quoted);
        schema_expand(schema, definitions, &sql);
    }
    buffer_printf(&sql, "GRANT USAGE ON SCHEMA %s TO %s;\nGRANT SELECT, INSERT, UPDATE, DELETE ON ",
                  schema->quoted, role);
    if (table)
        buffer_add_string(&sql, schema_qualify(schema, table, &arena));
    else
        schema_expand(schema, RECORD_TABLES, &sql);
    buffer_printf(&sql, " TO %s;\n", role);
    snprintf(err->excerpt, sizeof err->excerpt, "%s", buffer_string(&sql));
    buffer_free(&sql);
    arena_free(&arena);
    return error_hint(err, "Ask an administrator of the server to run the SQL above.%s",
                      table ? " To add rows, INSERT is enough." : "");
}

/* CREATE SCHEMA IF NOT EXISTS would demand the right to create one that is there. */
static bool create_schema_if_absent(struct schema *schema, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *found;
    bool ok = link_string(&schema->link, "SELECT 1 FROM pg_namespace WHERE nspname = $1",
                          PASS(schema->name), &arena, &found, err) &&
              (found ||
               link_run(&schema->link, arena_printf(&arena, "CREATE SCHEMA %s", schema->quoted),
                        NONE, err) ||
               hint_grants(schema, NULL, err));

    arena_free(&arena);
    return ok;
}

bool records_create(struct schema *schema, struct lade_error *err)
{
    if (!records_look(schema, err))
        return false;
    if (schema->has_records)
        return true;
    /* Another process may be at it too. */
    bool ok = link_begin(&schema->link, "ISOLATION LEVEL READ COMMITTED", NULL, err) &&
              postgres_hold_records(&schema->txn, "", err) && records_look(schema, err) &&
              (schema->has_records || (create_schema_if_absent(schema, err) &&
                                       schema_query(schema, definitions, NONE, NULL, err))) &&
              link_run(&schema->link, "COMMIT", NONE, err);

    link_end(&schema->link);
    return schema->has_records = ok;
}

bool postgres_hold_records(struct txn *txn, const char *table, struct lade_error *err)
{
    return schema_query(
        schema_of(txn),
        "SELECT pg_advisory_xact_lock(hashtextextended('lade ' || $1 || '.' || $2, 0))",
        PASS(schema_of(txn)->name, table), NULL, err);
}

bool postgres_find_label(struct target *target, const char *label, struct arena *arena,
                         struct label_record *out, struct lade_error *err)
{
    static const char find[] =
        "SELECT attempt, digest, finished_at, loaded, filtered, unselected, altered, files"
        " FROM @lade_labels WHERE label = $1";
    struct schema *schema = (struct schema *)target;
    PGresult *row = NULL;

    *out = (struct label_record){ 0 };
    if (!records_look(schema, err) ||
        (schema->has_records && !schema_query(schema, find, PASS(label), &row, err)))
        return false;
    if (PQntuples(row))
        *out = (struct label_record){
            .label = arena_string(arena, label),
            .attempt = arena_string(arena, cell_string(row, 0, 0)),
            .digest = arena_string(arena, cell_string(row, 0, 1)),
            .finished_at = cell_number(row, 0, 2),
            .counts = { (uint64_t)cell_number(row, 0, 3), (uint64_t)cell_number(row, 0, 4),
                        (uint64_t)cell_number(row, 0, 5), (uint64_t)cell_number(row, 0, 6) },
            .files = (uint64_t)cell_number(row, 0, 7),
        };
    PQclear(row);
    return true;
}

/* It waits for another transaction that has claimed the label, wherever that runs. */
bool postgres_claim_label(struct txn *txn, const struct label_record *record,
                          struct lade_error *err)
{
    static const char claim[] = "INSERT INTO @lade_labels (label, attempt, digest) VALUES ($1, $2, "
                                "$3) ON CONFLICT DO NOTHING RETURNING 1";
    PGresult *result;

    if (!schema_query(schema_of(txn), claim, PASS(record->label, record->attempt, record->digest),
                      &result, err))
        return false;
    bool is_claimed = PQntuples(result);

    PQclear(result);
    return is_claimed || error_label_used(err, record->label);
}

bool postgres_finish_label(struct txn *txn, const struct label_record *record,
                           struct lade_error *err)
{
    const struct row_counts *counts = &record->counts;
    struct arena arena = { 0 };
    const char *numbers = arena_printf(
        &arena, "{%" PRId64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "}",
        record->finished_at, counts->loaded, counts->filtered, counts->unselected, counts->altered,
        record->files);
    bool ok = schema_query(
        schema_of(txn),
        "UPDATE @lade_labels SET finished_at = n[1], loaded = n[2], filtered = n[3], unselected = "
        "n[4],"
        " altered = n[5], files = n[6] FROM (SELECT $2::bigint[]) given (n) WHERE label = $1",
        PASS(record->label, numbers), NULL, err);

    arena_free(&arena);
    return ok;
}

bool postgres_forget_labels(struct txn *txn, const char *label, struct lade_error *err)
{
    return schema_query(schema_of(txn),
                        "DELETE FROM @lade_labels WHERE $1::text IS NULL OR label = $1",
                        PASS(label), NULL, err);
}

bool postgres_find_position(struct target *target, const char *table, const char *name,
                            int64_t *value, struct lade_error *err)
{
    static const char find[] =
        "SELECT value FROM @lade_positions WHERE table_name = $1 AND name = $2";
    struct schema *schema = (struct schema *)target;
    PGresult *row = NULL;

    if (!records_look(schema, err) ||
        (schema->has_records && !schema_query(schema, find, PASS(table, name), &row, err)))
        return false;
    if (PQntuples(row))
        *value = cell_number(row, 0, 0);
    PQclear(row);
    return true;
}

bool postgres_set_position(struct txn *txn, const char *table, const char *name, int64_t value,
                           struct lade_error *err)
{
    static const char set[] = "INSERT INTO @lade_positions VALUES ($1, $2, $3) ON CONFLICT "
                              "(table_name, name) DO UPDATE SET value = $3";
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, value);
    return schema_query(schema_of(txn), set, PASS(table, name, digits), NULL, err);
}
