/* Tells a command or a URL that a task has failed for good, or that its job has recovered. */
#ifndef LADE_NOTIFY_H
#define LADE_NOTIFY_H
#include "home/queue.h"
#include "home/settings.h"

struct alert {
    const struct task *task;
    const struct lade_error *failure; /* NULL for a recovery */
    int64_t failures;                 /* of its job's runs, in a row */
};

/*
 * It has a moment to finish after `cancel` has stopped. *is_sent, which is optional, says whether
 * either way got through.
 */
bool notify(const struct home_settings *settings, const struct alert *alert,
            const struct cancel *cancel, bool *is_sent, struct lade_error *err);
#endif
