/* Finds all that keeps tables from being followed, and the SQL that would put it right. */
#include <stdio.h>

#include "base/memory.h"
#include "targets/postgres/log/publication.h"
#include "targets/postgres/log/slot.h"
#include "targets/postgres/log/survey.h"

/* For the words that say how much was left off. */
#define ROOM_FOR_THE_REST 32

static const char server_sql[] =
    "SELECT pg_is_in_recovery(), current_setting('wal_level'), current_user,"
    " (SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = current_user)"
    "  OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, "
    "'USAGE')),"
    " current_setting('max_replication_slots'), (SELECT count(*) FROM pg_replication_slots),"
    " current_setting('max_wal_senders'), (SELECT count(*) FROM pg_stat_replication),"
    " current_setting('max_slot_wal_keep_size') = '-1',"
    " current_setting('synchronous_standby_names') LIKE '%*%',"
    " has_database_privilege(current_database(), 'CREATE'), has_schema_privilege($1, 'USAGE'),"
    " current_setting('default_transaction_read_only')::boolean,"
    " p.oid IS NOT NULL, pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot"
    " FROM (SELECT) one LEFT JOIN pg_publication p ON pubname = $2";

enum {
    IS_STANDBY,
    WAL_LEVEL,
    ROLE,
    MAY_REPLICATE,
    MOST_SLOTS,
    USED_SLOTS,
    MOST_SENDERS,
    USED_SENDERS,
    KEEPS_WITHOUT_LIMIT,
    WAITS_FOR_ANY_STANDBY,
    MAY_CREATE,
    MAY_USE_SCHEMA,
    IS_READ_ONLY,
    HAS_PUBLICATION,
    PUBLISHES_ALL,
    PUBLISHES_VIA_ROOT,
};

struct check {
    struct schema *schema;
    struct arena *arena;
    struct log_objects objects;
    PGresult *server;
    const char *role, *quoted_role, *quoted_publication;
    struct names published; /* the schema's tables in a publication that the user has named */
    struct names lacks, remedies, *warnings;
};

#define ADD(self, list, ...)                                                                       \
    (*LIST_PUSH((self)->arena, list) = arena_printf((self)->arena, __VA_ARGS__))
#define LACK(self, ...) ADD(self, &(self)->lacks, __VA_ARGS__)
#define REMEDY(self, ...) ADD(self, &(self)->remedies, __VA_ARGS__)
#define WARN(self, ...) ADD(self, (self)->warnings, __VA_ARGS__)

static int64_t fact(const struct check *self, int column)
{
    return cell_number(self->server, 0, column);
}

static void check_settings(struct check *self)
{
    const char *wal_level = cell_string(self->server, 0, WAL_LEVEL);

    if (self->schema->link.is_pooled)
        LACK(self, "the address is that of a pooler, and not of the server itself");
    if (fact(self, IS_STANDBY))
        LACK(self, "the server is a standby, and not the primary");
    if (strcmp(wal_level, "logical") != 0) {
        LACK(self, "wal_level is \"%s\"", wal_level);
        REMEDY(self, "ALTER SYSTEM SET wal_level = logical; -- and restart the server");
    }
    if (fact(self, KEEPS_WITHOUT_LIMIT))
        WARN(self, "max_slot_wal_keep_size sets no limit, so while this capture is stopped, the "
                   "source keeps its log until its disk is full");
    if (fact(self, WAITS_FOR_ANY_STANDBY))
        WARN(self, "synchronous_standby_names has \"*\", so the source may take lade for a "
                   "standby, and have its commits wait for the target");
}

static void check_role(struct check *self)
{
    if (!fact(self, MAY_REPLICATE)) {
        LACK(self, "role \"%s\" lacks REPLICATION", self->role);
        REMEDY(self, "ALTER ROLE %s REPLICATION;", self->quoted_role);
    }
    if (!fact(self, MAY_USE_SCHEMA)) {
        LACK(self, "role \"%s\" may not use schema \"%s\"", self->role, self->schema->name);
        REMEDY(self, "GRANT USAGE ON SCHEMA %s TO %s;", self->schema->quoted, self->quoted_role);
    }
}

static void check_room(struct check *self, const char *setting, int most, int used, int64_t needed)
{
    if (fact(self, used) + needed <= fact(self, most))
        return;
    LACK(self, "%s is %" PRId64 ", with %" PRId64 " in use, and lade needs %" PRId64, setting,
         fact(self, most), fact(self, used), needed);
    REMEDY(self, "ALTER SYSTEM SET %s = %" PRId64 "; -- and restart the server", setting,
           fact(self, used) + needed);
}

/* A copy takes a second slot for a moment. A capture that exists may well go on without one. */
static void check_slot(struct check *self, const struct slot *slot)
{
    const struct log_object *wanted = &self->objects.slot;

    if (!slot->exists) {
        check_room(self, "max_replication_slots", MOST_SLOTS, USED_SLOTS, 2);
        check_room(self, "max_wal_senders", MOST_SENDERS, USED_SENDERS, 1);
    } else if (fact(self, USED_SLOTS) >= fact(self, MOST_SLOTS)) {
        WARN(self, "max_replication_slots leaves no slot free, and lade needs one to copy a table");
    }
    if (wanted->is_own || slot->is_suitable)
        return;
    if (slot->exists) {
        LACK(self,
             "slot \"%s\" is not a slot of pgoutput in this database, without two-phase decoding",
             wanted->name);
        return;
    }
    LACK(self, "there is no replication slot \"%s\"", wanted->name);
    REMEDY(self, "SELECT pg_create_logical_replication_slot('%s', 'pgoutput');", wanted->name);
}

static void check_own_publication(struct check *self)
{
    if (fact(self, HAS_PUBLICATION))
        return;
    if (!fact(self, MAY_CREATE)) {
        LACK(self, "role \"%s\" may not create a publication", self->role);
        REMEDY(self, "GRANT CREATE ON DATABASE %s TO %s;",
               quoted_name(self->arena, self->schema->database), self->quoted_role);
    }
    if (fact(self, IS_READ_ONLY) && !fact(self, IS_STANDBY)) {
        LACK(self, "the transactions of role \"%s\" are read-only", self->role);
        REMEDY(self, "ALTER ROLE %s SET default_transaction_read_only = off;", self->quoted_role);
    }
}

static bool check_named_publication(struct check *self, struct lade_error *err)
{
    static const char published_sql[] =
        "SELECT tablename FROM pg_publication_tables WHERE pubname = $1 AND schemaname = $2";
    const char *name = self->objects.publication.name;

    if (!fact(self, HAS_PUBLICATION)) {
        LACK(self, "there is no publication \"%s\"", name);
        REMEDY(self, "CREATE PUBLICATION %s;", self->quoted_publication);
        return true;
    }
    if (!fact(self, PUBLISHES_ALL)) {
        LACK(self, "publication \"%s\" leaves out some kinds of change", name);
        REMEDY(self, "ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate');",
               self->quoted_publication);
    }
    return schema_strings(self->schema, published_sql, PASS(name, self->schema->name), self->arena,
                          &self->published, err);
}

static bool is_published(const struct check *self, const char *table)
{
    for (size_t i = 0; i < self->published.count; i++)
        if (strcmp(self->published.items[i], table) == 0)
            return true;
    return false;
}

static void check_membership(struct check *self, const struct surveyed_table *table)
{
    const char *publication = self->objects.publication.name, *name = table->own.name;
    const bool is_under_partitions = table->own.kind == 'p' && !fact(self, PUBLISHES_VIA_ROOT);

    if (is_under_partitions) {
        LACK(self, "publication \"%s\" lacks publish_via_partition_root, for table \"%s\"",
             publication, name);
        REMEDY(self, "ALTER PUBLICATION %s SET (publish_via_partition_root = true);",
               self->quoted_publication);
    }
    if (table->is_filtered) {
        LACK(self, "publication \"%s\" has a row filter or a column list for table \"%s\"",
             publication, name);
        REMEDY(self, "ALTER PUBLICATION %s DROP TABLE ONLY %s;", self->quoted_publication,
               table->own.sql);
    } else if (is_published(self, name) || (is_under_partitions && table->is_listed)) {
        return;
    } else {
        LACK(self, "publication \"%s\" lacks table \"%s\"", publication, name);
    }
    if (!publishing_breaks_writes(table))
        REMEDY(self, "ALTER PUBLICATION %s ADD TABLE ONLY %s;", self->quoted_publication,
               table->own.sql);
}

static void check_rights(struct check *self, const struct surveyed_table *table)
{
    const char *name = table->own.name;

    if (!table->may_select) {
        LACK(self, "role \"%s\" may not read table \"%s\"", self->role, name);
        REMEDY(self, "GRANT SELECT ON %s TO %s;", table->own.sql, self->quoted_role);
    }
    if (table->has_row_security) {
        LACK(self, "row security may hide rows of table \"%s\"", name);
        REMEDY(self, "ALTER ROLE %s BYPASSRLS;", self->quoted_role);
    }
}

static bool is_for_owner_to_publish(const struct surveyed_table *table)
{
    return !table->is_listed && !table->is_owned;
}

/* To join the owner's role would do too, but that gives all of its rights. */
static void check_publishing(struct check *self, const struct surveyed_table *tables, size_t count)
{
    const bool exists = fact(self, HAS_PUBLICATION);
    bool needs_owner = false;

    for (size_t i = 0; i < count; i++) {
        if (is_for_owner_to_publish(&tables[i]))
            LACK(self, "only its owner may publish table \"%s\"", tables[i].own.name);
        needs_owner |= is_for_owner_to_publish(&tables[i]);
    }
    if (!needs_owner) {
        check_own_publication(self);
        return;
    }
    if (!exists)
        REMEDY(self, "CREATE PUBLICATION lade WITH (publish_via_partition_root = true);"
                     " -- and give lade \"publication_name\" = \"lade\"");
    for (size_t i = 0; i < count; i++)
        if ((!exists || is_for_owner_to_publish(&tables[i])) &&
            !publishing_breaks_writes(&tables[i]))
            REMEDY(self, "ALTER PUBLICATION %s ADD TABLE ONLY %s;",
                   exists ? self->quoted_publication : "lade", tables[i].own.sql);
}

/* The first of the names that is, or is not, among the others; or NULL. */
static const char *find_first(const struct names *names, const struct names *others, bool is_among)
{
    for (size_t i = 0; i < names->count; i++)
        if ((names_find(others, names->items[i]) != NOT_FOUND) == is_among)
            return names->items[i];
    return NULL;
}

/* Why its old rows do not tell which row of `table` has changed; NULL if they do. */
static const char *find_flaw_of_identity(const struct surveyed_relation *relation,
                                         const struct surveyed_relation *table)
{
    if (relation->identity == IDENTITY_FULL)
        return NULL;
    if (relation->identity == IDENTITY_NOTHING)
        return "has REPLICA IDENTITY NOTHING";
    if (!relation->keys.count)
        return "has no replica identity, such as a primary key that is not deferrable";
    if (table->identity == IDENTITY_FULL || !table->keys.count ||
        find_first(&table->keys, &relation->keys, false))
        return "has another replica identity than its table";
    return NULL;
}

static void check_relation(struct check *self, const struct surveyed_relation *relation,
                           const struct surveyed_relation *table)
{
    const char *what = relation == table ? arena_printf(self->arena, "table \"%s\"", table->name)
                                         : arena_printf(self->arena, "partition \"%s\" of \"%s\"",
                                                        relation->name, table->name);
    const char *flaw = find_flaw_of_identity(relation, table);

    if (!is_one_of(relation->kind, "rp")) {
        LACK(self, "%s is a view or a foreign table, whose changes are not in the log", what);
        return;
    }
    if (!relation->is_logged) {
        LACK(self, "%s is unlogged", what);
        REMEDY(self, "ALTER TABLE %s SET LOGGED;", relation->sql);
    }
    if (relation->has_virtual_column && (flaw || relation->identity == IDENTITY_FULL)) {
        LACK(self,
             "%s has a virtual generated column, so its replica identity must be a key, and not "
             "FULL",
             what);
    } else if (find_first(&relation->keys, &relation->generated, true)) {
        LACK(self, "%s has a generated column in its key, and the log leaves those out", what);
    } else if (flaw) {
        LACK(self, "%s %s", what, flaw);
        REMEDY(self, "ALTER TABLE %s REPLICA IDENTITY FULL;", relation->sql);
    }
}

/* The application's writes matter more than the copy, which is made anew once it is put right. */
static bool withdraw_if_harmful(struct check *self, const struct surveyed_table *table,
                                struct lade_error *err)
{
    const struct log_object *publication = &self->objects.publication;

    if (!publication->is_own || !table->is_listed || !publishing_breaks_writes(table))
        return true;
    if (!publication_remove_table(self->schema, publication->name, table->own.sql, err))
        return false;
    LACK(self, "lade has stopped publishing table \"%s\", since its rows could not be updated",
         table->own.name);
    return true;
}

static bool check_tables(struct check *self, const struct names *names, struct log_traits *traits,
                         struct lade_error *err)
{
    struct surveyed_table *tables;

    if (!survey_tables(self->schema, self->objects.publication.name, names, self->arena, &tables,
                       err))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const struct surveyed_table *table = &tables[i];

        check_rights(self, table);
        check_relation(self, &table->own, &table->own);
        for (size_t j = 0; j < table->partitions.count; j++)
            check_relation(self, &table->partitions.items[j], &table->own);
        if (!self->objects.publication.is_own)
            check_membership(self, table);
        if (!withdraw_if_harmful(self, table, err))
            return false;
        traits[i] = (struct log_traits){ .keys = table->own.keys,
                                         .has_whole_old_rows = table->own.identity == IDENTITY_FULL,
                                         .unsent = table->own.generated };
    }
    if (self->objects.publication.is_own)
        check_publishing(self, tables, names->count);
    return true;
}

/* Joins as many whole items as fit, each once. `rest` leads the count of the others. */
static const char *join_within(const struct names *items, const char *separator, const char *rest,
                               size_t size, struct arena *arena)
{
    struct names shown = { 0 };
    size_t length = 0, left_off = 0;

    for (size_t i = 0; i < items->count; i++) {
        if (names_find(&shown, items->items[i]) != NOT_FOUND)
            continue;
        length += strlen(items->items[i]) + strlen(separator);
        if (length + ROOM_FOR_THE_REST < size)
            *LIST_PUSH(arena, &shown) = items->items[i];
        else
            left_off++;
    }
    if (left_off)
        *LIST_PUSH(arena, &shown) = arena_printf(arena, "%s %zu more", rest, left_off);
    return sql_join(&shown, separator, arena);
}

static bool refuse(const struct check *self, struct lade_error *err)
{
    static const char lead[] = "the source cannot be followed: ";

    error_set(err, ERROR_REFUSED, "%s%s", lead,
              join_within(&self->lacks, "; ", "and", sizeof err->cause - sizeof lead, self->arena));
    snprintf(err->excerpt, sizeof err->excerpt, "%s",
             join_within(&self->remedies, "\n", "-- and", sizeof err->excerpt, self->arena));
    return error_hint(err, "%s A table can also be left out, with \"exclude_tables\".",
                      self->remedies.count ? "Ask an administrator to run this SQL in the source."
                                           : "Change that in the source.");
}

static bool check_all(struct check *self, const struct names *tables, struct log_traits *traits,
                      struct lade_error *err)
{
    struct slot slot;

    self->role = cell_string(self->server, 0, ROLE);
    self->quoted_role = quoted_name(self->arena, self->role);
    self->quoted_publication = quoted_name(self->arena, self->objects.publication.name);
    check_settings(self);
    check_role(self);
    if (!self->objects.publication.is_own && !check_named_publication(self, err))
        return false;
    if (!check_tables(self, tables, traits, err))
        return false;
    if (!slot_find(&self->schema->link, self->objects.slot.name, &slot, err))
        return false;
    check_slot(self, &slot);
    return !self->lacks.count || refuse(self, err);
}

bool postgres_log_check(struct target *target, const struct subscription *subscription,
                        const struct names *tables, struct arena *arena, struct log_traits *traits,
                        struct names *warnings, struct lade_error *err)
{
    struct check self = { .schema = (struct schema *)target, .arena = arena, .warnings = warnings };

    if (!log_objects_of(subscription, &self.objects, err))
        return false;
    if (!link_query(&self.schema->link, server_sql,
                    PASS(self.schema->name, self.objects.publication.name), &self.server, err))
        return false;
    const bool ok = check_all(&self, tables, traits, err);

    PQclear(self.server);
    return ok;
}
