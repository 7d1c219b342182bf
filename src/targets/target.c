#include "targets/target.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/files.h"
#include "brokers/url.h"
#include "targets/database_url.h"
#include "targets/delta/delta.h"
#include "targets/delta/retention.h"
#include "targets/delta/store.h"
#include "targets/dry_run.h"
#include "targets/mysql/mysql.h"
#include "targets/name_rules.h"
#include "targets/postgres/postgres.h"
#include "targets/read_only.h"
#include "targets/sqlite/sqlite.h"

/* Its functions take what follows the prefix. */
struct target_kind {
    const char *prefix, *name;
    unsigned abilities;
    bool (*resolve)(const char *address, const struct target_binding *binding, struct arena *arena,
                    const char **out, struct lade_error *err);
    /* Fails with ERROR_NOT_FOUND if the database is absent and may not be created. */
    bool (*open)(const char *address, bool create, const struct cancel *cancel, struct target **out,
                 struct lade_error *err);
    bool (*destroy)(const char *address, const struct cancel *cancel, struct lade_error *err);
    native_text_reader *read_native_text;
    const char *retention_property;
    const struct name_rules *name_rules;
    /* Optional: in place of open(), for a source. */
    bool (*open_source)(const char *address, const struct cancel *cancel, struct target **out,
                        struct lade_error *err);
    const char *identity_query; /* for a server: which one it is, and which of its databases */
};

static const struct name_rules postgres_names = {
    LONGEST_NAME,
    (const char *const[]){ "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", NULL },
};

static const struct name_rules mysql_names = {
    MY_LONGEST_NAME,
    (const char *const[]){ "db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id", NULL },
};

static bool resolve_path(const char *path, const struct target_binding *binding,
                         struct arena *arena, const char **out, struct lade_error *err)
{
    if (binding->schema)
        return error_set(err, ERROR_REFUSED, "only a PostgreSQL target has a \"schema\"");
    *out = path_within(arena, binding->folder, path);
    return *path || error_set(err, ERROR_REFUSED, "the target's URL has no path");
}

#define OF_SQL_DATABASES                                                                           \
    (ABILITY_MERGE | ABILITY_MANY_TABLES | ABILITY_LARGEINT | ABILITY_ALTER_IN_PLACE |             \
     ABILITY_TWO_PHASES | ABILITY_GROUP_COMMIT)
#define OF_SQLITE                                                                                  \
    (OF_SQL_DATABASES | ABILITY_TRANSACTIONAL_DDL | ABILITY_SCAN_DURING_ALTER |                    \
     ABILITY_NUL_IN_TEXT | ABILITY_INFINITY)
#define OF_POSTGRES                                                                                \
    (OF_SQL_DATABASES | ABILITY_TRANSACTIONAL_DDL | ABILITY_NAN | ABILITY_INFINITY |               \
     ABILITY_PARALLEL_WRITES)
#define OF_MYSQL (OF_SQL_DATABASES | ABILITY_PARALLEL_WRITES | ABILITY_NUL_IN_TEXT)
#define OF_DELTA                                                                                   \
    (ABILITY_TRANSACTIONAL_DDL | ABILITY_NAN | ABILITY_INFINITY | ABILITY_PARALLEL_WRITES |        \
     ABILITY_SHARED_FILES | ABILITY_SCAN_DURING_ALTER | ABILITY_VACUUM | ABILITY_NUL_IN_TEXT)
/* No two servers start in the same microsecond. */
#define POSTGRES_IDENTITY                                                                          \
    "SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()"
/* The upper bits of uuid_short() are the second in which the server started. */
#define MYSQL_IDENTITY                                                                             \
    "SELECT concat_ws(' ', @@hostname, @@port, @@datadir, uuid_short() >> 24, database())"
#define RESOURCE_MARK "?resource="

static const struct target_kind kinds[] = {
    { "sqlite:", "SQLite", OF_SQLITE, resolve_path, sqlite_open, .destroy = sqlite_destroy,
      .open_source = sqlite_open_source },
    { "postgresql://", "PostgreSQL", OF_POSTGRES, postgres_resolve, postgres_open,
      .read_native_text = postgres_read_native_text, .name_rules = &postgres_names,
      .open_source = postgres_open_source, .identity_query = POSTGRES_IDENTITY },
    { "postgres://", "PostgreSQL", OF_POSTGRES, postgres_resolve, postgres_open,
      .read_native_text = postgres_read_native_text, .name_rules = &postgres_names,
      .open_source = postgres_open_source, .identity_query = POSTGRES_IDENTITY },
    { "mysql://", "MySQL", OF_MYSQL, my_resolve, my_open, .name_rules = &mysql_names,
      .read_native_text = my_read_native_text, .identity_query = MYSQL_IDENTITY },
    { "delta:", "Delta", OF_DELTA, delta_resolve, delta_open, .retention_property = RETENTION_KEY },
};

bool hint_url_forms(struct lade_error *err)
{
    return error_hint(err, "Write \"sqlite:PATH\", \"postgresql://USER@HOST/DATABASE\", "
                           "\"mysql://USER@HOST/DATABASE\" or \"delta:PATH\".");
}

/* The messages leave the URL out, since it may hold a password. */
static const struct target_kind *find_kind(const char *url, struct lade_error *err)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_starts_with(text_of(url), text_of(kinds[i].prefix)))
            return &kinds[i];
    error_set(err, ERROR_REFUSED, "the target's URL is of no known kind");
    hint_url_forms(err);
    return NULL;
}

bool target_resolve_url(const struct target_binding *binding, struct arena *arena, const char **out,
                        struct lade_error *err)
{
    const struct target_kind *kind = find_kind(binding->url, err);
    const char *address;

    if (!kind || !kind->resolve(binding->url + strlen(kind->prefix), binding, arena, &address, err))
        return false;
    *out = arena_printf(arena, "%s%s", kind->prefix, address);
    return true;
}

bool target_is_url(const char *word)
{
    struct lade_error unknown;

    return strstr(word, "://") || find_kind(word, &unknown);
}

/* Where postgres_resolve() has added the schema, or NULL. */
static const char *schema_mark(const char *url)
{
    return text_starts_with(text_of(url), TEXT("postgres")) ? strrchr(url, '#') : NULL;
}

const char *target_schema(const char *url, struct arena *arena)
{
    const char *mark = schema_mark(url);

    return mark ? decode_schema(mark + 1, arena) : NULL;
}

const char *target_without_schema(const char *url, struct arena *arena)
{
    const char *mark = schema_mark(url);

    return mark ? arena_text(arena, (struct text){ url, (size_t)(mark - url) }).bytes : url;
}

bool target_check_without_url(const struct target_binding *binding, struct lade_error *err)
{
    return !binding->schema ||
           error_set(err, ERROR_REFUSED, "\"schema\" needs a PostgreSQL \"target\" or \"source\"");
}

bool target_is_in_a_store(const char *url)
{
    return text_starts_with(text_of(url), TEXT("delta:")) &&
           store_is_remote(url + strlen("delta:"));
}

const char *target_url_in_home(const char *path, bool is_absent, struct arena *arena)
{
    return arena_printf(arena, "sqlite:%s.%s", path, is_absent ? "absent" : "sqlite");
}

const char *target_resource(const char *url, struct arena *arena)
{
    const char *mark = target_is_in_a_store(url) ? strstr(url, RESOURCE_MARK) : NULL;

    return mark ? url_decode(arena, text_of(mark + strlen(RESOURCE_MARK)), '+') : NULL;
}

const char *target_with_resource(const char *url, const struct properties *resource,
                                 struct arena *arena)
{
    struct properties storage = { 0 };

    for (size_t i = 0; i < resource->count; i++)
        if (!text_is(text_of(resource->items[i].key), "type"))
            *LIST_PUSH(arena, &storage) = resource->items[i];
    return store_address(arena_text(arena, (struct text){ url, strcspn(url, "?") }).bytes, &storage,
                         arena);
}

static void set_kind(struct target *target, const struct target_kind *kind)
{
    target->kind = kind->name;
    target->abilities = kind->abilities;
    target->read_native_text = kind->read_native_text;
    target->retention_property = kind->retention_property;
}

bool target_open(const char *url, enum target_mode mode, const struct cancel *cancel,
                 struct target **out, struct lade_error *err)
{
    const struct target_kind *kind = find_kind(url, err);
    struct target *target = NULL;

    if (!kind)
        return false;
    if (!kind->open(url + strlen(kind->prefix), mode == TARGET_CREATE, cancel, &target, err) &&
        !(mode == TARGET_DRY_RUN && err->code == ERROR_NOT_FOUND))
        return false;
    *out = mode == TARGET_DRY_RUN ? dry_run_new(target) : target;
    set_kind(*out, kind);
    return true;
}

bool target_open_source(const char *url, const char *name, const struct cancel *cancel,
                        struct target **out, struct lade_error *err)
{
    const struct target_kind *kind = find_kind(url, err);

    if (!kind)
        return false;
    const char *address = url + strlen(kind->prefix);

    if (kind->open_source ? !kind->open_source(address, cancel, out, err)
                          : !kind->open(address, false, cancel, out, err))
        return false;
    set_kind(*out, kind);
    target_make_source(*out, name);
    return true;
}

bool target_query_names(struct target *target, const char *sql, const struct cancel *cancel,
                        struct arena *arena, struct names *out, struct lade_error *err)
{
    struct source *rows = NULL;
    struct batch *batch;
    bool ok = target->methods->query(target, sql, cancel, &rows, err);

    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        for (size_t row = 0; row < batch->rows; row++)
            *LIST_PUSH(arena, out) = arena_text(arena, column_get(batch->columns, row).text).bytes;
        batch_free(batch);
    }
    source_close(rows);
    return ok;
}

bool target_identify(struct target *target, const char *url, const struct cancel *cancel,
                     struct arena *arena, const char **out, struct lade_error *err)
{
    const struct target_kind *kind = find_kind(url, err);
    const char *schema = target_schema(url, arena);
    struct names found = { 0 };
    struct stat file;

    *out = url;
    if (!kind->identity_query && stat(url + strlen(kind->prefix), &file) == 0)
        *out = arena_printf(arena, "%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    if (!kind->identity_query || !target->methods->query)
        return true;
    if (!target_query_names(target, kind->identity_query, cancel, arena, &found, err))
        return err->code == ERROR_NOT_FOUND; /* in a dry run, which has not created it */
    *out = arena_printf(arena, "%s#%s", found.items[0], schema ? schema : "");
    return true;
}

const struct name_rules *target_name_rules(const struct target *target)
{
    for (size_t i = 0; target && i < COUNT(kinds); i++)
        if (strcmp(kinds[i].name, target->kind) == 0)
            return kinds[i].name_rules;
    return NULL;
}

bool target_destroy(const char *url, const struct cancel *cancel, struct lade_error *err)
{
    const struct target_kind *kind = find_kind(url, err);

    return kind && kind->destroy(url + strlen(kind->prefix), cancel, err);
}

unsigned target_default_abilities(void)
{
    return OF_SQLITE;
}

static unsigned abilities_for_type(const struct type *type)
{
    unsigned needed = type->kind == TYPE_LARGEINT ? ABILITY_LARGEINT : 0;

    for (size_t i = 0; i < type->members.count; i++)
        needed |= abilities_for_type(type->members.items[i].type);
    return needed;
}

unsigned abilities_for_table(const struct table_def *table)
{
    unsigned needed = table->model == MODEL_DUPLICATE ? 0 : ABILITY_MERGE;

    for (size_t i = 0; i < table->columns.count; i++)
        needed |= abilities_for_type(table->columns.items[i].type);
    return needed;
}

bool target_check_abilities(const struct target *target, unsigned needed, struct lade_error *err)
{
    static const struct {
        enum target_ability ability;
        const char *what, *hint;
    } abilities[] = {
        { ABILITY_MERGE, "UNIQUE KEY or AGGREGATE KEY tables", "Use a DUPLICATE KEY table." },
        { ABILITY_MANY_TABLES, "several tables under one label",
          "Give each table a load of its own." },
        { ABILITY_LARGEINT, "LARGEINT columns", "Use DECIMAL(38,0), or STRING for all 39 digits." },
        { ABILITY_SHARED_FILES, "loads on Spark",
          "Load into a Delta target, or leave the resource out." },
    };

    if (!target_check_writable(target, err))
        return false;
    for (size_t i = 0; i < COUNT(abilities); i++) {
        if (needed & ~target->abilities & abilities[i].ability) {
            error_set(err, ERROR_UNSUPPORTED, "a %s target does not support %s", target->kind,
                      abilities[i].what);
            return error_hint(err, "%s", abilities[i].hint);
        }
    }
    return true;
}

void target_close(struct target *target)
{
    if (!target)
        return;
    struct read_only *read_only = target->read_only;

    target->methods->close(target);
    free(read_only);
}

void txn_close(struct txn *txn)
{
    if (txn)
        txn->methods->close(txn);
}

bool error_label_used(struct lade_error *err, const char *label)
{
    error_set(err, ERROR_LABEL_USED, "Label [%s] has already been used", label);
    return error_hint(err, "Choose another label, or pass --skip-loaded to skip finished loads.");
}

void conflict_counts_add(struct conflict_counts *total, const struct conflict_counts *more)
{
    total->merged += more->merged;
    total->ignored += more->ignored;
    total->rejected += more->rejected;
    total->diverted += more->diverted;
}

bool error_rows_stayed(struct lade_error *err, const char *table)
{
    error_set(err, ERROR_REFUSED, "table \"%s\" still has rows after all of them were deleted",
              table);
    return error_hint(err,
                      "Nothing was changed. A trigger, rule or policy of the table keeps them.");
}

struct ledger_entry ledger_entry_copy(const struct ledger_entry *entry, struct arena *arena)
{
    struct ledger_entry copy = *entry;

    copy.table = arena_string(arena, entry->table);
    copy.url = arena_string(arena, entry->url);
    copy.version = arena_string(arena, entry->version);
    copy.label = arena_string(arena, entry->label);
    copy.source_column = arena_string(arena, entry->source_column);
    return copy;
}

bool error_rows_not_deleted(struct lade_error *err, const char *table, uint64_t stayed,
                            uint64_t picked)
{
    error_set(err, ERROR_REFUSED,
              "table \"%s\" kept %" PRIu64 " of the %" PRIu64
              " rows to delete, so none was deleted",
              table, stayed, picked);
    return error_hint(err, "A policy, trigger or rule of the table holds them back.");
}
