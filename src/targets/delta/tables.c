/* Finding, creating, changing and dropping tables. */
#include <strings.h>

#include "brokers/url.h"
#include "targets/delta/database.h"
#include "targets/delta/definition.h"
#include "targets/delta/restore.h"

/* No name can lead out of the database's folder, or be hidden. */
static const char *folder_of(const char *name, struct arena *arena)
{
    struct buffer folder = { 0 };

    for (const char *at = name; *at; at++) {
        if (*at == '/' || *at == '%' || (at == name && *at == '.'))
            buffer_add_percent_encoded(&folder, (struct text){ at, 1 }, "");
        else
            buffer_add_char(&folder, *at);
    }
    return buffer_finish(&folder, arena).bytes;
}

/* Current, unless the transaction holds it. */
static bool snapshot_in(struct delta *delta, const char *folder, struct snapshot **out,
                        struct lade_error *err)
{
    struct arena *arena = &delta->arena;
    size_t i = 0;

    while (
        i < delta->tables.count &&
        !text_equal(text_of(folder), (struct text){ delta->tables.items[i]->folder,
                                                    strlen(delta->tables.items[i]->folder) - 1 }))
        i++;
    if (i == delta->tables.count) {
        struct snapshot *fresh = ARENA_NEW(arena, struct snapshot);

        fresh->name = url_decode(arena, text_of(folder), '+');
        fresh->folder = arena_printf(arena, "%s/", folder);
        snapshot_clear(fresh);
        *LIST_PUSH(arena, &delta->tables) = fresh;
    }
    *out = delta->tables.items[i];
    return change_of(delta->txn, *out) || log_refresh(&delta->store, *out, err);
}

bool delta_table(struct delta *delta, const char *name, struct snapshot **out,
                 struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *folder = folder_of(name, &arena);
    struct names folders = { 0 };
    bool ok = snapshot_in(delta, folder, out, err);

    if (ok && (*out)->version < 0 && !change_of(delta->txn, *out))
        ok = store_list_folders(&delta->store, &arena, &folders, err);
    for (size_t i = 0; ok && i < folders.count && (*out)->version < 0; i++)
        if (strcasecmp(folders.items[i], folder) == 0 && strcmp(folders.items[i], folder) != 0)
            ok = snapshot_in(delta, folders.items[i], out, err);
    arena_free(&arena);
    return ok;
}

static bool snapshot_is_table(const struct snapshot *snapshot)
{
    /* Another program may have written to one that was dropped. */
    for (size_t i = 0; i < snapshot->files.count; i++)
        if (snapshot->files.items[i]->is_live)
            return true;
    return snapshot->version >= 0 && !metadata_says_dropped(snapshot->metadata);
}

/* One whose log is damaged is among them, and is empty. */
bool delta_list_logs(struct delta *delta, struct snapshots *out, struct arena *arena,
                     struct lade_error *err)
{
    struct names folders = { 0 };

    if (!store_list_folders(&delta->store, arena, &folders, err))
        return false;
    names_sort(&folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct snapshot *table;
        bool is_read = snapshot_in(delta, folders.items[i], &table, err);

        if (!is_read && err->code != ERROR_DATA)
            return false;
        if (!is_read || table->version >= 0)
            *LIST_PUSH(arena, out) = table;
    }
    return true;
}

bool delta_list_tables(struct target *target, struct arena *arena, struct names *out,
                       struct lade_error *err)
{
    struct snapshots logs = { 0 };

    if (!delta_list_logs(delta_of(target), &logs, arena, err))
        return false;
    for (struct snapshot **table = logs.items; logs.count--; table++)
        if (((*table)->version < 0 || snapshot_is_table(*table)) &&
            !text_starts_with(text_of((*table)->name), TEXT(OWN_TABLE_PREFIX)))
            *LIST_PUSH(arena, out) = arena_string(arena, (*table)->name);
    return true;
}

bool delta_find_table(struct target *target, const char *name, struct arena *arena,
                      struct stored_table *out, struct lade_error *err)
{
    struct delta *delta = delta_of(target);
    struct snapshot *table;
    struct metadata metadata;
    struct lade_error refusal;

    *out = (struct stored_table){ 0 };
    if (text_starts_with(text_of(name), TEXT(OWN_TABLE_PREFIX)))
        return true;
    if (!delta_table(delta, name, &table, err))
        return false;
    const struct change *change = change_of(delta->txn, table);
    bool is_redefined = change && change->metadata.bytes;
    struct text json = is_redefined ? change->metadata : table->metadata;

    if (is_redefined ? metadata_says_dropped(json) : !snapshot_is_table(table))
        return true;
    if ((!is_redefined && !protocol_check(table->protocol, json, USE_READING, err)) ||
        !metadata_read(json, arena, &metadata, err))
        return error_add_place(err, "table \"%s\"", table->name);
    out->definition = metadata.definition;
    out->warning = restore_warning(table, arena);
    out->real = out->definition ? NULL : metadata_foreign_table(&metadata, table->name, arena);
    if (!is_redefined && !protocol_check(table->protocol, json, USE_APPENDING, &refusal))
        out->refusal = arena_copy(arena, &refusal, sizeof refusal);
    return true;
}

bool delta_hold_table(struct txn *txn, const struct table_def *table, bool alone,
                      struct lade_error *err)
{
    struct change *change;

    if (!change_open((struct delta_txn *)txn, table->name, USE_APPENDING, &change, err))
        return false;
    change->is_alone |= alone;
    return true;
}

/* Opens the change of a table that is about to get this definition. */
static bool open_definition(struct delta_txn *txn, const struct table_def *table,
                            struct change **out, struct lade_error *err)
{
    struct arrow_field row = schema_of_table(table, &txn->arena);

    if (!target_check_abilities(txn->base.target, abilities_for_table(table), err))
        return false;
    if (!change_open(txn, table->name, USE_APPENDING, out, err))
        return false;
    (*out)->is_alone = true;
    (*out)->protocol =
        protocol_for((*out)->table->protocol, schema_holds(&row, "tsu:"), &txn->arena);
    return true;
}

/* A table that was dropped has left its log, in which this is one more change. */
bool delta_create_table(struct txn *txn, const struct table_def *table, const char *definition,
                        struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change;

    if (!open_definition(self, table, &change, err))
        return false;
    if (!metadata_define(change->table->metadata, table, definition, &self->arena,
                         &change->metadata, err))
        return false;
    return !snapshot_is_table(change->table) ||
           error_set(err, ERROR_EXISTS, "table \"%s\" already exists", table->name);
}

bool delta_alter_table(struct txn *txn, const struct schema_change *alteration,
                       struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change;

    if (alteration->empties && !delta_truncate_table(txn, alteration->before, err))
        return false;
    if (!open_definition(self, alteration->after, &change, err))
        return false;
    change->metadata = metadata_alter(change_metadata(change), alteration, &self->arena);
    return true;
}

bool delta_truncate_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;
    struct change *change;

    if (!change_open(self, table->name, USE_REMOVING, &change, err))
        return false;
    struct data_files files = change_list_files(self, change);

    change->is_alone = true;
    for (size_t i = 0; i < files.count; i++)
        change_remove_file(self, change, files.items[i]);
    return true;
}

/* The log stays, since it holds the labels. */
bool delta_drop_table(struct txn *txn, const struct table_def *table, struct lade_error *err)
{
    struct delta_txn *self = (struct delta_txn *)txn;

    if (!delta_truncate_table(txn, table, err))
        return false;
    self->main->metadata = metadata_drop(self->main->table->metadata, &self->arena);
    change_forget_records(self, self->main, FILE_KEYS);
    change_forget_records(self, self->main, POSITION_KEYS "/");
    return true;
}
