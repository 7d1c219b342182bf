/*
 * Deletes the rows that the caller picks from a scan. The scan has the link until it ends, so what
 * tells the picked rows from the others waits in a scratch file, and then in a temporary table.
 *
 * That is a row's key. Without one, equal rows differ only by their number in the order in which
 * they are stored, and the DELETE counts as the scan did. A checksum goes with the number, so if
 * another session has put a row in between, rows are missed and the transaction is given up.
 */
#include <inttypes.h>
#include <mysqld_error.h>

#include "base/scratch.h"
#include "targets/mysql/inserter.h"
#include "targets/mysql/types.h"
#include "targets/mysql/writing.h"

struct deleter {
    struct my_database *database;
    const struct delete_request *request;
    struct arena arena;
    const char *table;
    bool has_key;
    const char *identity; /* SQL for a row's key as a list of literals, or else for its checksum */
    struct scratch *doomed; /* the values for each picked row, after their length */
    uint64_t scanned, picked;
};

/* Whatever its type, the literal is stored as the same value again. */
static const char *literal_of(const struct column_def *column, struct arena *arena)
{
    const char *name = my_name(arena, column->name);
    const char *literal =
        arena_printf(arena, "concat('UNHEX(''', hex(CAST(%s AS BINARY)), ''')')", name);

    if (type_is_numeric(column->type))
        literal = arena_printf(arena, type_is_real(column->type) ? "%s + 0e0" : "%s + 0", name);
    return arena_printf(arena, "coalesce(concat(%s), 'NULL')", literal);
}

static const char *identity_of(struct deleter *self)
{
    const struct scan_request *scan = &self->request->scan;
    const struct table_def *table = scan->table;
    struct arena *arena = &self->arena;
    struct buffer parts = { 0 };

    for (size_t i = 0; self->has_key && i < table->keys.count; i++)
        buffer_printf(
            &parts, ", %s",
            literal_of(&table->columns.items[table_find_column(table, table->keys.items[i])],
                       arena));
    for (size_t i = 0; !self->has_key && i < scan->column_count; i++)
        buffer_printf(&parts, ", coalesce(crc32(CAST(%s AS BINARY)), -1)",
                      my_name(arena, table->columns.items[scan->columns[i]].name));
    return arena_printf(arena, self->has_key ? "concat_ws(','%s)" : "crc32(concat_ws(',', 0%s))",
                        buffer_finish(&parts, arena).bytes);
}

static bool note_doomed(struct deleter *self, uint64_t number, struct text identity,
                        struct arena *arena, struct lade_error *err)
{
    if (!self->has_key)
        identity = text_of(arena_printf(arena, "%" PRIu64 " << 32 | %.*s", number,
                                        (int)identity.length, identity.bytes));
    self->picked++;
    return scratch_append(self->doomed,
                          (struct text){ (const char *)&identity.length, sizeof identity.length },
                          err) &&
           scratch_append(self->doomed, identity, err);
}

static bool pick_from(struct deleter *self, struct batch *batch, struct lade_error *err)
{
    const struct text *identities = batch->columns[--batch->column_count].texts;
    bool *doomed = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    if (!self->request->pick(self->request->context, batch, doomed, err))
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        self->scanned++;
        if (doomed[row] && !note_doomed(self, self->scanned, identities[row], &batch->arena, err))
            return false;
    }
    return true;
}

static bool pick_all(struct deleter *self, struct lade_error *err)
{
    const char *identity = arena_printf(&self->arena, "CAST(%s AS BINARY)", self->identity);
    struct source *source =
        my_scan_for_update(self->database, &self->request->scan, identity, !self->has_key);
    struct batch *batch;
    bool ok = true;

    while (ok && (ok = source->methods->next(source, &batch, err)) && batch) {
        ok = pick_from(self, batch, err);
        batch_free(batch);
    }
    source_close(source);
    return ok;
}

static bool send_doomed(struct deleter *self, const char *table, const char *columns,
                        struct lade_error *err)
{
    struct my_inserter inserter = {
        &self->database->link,
        .head = arena_printf(&self->arena, "INSERT INTO %s (%s) VALUES ", table, columns)
    };
    struct buffer values = { 0 };
    bool ok = true;

    for (uint64_t at = 0; ok && at < scratch_size(self->doomed);) {
        size_t length = 0;

        ok = scratch_read(self->doomed, at, &length, sizeof length, err);
        at += sizeof length;
        ok = ok && scratch_read(self->doomed, at, buffer_reserve(&values, length), length, err);
        ok = ok && my_inserter_add(&inserter, (struct text){ values.bytes, length }, err);
        at += length;
    }
    buffer_free(&values);
    return my_inserter_finish(&inserter, ok, err);
}

/*
 * The server tests a foreign key for each row as it goes. So each pass takes the rows that nothing
 * refers to any more, and the last says why any are left. A chain is likely to follow the key, so
 * every other pass runs against that. Both arguments are what follows the word DELETE.
 */
static bool delete_in_passes(struct my_link *link, const char *forwards, const char *backwards,
                             uint64_t *deleted, struct arena *arena, struct lade_error *err)
{
    const char *strictly = arena_printf(arena, "DELETE %s", forwards);
    const char *passes[] = { arena_printf(arena, "DELETE IGNORE %s", backwards),
                             arena_printf(arena, "DELETE IGNORE %s", forwards) };
    struct my_result result;
    const bool is_done = my_query(link, strictly, NULL, &result, err);

    *deleted = result.affected;
    if (is_done || (link->code != ER_ROW_IS_REFERENCED && link->code != ER_ROW_IS_REFERENCED_2))
        return is_done;
    do {
        for (size_t i = 0; i < COUNT(passes); i++) {
            if (!my_query(link, passes[i], NULL, &result, err))
                return false;
            *deleted += result.affected;
        }
    } while (result.affected);
    return my_run(link, strictly, err);
}

static const char *against_key(const struct table_def *table, struct arena *arena)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; table->model != MODEL_DUPLICATE && i < table->keys.count; i++)
        buffer_printf(&sql, "%s%s DESC", i ? ", " : " ORDER BY ",
                      my_name(arena, table->keys.items[i]));
    return buffer_finish(&sql, arena).bytes;
}

bool my_delete_all(struct my_link *link, const struct table_def *table, struct lade_error *err)
{
    struct arena arena = { 0 };
    const char *forwards = arena_printf(&arena, "FROM %s", my_name(&arena, table->name));
    const char *backwards = arena_printf(&arena, "%s%s", forwards, against_key(table, &arena));
    uint64_t deleted;
    const bool ok = delete_in_passes(link, forwards, backwards, &deleted, &arena, err);

    arena_free(&arena);
    return ok;
}

/* Fewer may go than were picked, since one may take another along by a foreign key. */
static bool delete_by_key(struct deleter *self, struct lade_error *err)
{
    const struct table_def *table = self->request->scan.table;
    struct arena *arena = &self->arena;
    const char *keys = sql_quote_list(&my_dialect, "", &table->keys, arena);
    const char *stored = sql_quote_list(&my_dialect, "t.", &table->keys, arena);
    const char *select = arena_printf(
        arena, "SELECT %s FROM (SELECT 1 AS lade_one) one LEFT JOIN %s t ON FALSE LIMIT 0", stored,
        self->table);
    struct names tests = { 0 };
    const char *doomed;
    uint64_t deleted;

    for (size_t i = 0; i < table->keys.count; i++) {
        const char *name = my_name(arena, table->keys.items[i]);
        const char *test = arena_printf(arena, "t.%s <=> d.%s", name, name);

        *LIST_PUSH(arena, &tests) = test;
    }
    if (!my_create_temporary(self->database, "lade_number bigint AUTO_INCREMENT PRIMARY KEY",
                             select, arena, &doomed, err))
        return false;
    if (!send_doomed(self, doomed, keys, err))
        return false;
    const char *forwards = arena_printf(arena, "t FROM %s d STRAIGHT_JOIN %s t ON %s", doomed,
                                        self->table, sql_join(&tests, " AND ", arena));
    /* Only a DELETE without a join has an order. The LIMIT has the subquery read once, and indexed.
     */
    const char *backwards = arena_printf(
        arena, "FROM %s WHERE (%s) IN (SELECT * FROM (SELECT %s FROM %s LIMIT %" PRIu64 ") d)%s",
        self->table, keys, keys, doomed, self->picked, against_key(table, arena));

    if (!delete_in_passes(&self->database->link, forwards, backwards, &deleted, arena, err))
        return false;
    if (deleted <= self->picked)
        return true;
    error_set(err, ERROR_DATA, "\"%s\" has several rows for a key with a NULL", table->name);
    return error_hint(err, "Another program has added one. Remove it there.");
}

/* The IFs fix the order of the tests, and keep the server from reading the rows by an index. */
static bool delete_by_number(struct deleter *self, struct lade_error *err)
{
    const struct scan_request *scan = &self->request->scan;
    struct my_link *link = &self->database->link;
    struct arena *arena = &self->arena;
    struct names tests = my_scan_tests(scan, arena);
    struct my_result result;
    const char *doomed;

    *LIST_PUSH(arena, &tests) = "TRUE";
    if (!my_create_temporary(self->database, "lade_id bigint unsigned PRIMARY KEY", NULL, arena,
                             &doomed, err))
        return false;
    if (!send_doomed(self, doomed, "lade_id", err) || !my_run(link, "SET @lade_number = 0", err))
        return false;
    const char *sql =
        arena_printf(arena,
                     "DELETE FROM %s WHERE IF(%s, IF(@lade_number := @lade_number + 1,"
                     " (@lade_number << 32 | %s) IN (SELECT lade_id FROM %s), 0), 0)",
                     self->table, sql_join(&tests, " AND ", arena), self->identity, doomed);

    if (!my_query(link, sql, NULL, &result, err))
        return false;
    return result.affected == self->picked ||
           error_set(err, ERROR_ABORTED, "rows of \"%s\" have moved while lade deleted others",
                     scan->table->name);
}

static bool run(struct deleter *self, struct lade_error *err)
{
    const struct table_def *table = self->request->scan.table;

    self->table = my_name(&self->arena, table->name);
    self->has_key = table->model != MODEL_DUPLICATE;
    self->identity = identity_of(self);
    if (!my_check_delete(&self->database->base.base, table, err))
        return false;
    if (!my_hold_table(&self->database->txn, table, true, err))
        return false;
    if (!scratch_open(&self->doomed, err) || !pick_all(self, err))
        return false;
    if (!self->picked)
        return true;
    return self->has_key ? delete_by_key(self, err) : delete_by_number(self, err);
}

bool my_delete_rows(struct txn *txn, const struct delete_request *request, uint64_t *deleted,
                    struct lade_error *err)
{
    struct deleter self = { my_database_of(txn), .request = request };
    const bool ok = run(&self, err);

    *deleted += ok ? self.picked : 0;
    scratch_close(self.doomed);
    arena_free(&self.arena);
    return ok;
}
