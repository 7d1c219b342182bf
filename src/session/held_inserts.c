/*
 * BEGIN, COMMIT and ROLLBACK. As in Doris, a transaction is INSERT ... VALUES into one table. The
 * statements are held as text, and COMMIT makes one load of them, so a client holds no lock.
 */
#include "session/held_inserts.h"

#include <assert.h>

#include "base/limits.h"
#include "grammar/lexer.h"
#include "grammar/parser.h"
#include "grammar/print.h"
#include "session/client_variables.h"
#include "session/show/listing.h"

struct held_inserts {
    struct arena arena;
    const char *label;       /* or NULL */
    const char *destination; /* the table and the columns, once there is a statement */
    struct buffer sql;
    size_t first_length; /* of the first statement in `sql` */
    struct buffer rows;  /* those of all the statements, as one list */
    size_t row_count;
};

void held_inserts_free(struct held_inserts *held)
{
    if (!held)
        return;
    buffer_free(&held->sql);
    buffer_free(&held->rows);
    arena_free(&held->arena);
    free(held);
}

bool session_is_in_transaction(const struct session *session)
{
    return session->held;
}

bool error_begin_elsewhere(struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "BEGIN is not supported outside the MySQL port");
    return error_hint(err, "Each statement is a transaction of its own.");
}

bool run_begin(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;

    if (!session->settings->connection)
        return error_begin_elsewhere(err);
    held_inserts_free(session->held);
    session->held = memory_new(sizeof *session->held);
    session->held->label = arena_string(&session->held->arena, command->statement->insert.label);
    session->has_written = false;
    return true;
}

static bool is_plain_insert(const struct statement *statement)
{
    const struct ast_insert *insert = &statement->insert;

    return statement->kind == STATEMENT_INSERT && insert->rows.count && !insert->overwrite &&
           !insert->label && !insert->partitions.names.count && !insert->partitions.automatic;
}

static const char *name_destination(const struct table_ref *table, const struct names *columns,
                                    struct arena *arena)
{
    struct buffer out = { 0 };

    print_name(&out, table->database);
    buffer_add_char(&out, '.');
    print_name(&out, table->def->name);
    if (columns->count)
        print_names(&out, columns);
    return buffer_finish(&out, arena).bytes;
}

/* Planning it checks the names and the rights. Only COMMIT converts the values. */
static bool hold(const struct command *command, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    struct held_inserts *held = command->session->held;
    struct load_plan *plan;

    if (!plan_any_load(command->planner, statement, &plan, err))
        return false;
    const char *destination = name_destination(&plan->clauses.items->table,
                                               &statement->insert.columns, command->planner->arena);

    if (!held->destination)
        held->destination = arena_string(&held->arena, destination);
    if (strcmp(held->destination, destination) != 0) {
        error_set(err, ERROR_UNSUPPORTED, "this transaction inserts only into %s",
                  held->destination);
        return error_hint(err, "COMMIT before another table or list of columns.");
    }
    if (held->sql.length + statement->expanded.length > MAX_STATEMENT_BYTES) {
        error_set(err, ERROR_LIMIT, "the transaction is longer than the limit of %zu MiB",
                  MAX_STATEMENT_BYTES / MiB);
        return error_hint(err, "COMMIT more often, or use Stream Load.");
    }
    buffer_add(&held->sql, statement->expanded);
    buffer_add_string(&held->sql, ";\n");
    buffer_add_string(&held->rows, held->row_count ? "," : "");
    buffer_add(&held->rows, statement->insert.rows.written);
    held->row_count += statement->insert.rows.count;
    assert(!statement->insert.rows.variables);
    if (!held->first_length)
        held->first_length = held->sql.length;
    return listing_show_count(command, "Rows", statement->insert.rows.count, err);
}

static bool load_held(const struct command *command, const struct held_inserts *held,
                      struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct script script;

    if (!parse_script(arena, NULL, text_slice(buffer_text(&held->sql), 0, held->first_length), NULL,
                      &script, err))
        return false;
    struct statement all = script.items[0];

    all.expanded = all.shown = buffer_text(&held->sql);
    all.insert.label = held->label;
    all.insert.rows.written = buffer_text(&held->rows);
    all.insert.rows.count = held->row_count;
    return run_load(&(struct command){ command->session, &all, command->planner }, err);
}

/* Without BEGIN drivers send both unasked. As in Doris, each statement has then committed. */
static bool warn_of_late_rollback(const struct command *command, struct lade_error *err)
{
    if (!command->session->settings->address) {
        error_set(err, ERROR_UNSUPPORTED, "ROLLBACK cannot take back what was written");
        return error_hint(err, "Each statement is a transaction of its own.");
    }
    client_of(command)->methods->show_warning(
        client_of(command), "nothing was rolled back: without BEGIN each statement commits");
    return true;
}

bool run_commit_or_rollback(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;
    struct held_inserts *held = session->held;
    bool ok = command->statement->kind == STATEMENT_COMMIT
                  ? !held || !held->sql.length || load_held(command, held, err)
                  : !session->has_written || warn_of_late_rollback(command, err);

    held_inserts_free(held);
    session->held = NULL;
    session->has_written = false;
    return ok;
}

static bool is_about_session(const struct statement *statement)
{
    return statement->kind == STATEMENT_BEGIN || statement->kind == STATEMENT_USE ||
           (statement->kind == STATEMENT_SET && !statement->global);
}

static bool changes_nothing(const struct statement *statement)
{
    struct lexer lexer = lexer_start(NULL, statement->shown);
    int first = lexer_next(&lexer).kind;

    return statement->explain || statement->kind == STATEMENT_KILL ||
           statement->kind == STATEMENT_ROLLBACK ||
           (statement->kind == STATEMENT_SELECT && !statement->outfile.path) || first == TK_SHOW ||
           first == TK_DESC || first == TK_DESCRIBE;
}

bool command_run_or_hold(const struct command *command, statement_function *run,
                         struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct held_inserts *held = command->session->held;
    bool is_read_only = session_is_read_only(command->session);

    /* The held rows must mean at COMMIT what they meant when they came. */
    if (!(held || is_read_only) || statement->kind == STATEMENT_COMMIT ||
        changes_nothing(statement) || (is_about_session(statement) && !(held && held->sql.length)))
        return run(command, err);
    if (is_read_only) {
        error_set(err, ERROR_REFUSED, "the session is READ ONLY");
        return error_hint(err, "SET SESSION TRANSACTION READ WRITE ends that.");
    }
    if (is_plain_insert(statement))
        return hold(command, err);
    error_set(
        err, ERROR_UNSUPPORTED,
        "a transaction takes only queries, and INSERT ... VALUES without a label or partition");
    return error_hint(err, "COMMIT or ROLLBACK first.");
}
