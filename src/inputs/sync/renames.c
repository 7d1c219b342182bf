#include "inputs/sync/renames.h"

#include "inputs/sync/notes.h"

static bool has_column(const struct table_def *table, const char *name)
{
    return table_find_column(table, name) != NOT_FOUND;
}

/* NULL unless the column had another name at the last sync, which no column has taken since. */
static const char *find_former_name(const struct sync *sync, const char *column)
{
    const char *id = property_string(&sync->wishes.column_ids, column);
    const char *former = id ? sync_find_note(sync, NOTE_ID, id) : NULL;

    return former && !has_column(sync->source.def, former) ? former : NULL;
}

void renames_recall(struct sync *sync)
{
    const struct table_def *copy = sync->destination.def;

    for (size_t i = 0; copy && i < copy->columns.count; i++) {
        const char *name = copy->columns.items[i].name, *former = find_former_name(sync, name);

        if (former && !has_column(copy, former))
            *LIST_PUSH(sync->planner->arena, &sync->former_names) =
                (struct property){ name, .value = former };
    }
}

void renames_note_ids(struct sync *sync)
{
    for (size_t i = 0; i < sync->carried.count; i++) {
        const char *name = sync->carried.items[i].name;
        const char *id = property_string(&sync->wishes.column_ids, name);

        /* A note is one line. */
        if (id && !strchr(name, '\n'))
            sync_add_note(sync, NOTE_ID, id, name);
    }
}

struct ast_alterations renames_list(const struct sync *sync)
{
    const struct table_def *copy = sync->destination.def;
    struct ast_alterations renames = { 0 };

    for (size_t i = 0; copy && !copy->foreign && i < sync->carried.count; i++) {
        const char *name = sync->carried.items[i].name, *former = find_former_name(sync, name);

        if (former && has_column(copy, former) && !has_column(copy, name))
            *LIST_PUSH(sync->planner->arena, &renames) =
                (struct ast_alteration){ ALTER_RENAME_COLUMN, sync->statement->at, .name = former,
                                         .new_name = name };
    }
    return renames;
}
