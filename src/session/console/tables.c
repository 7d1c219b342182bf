/* The tables that have had loads, and how many rows came when. No target is opened. */
#include "session/console/view.h"
#include "types/calendar.h"

#define HOURS_SHOWN 48
#define DAYS_SHOWN 30
#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)

static bool may_see_sums(const struct view *view, const struct loaded_table *table)
{
    return rights_hold(view->rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, table->database,
                       *table->name ? table->name : NULL);
}

/* The last period is under way. A day that changes the clocks is longer or shorter than others. */
static void lay_out(struct volume *periods, size_t count, bool is_by_day, int64_t now)
{
    const int64_t wall = zone_to_wall(zone_local(), now);

    for (size_t i = 0; i <= count; i++) {
        const int64_t ahead = (int64_t)i + 1 - (int64_t)count;

        periods[i].start =
            is_by_day
                ? zone_to_instant(zone_local(), (date_of_datetime(wall) + ahead) * MICROS_PER_DAY)
                : now - wall % MICROS_PER_HOUR + ahead * MICROS_PER_HOUR;
    }
}

static void emit_bucket(struct view *view, const struct volume *period, bool is_by_day)
{
    const char *time = zone_print(zone_local(), period->start, view->arena);

    emit_open(view, NULL, '{');
    emit_instant(view, "start", period->start);
    emit_string(view, "label", arena_printf(view->arena, is_by_day ? "%.10s" : "%.16s", time));
    emit_number(view, "loads", period->loads);
    emit_number(view, "failed_loads", period->failed_loads);
    emit_number(view, "loaded_rows", period->loaded);
    emit_number(view, "filtered_rows", period->filtered);
    emit_close(view, '}');
}

bool view_totals(struct view *view, struct lade_error *err)
{
    const char *by = view_parameter(view, "by"), *table = view_parameter(view, "table");
    const bool is_by_day = by && strcmp(by, "day") == 0;
    const size_t count = is_by_day ? DAYS_SHOWN : HOURS_SHOWN;
    struct volume *periods = ARENA_ARRAY(view->arena, struct volume, count + 1);
    struct loaded_tables tables;

    if (by && !is_by_day && strcmp(by, "hour") != 0)
        return error_set(err, ERROR_REFUSED, "totals are \"by\" hour or day");
    if (!home_list_loaded_tables(view->home, view_parameter(view, "database"), table ? table : "",
                                 view->arena, &tables, err))
        return false;
    lay_out(periods, count, is_by_day, view->now);
    for (size_t i = 0; i < tables.count; i++)
        if (may_see_sums(view, &tables.items[i]) &&
            !home_add_volumes(view->home, &tables.items[i], periods, count, err))
            return false;
    emit_open(view, "buckets", '[');
    for (size_t i = 0; i < count; i++)
        emit_bucket(view, &periods[i], is_by_day);
    emit_close(view, ']');
    return true;
}

static bool emit_table_members(struct view *view, const struct loaded_table *table, size_t limit,
                               struct history_entries *loads, struct lade_error *err)
{
    const struct load_filter filter = { .database = table->database,
                                        .table = table->name,
                                        .limit = limit };

    if (!view_browse(view, filter, loads, err))
        return false;
    emit_string(view, "database", table->database);
    emit_string(view, "name", table->name);
    emit_instant(view, "last_loaded_at", table->loaded_at);
    emit_load(view, "last_load", loads->count ? loads->items : NULL);
    return true;
}

bool view_tables(struct view *view, struct lade_error *err)
{
    struct history_entries loads;
    struct loaded_tables all;

    if (!home_list_loaded_tables(view->home, NULL, NULL, view->arena, &all, err))
        return false;
    emit_open(view, "tables", '[');
    for (const struct loaded_table *table = all.items; all.count--; table++) {
        if (!*table->name || !table->is_in_use || !may_see_sums(view, table))
            continue;
        emit_open(view, NULL, '{');
        if (!emit_table_members(view, table, 1, &loads, err))
            return false;
        emit_close(view, '}');
    }
    emit_close(view, ']');
    return true;
}

/* Adds to *count how many there are. */
static bool emit_feeders(struct view *view, const struct loaded_table *table, size_t *count,
                         struct lade_error *err)
{
    struct seen_streams streams;
    struct table_names tables;
    struct seen_jobs jobs;

    if (!view_list_jobs(view, &jobs, err) || !view_list_streams(view, &streams, err))
        return false;
    emit_open(view, "jobs", '[');
    for (const struct seen_job *job = jobs.items; jobs.count--; job++) {
        if (!table_names_have(&job->body.tables, table->database, table->name))
            continue;
        emit_string(view, NULL, job->job.name);
        ++*count;
    }
    emit_close(view, ']');
    emit_open(view, "streams", '[');
    for (const struct seen_stream *stream = streams.items; streams.count--; stream++) {
        if (!view_list_stream_tables(view, stream, &tables, err))
            return false;
        if (!table_names_have(&tables, table->database, table->name))
            continue;
        emit_open(view, NULL, '{');
        emit_stream_name(view, stream);
        emit_close(view, '}');
        ++*count;
    }
    emit_close(view, ']');
    return true;
}

bool view_table(struct view *view, struct lade_error *err)
{
    struct loaded_table table = { 0 };
    struct history_entries loads;
    struct loaded_tables found;

    if (!view_require(view, "database", &table.database, err) ||
        !view_require(view, "name", &table.name, err))
        return false;
    if (!home_list_loaded_tables(view->home, table.database, table.name, view->arena, &found, err))
        return false;
    size_t mentions = may_see_sums(view, &table) ? found.count : 0;

    if (mentions)
        table = found.items[0];
    if (!emit_table_members(view, &table, LATEST_LOADS_SHOWN, &loads, err))
        return false;
    emit_loads(view, "loads", &loads);
    emit_bool(view, "is_limited",
              !rights_hold(view->rights, PRIVILEGE_SELECT, table.database, NULL));
    if (!emit_feeders(view, &table, &mentions, err))
        return false;
    if (mentions || loads.count)
        return true;
    return error_set(err, ERROR_NOT_FOUND, "no load or job that you may see is for table \"%s\"",
                     text_preview(text_of(table.name)).string);
}
