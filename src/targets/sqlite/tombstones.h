/*
 * The sequence values of deleted keys, which keep an older row that comes late from reviving its
 * key. Keys and values are stored as they print, so they outlast a change of their type.
 */
#ifndef LADE_SQLITE_TOMBSTONES_H
#define LADE_SQLITE_TOMBSTONES_H
#include "targets/sqlite/connection.h"

/* Those of one table. */
struct tombstones {
    struct connection *connection;
    sqlite3_stmt *any, *find, *put, *remove;
};

/* Takes a zeroed struct, which must be closed even after a failure. The name outlives it. */
bool tombstones_open(struct tombstones *tombstones, struct connection *connection,
                     const char *table, struct lade_error *err);
void tombstones_close(struct tombstones *tombstones);
bool tombstones_exist(struct tombstones *tombstones, bool *out, struct lade_error *err);

/* `values` are those of the table's keys, in order. */
struct text tombstone_key(const struct table_def *table, const struct value *values,
                          struct arena *arena);
/* *sequence is NULL if the key has no tombstone. */
bool tombstone_find(struct tombstones *tombstones, struct text key, const struct type *type,
                    struct arena *arena, struct value *sequence, struct lade_error *err);
bool tombstone_put(struct tombstones *tombstones, struct text key, const struct type *type,
                   const struct value *sequence, struct lade_error *err);
bool tombstone_remove(struct tombstones *tombstones, struct text key, struct lade_error *err);

bool tombstones_clear(struct connection *connection, const char *table, struct lade_error *err);
/* Rewrites the table's deleted keys as the change leaves its key. */
bool tombstones_convert(struct connection *connection, const struct schema_change *change,
                        struct lade_error *err);
#endif
