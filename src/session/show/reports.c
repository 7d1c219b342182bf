/* The history, a load's report and the totals, for the status page. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "load/recovery.h"
#include "session/show/listing.h"
#include "types/json/json.h"

#define MOST_LINES_SHOWN 100

static bool show_history(const struct command *command, const struct history_filter *filter,
                         struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct arena *arena = planner->arena;
    struct listing listing = listing_start(
        command, CELLS("#id", "label", "database", "table", "type", "user", "state", "started",
                       "#seconds", "#loaded_rows", "#filtered_rows", "error", NULL));
    struct history_search search = { filter->database,
                                     .among = NEWEST_LOADS,
                                     .limit = filter->limit,
                                     .state = filter->state,
                                     .label_part = filter->label_part,
                                     .before_id = filter->before_id,
                                     .rights = planner->rights };
    struct history_entries loads;

    recover_orphans_briefly(planner->catalog, filter->database, planner->cancel);
    if (!history_list(command->session->home, &search, arena, &loads, err))
        return false;
    for (const struct history_entry *load = loads.items; loads.count--; load++)
        listing_add_row(
            &listing,
            CELLS(arena_digits(arena, load->id), load->label, load->database, load->table,
                  load->kind, identity_name(load->user, arena), load_state_name(load->state),
                  zone_print(planner->environment.zone, load->started_at, arena),
                  load->started_at && load->ended_at
                      ? arena_digits(arena, (load->ended_at - load->started_at) / MICROS_PER_SECOND)
                      : NULL,
                  arena_digits(arena,
                               load->state == LOAD_FINISHED ? (int64_t)load->counts.loaded : 0),
                  arena_digits(arena, (int64_t)load->counts.filtered), load->error));
    return listing_show(&listing, err);
}

bool session_show_history(struct session *session, const struct history_filter *filter,
                          struct lade_error *err)
{
    struct call call;

    return call_end(&call, call_start(&call, session, NULL, "/", err) &&
                               show_history(&call.command, filter, err));
}

static const char *member_of(const struct json_members *members, const char *heading,
                             struct arena *arena)
{
    for (size_t i = 0; i < members->count; i++)
        if (text_is(members->items[i].key, heading) &&
            json_kind_of(members->items[i].json) != JSON_NULL)
            return arena_text(arena, json_unquote(arena, members->items[i].json)).bytes;
    return NULL;
}

/* Values of a table are for those who may read it. */
static void add_line(struct listing *listing, const char *database, struct text line,
                     bool holds_values)
{
    const struct planner *planner = listing->command->planner;
    const char *end =
        memrchr(line.bytes, '}', line.length - text_ends_with(line, TEXT("]}\n")) * 2);
    struct text json;

    if (!end ||
        !json_compact(planner->arena, text_slice(line, 0, (size_t)(end - line.bytes) + 1), &json))
        return;
    struct json_members members = json_split(planner->arena, json);

    if (holds_values && !rights_hold(planner->rights, PRIVILEGE_SELECT, database,
                                     member_of(&members, "table", planner->arena)))
        return;
    for (size_t i = 0; i < listing->columns.count; i++)
        *LIST_PUSH(planner->arena, &listing->cells) =
            member_of(&members, listing->columns.items[i].name, planner->arena);
}

/* In a report each list starts on a line of its own, as does each of its items. */
static bool show_lists(const struct command *command, const struct history_entry *load,
                       struct lade_error *err)
{
    struct listing lists[] = {
        listing_start(command, CELLS("file", "table", "#bytes", "#loaded_rows", "#filtered_rows",
                                     "#unselected_rows", NULL)),
        listing_start(command,
                      CELLS("table", "column", "#count", "file", "#line", "value", "reason", NULL)),
        listing_start(command, CELLS("file", "#line", "column", "value", "reason", "record", NULL)),
    };
    static const char *const titles[][2] = { { "files", "first files" },
                                             { "altered values", "first altered values" },
                                             { "rejects", "first rejects" } };
    FILE *file = fopen(
        history_file(command->session->home, load, REPORT_SUFFIX, command->planner->arena), "re");
    size_t started = 0, seen[COUNT(lists)] = { 0 }, room = 0;
    char *line = NULL;
    bool ok = true;

    for (ssize_t length;
         file && seen[2] <= MOST_LINES_SHOWN && (length = getline(&line, &room, file)) > 0;) {
        if (line[0] == '"' && started < COUNT(lists))
            started++;
        else if (started && seen[started - 1]++ < MOST_LINES_SHOWN)
            add_line(&lists[started - 1], load->database, (struct text){ line, (size_t)length },
                     started > 1);
    }
    free(line);
    if (file)
        fclose(file);
    for (size_t i = 0; ok && i < COUNT(lists); i++) {
        lists[i].title = titles[i][seen[i] > MOST_LINES_SHOWN];
        ok = !lists[i].cells.count || listing_show(&lists[i], err);
    }
    return ok;
}

static bool show_report(const struct command *command, int64_t id, const char *label,
                        struct lade_error *err)
{
    struct listing statement = listing_start(command, CELLS("statement", NULL));
    struct history_search search = { .id = id, .rights = command->planner->rights };
    struct history_entries found = { &(struct history_entry){ 0 }, 1 };

    recover_orphans_briefly(command->planner->catalog, NULL, command->planner->cancel);
    if (id ? !history_list(command->session->home, &search, command->planner->arena, &found, err)
           : !command_find_load(command, label, found.items, err))
        return false;
    if (!found.count)
        return error_set(err, ERROR_NOT_FOUND, "the history has no load %" PRId64, id);
    listing_add_row(&statement, CELLS(found.items->statement));
    statement.is_record = true;
    return command_show_status(command, found.items, err) && listing_show(&statement, err) &&
           show_lists(command, found.items, err);
}

bool session_show_report(struct session *session, int64_t id, const char *label,
                         struct lade_error *err)
{
    struct call call;

    return call_end(&call, call_start(&call, session, NULL, "/", err) &&
                               show_report(&call.command, id, label, err));
}

static void count_open(struct totals *totals, const struct history_entry *load, struct arena *arena)
{
    const char *state = load_state_name(load->state);

    for (size_t i = 0; i < totals->count; i++) {
        if (strcmp(totals->items[i].state, state) == 0 &&
            strcmp(totals->items[i].database, load->database) == 0) {
            totals->items[i].loads++;
            return;
        }
    }
    *LIST_PUSH(arena, totals) =
        (struct total){ .database = load->database, .state = state, .loads = 1 };
}

bool session_list_totals(struct session *session, int64_t since, struct arena *arena,
                         struct totals *out, struct lade_error *err)
{
    struct history_entries open = { 0 };
    const struct rights *rights;
    struct totals all;

    *out = (struct totals){ 0 };
    recover_orphans_briefly(session->catalog, NULL, &session->cancel);
    if (!rights_read(session->home, session->settings->user, arena, &rights, err) ||
        !home_list_totals(session->home, since, arena, &all, err) ||
        (!since && !history_list(session->home, &(struct history_search){ .among = OPEN_LOADS },
                                 arena, &open, err)))
        return false;
    for (size_t i = 0; i < open.count; i++)
        count_open(&all, open.items + i, arena);
    for (size_t i = 0; i < all.count; i++)
        if (rights_hold(rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, all.items[i].database, NULL))
            *LIST_PUSH(arena, out) = all.items[i];
    return true;
}

bool session_list_streaming_jobs(struct session *session, struct arena *arena,
                                 struct streaming_jobs *out, struct lade_error *err)
{
    const struct rights *rights;
    struct streaming_jobs all;

    *out = (struct streaming_jobs){ 0 };
    if (!rights_read(session->home, session->settings->user, arena, &rights, err) ||
        !home_list_streaming_jobs(session->home, 0, arena, &all, err))
        return false;
    for (struct streaming_job *job = all.items; all.count--; job++) {
        if (!rights_own(rights, job->job.user) &&
            !rights_hold(rights, PRIVILEGE_SELECT | PRIVILEGE_LOAD, job->database, NULL))
            continue;
        job->progress.lag = streaming_job_lag(session->home, job);
        job->status.state = runner_state_now(session->home, &job->status);
        *LIST_PUSH(arena, out) = *job;
    }
    return true;
}
