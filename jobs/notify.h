/* Tells a command or a URL that a task has failed for good. */
#ifndef LADE_NOTIFY_H
#define LADE_NOTIFY_H
#include "home/queue.h"
#include "home/settings.h"

/* It has a moment to finish after `cancel` has stopped. */
bool notify_failure(const struct home_settings *settings, const struct task *task,
                    const struct lade_error *failure, const struct cancel *cancel,
                    struct lade_error *err);
#endif
