#include "home/routines.h"

#include "base/memory.h"
#include "home/state.h"

#define MOST_LIVE 100
#define IS_LIVE "state NOT IN ('STOPPED', 'CANCELLED')"
#define ROUTINE_WIDTH 20

static const char *state_names[] = { "NEED_SCHEDULE", "RUNNING", "PAUSED", "STOPPED", "CANCELLED" };

const char *const figure_names[FIGURES] = {
    "loaded",
    "filtered",
    "unselected",
    "bytes",
    "batches",
    "millis",
    "aborted",
    "rows_before_window",
    "filtered_before_window",
    "filtered_before_resume",
};

const char *routine_state_name(enum runner_state state)
{
    return state_names[state];
}

int64_t routine_lag(const struct routine *routine, bool is_running, size_t index)
{
    const struct property *next = &routine->offsets.items[index];
    const char *end = property_string(&routine->ends, next->key);
    const int64_t lag = end ? number_in(end) - number_in(next->value) : -1;

    return lag > 0 || (lag == 0 && is_running) ? lag : -1;
}

int64_t routine_total_lag(const struct routine *routine, bool is_running)
{
    int64_t lag = 0;
    bool is_known = true;

    for (size_t i = 0; i < routine->offsets.count; i++) {
        const int64_t unread = routine_lag(routine, is_running, i);

        is_known &= unread >= 0;
        lag += MAX(unread, 0);
    }
    return lag || is_known ? lag : -1;
}

int64_t routine_count_rows(const struct routine *routine)
{
    return routine->figures[FIGURE_LOADED] + routine->figures[FIGURE_FILTERED] +
           routine->figures[FIGURE_UNSELECTED];
}

static bool read_routine(struct home *home, const char **cell, struct arena *arena,
                         struct routine *out, struct lade_error *err)
{
    const struct names states = { state_names, COUNT(state_names) };
    const struct runner_status status = { .state = (enum runner_state)names_find(&states, cell[10]),
                                          .reason = cell[11],
                                          .changed_at = number_in(cell[12]),
                                          .resumes_at = number_in(cell[13]),
                                          .faults = number_in(cell[14]),
                                          .attempt = cell[15] };
    struct properties figures = { 0 };

    *out = (struct routine){ number_in(cell[0]),
                             cell[1],
                             cell[2],
                             cell[3],
                             cell[4],
                             cell[5],
                             cell[6],
                             number_in(cell[7]),
                             .status = status,
                             .succeeded_at = number_in(cell[19]) };
    if (!state_decode(home, cell[8], arena, &out->properties, err) ||
        !state_decode(home, cell[9], arena, &out->source, err) ||
        !state_decode(home, cell[16], arena, &figures, err) ||
        !state_decode(home, cell[17], arena, &out->offsets, err) ||
        !state_decode(home, cell[18], arena, &out->ends, err))
        return false;
    for (size_t i = 0; i < FIGURES; i++)
        out->figures[i] = number_in(property_string(&figures, figure_names[i]));
    return true;
}

bool home_list_routines(struct home *home, const struct routine_search *search, struct arena *arena,
                        struct routines *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT id, database, name, table_name, user, key, definition, created_at, properties,"
        " source, state, reason, changed_at, resumes_at, faults, attempt, figures, offsets, ends"
        ", succeeded_at FROM routines WHERE database = ifnull(?1, database) AND name = ifnull(?2, "
        "name)"
        " AND id = ifnull(?3, id) AND (?4 OR " IS_LIVE
        " OR (state = 'CANCELLED' AND changed_at > ?5"
        " AND NOT EXISTS (SELECT 1 FROM routines AS later WHERE later.id > routines.id"
        " AND later.database = routines.database AND later.name = routines.name))) ORDER BY id";
    struct names cells = { 0 };
    bool ok =
        state_query(home,
                    SQL(list, search->database, search->name, cell_of(arena, search->id),
                        search->with_ended ? "1" : "0", cell_of(arena, search->cancelled_after)),
                    arena, &cells, err);

    *out = (struct routines){ 0 };
    for (size_t i = 0; ok && i < cells.count; i += ROUTINE_WIDTH)
        ok = read_routine(home, cells.items + i, arena, LIST_PUSH(arena, out), err);
    return ok;
}

static bool store(struct home *home, const struct routine *routine, struct arena *arena,
                  struct lade_error *err)
{
    static const char update[] =
        "UPDATE routines SET (properties, source, state, reason, changed_at, resumes_at,"
        " faults, attempt, figures, offsets, ends) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = "
        "?";
    struct properties figures = { 0 };

    for (size_t i = 0; i < FIGURES; i++)
        *LIST_PUSH(arena, &figures) =
            (struct property){ figure_names[i], .value = arena_digits(arena, routine->figures[i]) };
    return state_run(home,
                     SQL(update, state_encode(arena, &routine->properties),
                         state_encode(arena, &routine->source), state_names[routine->status.state],
                         routine->status.reason, cell_of(arena, routine->status.changed_at),
                         cell_of(arena, routine->status.resumes_at),
                         cell_of(arena, routine->status.faults), routine->status.attempt,
                         state_encode(arena, &figures), state_encode(arena, &routine->offsets),
                         state_encode(arena, &routine->ends), cell_of(arena, routine->id)),
                     err);
}

static bool check_room(struct home *home, const struct routine *routine, struct arena *arena,
                       struct lade_error *err)
{
    static const char count[] =
        "SELECT count(*), sum(database = ?1 AND name = ?2) FROM routines WHERE " IS_LIVE;
    struct names cells = { 0 };

    if (!state_query(home, SQL(count, routine->database, routine->name), arena, &cells, err))
        return false;
    if (number_in(cells.items[1])) {
        error_set(err, ERROR_EXISTS, "Name %s already used in db %s", routine->name,
                  routine->database);
        return error_hint(err, "STOP ROUTINE LOAD frees the name.");
    }
    return number_in(cells.items[0]) < MOST_LIVE ||
           error_set(err, ERROR_LIMIT, "at most %d Routine Load jobs may be live", MOST_LIVE);
}

bool home_add_routine(struct home *home, struct routine *routine, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO routines (id, database, name, table_name, user, key, definition, created_at,"
        " properties, source, state, figures, offsets, ends) SELECT ifnull(max(id), 0) + 1,"
        " ?, ?, ?, ?, ?, ?, ?, '', '', '', '', '', '' FROM routines RETURNING id";
    struct arena arena = { 0 };
    struct names id = { 0 };
    bool ok =
        state_begin(home, err) && check_room(home, routine, &arena, err) &&
        state_query(home,
                    SQL(add, routine->database, routine->name, routine->table, routine->user,
                        routine->key, routine->definition, cell_of(&arena, routine->created_at)),
                    &arena, &id, err);

    routine->id = ok ? number_in(id.items[0]) : 0;
    ok = state_end(home, ok && store(home, routine, &arena, err), err);
    arena_free(&arena);
    return ok;
}

bool home_change_routine(struct home *home, int64_t id, routine_change *change, void *context,
                         struct arena *arena, struct routine *out, struct lade_error *err)
{
    struct routines found;
    bool ok = state_begin(home, err) &&
              home_list_routines(home, &(struct routine_search){ .id = id, .with_ended = true },
                                 arena, &found, err) &&
              (found.count || error_set(err, ERROR_NOT_FOUND, "the job is gone")) &&
              change(found.items, context, err) && store(home, found.items, arena, err);

    if (ok && out)
        *out = *found.items;
    return state_end(home, ok, err);
}
