#include "jobs/cancelling.h"

#include <inttypes.h>

#include "base/clock.h"
#include "jobs/outcome.h"
#include "load/recovery.h"
#include "load/two_phase.h"

#define PAUSE_MICROS (20 * MICROS_PER_MILLI)
#define FORCE_AFTER_MICROS (2 * MICROS_PER_SECOND)
#define GIVE_UP_MICROS (10 * MICROS_PER_SECOND)

struct stopping {
    struct catalog *catalog;
    const struct cancel *cancel;
    bool force;
    int64_t since;
};

static bool refuse_hung(struct home *home, const struct history_entry *load, bool force,
                        struct lade_error *err)
{
    struct activity holder = { 0 };

    if (load->attempt)
        lease_is_held(home, load->attempt, &holder);
    error_set(err, ERROR_UNAVAILABLE, "load \"%s\" was asked to stop, but has not yet",
              load->label);
    return holder.process && !force &&
           error_hint(
               err, "CANCEL LOAD ... FORCE kills its process, %" PRId64 ". No row is lost by that.",
               holder.process);
}

static bool urge(const struct stopping *stopping, struct history_entry *load,
                 struct lade_error *err)
{
    struct home *home = catalog_home(stopping->catalog);
    int64_t waited = clock_steady() - stopping->since;
    unsigned failures = 0;

    if (waited > GIVE_UP_MICROS)
        return refuse_hung(home, load, stopping->force, err);
    if (load->state == LOAD_PREPARED)
        return transaction_abort(stopping->catalog, load, "User Abort", stopping->cancel, err);
    if (load->task && !queue_cancel(home, load->task, err))
        return false;
    if (load->state == LOAD_LOADING &&
        !(stopping->force && waited > FORCE_AFTER_MICROS ? lease_break
                                                         : lease_cancel)(home, load->attempt, err))
        return false;
    recover_orphans_briefly(stopping->catalog, load->database, stopping->cancel);
    return tasks_recover(home, stopping->cancel, &failures, err) &&
           cancel_sleep(stopping->cancel, PAUSE_MICROS, err);
}

bool load_cancel(struct catalog *catalog, int64_t id, bool force, const struct cancel *cancel,
                 struct lade_error *err)
{
    const struct stopping stopping = { catalog, cancel, force, clock_steady() };
    bool ok = true;

    for (bool is_open = true; ok && is_open;) {
        struct arena arena = { 0 };
        struct history_entries found;

        ok = history_list(catalog_home(catalog), &(struct history_search){ .id = id }, &arena,
                          &found, err);
        is_open = ok && found.count && found.items->state <= LOAD_PREPARED;
        if (is_open)
            ok = urge(&stopping, found.items, err);
        else if (ok && found.count && found.items->state == LOAD_FINISHED)
            ok = error_set(err, ERROR_REFUSED, "load \"%s\" finished before it could be cancelled",
                           found.items->label);
        arena_free(&arena);
    }
    return ok;
}
