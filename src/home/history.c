#include "home/history.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "home/reach.h"
#include "home/state.h"

#define ENTRY_COLUMNS                                                                              \
    "id, task, database, label, attempt, user, kind, statement, comment, terms, zone, state,"      \
    " created_at, started_at, ended_at, loaded, filtered, unselected, altered, files, bytes,"      \
    " error_type, error, table_name, client, error_key, expires_at, job, step, tables, word"
#define ENTRY_WIDTH 31
#define LONG_SILENCE_MICROS (366 * 86400 * MICROS_PER_SECOND)

static const char *state_names[] = { "PENDING", "LOADING", "PREPARED", "FINISHED", "CANCELLED" };

const char *load_state_name(enum load_state state)
{
    return state_names[state];
}

const char *load_error_type(const struct lade_error *failure)
{
    switch (failure->code) {
    case ERROR_CANCELLED:
        return "USER_CANCEL";
    case ERROR_TIMEOUT:
        return "TIMEOUT";
    case ERROR_QUALITY:
        return "ETL_QUALITY_UNSATISFIED";
    case ERROR_NOT_FOUND:
        return "ETL_RUN_FAIL";
    default:
        return "LOAD_RUN_FAIL";
    }
}

void history_set_outcome(struct history_entry *entry, const struct lade_error *failure)
{
    /* Whether a task is tried again is for the queue to say. */
    const bool may_wait =
        failure && entry->task && (error_is_transient(failure) || failure->code == ERROR_CANCELLED);

    entry->state = !failure ? LOAD_FINISHED : may_wait ? LOAD_PENDING : LOAD_CANCELLED;
    entry->ended_at = clock_now();
    entry->error_type = failure ? load_error_type(failure) : NULL;
    entry->error = failure ? failure->cause : NULL;
}

const char *history_file(const struct home *home, const struct history_entry *entry,
                         const char *suffix, struct arena *arena)
{
    return home_path(
        home, arena,
        arena_printf(arena, "reports/%" PRId64 "-%s%s", entry->id, entry->label, suffix));
}

static struct history_entry entry_in(const char **cell)
{
    return (struct history_entry){
        .id = number_in(cell[0]),
        .task = number_in(cell[1]),
        .database = cell[2],
        .label = cell[3],
        .attempt = cell[4],
        .user = cell[5],
        .kind = cell[6],
        .statement = cell[7],
        .comment = cell[8],
        .terms = cell[9],
        .zone = cell[10],
        .state = (enum load_state)names_find(&(struct names){ state_names, COUNT(state_names) },
                                             cell[11]),
        .created_at = number_in(cell[12]),
        .started_at = number_in(cell[13]),
        .ended_at = number_in(cell[14]),
        .counts = { (uint64_t)number_in(cell[15]), (uint64_t)number_in(cell[16]),
                    (uint64_t)number_in(cell[17]), (uint64_t)number_in(cell[18]) },
        .files = (uint64_t)number_in(cell[19]),
        .bytes = (uint64_t)number_in(cell[20]),
        .error_type = cell[21],
        .error = cell[22],
        .table = cell[23],
        .client = cell[24],
        .error_key = cell[25],
        .expires_at = number_in(cell[26]),
        .job = cell[27],
        .step = number_in(cell[28]),
        .tables = cell[29],
        .word = cell[30],
    };
}

/*
 * Users see their own loads, and all those of a database that they may read whole: statements and
 * errors may quote rows of any of its tables. It is SQL so that it comes before the LIMIT.
 */
static const char *visible_to(const struct rights *rights)
{
    return rights_hold(rights, PRIVILEGE_SELECT, NULL, NULL)
               ? ""
               : "(+user = ?12 OR database IN (SELECT value FROM json_each(?13))) AND ";
}

static const char *readable_databases(const struct rights *rights, struct arena *arena)
{
    struct properties readable = { 0 };

    for (size_t i = 0; rights && i < rights->user.grants.count; i++) {
        const char *database = rights->user.grants.items[i].database;

        if (database && rights_hold(rights, PRIVILEGE_SELECT, database, NULL))
            *LIST_PUSH(arena, &readable) = (struct property){ database, .value = database };
    }
    return state_encode(arena, &readable);
}

bool history_may_quote(const struct rights *rights, const struct history_entry *entry,
                       struct arena *arena)
{
    if (rights_own(rights, entry->user))
        return true;
    /* The entry of a whole run, or of an ASSERT, has the current database. */
    if (strcmp(entry->kind, "JOB") == 0 || strcmp(entry->kind, "ASSERT") == 0)
        return rights_cover_text(rights, entry->statement, entry->database, arena);
    return rights_cover_load(rights, entry->statement, entry->database, arena);
}

static void veil(struct history_entry *entry, const struct rights *rights, struct arena *arena)
{
    entry->is_veiled = !history_may_quote(rights, entry, arena);
    if (entry->is_veiled && entry->error &&
        !(entry->error_type && strcmp(entry->error_type, "USER_CANCEL") == 0))
        entry->error = HIDDEN_CAUSE;
}

bool history_list(struct home *home, const struct history_search *search, struct arena *arena,
                  struct history_entries *out, struct lade_error *err)
{
    static const char *const among[] = {
        [ALL_LOADS] = "id > ?5 ORDER BY id",
        [NEWEST_LOADS] = "TRUE ORDER BY id DESC",
        [OPEN_LOADS] = LOAD_IS_OPEN " ORDER BY id",
        [ENDED_LOADS] = "ended_at > ?6 ORDER BY ended_at DESC",
        [TROUBLED_LOADS] = LOAD_IS_TROUBLED " AND ended_at > ?6 ORDER BY ended_at DESC",
    };
    const char *sql = arena_printf(
        arena, "SELECT " ENTRY_COLUMNS " FROM loads WHERE %s%s%s%s%s%s%s%s%s%s%s LIMIT ?7",
        search->database ? "database = ?1 AND " : "", search->label ? "label = ?2 AND " : "",
        search->id ? "id = ?3 AND " : "", search->task ? "task = ?4 AND " : "",
        search->transaction ? LOAD_IS_PUSHED " AND attempt = ?8 AND " : "",
        search->state ? "state = ?9 AND " : "", search->label_part ? "instr(label, ?10) AND " : "",
        search->table ? "table_name = ?14 COLLATE NOCASE AND " : "",
        search->ids ? "id IN (SELECT value FROM json_each('[' || ?11 || ']')) AND " : "",
        visible_to(search->rights), among[search->among]);
    struct names cells = { 0 };

    *out = (struct history_entries){ 0 };
    if (!state_query(home,
                     SQL(sql, search->database, search->label, cell_of(arena, search->id),
                         cell_of(arena, search->task), arena_digits(arena, search->after_id),
                         arena_digits(arena, search->ended_after),
                         arena_digits(arena, search->limit ? search->limit : -1),
                         search->transaction, search->state, search->label_part, search->ids,
                         search->rights ? search->rights->identity : NULL,
                         readable_databases(search->rights, arena), search->table),
                     arena, &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += ENTRY_WIDTH)
        *LIST_PUSH(arena, out) = entry_in(cells.items + i);
    for (size_t i = 0; i < out->count; i++)
        veil(&out->items[i], search->rights, arena);
    return true;
}

bool history_list_job_tables(struct home *home, const char *job, const char *database,
                             struct arena *arena, struct names *out, struct lade_error *err)
{
    static const char list[] =
        "SELECT DISTINCT key FROM (SELECT shares FROM loads WHERE job = ?1 AND database = ?2"
        " ORDER BY id DESC LIMIT 100), json_each(shares) WHERE key != '' ORDER BY 1";

    return state_query(home, SQL(list, job, database), arena, out, err);
}

/* Leaves the entry's id 0 unless one waits for it. */
static bool find_place(struct home *home, struct history_entry *entry, struct arena *arena,
                       struct lade_error *err)
{
    struct history_search search = { entry->database, entry->label, .among = OPEN_LOADS };
    struct history_entries open;

    if (!history_list(home, &search, arena, &open, err))
        return false;
    entry->id = 0;
    for (const struct history_entry *other = open.items; open.count--; other++) {
        if (other->state == LOAD_PENDING && other->task == entry->task) {
            entry->id = other->id;
        } else if (other->state != LOAD_LOADING || lease_is_held(home, other->attempt, NULL)) {
            error_set(err, ERROR_LABEL_USED, "Label [%s] has already been used", entry->label);
            return error_hint(err, other->state == LOAD_PENDING
                                       ? "A load under it waits in the queue."
                                   : other->state == LOAD_PREPARED
                                       ? "A load under it is prepared, and waits for its commit."
                                       : "Another process is running a load under it now.");
        }
    }
    return true;
}

bool history_queue(struct home *home, struct history_entry *entry, struct lade_error *err)
{
    static const char add[] =
        "INSERT INTO loads (task, database, label, user, kind, statement, comment, terms, zone,"
        " created_at, table_name, client, error_key, expires_at, tables, job, step, state)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ifnull(?, (SELECT name FROM tasks"
        " JOIN jobs ON jobs.id = job WHERE tasks.id = ?1)), (SELECT step FROM tasks WHERE id = ?1),"
        " 'PENDING') RETURNING id";
    struct arena arena = { 0 };
    struct names id = { 0 };
    bool ok = state_begin(home, err) && find_place(home, entry, &arena, err) &&
              (entry->id ||
               state_query(home,
                           SQL(add, cell_of(&arena, entry->task), entry->database, entry->label,
                               entry->user, entry->kind, entry->statement, entry->comment,
                               entry->terms, entry->zone, cell_of(&arena, entry->created_at),
                               entry->table, entry->client, entry->error_key,
                               cell_of(&arena, entry->expires_at), entry->tables, entry->job),
                           &arena, &id, err));

    if (id.count)
        entry->id = number_in(id.items[0]);
    arena_free(&arena);
    return state_end(home, ok, err);
}

/* Never less than the clock, so that a home made afresh repeats none that its target has seen. */
static bool number_transaction(struct home *home, struct history_entry *entry, struct arena *arena,
                               struct lade_error *err)
{
    static const char next[] =
        "INSERT INTO counters VALUES ('transaction', ?1) ON CONFLICT"
        " DO UPDATE SET value = max(value + 1, excluded.value) RETURNING value";
    struct names number = { 0 };

    if (!state_query(home, SQL(next, arena_digits(arena, clock_now())), arena, &number, err))
        return false;
    entry->attempt = number.items[0];
    return true;
}

bool history_start(struct home *home, struct history_entry *entry, struct arena *lasting,
                   struct lease **out, struct lade_error *err)
{
    static const char start[] = "UPDATE loads SET state = 'LOADING', attempt = ?2, started_at = ?3,"
                                " error_type = NULL, error = NULL WHERE id = ?1";
    struct arena arena = { 0 };
    struct lease *lease = NULL;
    bool ok = state_begin(home, err) && history_queue(home, entry, err) &&
              (!entry->client || number_transaction(home, entry, lasting, err)) &&
              lease_take(home, entry->attempt, &lease, err) &&
              state_run(home,
                        SQL(start, cell_of(&arena, entry->id), entry->attempt,
                            cell_of(&arena, entry->started_at)),
                        err);

    ok = state_end(home, ok, err);
    if (ok)
        *out = lease;
    else
        lease_release(lease);
    arena_free(&arena);
    return ok;
}

static bool conclude(struct home *home, const struct history_entry *entry, enum load_state from,
                     struct lade_error *err)
{
    /* An orphan cannot wait for a task that has ended. */
    static const char end[] =
        "UPDATE loads SET (state, ended_at) = (SELECT iif(waits, ?3, replace(?3, 'PENDING',"
        " 'CANCELLED')), iif(waits OR ?3 = 'PREPARED', NULL, ?4) FROM (SELECT ?3 = 'PENDING' AND "
        "EXISTS (SELECT 1"
        " FROM tasks WHERE id = loads.task AND " TASK_IS_OPEN ") AS waits)),"
        " loaded = ?5, filtered = ?6, unselected = ?7, altered = ?8, files = ?9, bytes = ?10,"
        " error_type = ?11, error = ?12, tables = ifnull(?14, tables)"
        " WHERE id = ?1 AND attempt = ?2"
        " AND state = ?13";
    const struct row_counts *counts = &entry->counts;
    struct arena arena = { 0 };
    bool ok = state_run(
        home,
        SQL(end, cell_of(&arena, entry->id), entry->attempt, state_names[entry->state],
            cell_of(&arena, entry->ended_at), cell_of(&arena, (int64_t)counts->loaded),
            cell_of(&arena, (int64_t)counts->filtered),
            cell_of(&arena, (int64_t)counts->unselected), cell_of(&arena, (int64_t)counts->altered),
            cell_of(&arena, (int64_t)entry->files), cell_of(&arena, (int64_t)entry->bytes),
            entry->error_type, entry->error, state_names[from], entry->tables),
        err);

    if (ok)
        lease_remove(home, entry->attempt);
    arena_free(&arena);
    return ok;
}

bool history_conclude(struct home *home, const struct history_entry *entry, struct lade_error *err)
{
    return conclude(home, entry, LOAD_LOADING, err);
}

bool history_conclude_orphan(struct home *home, const struct history_entry *entry,
                             struct lade_error *err)
{
    struct arena arena = { 0 };

    if (!conclude(home, entry, LOAD_LOADING, err))
        return false;
    /* Unless it was concluded here, it may have become prepared since the caller looked. */
    if (state_changed(home))
        unlink(history_file(home, entry, ROWS_SUFFIX, &arena));
    arena_free(&arena);
    return true;
}

bool history_restart_timeout(struct home *home, const struct history_entry *entry,
                             struct lade_error *err)
{
    static const char restart[] =
        "UPDATE loads SET started_at = ?2, expires_at = ?2 + expires_at - started_at"
        " WHERE attempt = ?1 AND state = 'PREPARED' AND " LOAD_IS_PUSHED;
    struct arena arena = { 0 };
    bool ok = state_run(home, SQL(restart, entry->attempt, cell_of(&arena, clock_now())), err);

    arena_free(&arena);
    return ok;
}

bool history_decide(struct home *home, const struct history_entry *entry, struct lade_error *err)
{
    return conclude(home, entry, LOAD_PREPARED, err);
}

/* An undo removes the rows that were replayed too. */
#define IS_TO_UNDO                                                                                 \
    "(loads.database = ?1 AND state = 'FINISHED' AND (label = ?2 OR (label > ?2 || '_replay_'"     \
    " AND label < ?2 || '_replay_g' AND length(label) = length(?2) + 16)))"

/* The rows leave the sums by time, but not the totals, which are counters. */
bool history_mark_undone(struct home *home, const char *database, const char *label,
                         struct lade_error *err)
{
    static const char *const steps[] = {
        "UPDATE volumes SET (loaded, rejects) = (SELECT volumes.loaded - "
        "ifnull(sum(json_extract(value,"
        " '$[0]')), 0), rejects - ifnull(sum(json_extract(value, '$[1]')), 0) FROM loads,"
        " json_each(shares) WHERE " IS_TO_UNDO " AND name = key"
        " AND quarter >= ended_at / " QUARTER_MICROS ") WHERE database = ?1 AND quarter >="
        " (SELECT min(ended_at) FROM loads WHERE " IS_TO_UNDO ") / " QUARTER_MICROS,
        "UPDATE loaded_tables SET loaded_at = (SELECT ended_at FROM load_tables JOIN loads USING "
        "(id)"
        " WHERE load_tables.database = ?1 AND name = loaded_tables.name AND NOT " IS_TO_UNDO
        " AND state = 'FINISHED' AND kind != 'DELETE' ORDER BY load_tables.id DESC LIMIT 1)"
        " WHERE database = ?1 AND loaded_at IN (SELECT ended_at FROM loads WHERE " IS_TO_UNDO ")",
        "UPDATE loads SET state = 'CANCELLED', error_type = 'USER_CANCEL', error = '" UNDONE "'"
        " WHERE " IS_TO_UNDO,
    };
    bool ok = state_begin(home, err);

    for (size_t i = 0; ok && i < COUNT(steps); i++)
        ok = state_run(home, SQL(steps[i], database, label), err);
    return state_end(home, ok, err);
}

/* The statement returns the id and label of each load that it deletes. */
static bool delete_with_files(struct home *home, const char *const *sql, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct names cells = { 0 };
    bool ok = state_query(home, sql, &arena, &cells, err);

    for (size_t i = 0; ok && i < cells.count; i += 2) {
        struct history_entry gone = { number_in(cells.items[i]), .label = cells.items[i + 1] };

        unlink(history_file(home, &gone, REPORT_SUFFIX, &arena));
        unlink(history_file(home, &gone, REJECTS_SUFFIX, &arena));
        unlink(history_file(home, &gone, ROWS_SUFFIX, &arena));
        unlink(history_file(home, &gone, SPARK_LOG_SUFFIX, &arena));
    }
    arena_free(&arena);
    return ok;
}

bool history_discard(struct home *home, const struct history_entry *entry, struct lade_error *err)
{
    static const char discard[] =
        "DELETE FROM loads WHERE label = ?1 AND attempt = ?2 RETURNING id, label";

    return delete_with_files(home, SQL(discard, entry->label, entry->attempt), err);
}

bool history_forget(struct home *home, const char *database, const char *label,
                    struct lade_error *err)
{
    static const char forget[] =
        "DELETE FROM loads WHERE database = ?1 AND label = ifnull(?2, label)"
        " AND NOT " LOAD_IS_OPEN " RETURNING id, label";

    return home_is_dry_run(home) || delete_with_files(home, SQL(forget, database, label), err);
}

bool history_prune(struct home *home, int64_t now, int64_t kept, struct lade_error *err)
{
    /* A long silence across that time may be a jump of the clock. Then one entry goes per load. */
    static const char prune[] =
        "DELETE FROM loads WHERE id IN (SELECT id FROM loads WHERE ended_at < ?1 ORDER BY ended_at"
        " LIMIT iif((SELECT min(ended_at) FROM loads WHERE ended_at >= ?1) -"
        " (SELECT max(ended_at) FROM loads WHERE ended_at < ?1) > 0 + ?2, 1, 1000))"
        " RETURNING id, label";
    struct arena arena = { 0 };
    bool ok = delete_with_files(home,
                                SQL(prune, arena_digits(&arena, now - kept),
                                    arena_digits(&arena, kept + LONG_SILENCE_MICROS)),
                                err);

    arena_free(&arena);
    return ok;
}
