/* The files that each table has had, in lade_files. A URL is bytes, since a file's name may be any.
 */
#include "targets/postgres/schema.h"

#define PAGE_ROWS 5000
#define ENTRY_FIELDS 9

static const char *bytes_of(struct arena *arena, const char *string)
{
    struct buffer hex = { 0 };

    buffer_add_string(&hex, "\\x");
    buffer_add_hex(&hex, string, strlen(string));
    return buffer_finish(&hex, arena).bytes;
}

static struct ledger_entry entry_at(const PGresult *page, int row, struct arena *arena)
{
    size_t length;
    unsigned char *url = PQunescapeBytea((const unsigned char *)cell_string(page, row, 1), &length);
    struct ledger_entry entry = { .table = cell_string(page, row, 0),
                                  .url =
                                      arena_text(arena, (struct text){ (char *)url, length }).bytes,
                                  .version = cell_string(page, row, 2),
                                  .size = (uint64_t)cell_number(page, row, 3),
                                  .rows = (uint64_t)cell_number(page, row, 4),
                                  .label = cell_string(page, row, 5),
                                  .loaded_at = cell_number(page, row, 6),
                                  .source_column = cell_string(page, row, 7),
                                  .is_undoable = cell_number(page, row, 8) };

    PQfreemem(url);
    return entry;
}

bool postgres_scan_ledger(struct target *target, const struct ledger_scan *scan,
                          struct lade_error *err)
{
    static const char next_page[] = "SELECT * FROM @lade_files WHERE (table_name, url) > ($4, $5) "
                                    "AND ($1::text IS NULL OR label = $1)"
                                    " AND ($2::text IS NULL OR table_name = $2 AND url >= $3 AND "
                                    "url < $3 || decode('ff', 'hex'))"
                                    " ORDER BY table_name, url LIMIT $6";
    struct schema *schema = (struct schema *)target;
    PGresult *page = NULL;
    bool ok = records_look(schema, err), has_more = schema->has_records;

    while (ok && has_more) {
        const char *table = page ? cell_string(page, PAGE_ROWS - 1, 0) : "",
                   *url = page ? cell_string(page, PAGE_ROWS - 1, 1) : "";
        struct arena arena = { 0 };
        PGresult *next = NULL;

        ok = schema_query(schema, next_page,
                          PASS(scan->label, scan->label ? NULL : scan->table,
                               bytes_of(&arena, scan->label ? "" : scan->prefix), table, url,
                               arena_digits(&arena, PAGE_ROWS)),
                          &next, err);
        PQclear(page);
        page = next;
        for (int row = 0; row < PQntuples(page); row++) {
            struct ledger_entry entry = entry_at(page, row, &arena);

            scan->visit(scan->context, &entry);
        }
        has_more = PQntuples(page) == PAGE_ROWS;
        arena_free(&arena);
    }
    PQclear(page);
    return ok;
}

static bool record_page(struct schema *schema, const struct ledger_entry *entries, size_t count,
                        struct lade_error *err)
{
    static const char put[] = "INSERT INTO @lade_files SELECT * FROM unnest($1::text[], "
                              "$2::bytea[], $3::text[], $4::bigint[], $5::bigint[],"
                              " $6::text[], $7::bigint[], $8::text[], $9::boolean[]) ON CONFLICT "
                              "(table_name, url) DO UPDATE SET"
                              " (table_name, url, version, size, rows, label, loaded_at, "
                              "source_column, is_undoable) = ROW(excluded.*)";
    struct buffer arrays[ENTRY_FIELDS] = { 0 };
    const char *texts[ENTRY_FIELDS];
    struct arena arena = { 0 };

    for (const struct ledger_entry *entry = entries; count--; entry++) {
        const char *fields[ENTRY_FIELDS] = { entry->table,
                                             bytes_of(&arena, entry->url),
                                             entry->version,
                                             arena_digits(&arena, (int64_t)entry->size),
                                             arena_digits(&arena, (int64_t)entry->rows),
                                             entry->label,
                                             arena_digits(&arena, entry->loaded_at),
                                             entry->source_column,
                                             entry->is_undoable ? "t" : "f" };

        for (size_t i = 0; i < ENTRY_FIELDS; i++)
            array_add(&arrays[i], fields[i]);
    }
    for (size_t i = 0; i < ENTRY_FIELDS; i++)
        texts[i] = array_finish(&arrays[i], &arena);
    bool ok = schema_query(schema, put, (struct parameters){ texts, ENTRY_FIELDS }, NULL, err);

    arena_free(&arena);
    return ok;
}

bool postgres_record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                           struct lade_error *err)
{
    for (size_t at = 0; at < count; at += PAGE_ROWS)
        if (!record_page(schema_of(txn), entries + at, MIN(count - at, PAGE_ROWS), err))
            return false;
    return true;
}

bool postgres_forget_files(struct txn *txn, const char *table, const struct names *urls,
                           struct lade_error *err)
{
    static const char forget[] =
        "DELETE FROM @lade_files WHERE table_name = $1 AND ($2::bytea[] IS NULL OR url = ANY ($2))";
    struct arena arena = { 0 };
    struct buffer array = { 0 };

    for (size_t i = 0; urls && i < urls->count; i++)
        array_add(&array, bytes_of(&arena, urls->items[i]));
    const char *chosen = urls ? array_finish(&array, &arena) : NULL;
    bool ok = schema_query(schema_of(txn), forget, PASS(table, chosen), NULL, err);

    arena_free(&arena);
    return ok;
}
