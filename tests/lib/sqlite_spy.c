/*
 * Preloaded into lade, this appends to the file that LADE_SPY_LOG names a line for each INSERT that
 * SQLite completes and each hint to the kernel. With LADE_SPY_KEEP_CACHE, SQLite is never asked to
 * empty its page cache.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void note(const char *event, long amount, long steps, const char *subject)
{
    FILE *log = fopen(getenv("LADE_SPY_LOG"), "a");

    if (!log)
        abort();
    fprintf(log, "%s\t%ld\t%ld\t%.*s\n", event, amount, steps, (int)strcspn(subject, "\n"),
            subject);
    fclose(log);
}

static void note_hint(const char *event, int file, off64_t size)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0)
        note(event, size, 0, path);
}

int sqlite3_step(sqlite3_stmt *statement)
{
    int code = REAL(sqlite3_step)(statement);
    const char *sql = sqlite3_sql(statement);

    if (code == SQLITE_DONE && sql && strncmp(sql, "INSERT", 6) == 0)
        note("insert", sqlite3_changes(sqlite3_db_handle(statement)),
             sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 1), sql);
    return code;
}

int sqlite3_db_release_memory(sqlite3 *db)
{
    return getenv("LADE_SPY_KEEP_CACHE") ? SQLITE_OK : REAL(sqlite3_db_release_memory)(db);
}

int sync_file_range(int file, off64_t offset, off64_t size, unsigned flags)
{
    note_hint("write back", file, size);
    return REAL(sync_file_range)(file, offset, size, flags);
}

int posix_fadvise64(int file, off64_t offset, off64_t size, int advice)
{
    if (advice == POSIX_FADV_DONTNEED)
        note_hint("forget", file, size);
    return REAL(posix_fadvise64)(file, offset, size, advice);
}
