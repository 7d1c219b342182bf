#include "inputs/sync/notes.h"

#include "catalog/table/drift.h"
#include "grammar/print.h"

const char *notes_list(const struct sync *sync, const struct names *names)
{
    struct buffer list = { 0 };

    print_names(&list, names);
    return buffer_finish(&list, sync->planner->arena).bytes;
}

const char *notes_spell_type(const struct sync *sync, const struct column_def *column)
{
    struct arena *arena = sync->planner->arena;
    const char *declared = column_declaration(sync->target, column, arena);

    return arena_printf(arena, "%s %s", type_name(arena, column->type), declared ? declared : "");
}

const char *notes_sign_of_index(const struct plain_index *index)
{
    return index->is_unique ? NOTE_UNIQUE : NOTE_INDEX;
}

void notes_add_column(struct sync *sync, const struct column_def *column)
{
    sync_add_note(sync, NOTE_TYPE, column->name, notes_spell_type(sync, column));
    if (column->not_null)
        sync_add_note(sync, NOTE_NOT_NULL, column->name, "");
}

void notes_add_indexes(struct sync *sync, const struct plain_indexes *indexes)
{
    for (size_t i = 0; i < indexes->count; i++)
        sync_add_note(sync, notes_sign_of_index(&indexes->items[i]),
                      notes_list(sync, &indexes->items[i].columns), "");
}

void notes_finish(struct sync *sync)
{
    struct buffer lines = { 0 };

    buffer_add_string(&lines, sync->columns);
    for (size_t i = 0; i < sync->notes.count; i++)
        buffer_add_string(&lines, sync->notes.items[i]);
    sync->columns = buffer_finish(&lines, sync->planner->arena).bytes;
}
