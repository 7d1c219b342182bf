/*
 * Labels outlive TRUNCATE and DROP TABLE. A script that empties a table and then loads it works
 * once; a second run would empty it and load nothing. That run is refused before it starts.
 */
#include <openssl/sha.h>

#include "base/paged.h"
#include "home/registry.h"
#include "session/held_inserts.h"

/* A look into the table may touch a page, which is as much as this many items of a list take. */
#define ITEMS_IN_A_PAGE 32

/* Where the script last used a label, or dropped a database. */
struct sighting {
    uint64_t hash;
    size_t statement; /* from 1; 0 in a free slot */
};

struct guard {
    struct arena arena; /* emptied after each statement */
    struct session *session;
    char *database;
    size_t statement, slots;
    bool has_removal;
    struct location removal; /* the first statement that removes rows */
    struct paged *sightings; /* a hash table, at most half full; NULL until it is needed */
};

/* The slot of the label, or with NULL that of its database. It may be a free one. */
static struct sighting *find_sighting(struct guard *guard, const char *database, const char *label)
{
    const char *key =
        arena_printf(&guard->arena, "%zu %s%s", strlen(database), database, label ? label : "");
    struct sighting *slots = guard->sightings->bytes;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    uint64_t hash;

    memcpy(&hash, SHA256((const unsigned char *)key, strlen(key), digest), sizeof hash);
    size_t slot = hash % guard->slots;

    paged_pass(ITEMS_IN_A_PAGE);
    while (slots[slot].statement && slots[slot].hash != hash)
        slot = (slot + 1) % guard->slots;
    slots[slot].hash = hash;
    return &slots[slot];
}

static bool note_sighting(struct guard *guard, const char *database, const char *label,
                          struct lade_error *err)
{
    if (!guard->sightings &&
        !paged_open(guard->slots * sizeof(struct sighting), &guard->sightings, err))
        return false;
    find_sighting(guard, database, label)->statement = guard->statement;
    return true;
}

static bool removes_rows(const struct statement *statement)
{
    const char *sql = statement->native_sql;

    /* lade does not parse a database's own SQL, so the word is enough. */
    if (sql)
        return strcasestr(sql, "truncate") || strcasestr(sql, "delete") || strcasestr(sql, "drop");
    for (size_t i = 0; i < statement->alterations.count; i++)
        if (statement->alterations.items[i].kind == ALTER_DROP_PARTITION)
            return true;
    return statement->kind == STATEMENT_DROP_DATABASE || statement->kind == STATEMENT_DROP_TABLE ||
           statement->kind == STATEMENT_TRUNCATE_TABLE || statement->kind == STATEMENT_DELETE ||
           (statement->insert.overwrite && !statement->insert.label);
}

static struct ast_name label_of(const struct guard *guard, const struct statement *statement)
{
    struct ast_name label = { statement->name.database, statement->insert.label, statement->at };

    if (statement->kind == STATEMENT_LOAD) {
        label = statement->load.label;
        if (!label.database)
            label.database = statement->load.data.items[0].table.database;
    }
    if (!label.database)
        label.database = guard->database;
    return label;
}

/* A database that cannot be opened has no labels; its statement will say what is wrong. */
static bool is_used(struct guard *guard, const struct ast_name *label)
{
    struct label_record record = { 0 };
    struct lade_error ignored;
    struct target *target;

    if (guard->sightings) {
        size_t used = find_sighting(guard, label->database, label->name)->statement;
        size_t dropped = find_sighting(guard, label->database, NULL)->statement;

        if (used || dropped)
            return used > dropped;
    }
    return catalog_target(guard->session->catalog, label->database, &target, &ignored) &&
           target->records->find_label(target, label->name, &guard->arena, &record, &ignored) &&
           record.label;
}

/* Only a database in the home takes its labels with it; a bound one is just unbound. */
static bool loses_its_labels(struct guard *guard, const char *database)
{
    struct lade_error ignored;
    const char *url;

    return !home_find_database(guard->session->home, database, &guard->arena, &url, &ignored) ||
           !url;
}

static bool follow(struct guard *guard, const struct statement *statement, struct lade_error *err)
{
    struct ast_name label = label_of(guard, statement);

    if (statement->explain)
        return true;
    if (statement->kind == STATEMENT_BEGIN)
        return error_begin_elsewhere(err) || error_locate(err, statement->at);
    if (statement->kind == STATEMENT_USE) {
        free(guard->database);
        guard->database = memory_copy_string(statement->name.name);
        return true;
    }
    if (statement->kind == STATEMENT_DROP_DATABASE &&
        loses_its_labels(guard, statement->name.name) &&
        !note_sighting(guard, statement->name.name, NULL, err))
        return false;
    if (!guard->has_removal && removes_rows(statement)) {
        guard->has_removal = true;
        guard->removal = statement->at;
    }
    const char *skips = property_string(&statement->load.properties, "skip_loaded_files");

    /* The label of a load that takes only new files is just a prefix. */
    if (!label.name || !label.database || (skips && text_is(text_of(skips), "true")))
        return true;
    if (guard->has_removal && is_used(guard, &label)) {
        error_set(err, ERROR_LABEL_USED,
                  "Label [%s] has already been used, so nothing was run: %s:%u would remove rows "
                  "that this load could not bring back",
                  label.name, guard->removal.file, guard->removal.line);
        error_locate(err, label.at);
        return error_hint(err, "Give each run a new label, such as %s_${date:%%Y%%m%%d_%%H%%M%%S}.",
                          label.name);
    }
    return note_sighting(guard, label.database, label.name, err);
}

static bool follow_next(void *context, const struct statement *statement, struct lade_error *err)
{
    struct guard *guard = context;

    guard->statement++;
    bool ok = follow(guard, statement, err);

    arena_free(&guard->arena);
    return ok;
}

bool guard_scripts(struct session *session, const struct script_files *scripts,
                   struct lade_error *err)
{
    struct guard guard = { .session = session, .slots = 1 };
    bool ok = true;

    guard.database = session->database ? memory_copy_string(session->database) : NULL;
    for (size_t i = 0; i < scripts->count; i++)
        guard.slots += 2 * scripts->items[i].script.count;
    for (size_t i = 0; ok && i < scripts->count; i++)
        ok = script_visit(&scripts->items[i].script, &session->cancel, follow_next, &guard, err);
    paged_close(guard.sightings);
    free(guard.database);
    return ok;
}
