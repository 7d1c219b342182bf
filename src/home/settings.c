#include "home/settings.h"

#include "base/budget.h"
#include "base/memory.h"
#include "home/state.h"

static const char *const names[] = { "history_days",   "lock_wait_timeout", "max_retries",
                                     "max_row_memory", "max_running_jobs",  "notify_command",
                                     "notify_url",     "retry_delay",       NULL };
static const char *const defaults[] = { "90", "1h", "3", "83886080", "2", "", "", "10s" };

const char *const job_setting_names[] = { "max_retries", "retry_delay", "notify_command",
                                          "notify_url",  "keep_env",    NULL };

static void read_string(const struct properties *properties, const char *key, const char **out)
{
    const char *value = property_string(properties, key);

    if (value)
        *out = *value ? value : NULL;
}

bool settings_apply(struct home_settings *settings, const struct properties *properties,
                    struct lade_error *err)
{
    const struct property *url = property_find(properties, "notify_url");

    read_string(properties, "notify_command", &settings->notify_command);
    read_string(properties, "notify_url", &settings->notify_url);
    if (url)
        settings->url_is_template = property_find(properties, "keep_env") != NULL;
    if (url && *url->value && !settings->url_is_template &&
        !text_starts_with(text_of(url->value), TEXT("http://")) &&
        !text_starts_with(text_of(url->value), TEXT("https://")))
        return error_at(err, url->at, "\"notify_url\" must start with http:// or https://");
    return property_integer(properties, "history_days", 1, 36500, &settings->history_days, err) &&
           property_duration(properties, "lock_wait_timeout", &settings->lock_wait_timeout, err) &&
           property_integer(properties, "max_retries", 0, 1000, &settings->max_retries, err) &&
           property_integer(properties, "max_row_memory", 2 * BATCH_BUDGET_BYTES, INT64_C(1) << 40,
                            &settings->max_row_memory, err) &&
           property_integer(properties, "max_running_jobs", 1, 256, &settings->max_running_jobs,
                            err) &&
           property_duration(properties, "retry_delay", &settings->retry_delay, err);
}

bool home_list_settings(struct home *home, struct arena *arena, struct properties *out,
                        struct lade_error *err)
{
    struct properties stored = { 0 };

    if (!state_query_properties(home, SQL("SELECT name, value FROM settings"), arena, &stored, err))
        return false;
    *out = (struct properties){ 0 };
    for (size_t i = 0; i < COUNT(defaults); i++) {
        const char *value = property_string(&stored, names[i]);

        *LIST_PUSH(arena, out) =
            (struct property){ names[i], .value = value ? value : defaults[i] };
    }
    return true;
}

bool home_read_settings(struct home *home, struct arena *arena, struct home_settings *out,
                        struct lade_error *err)
{
    struct properties all;

    return home_list_settings(home, arena, &all, err) && settings_apply(out, &all, err);
}

bool home_change_settings(struct home *home, const struct properties *changes,
                          struct lade_error *err)
{
    if (!variables_check_known(changes, (const char *const *[]){ names, NULL }, err) ||
        !settings_apply(&(struct home_settings){ 0 }, changes, err))
        return false;
    bool ok = state_begin(home, err);

    for (size_t i = 0; ok && i < changes->count; i++)
        ok = state_run(home,
                       SQL("REPLACE INTO settings VALUES (lower(?1), ?2)", changes->items[i].key,
                           changes->items[i].value),
                       err);
    return state_end(home, ok, err);
}
