#include "inputs/files/queries.h"

#include "catalog/label.h"
#include "targets/positions.h"

#define NO_QUERY 0

static const char *position_of(const struct listed_file *file, struct arena *arena)
{
    return arena_printf(arena, "query:%s", label_hash(arena, file->entry.url));
}

static int64_t hash_of(const struct listed_file *file, struct arena *arena)
{
    const char *query = broker_query(file->broker);

    return *query ? strtoll(label_hash(arena, query), NULL, 16) + 1 : NO_QUERY;
}

bool query_record(struct txn *txn, const char *table, const struct listed_file *file,
                  struct lade_error *err)
{
    struct target *target = txn->target;
    struct arena arena = { 0 };
    int64_t stored = NO_QUERY;

    if (!broker_has_queries(file->entry.url))
        return true;
    const char *position = position_of(file, &arena);
    int64_t hash = hash_of(file, &arena);
    bool ok = counter_find(target, table, position, &stored, err);

    if (ok && hash != stored)
        ok = counter_set(txn, table, position, hash, err);
    arena_free(&arena);
    return ok;
}

bool query_differs(struct target *target, const char *table, const struct listed_file *file,
                   bool *differs, struct lade_error *err)
{
    struct arena arena = { 0 };
    int64_t stored = NO_QUERY;

    *differs = false;
    if (!broker_has_queries(file->entry.url))
        return true;
    bool ok = counter_find(target, table, position_of(file, &arena), &stored, err);

    *differs = hash_of(file, &arena) != stored;
    arena_free(&arena);
    return ok;
}
