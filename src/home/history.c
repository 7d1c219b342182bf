#include "home/history.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "home/state.h"

struct lease {
    int file;
    char *path;
};

static const char *lease_path(const struct home *home, const char *attempt, struct arena *arena)
{
    return home_path(home, arena, arena_printf(arena, "leases/%s", attempt));
}

static bool take_lease(const char *path, struct lease **out, struct lade_error *err)
{
    struct lease *lease = *out = memory_new(sizeof *lease);

    lease->path = memory_copy_string(path);
    lease->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (lease->file >= 0 && flock(lease->file, LOCK_EX) == 0) ||
           error_errno(err, "cannot lock \"%s\"", path);
}

static bool lease_is_held(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return errno != ENOENT;
    bool held = flock(file, LOCK_SH | LOCK_NB) != 0;

    close(file);
    return held;
}

void lease_release(struct lease *lease)
{
    if (!lease)
        return;
    if (lease->file >= 0) {
        unlink(lease->path);
        close(lease->file);
    }
    free(lease->path);
    free(lease);
}

static bool list_running(struct home *home, const char *database, struct arena *arena,
                         struct history_entries *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT id, label, attempt FROM loads WHERE state = 'LOADING' AND database = ?1";
    struct names cells = { 0 };

    if (!state_query(home, SQL(list, database), arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 3)
        *LIST_PUSH(arena, out) = (struct history_entry){ .id = strtoll(cells.items[i], NULL, 10),
                                                         .database = database,
                                                         .label = cells.items[i + 1],
                                                         .attempt = cells.items[i + 2] };
    return true;
}

static bool check_not_running(struct home *home, const struct history_entry *entry,
                              struct arena *arena, struct lade_error *err)
{
    struct history_entries running = { 0 };

    if (!list_running(home, entry->database, arena, &running, err))
        return false;
    for (size_t i = 0; i < running.count; i++) {
        if (strcmp(running.items[i].label, entry->label) == 0 &&
            lease_is_held(lease_path(home, running.items[i].attempt, arena))) {
            error_set(err, ERROR_LABEL_USED, "Label [%s] has already been used", entry->label);
            return error_hint(err, "Another process is running a load under it now.");
        }
    }
    return true;
}

bool history_start(struct home *home, struct history_entry *entry, struct lease **out,
                   struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO loads (database, label, attempt, user, state, started_at)"
        " VALUES (?1, ?2, ?3, ?4, 'LOADING', ?5) RETURNING id";
    struct arena arena = { 0 };
    struct names id = { 0 };
    struct lease *lease = NULL;
    bool ok = state_begin(home, err) && check_not_running(home, entry, &arena, err) &&
              take_lease(lease_path(home, entry->attempt, &arena), &lease, err) &&
              state_query(home,
                          SQL(add, entry->database, entry->label, entry->attempt, entry->user,
                              arena_printf(&arena, "%" PRId64, entry->started_at)),
                          &arena, &id, err);

    ok = state_end(home, ok, err);
    if (ok) {
        entry->id = strtoll(id.items[0], NULL, 10);
        *out = lease;
    } else {
        lease_release(lease);
    }
    arena_free(&arena);
    return ok;
}

static const char *digits_of(struct arena *arena, uint64_t number)
{
    return arena_printf(arena, "%" PRIu64, number);
}

bool history_end(struct home *home, const struct history_entry *entry,
                 const struct row_counts *counts, const char *failure, struct lade_error *err)
{
    static const char end[] =
        "UPDATE loads SET state = iif(?2 IS NULL, 'FINISHED', 'CANCELLED'), error = ?2,"
        " ended_at = ?3, loaded = ?4, filtered = ?5, unselected = ?6, altered = ?7"
        " WHERE id = ?1 AND state = 'LOADING'";
    struct arena arena = { 0 };
    bool ok =
        state_run(home,
                  SQL(end, digits_of(&arena, (uint64_t)entry->id), failure,
                      digits_of(&arena, (uint64_t)clock_now()), digits_of(&arena, counts->loaded),
                      digits_of(&arena, counts->filtered), digits_of(&arena, counts->unselected),
                      digits_of(&arena, counts->altered)),
                  err);

    if (ok)
        unlink(lease_path(home, entry->attempt, &arena));
    arena_free(&arena);
    return ok;
}

bool history_list_orphans(struct home *home, const char *database, struct arena *arena,
                          struct history_entries *out, struct lade_error *err)
{
    struct history_entries running = { 0 };

    if (!list_running(home, database, arena, &running, err))
        return false;
    for (size_t i = 0; i < running.count; i++)
        if (!lease_is_held(lease_path(home, running.items[i].attempt, arena)))
            *LIST_PUSH(arena, out) = running.items[i];
    return true;
}
