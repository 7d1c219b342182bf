/* The history, and one load of it. */
#include <inttypes.h>
#include <stdio.h>

#include "session/console/view.h"
#include "types/calendar.h"

#define LOADS_ON_A_PAGE 50
#define LARGEST_ID (INT64_C(1) << 53)

static const char *unless_empty(const char *string)
{
    return *string ? string : NULL;
}

static void emit_progress(struct view *view, const struct history_entry *load)
{
    struct activity now;

    if (load->state != LOAD_LOADING) {
        emit_null(view, "progress");
        return;
    }
    const bool is_alive = lease_is_held(view->home, load->attempt, &now);
    const int64_t moved_at = MAX(now.progressed_at, load->started_at);

    emit_open(view, "progress", '{');
    emit_string(view, "phase",
                !is_alive    ? "its process is gone"
                : *now.phase ? now.phase
                             : "starting");
    emit_string(view, "file", unless_empty(now.file));
    emit_number(view, "read_rows", (int64_t)now.rows);
    emit_number(view, "bytes", (int64_t)now.bytes);
    emit_number(view, "total_bytes", now.total_bytes ? (int64_t)now.total_bytes : -1);
    emit_number(view, "idle_seconds",
                is_alive ? MAX(view->now - moved_at, 0) / MICROS_PER_SECOND : -1);
    emit_string(view, "waits_for",
                is_alive ? unless_empty(now.waits_for) : "the target to tell whether it committed");
    emit_close(view, '}');
}

void emit_load_members(struct view *view, const struct history_entry *load)
{
    emit_id(view, "id", load->id);
    emit_string(view, "label", load->label);
    emit_string(view, "database", load->database);
    emit_string(view, "table", load->table);
    emit_string(view, "kind", load->kind);
    emit_string(view, "user", identity_name(load->user, view->arena));
    emit_string(view, "state", load_state_name(load->state));
    emit_string(view, "word", load->word);
    emit_string(view, "job", load->job);
    emit_instant(view, "created_at", load->created_at);
    emit_instant(view, "started_at", load->started_at);
    emit_instant(view, "ended_at", load->ended_at);
    emit_number(view, "loaded_rows",
                load->state == LOAD_FINISHED ? (int64_t)load->counts.loaded : 0);
    emit_number(view, "filtered_rows", (int64_t)load->counts.filtered);
    emit_number(view, "unselected_rows", (int64_t)load->counts.unselected);
    emit_number(view, "altered_values", (int64_t)load->counts.altered);
    emit_number(view, "files", (int64_t)load->files);
    emit_number(view, "bytes", (int64_t)load->bytes);
    emit_string(view, "error", load->error);
    emit_progress(view, load);
}

void emit_load(struct view *view, const char *key, const struct history_entry *load)
{
    if (!load) {
        emit_null(view, key);
        return;
    }
    emit_open(view, key, '{');
    emit_load_members(view, load);
    emit_close(view, '}');
}

void emit_loads(struct view *view, const char *key, const struct history_entries *loads)
{
    emit_open(view, key, '[');
    for (size_t i = 0; i < loads->count; i++)
        emit_load(view, NULL, &loads->items[i]);
    emit_close(view, ']');
}

bool view_browse(const struct view *view, struct load_filter filter, struct history_entries *out,
                 struct lade_error *err)
{
    struct load_page page;

    filter.rights = view->rights;
    if (!history_browse(view->home, &filter, view->arena, &page, err))
        return false;
    *out = page.loads;
    return true;
}

bool view_find_load(const struct view *view, int64_t id, const struct history_entry **out,
                    struct lade_error *err)
{
    const struct history_search search = { .id = id, .rights = view->rights };
    struct history_entries found = { 0 };

    if (id && !history_list(view->home, &search, view->arena, &found, err))
        return false;
    *out = found.count ? found.items : NULL;
    return true;
}

static bool read_state(const struct view *view, const char **out, struct lade_error *err)
{
    static const char *const words[][2] = {
        { "queued", "PENDING" },    { "running", "LOADING" },     { "prepared", "PREPARED" },
        { "finished", "FINISHED" }, { "failed", "failed" },       { "cancelled", "cancelled" },
        { "undone", "undone" },     { "CANCELLED", "CANCELLED" },
    };
    const char *state = view_parameter(view, "state");

    for (size_t i = 0; state && i < COUNT(words); i++)
        if (strcmp(state, words[i][0]) == 0 || strcmp(state, words[i][1]) == 0)
            *out = words[i][0];
    if (!state || *out)
        return true;
    error_set(err, ERROR_REFUSED, "unknown state \"%s\"", text_preview(text_of(state)).string);
    error_add_place(err, "parameter \"state\"");
    return error_hint(err,
                      "Write queued, running, prepared, finished, failed, cancelled or undone; "
                      "or PENDING, LOADING, PREPARED, FINISHED or CANCELLED.");
}

static bool parse_day(const char *text, struct civil *out)
{
    static const char shape[] = "0000-00-00";

    for (size_t i = 0; i < sizeof shape; i++)
        if (shape[i] == '0' ? !is_digit(text[i]) : text[i] != shape[i])
            return false;
    *out = (struct civil){ .year = (int)strtol(text, NULL, 10),
                           .month = (int)strtol(text + 5, NULL, 10),
                           .day = (int)strtol(text + 8, NULL, 10) };
    return out->year >= 1970 && civil_is_valid(out);
}

static bool read_day(const struct view *view, struct load_filter *filter, struct lade_error *err)
{
    const char *text = view_parameter(view, "day");
    struct civil day;

    if (!text)
        return true;
    if (!parse_day(text, &day)) {
        error_set(err, ERROR_REFUSED, "\"%s\" is no day", text_preview(text_of(text)).string);
        error_add_place(err, "parameter \"day\"");
        return error_hint(err, "Write it as in 2026-01-31.");
    }
    filter->since = zone_to_instant(zone_local(), civil_to_datetime(&day));
    filter->until = zone_to_instant(zone_local(), civil_to_datetime(&day) + MICROS_PER_DAY);
    return true;
}

bool view_loads(struct view *view, struct lade_error *err)
{
    struct load_filter filter = { view->rights,
                                  view_parameter(view, "database"),
                                  view_parameter(view, "table"),
                                  view_parameter(view, "job"),
                                  .label_part = view_parameter(view, "label"),
                                  .wants_total = true };
    int64_t limit = LOADS_ON_A_PAGE;
    struct load_page page;

    if (!read_state(view, &filter.word, err) || !read_day(view, &filter, err) ||
        !view_number(view, "before", 1, LARGEST_ID, &filter.before, err) ||
        !view_number(view, "after", 1, LARGEST_ID, &filter.after, err) ||
        !view_number(view, "limit", 1, MOST_LOADS_ON_A_PAGE, &limit, err))
        return false;
    if (filter.before && filter.after)
        return error_set(err, ERROR_REFUSED, "a page has either \"before\" or \"after\"");
    filter.limit = (size_t)limit;
    if (!history_browse(view->home, &filter, view->arena, &page, err))
        return false;
    emit_loads(view, "loads", &page.loads);
    emit_number(view, "total", page.total);
    emit_bool(view, "total_is_exact", page.is_total_exact);
    emit_id(view, "older", page.older);
    emit_id(view, "newer", page.newer);
    return true;
}

/* For each database that has the label: the load that finished, or else the last. */
static bool find_by_label(const struct view *view, const char *label, struct history_entries *out,
                          struct lade_error *err)
{
    const char *dot = strrchr(label, '.');
    struct load_filter filter = { .label = dot ? dot + 1 : label, .limit = MOST_LOADS_ON_A_PAGE };
    struct history_entries all;

    if (dot)
        filter.database =
            arena_text(view->arena, (struct text){ label, (size_t)(dot - label) }).bytes;
    if (!view_browse(view, filter, &all, err))
        return false;
    for (const struct history_entry *load = all.items; all.count--; load++) {
        size_t i = 0;

        while (i < out->count && strcmp(out->items[i].database, load->database) != 0)
            i++;
        if (i == out->count)
            *LIST_PUSH(view->arena, out) = *load;
        else if (load->state == LOAD_FINISHED && out->items[i].state != LOAD_FINISHED)
            out->items[i] = *load;
    }
    return out->count ||
           error_set(err, ERROR_NOT_FOUND, "the history has no load under the label \"%s\"",
                     text_preview(text_of(filter.label)).string);
}

static bool emit_attempts(struct view *view, const struct history_entry *load,
                          struct lade_error *err)
{
    const struct load_filter filter = { .database = load->database,
                                        .label = load->label,
                                        .limit = LOADS_ON_A_PAGE };
    struct history_entries all;

    if (!view_browse(view, filter, &all, err))
        return false;
    emit_open(view, "attempts", '[');
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].id != load->id)
            emit_load(view, NULL, &all.items[i]);
    emit_close(view, ']');
    return true;
}

static void emit_abilities(struct view *view, const struct history_entry *load)
{
    const struct rights *rights = view->rights;
    const bool reads_rejects =
        load->counts.filtered && rights_hold(rights, PRIVILEGE_SELECT, load->database, load->table);

    emit_open(view, "can", '{');
    emit_bool(view, "cancel",
              load->state <= LOAD_PREPARED &&
                  (rights_own(rights, load->user) ||
                   rights_hold(rights, PRIVILEGE_LOAD, load->database, NULL)));
    emit_bool(view, "read_rejects", reads_rejects && !load->is_veiled);
    emit_bool(view, "replay",
              load->counts.filtered && load->state == LOAD_FINISHED &&
                  rights_hold(rights, PRIVILEGE_LOAD, load->database, load->table));
    emit_close(view, '}');
}

static bool emit_details(struct view *view, const struct history_entry *load,
                         struct lade_error *err)
{
    emit_load_members(view, load);
    emit_string(view, "statement", load->statement);
    emit_string(view, "comment", load->comment);
    emit_id(view, "run", load->job ? load->task : 0);
    emit_report(view, load);
    emit_abilities(view, load);
    return emit_attempts(view, load, err);
}

bool view_load(struct view *view, struct lade_error *err)
{
    const char *label = view_parameter(view, "label");
    struct history_entries found = { 0 };
    const struct history_entry *load;
    int64_t id = 0;

    if (!view_number(view, "id", 1, LARGEST_ID, &id, err))
        return false;
    if (!id == !label)
        return error_set(err, ERROR_REFUSED, "a load is named by either \"id\" or \"label\"");
    if (id) {
        if (!view_find_load(view, id, &load, err))
            return false;
        return load ? emit_details(view, load, err)
                    : error_set(err, ERROR_NOT_FOUND, "the history has no load %" PRId64, id);
    }
    if (!find_by_label(view, label, &found, err))
        return false;
    if (found.count == 1)
        return emit_details(view, found.items, err);
    view->is_choice = true;
    emit_loads(view, "choices", &found);
    return true;
}
