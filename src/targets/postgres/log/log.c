#include "targets/postgres/log/log.h"

#include <stdio.h>

#include "targets/postgres/log/publication.h"
#include "targets/postgres/log/slot.h"

static bool name_object(const struct subscription *subscription, const char *key,
                        struct log_object *out, struct lade_error *err)
{
    const struct property *named = property_find(&subscription->properties, key);

    out->is_own = !named;
    if (!named) {
        snprintf(out->name, sizeof out->name, "lade_%s", subscription->id);
        return true;
    }
    const size_t length = strspn(named->value, "abcdefghijklmnopqrstuvwxyz0123456789_");

    if (!length || length > LONGEST_NAME || named->value[length] || is_digit(named->value[0]))
        return property_refuse(
            named, "a name of up to 63 lower-case letters, digits and underscores", err);
    memcpy(out->name, named->value, length + 1);
    return true;
}

bool log_objects_of(const struct subscription *subscription, struct log_objects *out,
                    struct lade_error *err)
{
    return name_object(subscription, "slot_name", &out->slot, err) &&
           name_object(subscription, "publication_name", &out->publication, err);
}

/* Nearly every database has a schema "public", so that alone would name none. */
static const char *name(struct target *target, struct arena *arena)
{
    const struct schema *schema = (struct schema *)target;

    return arena_printf(arena, "%s.%s", schema->database, schema->name);
}

/* The publication comes first: a slot cannot decode changes from before there was one. */
static bool subscribe(struct target *target, const struct subscription *subscription,
                      const struct names *tables, bool is_new, struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct log_objects objects;

    if (!log_objects_of(subscription, &objects, err))
        return false;
    const bool makes_slot = is_new && objects.slot.is_own;

    if (!makes_slot && !slot_check_kept(&schema->link, objects.slot.name, err))
        return false;
    if (objects.publication.is_own &&
        !publication_set_tables(schema, objects.publication.name, tables, is_new, err))
        return false;
    return !makes_slot || slot_create(&schema->link, objects.slot.name, err);
}

static bool unsubscribe(struct target *target, const struct subscription *subscription,
                        struct lade_error *err)
{
    struct schema *schema = (struct schema *)target;
    struct log_objects objects;

    if (!log_objects_of(subscription, &objects, err))
        return false;
    if (objects.slot.is_own && !slot_drop(&schema->link, objects.slot.name, err))
        return false;
    return !objects.publication.is_own || publication_drop(schema, objects.publication.name, err);
}

/* The log has no changes of a table from before it was published, and nothing would show that. */
static bool check_was_published(struct link *link, const struct log_objects *objects,
                                struct lade_error *err)
{
    static const char is_younger_sql[] =
        "SELECT FROM pg_publication p, pg_replication_slots WHERE pubname = $1 AND slot_name = $2"
        " AND age(p.xmin) <= age(catalog_xmin)";
    PGresult *result;

    if (objects->slot.is_own || !objects->publication.is_own)
        return true;
    if (!link_query(link, is_younger_sql, PASS(objects->publication.name, objects->slot.name),
                    &result, err))
        return false;
    const bool is_younger = PQntuples(result) > 0;

    PQclear(result);
    if (!is_younger)
        return true;
    error_set(err, ERROR_REFUSED, "the offset may lie before lade's publication was made");
    return error_hint(err, "Give \"publication_name\" too, for a publication that is older.");
}

static bool find_position(struct target *target, const struct subscription *subscription,
                          const char *offset, struct arena *arena, const char **out,
                          struct lade_error *err)
{
    struct link *link = &((struct schema *)target)->link;
    struct wal_position end, position;
    struct log_objects objects;

    if (text_is(text_of(offset), "earliest")) {
        error_set(err, ERROR_UNSUPPORTED, "the offset \"earliest\" is only for MySQL");
        return error_hint(err, "Use \"initial\", \"latest\" or {\"lsn\":\"NUMBER\"}.");
    }
    if (!log_objects_of(subscription, &objects, err))
        return false;
    if (!wal_find_end(link, &end, err))
        return false;
    position = end;
    if (!text_is(text_of(offset), "latest")) {
        if (!wal_position_parse(offset, &position, err))
            return false;
        if (!check_was_published(link, &objects, err))
            return false;
    }
    if (!wal_check_history(link, &position, &end, err))
        return false;
    if (!slot_check_start(link, objects.slot.name, position.lsn, err))
        return false;
    *out = wal_position_print(&position, arena);
    return true;
}

static bool measure(struct target *target, const struct subscription *subscription,
                    const char *position, struct arena *arena, struct log_extent *out,
                    struct lade_error *err)
{
    struct link *link = &((struct schema *)target)->link;
    struct wal_position end, reached = { 0 };
    struct log_objects objects;
    struct slot slot;

    if (!log_objects_of(subscription, &objects, err))
        return false;
    if (position && !wal_position_parse(position, &reached, err))
        return false;
    if (!slot_find(link, objects.slot.name, &slot, err))
        return false;
    if (!wal_find_end(link, &end, err))
        return false;
    *out =
        (struct log_extent){ wal_position_print(&end, arena), .lag_bytes = -1, .kept_bytes = -1 };
    if (reached.system == end.system && reached.lsn <= end.lsn)
        out->lag_bytes = (int64_t)(end.lsn - reached.lsn);
    if (slot.restart_lsn && slot.restart_lsn <= end.lsn)
        out->kept_bytes = (int64_t)(end.lsn - slot.restart_lsn);
    return true;
}

const struct log_methods postgres_log_methods = {
    .property_names = (const char *const[]){ "slot_name", "publication_name", NULL },
    .name = name,
    .check = postgres_log_check,
    .list_versions = postgres_log_list_versions,
    .subscribe = subscribe,
    .unsubscribe = unsubscribe,
    .find_position = find_position,
    .begin_snapshot = postgres_log_begin_snapshot,
    .measure = measure,
    .open = postgres_log_open,
};
