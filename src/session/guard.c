/*
 * Labels outlive TRUNCATE and DROP TABLE. A script that empties a table and then loads it works
 * once; a second run would empty it and load nothing. That run is refused before it starts.
 */
#include "home/registry.h"
#include "session/held_inserts.h"

struct guard {
    struct arena arena;
    struct session *session;
    const char *database;
    const struct statement *removal; /* the first that removes rows */
    /* The labels that the script has used so far. One without a name is a dropped database. */
    struct {
        struct ast_name *items;
        size_t count;
    } seen;
};

static bool removes_rows(const struct statement *statement)
{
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

    for (size_t i = guard->seen.count; i-- > 0;) {
        const struct ast_name *seen = &guard->seen.items[i];

        if (strcmp(seen->database, label->database) == 0 &&
            (!seen->name || strcmp(seen->name, label->name) == 0))
            return seen->name != NULL;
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
    if (statement->kind == STATEMENT_USE)
        guard->database = statement->name.name;
    if (statement->kind == STATEMENT_DROP_DATABASE && loses_its_labels(guard, statement->name.name))
        LIST_PUSH(&guard->arena, &guard->seen)->database = statement->name.name;
    if (!guard->removal && removes_rows(statement))
        guard->removal = statement;
    const char *skips = property_string(&statement->load.properties, "skip_loaded_files");

    /* The label of a load that takes only new files is just a prefix. */
    if (!label.name || !label.database || (skips && text_is(text_of(skips), "true")))
        return true;
    if (guard->removal && is_used(guard, &label)) {
        error_set(err, ERROR_LABEL_USED,
                  "Label [%s] has already been used, so nothing was run: %s:%u would remove rows "
                  "that this load could not bring back",
                  label.name, guard->removal->at.file, guard->removal->at.line);
        error_locate(err, label.at);
        return error_hint(err, "Give each run a new label, such as %s_${date:%%Y%%m%%d_%%H%%M%%S}.",
                          label.name);
    }
    *LIST_PUSH(&guard->arena, &guard->seen) = label;
    return true;
}

bool guard_scripts(struct session *session, const struct script_files *scripts,
                   struct lade_error *err)
{
    struct guard guard = { .session = session, .database = session->database };
    bool ok = true;

    for (size_t i = 0; i < scripts->count; i++)
        for (size_t s = 0; ok && s < scripts->items[i].script.count; s++)
            ok = follow(&guard, &scripts->items[i].script.items[s], err);
    arena_free(&guard.arena);
    return ok;
}
