#include "targets/sql/records.h"

#include <assert.h>
#include <inttypes.h>

#include "targets/positions.h"

/* Rows to write or delete with one call of the driver. Any database takes so many parameters. */
#define BATCH_ROWS 5000

#define VALUES(...)                                                                                \
    ((struct sql_values){ (const struct sql_value[]){ __VA_ARGS__ },                               \
                          sizeof((const struct sql_value[]){ __VA_ARGS__ }) /                      \
                              sizeof(struct sql_value) })

static const struct sql_column definition_columns[] = {
    { "name", SQL_TABLE_NAME, false },
    { "definition", SQL_TEXT, true },
};

static const struct sql_column label_columns[] = {
    { "label", SQL_TEXT, false },         { "attempt", SQL_TEXT, false },
    { "digest", SQL_TEXT, false },        { "finished_at", SQL_INTEGER, false },
    { "loaded", SQL_INTEGER, false },     { "filtered", SQL_INTEGER, false },
    { "unselected", SQL_INTEGER, false }, { "altered", SQL_INTEGER, false },
    { "files", SQL_INTEGER, false },
};

static const struct sql_column file_columns[] = {
    { "table_name", SQL_TABLE_NAME, false }, { "url", SQL_BYTES, false },
    { "version", SQL_TEXT, true },           { "size", SQL_INTEGER, true },
    { "rows", SQL_INTEGER, true },           { "label", SQL_TEXT, false },
    { "loaded_at", SQL_INTEGER, true },      { "source_column", SQL_TEXT, false },
    { "is_undoable", SQL_BOOLEAN, true },
};

static const struct sql_column position_columns[] = {
    { "table_name", SQL_TABLE_NAME, false },
    { "name", SQL_TEXT, false },
    { "value", SQL_INTEGER, true },
    { "bytes", SQL_TEXT, false }, /* since format 2 */
};

static const struct sql_column tombstone_columns[] = {
    { "table_name", SQL_TABLE_NAME, false },
    { "key", SQL_ROW_KEY, false },
    { "sequence", SQL_TEXT, true },
};

enum record_table { DEFINITIONS, LABELS, FILES, POSITIONS, TOMBSTONES };

static const struct sql_table tables[] = {
    [DEFINITIONS] = { "lade_tables", definition_columns, COUNT(definition_columns), 1 },
    [LABELS] = { "lade_labels", label_columns, COUNT(label_columns), 1 },
    [FILES] = { "lade_files", file_columns, COUNT(file_columns), 2 },
    [POSITIONS] = { "lade_positions", position_columns, COUNT(position_columns), 2 },
    [TOMBSTONES] = { "lade_tombstones", tombstone_columns, COUNT(tombstone_columns), 2 },
};

static struct sql_value text_value(const char *string)
{
    return (struct sql_value){ SQL_TEXT, .string = string };
}

static struct sql_value bytes_value(const char *string)
{
    return (struct sql_value){ SQL_BYTES, .string = string };
}

static struct sql_value integer_value(int64_t integer)
{
    return (struct sql_value){ SQL_INTEGER, .integer = integer };
}

static struct sql_value count_value(uint64_t count)
{
    return integer_value((int64_t)count);
}

static struct sql_target *sql_target_of(struct target *target)
{
    return (struct sql_target *)target;
}

static bool execute(struct txn *txn, const char *text, struct sql_values parameters,
                    struct lade_error *err)
{
    struct sql_target *target = sql_target_of(txn->target);
    const struct sql_statement statement = { text, .parameters = parameters };

    return target->driver->run(target, &statement, err);
}

static bool upsert(struct txn *txn, const struct sql_table *table, struct sql_values cells,
                   struct lade_error *err)
{
    struct sql_target *target = sql_target_of(txn->target);

    assert(cells.count > 0 && cells.count % table->column_count == 0);
    return target->driver->upsert(target, table, cells, err);
}

/* A database that lade has never written to has no rows to give. */
static bool select_from(struct sql_target *target, enum record_table table,
                        const struct sql_statement *statement, struct lade_error *err)
{
    bool is_present;

    if (!target->driver->has_table(target, tables[table].name, &is_present, err))
        return false;
    if (!is_present)
        return true;
    return target->driver->run(target, statement, err);
}

static bool take_integer(void *context, const struct sql_value *row)
{
    *(int64_t *)context = row[0].integer;
    return false;
}

/* The format */

static const char *ddl_of(const struct sql_driver *driver, const struct sql_table *table,
                          struct arena *arena)
{
    const char *quote = driver->word_quote ? driver->word_quote : "";
    struct buffer sql = { 0 };

    buffer_printf(&sql, "CREATE TABLE @%s (", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct sql_column *column = &table->columns[i];
        const char *type = driver->type_names[column->type];

        if (i < table->key_count && column->type == SQL_TEXT && driver->key_text_type)
            type = driver->key_text_type;
        buffer_printf(&sql, "%s%s%s%s %s", i ? ", " : "", quote, column->name, quote, type);
        if (column->is_required)
            buffer_add_string(&sql, " NOT NULL");
        if (i == 0 && table->key_count == 1)
            buffer_add_string(&sql, " PRIMARY KEY");
    }
    if (table->key_count > 1) {
        for (size_t i = 0; i < table->key_count; i++)
            buffer_printf(&sql, ", %s%s%s%s", i ? "" : "PRIMARY KEY (", quote,
                          table->columns[i].name, quote);
        buffer_add_char(&sql, ')');
    }
    buffer_printf(&sql, ")%s", driver->table_options);
    return buffer_finish(&sql, arena).bytes;
}

/*
 * The version has a table, since the settings of a database belong to its owner. It comes last, so
 * that where each statement commits by itself, it shows that the others are there.
 */
struct names sql_records_ddl(const struct sql_driver *driver, struct arena *arena)
{
    struct names ddl = { 0 };

    for (size_t i = 0; i < COUNT(tables); i++)
        *LIST_PUSH(arena, &ddl) = ddl_of(driver, &tables[i], arena);
    *LIST_PUSH(arena, &ddl) =
        arena_printf(arena, "CREATE TABLE @lade_format (version %s)", driver->version_column);
    *LIST_PUSH(arena, &ddl) =
        arena_printf(arena, "INSERT INTO @lade_format VALUES (%d)", SQL_FORMAT_VERSION);
    return ddl;
}

struct names sql_records_tables(struct arena *arena)
{
    struct names names = { 0 };

    *LIST_PUSH(arena, &names) = "@lade_format";
    for (size_t i = 0; i < COUNT(tables); i++)
        *LIST_PUSH(arena, &names) = arena_printf(arena, "@%s", tables[i].name);
    return names;
}

/* It moves no data. Numbers stay as they are, and a table's next SYNC moves its marks. */
struct names sql_records_upgrade(const struct sql_driver *driver, struct arena *arena)
{
    struct names ddl = { 0 };

    *LIST_PUSH(arena, &ddl) = arena_printf(arena, "ALTER TABLE @lade_positions ADD COLUMN bytes %s",
                                           driver->type_names[SQL_TEXT]);
    *LIST_PUSH(arena, &ddl) = "UPDATE @lade_format SET version = 2";
    return ddl;
}

static bool read_format(struct sql_target *target, struct lade_error *err)
{
    const struct sql_statement select = { "SELECT max(version) FROM @lade_format",
                                          .visit = take_integer, .context = &target->format };

    return target->driver->run(target, &select, err);
}

/* Its owner may have upgraded it since the last look. */
static bool has_format_1(struct txn *txn, bool *out, struct lade_error *err)
{
    struct sql_target *target = sql_target_of(txn->target);

    if (target->format <= 1 && !read_format(target, err))
        return false;
    *out = target->format <= 1;
    return true;
}

bool sql_records_check_format(struct sql_target *target, const char *kind, const char *name,
                              struct lade_error *err)
{
    if (!read_format(target, err))
        return false;
    if (target->format <= SQL_FORMAT_VERSION)
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "%s \"%s\" has format version %" PRId64 ", which is newer than this program's %d",
              kind, name, target->format, SQL_FORMAT_VERSION);
    return error_hint(err, "Use a newer lade.");
}

/* Labels */

struct found_label {
    struct arena *arena;
    struct label_record *record;
};

static bool take_label(void *context, const struct sql_value *row)
{
    const struct found_label *found = context;

    *found->record = (struct label_record){
        .label = arena_string(found->arena, row[0].string),
        .attempt = arena_string(found->arena, row[1].string),
        .digest = arena_string(found->arena, row[2].string),
        .finished_at = row[3].integer,
        .counts.loaded = (uint64_t)row[4].integer,
        .counts.filtered = (uint64_t)row[5].integer,
        .counts.unselected = (uint64_t)row[6].integer,
        .counts.altered = (uint64_t)row[7].integer,
        .files = (uint64_t)row[8].integer,
    };
    return false;
}

static bool find_label(struct target *target, const char *label, struct arena *arena,
                       struct label_record *out, struct lade_error *err)
{
    struct found_label found = { arena, out };
    const struct sql_statement select = {
        "SELECT label, attempt, digest, finished_at, loaded, filtered, unselected, altered, files"
        " FROM @lade_labels WHERE label = ?",
        VALUES(text_value(label)),
        .visit = take_label,
        .context = &found,
    };

    *out = (struct label_record){ 0 };
    return select_from(sql_target_of(target), LABELS, &select, err);
}

/* The primary key makes it wait for another transaction that has claimed the label. */
static bool claim_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    struct sql_target *target = sql_target_of(txn->target);
    struct arena arena = { 0 };
    uint64_t inserted = 0;
    const struct sql_statement insert = {
        arena_printf(&arena,
                     "INSERT INTO @lade_labels (label, attempt, digest) VALUES (?, ?, ?) %s",
                     target->driver->skip_duplicate),
        VALUES(text_value(record->label), text_value(record->attempt), text_value(record->digest)),
        .changed = &inserted,
    };
    bool ok = target->driver->run(target, &insert, err);

    arena_free(&arena);
    if (!ok)
        return false;
    if (inserted == 0)
        return error_label_used(err, record->label);
    target->has_label = true;
    return true;
}

static bool finish_label(struct txn *txn, const struct label_record *record, struct lade_error *err)
{
    const struct row_counts *counts = &record->counts;

    return execute(txn,
                   "UPDATE @lade_labels SET finished_at = ?, loaded = ?, filtered = ?,"
                   " unselected = ?, altered = ?, files = ? WHERE label = ?",
                   VALUES(integer_value(record->finished_at), count_value(counts->loaded),
                          count_value(counts->filtered), count_value(counts->unselected),
                          count_value(counts->altered), count_value(record->files),
                          text_value(record->label)),
                   err);
}

static bool forget_labels(struct txn *txn, const char *label, struct lade_error *err)
{
    if (!label)
        return execute(txn, "DELETE FROM @lade_labels", (struct sql_values){ 0 }, err);
    return execute(txn, "DELETE FROM @lade_labels WHERE label = ?", VALUES(text_value(label)), err);
}

bool sql_hold_records(struct txn *txn, const char *table, struct lade_error *err)
{
    struct sql_target *target = sql_target_of(txn->target);

    if (!target->driver->lock)
        return true;
    return target->driver->lock(target, table ? table : "", err);
}

/* The ledger */

/* A scan that reads the entries in the order of their key, a page at a time. */
struct ledger_cursor {
    const struct ledger_scan *scan;
    size_t page_rows, rows_read; /* of this page */
    struct arena arena;
    const char *last_table, *last_url; /* of the latest page that was full, or NULL */
};

static bool take_entry(void *context, const struct sql_value *row)
{
    struct ledger_cursor *cursor = context;
    const struct ledger_scan *scan = cursor->scan;
    const struct ledger_entry entry = {
        .table = row[0].string,
        .url = row[1].string,
        .version = row[2].string,
        .size = (uint64_t)row[3].integer,
        .rows = (uint64_t)row[4].integer,
        .label = row[5].string,
        .loaded_at = row[6].integer,
        .source_column = row[7].string,
        .is_undoable = row[8].integer,
    };

    if (!scan->label && !text_starts_with(text_of(entry.url), text_of(scan->prefix)))
        return false;
    scan->visit(scan->context, &entry);
    if (++cursor->rows_read == cursor->page_rows) {
        cursor->last_table = arena_string(&cursor->arena, entry.table);
        cursor->last_url = arena_string(&cursor->arena, entry.url);
    }
    return true;
}

/* The least string that sorts after all with the prefix, or NULL if there is none. */
static const char *bound_of_prefix(const char *prefix, struct arena *arena)
{
    size_t length = strlen(prefix);

    while (length > 0 && (unsigned char)prefix[length - 1] == 0xFF)
        length--;
    if (length == 0)
        return NULL;
    return arena_printf(arena, "%.*s%c", (int)(length - 1), prefix,
                        (unsigned char)prefix[length - 1] + 1);
}

static bool scan_page(struct sql_target *target, struct ledger_cursor *cursor,
                      struct lade_error *err)
{
    const struct ledger_scan *scan = cursor->scan;
    struct sql_value parameters[5];
    struct buffer sql = { 0 };
    size_t count = 0;

    buffer_add_string(&sql, "SELECT table_name, url, version, size, f.rows, label, loaded_at,"
                            " source_column, is_undoable FROM @lade_files f WHERE ");
    if (scan->label) {
        buffer_add_string(&sql, "label = ?");
        parameters[count++] = text_value(scan->label);
    } else {
        const char *bound =
            target->driver->sorts_bytewise ? bound_of_prefix(scan->prefix, &cursor->arena) : NULL;

        buffer_add_string(&sql, "table_name = ? AND url >= ?");
        parameters[count++] = text_value(scan->table);
        /* Not every database starts its search at the pair of values below. */
        parameters[count++] = bytes_value(cursor->last_url ? cursor->last_url : scan->prefix);
        if (bound) {
            buffer_add_string(&sql, " AND url < ?");
            parameters[count++] = bytes_value(bound);
        }
    }
    if (cursor->last_url) {
        buffer_add_string(&sql, " AND (table_name, url) > (?, ?)");
        parameters[count++] = text_value(cursor->last_table);
        parameters[count++] = bytes_value(cursor->last_url);
    }
    buffer_add_string(&sql, " ORDER BY table_name, url");
    if (cursor->page_rows)
        buffer_printf(&sql, " LIMIT %zu", cursor->page_rows);

    const struct sql_statement select = {
        buffer_string(&sql), { parameters, count }, .visit = take_entry, .context = cursor
    };

    cursor->rows_read = 0;
    bool ok = select_from(target, FILES, &select, err);

    buffer_free(&sql);
    return ok;
}

static bool scan_ledger(struct target *target, const struct ledger_scan *scan,
                        struct lade_error *err)
{
    struct sql_target *self = sql_target_of(target);
    struct ledger_cursor cursor = { scan, .page_rows = self->driver->page_rows };
    bool ok;

    do
        ok = scan_page(self, &cursor, err);
    while (ok && cursor.page_rows && cursor.rows_read == cursor.page_rows);
    arena_free(&cursor.arena);
    return ok;
}

static bool record_batch(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err)
{
    const size_t width = COUNT(file_columns);
    struct sql_value *cells = memory_new(count * width * sizeof *cells);

    for (size_t i = 0; i < count; i++) {
        const struct ledger_entry *entry = &entries[i];
        const struct sql_value row[COUNT(file_columns)] = {
            text_value(entry->table),
            bytes_value(entry->url),
            text_value(entry->version),
            count_value(entry->size),
            count_value(entry->rows),
            text_value(entry->label),
            integer_value(entry->loaded_at),
            text_value(entry->source_column),
            { SQL_BOOLEAN, .integer = entry->is_undoable },
        };

        memcpy(cells + i * width, row, sizeof row);
    }
    bool ok = upsert(txn, &tables[FILES], (struct sql_values){ cells, count * width }, err);

    free(cells);
    return ok;
}

static bool record_files(struct txn *txn, const struct ledger_entry *entries, size_t count,
                         struct lade_error *err)
{
    for (size_t at = 0; at < count; at += BATCH_ROWS)
        if (!record_batch(txn, entries + at, MIN(count - at, BATCH_ROWS), err))
            return false;
    return true;
}

static bool forget_batch(struct txn *txn, const char *table, const char *const *urls, size_t count,
                         struct lade_error *err)
{
    struct sql_value *parameters = memory_new((count + 1) * sizeof *parameters);
    struct buffer sql = { 0 };

    buffer_add_string(&sql, "DELETE FROM @lade_files WHERE table_name = ? AND url IN (");
    parameters[0] = text_value(table);
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(&sql, i ? ", ?" : "?");
        parameters[i + 1] = bytes_value(urls[i]);
    }
    buffer_add_char(&sql, ')');
    bool ok = execute(txn, buffer_string(&sql), (struct sql_values){ parameters, count + 1 }, err);

    buffer_free(&sql);
    free(parameters);
    return ok;
}

static bool forget_files(struct txn *txn, const char *table, const struct names *urls,
                         struct lade_error *err)
{
    if (!urls)
        return execute(txn, "DELETE FROM @lade_files WHERE table_name = ?",
                       VALUES(text_value(table)), err);
    for (size_t at = 0; at < urls->count; at += BATCH_ROWS)
        if (!forget_batch(txn, table, urls->items + at, MIN(urls->count - at, BATCH_ROWS), err))
            return false;
    return true;
}

/* Positions */

struct found_positions {
    const char *table;
    struct arena *arena;
    struct positions *positions;
};

static bool take_position(void *context, const struct sql_value *row)
{
    const struct found_positions *found = context;
    const struct stored_position stored = { row[2].integer, row[3].string };
    const struct position position = { found->table, arena_string(found->arena, row[1].string),
                                       position_decode(stored, found->arena) };

    *LIST_PUSH(found->arena, found->positions) = position;
    return true;
}

/* No table has the empty name, so that stands for the database. */
static struct sql_value owner_value(const char *table)
{
    return text_value(table ? table : "");
}

/* With "*" it reads either format, also one that another process has just upgraded. */
static bool find_positions(struct target *target, const struct position_query *query,
                           struct arena *arena, struct positions *out, struct lade_error *err)
{
    struct found_positions found = { query->table, arena, out };
    const struct sql_value parameters[] = { owner_value(query->table), text_value(query->name),
                                            text_value(query->name) };
    struct sql_statement select = {
        "SELECT * FROM @lade_positions WHERE table_name = ? AND name = ?",
        { parameters, 2 },
        .visit = take_position,
        .context = &found,
    };

    if (query->is_prefix) {
        select.text =
            "SELECT * FROM @lade_positions WHERE table_name = ? AND substr(name, 1, length(?)) = ?";
        select.parameters.count = 3;
    }
    return select_from(sql_target_of(target), POSITIONS, &select, err);
}

static bool put_position(struct txn *txn, const struct position *position, struct lade_error *err)
{
    const struct sql_value owner = owner_value(position->table), name = text_value(position->name);
    struct sql_table table = tables[POSITIONS];
    struct arena arena = { 0 };

    if (!position->value.bytes)
        return execute(txn, "DELETE FROM @lade_positions WHERE table_name = ? AND name = ?",
                       VALUES(owner, name), err);
    const struct stored_position stored = position_encode(position->value, &arena);
    const struct sql_value row[] = { owner, name, integer_value(stored.number),
                                     text_value(stored.bytes) };

    /* A number needs only the columns of format 1. */
    if (!stored.bytes)
        table.column_count--;
    bool ok = upsert(txn, &table, (struct sql_values){ row, table.column_count }, err);

    arena_free(&arena);
    return ok;
}

const struct record_methods sql_record_methods = {
    .find_label = find_label,
    .claim_label = claim_label,
    .finish_label = finish_label,
    .forget_labels = forget_labels,
    .hold_records = sql_hold_records,
    .scan_ledger = scan_ledger,
    .record_files = record_files,
    .forget_files = forget_files,
    .find_positions = find_positions,
    .put_position = put_position,
    .has_format_1 = has_format_1,
};
