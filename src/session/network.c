/* What only a client on a network asks of its session. */
#include <fnmatch.h>

#include "base/clock.h"
#include "grammar/parser.h"
#include "session/listing.h"

static bool takes_variables(enum statement_kind kind)
{
    return kind == STATEMENT_LOAD || kind == STATEMENT_CREATE_JOB ||
           kind == STATEMENT_CREATE_RESOURCE || kind == STATEMENT_CREATE_DATABASE ||
           kind == STATEMENT_CREATE_ROUTINE || kind == STATEMENT_ALTER_ROUTINE;
}

bool session_parse(struct session *session, struct text sql, struct arena *arena,
                   struct script *out, struct lade_error *err)
{
    struct script_variables variables = { .now = clock_now(), .zone = session->zone };
    const struct rights *rights;
    struct script again;

    if (!parse_script(arena, NULL, sql, NULL, out, err))
        return false;
    for (struct statement *statement = out->items; statement < out->items + out->count;
         statement++) {
        if (!takes_variables(statement->kind))
            continue;
        if (!rights_read(session->home, session->settings->user, arena, &rights, err))
            return false;
        variables.hides_environment = rights != NULL;
        if (!parse_script_at(arena, statement->at, statement->expanded, &variables, &again, err))
            return false;
        *statement = again.items[0];
    }
    return true;
}

static bool host_matches(const char *host, const char *address, struct arena *arena)
{
    char *pattern = arena_copy(arena, host, strlen(host) + 1);

    if (strcmp(host, "localhost") == 0)
        return strcmp(address, "127.0.0.1") == 0 || strcmp(address, "::1") == 0;
    for (char *c = pattern; *c; c++)
        *c = *c == '%' ? '*' : *c == '_' ? '?' : *c;
    return fnmatch(pattern, address, FNM_CASEFOLD) == 0;
}

bool session_find_user(struct session *session, const char *name, struct arena *arena,
                       struct user *out, struct lade_error *err)
{
    return home_find_user(session->home, name, arena, out, err) &&
           (host_matches(out->host, session->settings->address, arena) ||
            error_set(err, ERROR_NOT_FOUND, "the user may not come from there"));
}

bool session_find_table(struct session *session, const struct ast_name *name,
                        enum privilege privilege, struct arena *arena, const struct table_def **out,
                        struct lade_error *err)
{
    struct table_ref table = { 0 };
    struct call call;
    bool ok = call_start(&call, session, NULL, "/", err);

    call.planner.arena = arena;
    ok = ok && planner_find_table(&call.planner, name, &table, err) &&
         (!privilege ||
          rights_check(call.planner.rights, privilege, table.database, name->name, err));
    *out = table.def;
    return call_end(&call, ok);
}

/* Drivers send both unasked. As in Doris, each statement has committed by itself. */
bool run_commit_or_rollback(const struct command *command, struct lade_error *err)
{
    struct session *session = command->session;
    bool is_too_late = command->statement->kind == STATEMENT_ROLLBACK && session->has_written;

    session->has_written = false;
    if (is_too_late && !session->settings->address) {
        error_set(err, ERROR_UNSUPPORTED, "ROLLBACK cannot take back what was written");
        return error_hint(err, "Each statement is a transaction of its own.");
    }
    if (is_too_late)
        client_of(command)->methods->show_warning(
            client_of(command),
            "nothing was rolled back: each statement is a transaction of its own");
    return true;
}

bool run_show_warnings(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS("Level", "#Code", "Message", NULL));
    struct client *client = client_of(command);
    struct names warnings = client->methods->recall_warnings
                                ? client->methods->recall_warnings(client)
                                : (struct names){ 0 };

    for (size_t i = 0; i < warnings.count; i++)
        listing_add_row(&listing, CELLS("Warning", "1105", warnings.items[i]));
    return listing_show(&listing, err);
}

bool run_kill(const struct command *command, struct lade_error *err)
{
    const struct rights *rights = command->planner->rights;
    struct client *client = client_of(command);

    if (client->methods->kill)
        return client->methods->kill(client, command->statement->connection,
                                     rights ? rights->identity : NULL, command->statement->all,
                                     err);
    error_set(err, ERROR_UNSUPPORTED, "KILL works only on the MySQL port");
    return error_hint(err, "CANCEL LOAD stops a load from anywhere.");
}
