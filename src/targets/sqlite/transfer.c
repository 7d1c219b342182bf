#include "targets/sqlite/transfer.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>

#include "base/memory.h"
#include "targets/sqlite/schema.h"
#include "targets/sqlite/table_text.h"

#define VFS_NAME "lade_image"
#define IMAGE_TABLE "lade_image"

struct transfer {
    struct transfer *next; /* of the connection */
    struct connection *connection;
    struct arena arena;
    const char *alias; /* once it is attached */
    sqlite3_stmt *count, *copy;
    const uint8_t *schema;
    const struct image *image; /* during the copy */
    size_t pages_read;
    bool has_read_root;
};

struct image_file {
    sqlite3_file base;
    struct transfer *transfer;
};

/* The one that this thread is attaching. No name opens an image at any other time. */
static _Thread_local struct transfer *attaching;

static int read_file(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    struct transfer *transfer = ((struct image_file *)file)->transfer;
    const size_t number = (size_t)offset / IMAGE_PAGE_SIZE + 1;
    const uint8_t *page = transfer->schema;

    assert((size_t)offset % IMAGE_PAGE_SIZE + (size_t)size <= IMAGE_PAGE_SIZE);
    if (number >= IMAGE_ROOT_PAGE) {
        if (!transfer->image)
            return SQLITE_IOERR_READ;
        /*
         * Only a stale root points past the last leaf, and check_cache() will find that out. It
         * gets some leaf, because an error would make SQLite roll back the whole transaction.
         */
        page = transfer->image->items[MIN(number - IMAGE_ROOT_PAGE, transfer->image->count - 1)];
        transfer->has_read_root |= number == IMAGE_ROOT_PAGE;
        transfer->pages_read++;
    }
    memcpy(out, page + offset % IMAGE_PAGE_SIZE, (size_t)size);
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    (void)file;
    *size = (sqlite3_int64)IMAGE_MAX_PAGES * IMAGE_PAGE_SIZE;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file)
{
    (void)file;
    return SQLITE_OK;
}

static int lock_file(sqlite3_file *file, int level)
{
    (void)file, (void)level;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* So that SQLite looks for no journal. */
static int describe_file(sqlite3_file *file)
{
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xFileSize = measure_file,
        .xLock = lock_file,
        .xUnlock = lock_file,
        .xFileControl = control_file,
        .xDeviceCharacteristics = describe_file,
    };

    (void)vfs, (void)name;
    *(struct image_file *)file = (struct image_file){ { attaching ? &methods : NULL }, attaching };
    if (granted)
        *granted = flags;
    return attaching ? SQLITE_OK : SQLITE_CANTOPEN;
}

static void register_vfs(void)
{
    static sqlite3_vfs vfs;

    vfs = *sqlite3_vfs_find(NULL);
    vfs.zName = VFS_NAME;
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}

static bool attach(struct transfer *transfer, const char *table, struct lade_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct connection *connection = transfer->connection;
    struct arena *arena = &transfer->arena;
    const char *alias = arena_printf(arena, "lade_%" PRIxPTR, (uintptr_t)transfer);

    pthread_once(&once, register_vfs);
    assert(!attaching);
    attaching = transfer;
    bool ok = sql_run(connection, "ATTACH 'file:/" VFS_NAME "?mode=ro&vfs=" VFS_NAME "' AS ?1",
                      WITH(alias), err);

    attaching = NULL;
    if (!ok)
        return false;
    transfer->alias = alias;

    const char *count = arena_printf(arena, "SELECT count(*) FROM %s." IMAGE_TABLE, alias);
    const char *copy = arena_printf(arena, "INSERT INTO main.%s SELECT * FROM %s." IMAGE_TABLE,
                                    sql_name(arena, table), alias);

    if (!sql_prepare(connection, count, NULL, &transfer->count, err))
        return false;
    return sql_prepare(connection, copy, NULL, &transfer->copy, err);
}

static bool has_room_to_attach(const struct connection *connection)
{
    int count = 0;

    for (const struct transfer *transfer = connection->transfers; transfer;
         transfer = transfer->next)
        count++;
    return count < sqlite3_limit(connection->db, SQLITE_LIMIT_ATTACHED, -1);
}

static bool appends_whole_rows(const struct write_request *request)
{
    const struct table_def *table = request->table;

    for (size_t i = 0; i < request->column_count; i++)
        if (request->columns[i].index != i)
            return false;
    return !table->foreign && !table_merges_rows(table) &&
           request->column_count == table->columns.count;
}

/* Whether it is as lade would make it: no other program has added a column, an index or a trigger.
 */
static bool is_untouched(struct connection *connection, const char *name, const char *columns,
                         struct arena *arena, bool *out, struct lade_error *err)
{
    static const char alone_sql[] =
        "SELECT count(*) = 1 AND sql LIKE 'CREATE TABLE%' FROM sqlite_schema "
        "WHERE tbl_name = ?1 COLLATE NOCASE";
    struct table_text text;
    int64_t is_alone = false;
    bool is_utf8;

    *out = false;
    if (!connection_is_utf8(connection, &is_utf8, err) ||
        !sql_integer(connection, alone_sql, WITH(name), &is_alone, err))
        return false;
    if (!is_utf8 || !is_alone)
        return true;
    if (!table_text_read(connection, name, arena, &text, err))
        return false;
    *out = strcmp(table_text_print(&text, arena), columns) == 0;
    return true;
}

bool transfer_open(struct connection *connection, const struct write_request *request,
                   struct transfer **out, struct lade_error *err)
{
    bool untouched;

    if (!appends_whole_rows(request) || !has_room_to_attach(connection))
        return true;
    struct transfer *transfer = memory_new(sizeof *transfer);
    struct arena *arena = &transfer->arena;
    const char *name = request->table->name,
               *columns = sql_table_body(&sqlite_dialect, request->table, arena);

    transfer->connection = connection;
    transfer->next = connection->transfers;
    connection->transfers = transfer;
    transfer->schema = image_of_schema(
        arena, IMAGE_TABLE, arena_printf(arena, "CREATE TABLE " IMAGE_TABLE " %s", columns));
    if (!is_untouched(connection, name, columns, arena, &untouched, err))
        return false;
    if (!untouched || !transfer->schema)
        return true;
    *out = transfer;
    return attach(transfer, name, err);
}

/*
 * Each image has the page numbers of the last, so SQLite's cache must forget that one, which SQLite
 * does not promise. Counting the rows visits every page once and writes nothing. If it has to read
 * the root and all the leaves anew, no stale page is left for the copy to find.
 */
static bool check_cache(struct transfer *transfer, bool *is_fresh, struct lade_error *err)
{
    sqlite3_db_release_memory(transfer->connection->db);
    transfer->pages_read = 0;
    transfer->has_read_root = false;
    if (!sql_apply(transfer->connection, transfer->count, err))
        return false;
    *is_fresh = transfer->has_read_root && transfer->pages_read == transfer->image->count;
    return true;
}

bool transfer_rows(struct transfer *transfer, const struct image *image, bool *copied,
                   struct lade_error *err)
{
    sqlite3 *db = transfer->connection->db;
    bool is_fresh = false;

    assert(!sqlite3_get_autocommit(db));
    assert(!transfer->image);
    assert(image->count > 1 && image->count < IMAGE_MAX_PAGES);
    transfer->image = image;

    bool ok = check_cache(transfer, &is_fresh, err);

    if (ok && is_fresh)
        ok = sql_apply(transfer->connection, transfer->copy, err);
    transfer->image = NULL;
    *copied = ok && is_fresh;
    assert(!*copied || (size_t)sqlite3_changes64(db) == image->rows);
    return ok;
}

void transfers_close(struct connection *connection)
{
    struct lade_error ignored;

    for (struct transfer *transfer; (transfer = connection->transfers);) {
        connection->transfers = transfer->next;
        sqlite3_finalize(transfer->count);
        sqlite3_finalize(transfer->copy);
        if (transfer->alias)
            sql_run(connection, "DETACH ?1", WITH(transfer->alias), &ignored);
        arena_free(&transfer->arena);
        free(transfer);
    }
}
