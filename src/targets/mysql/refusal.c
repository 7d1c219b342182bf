#include "targets/mysql/refusal.h"

#include <mysqld_error.h>
#include <stdio.h>

#include "targets/mysql/types.h"

#define DUPLICATE_KEY "23000"
#define OUT_OF_RANGE "22003"
#define TOO_LONG "54000"

/* MySQL's own number, which the library's header gives to another error. */
enum { MYSQL_DEPRECATED = 1681 };

static bool savepoint(struct bisection *bisection, enum savepoint_step step, struct lade_error *err)
{
    struct my_link *link = ((struct my_bisection *)bisection)->link;

    if (step == SAVEPOINT_SET)
        return my_run(link, "SAVEPOINT lade_range", err);
    /* Both fail if the server has rolled the whole transaction back. */
    if (step == SAVEPOINT_RELEASE)
        return my_run(link, "RELEASE SAVEPOINT lade_range", err);
    return my_run(link, "ROLLBACK TO lade_range", err);
}

static bool blames_row(struct bisection *bisection, struct row_fault *out)
{
    const struct my_link *link = ((struct my_bisection *)bisection)->link;
    const char *state = "";

    if (link->code == ER_DUP_ENTRY)
        state = DUPLICATE_KEY;
    else if (link->code == ER_WARN_DATA_OUT_OF_RANGE || link->code == ER_DATA_OUT_OF_RANGE)
        state = OUT_OF_RANGE;
    else if (link->code == ER_NET_PACKET_TOO_LARGE ||
             link->code == ER_WARN_ALLOWED_PACKET_OVERFLOWED)
        state = TOO_LONG;
    *out = (struct row_fault){ 0 };
    snprintf(out->state, sizeof out->state, "%s", state);
    return link->session && link->blames_row;
}

/* No trigger can skip a row here, so one that is missing was dropped without a warning. */
static bool check_effect(struct bisection *bisection, struct effect effect, struct lade_error *err)
{
    return effect.counted >= effect.expected ||
           my_blame_row(((struct my_bisection *)bisection)->link, 0, "it took no effect", err);
}

struct my_bisection my_bisection_new(struct my_link *link)
{
    static const struct bisect_driver driver = { savepoint, blames_row,
                                                 .check_effect = check_effect };

    return (struct my_bisection){ { &driver, .cancel = link->cancel }, link };
}

bool my_blame_row(struct my_link *link, unsigned code, const char *reason, struct lade_error *err)
{
    link->code = code;
    link->blames_row = true;
    return error_set(err, ERROR_DATA, "the table refused the row: %s", reason);
}

static bool is_about_statement(unsigned code)
{
    return code == ER_WARN_DEPRECATED_SYNTAX || code == MYSQL_DEPRECATED ||
           code == ER_BINLOG_UNSAFE_STATEMENT;
}

static bool judge_warnings(struct my_link *link, unsigned count, const struct my_result *shown,
                           struct lade_error *err)
{
    for (size_t row = 0; row < shown->rows; row++) {
        const unsigned code = (unsigned)my_cell_number(shown, row, 1);

        if (code == ER_LOCK_WAIT_TIMEOUT || code == ER_LOCK_DEADLOCK)
            return error_set(err, ERROR_ABORTED, "MySQL reports: %s", my_cell(shown, row, 2));
        if (!is_about_statement(code))
            return my_blame_row(link, code, my_cell(shown, row, 2), err);
    }
    /* The server keeps only max_error_count of them. */
    return shown->rows >= count || my_blame_row(link, 0, "the server gave a warning", err);
}

bool my_check_warnings(struct my_link *link, unsigned count, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct my_result shown;

    if (!count)
        return true;
    bool ok = my_query(link, "SHOW WARNINGS LIMIT 8", &arena, &shown, err);

    ok = ok && judge_warnings(link, count, &shown, err);
    arena_free(&arena);
    return ok;
}

bool my_change_rows(struct my_link *link, struct text sql, struct my_result *out,
                    struct lade_error *err)
{
    return my_query_text(link, sql, NULL, out, err) && my_check_warnings(link, out->warnings, err);
}

bool my_is_out_of_range(const struct row_fault *fault)
{
    return strcmp(fault->state, OUT_OF_RANGE) == 0;
}

/* The last, since a value that the message quotes comes before the server's own words. */
static char *find_last(char *message, const char *words)
{
    char *last = NULL;

    for (char *at = message; (at = strstr(at, words)); at++)
        last = at;
    return last;
}

/*
 * A message may end "for column `db`.`t`.`c` at row 1". The row's number means nothing to the user,
 * and nor do the names of the stage. Gives the column, or an empty string.
 */
static const char *reword_column(const struct write_request *request, bool is_staged,
                                 struct arena *arena, struct lade_error *err)
{
    static const char lead[] = " for column ";
    char *row = find_last(err->cause, " at row ");

    if (row && strspn(row, " atrow0123456789") == strlen(row))
        *row = '\0';
    char *place = find_last(err->cause, lead), *name = place ? find_last(place, "`.`") : NULL;

    if (!place || strlen(place) < sizeof lead + 2)
        return "";
    name = name ? name + strlen("`.`") : place + strlen(lead) + 1;
    const char *column = arena_printf(arena, "%.*s", (int)strlen(name) - 1, name);
    size_t number;

    if (is_staged && sscanf(column, "c%zu", &number) == 1 && number < request->column_count)
        column = request->table->columns.items[request->columns[number].index].name;
    if (table_find_column(request->table, column) == NOT_FOUND)
        return "";
    snprintf(place, sizeof err->cause - (size_t)(place - err->cause), "%s'%s'", lead, column);
    return column;
}

/* MySQL puts the table before the name of the index, and MariaDB does not. */
static bool names_key(const struct table_def *table, const char *message, struct arena *arena)
{
    static const char *const keys[] = { "PRIMARY", OWN_UNIQUE_KEY };

    for (size_t i = 0; table->model != MODEL_DUPLICATE && i < COUNT(keys); i++) {
        const char *bare = arena_printf(arena, " for key '%s'", keys[i]);
        const char *full = arena_printf(arena, " for key '%s.%s'", table->name, keys[i]);

        if (text_ends_with(text_of(message), text_of(bare)) ||
            text_ends_with(text_of(message), text_of(full)))
            return true;
    }
    return false;
}

/* The index may be that of a table which a trigger writes to, so no row is ignored for it. */
bool my_reject(const struct write_request *request, const struct staged_row *row,
               const struct row_fault *fault, bool is_staged, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct refusal refusal = { .column = reword_column(request, is_staged, &arena, err) };

    refusal.meets_key = request->on_conflict == CONFLICT_REJECT &&
                        strcmp(fault->state, DUPLICATE_KEY) == 0 &&
                        names_key(request->table, err->cause, &arena);
    if (strcmp(fault->state, TOO_LONG) == 0)
        refusal.hint = "Raise the server's max_allowed_packet.";
    const bool ok = reject_by_refusal(request, row, &refusal, err);

    arena_free(&arena);
    return ok;
}
