/* What SET GLOBAL has set for every process that uses the home. */
#ifndef LADE_SETTINGS_H
#define LADE_SETTINGS_H
#include "base/properties.h"
#include "home/home.h"

/* Times are in seconds. */
struct home_settings {
    int64_t max_running_jobs, max_retries, retry_delay, lock_wait_timeout, history_days;
    int64_t max_row_memory;                  /* in bytes */
    const char *notify_command, *notify_url; /* or NULL */
    bool url_is_template;                    /* see catalog/templates.h */
};

/* Those that a job may set for itself. It ends with NULL. */
extern const char *const job_setting_names[];

/* Every setting, whether it was set or not. */
bool home_list_settings(struct home *home, struct arena *arena, struct properties *out,
                        struct lade_error *err);
bool home_read_settings(struct home *home, struct arena *arena, struct home_settings *out,
                        struct lade_error *err);
bool home_change_settings(struct home *home, const struct properties *changes,
                          struct lade_error *err);
/* Changes those that the properties name, and leaves other properties alone. */
bool settings_apply(struct home_settings *settings, const struct properties *properties,
                    struct lade_error *err);
#endif
