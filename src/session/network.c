/* What only a client on a network asks of its session. */
#include <fnmatch.h>

#include "base/clock.h"
#include "query/plan/select.h"
#include "session/show/listing.h"

bool session_parse(struct session *session, struct text sql, struct arena *arena,
                   struct checked_script *out, struct lade_error *err)
{
    struct script_variables *variables = NULL;
    const struct rights *rights;

    *out = (struct checked_script){ 0 };
    if (sql.length && memchr(sql.bytes, '$', sql.length)) {
        if (!rights_read(session->home, session->settings->user, arena, &rights, err))
            return false;
        variables = ARENA_NEW(arena, struct script_variables);
        *variables = (struct script_variables){ .now = clock_now(),
                                                .zone = session->zone,
                                                .hides_environment = rights != NULL,
                                                .spares_data = true };
    }
    return script_check(NULL, sql, variables, &session->cancel, out, err);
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

struct fields session_describe_results(struct session *session, const struct statement *statement,
                                       struct arena *arena)
{
    const struct query_plan *plan;
    struct lade_error told_by_the_run;
    struct call call;

    if (statement->kind != STATEMENT_SELECT || statement->explain || statement->outfile.path)
        return (struct fields){ 0 };
    session_refresh(session);
    bool ok = call_start(&call, session, statement, "/", &told_by_the_run);

    call.planner.arena = arena;
    planner_allow_subqueries(&call.planner);
    ok = call_end(&call,
                  ok && plan_select(&call.planner, statement->select, &plan, &told_by_the_run));
    return ok ? *query_plan_columns(plan) : (struct fields){ 0 };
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

bool run_show_processlist(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("#Id", "User", "Host", "Db", "Command", "#Time", "State", "Info", NULL));
    const struct rights *rights = command->planner->rights;
    struct arena *arena = command->planner->arena;
    struct client *client = client_of(command);
    struct connections all = { 0 };

    if (!client->methods->list_connections) {
        error_set(err, ERROR_UNSUPPORTED, "SHOW PROCESSLIST works only on the MySQL port");
        return error_hint(err, "SHOW LOAD lists the loads from anywhere.");
    }
    client->methods->list_connections(client, rights ? rights->identity : NULL, arena, &all);
    for (const struct connection *one = all.items; all.count--; one++)
        listing_add_row(&listing,
                        CELLS(arena_digits(arena, one->id), identity_name(one->user, arena),
                              one->address, one->database, one->statement ? "Query" : "Sleep",
                              arena_digits(arena, one->seconds), "", one->statement));
    return listing_show(&listing, err);
}

/* Some drivers look up the number that the port gives its text. */
bool run_show_collation(const struct command *command, struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("Collation", "Charset", "#Id", "Default", "Compiled", "#Sortlen", NULL));

    listing_add_row(&listing, CELLS("utf8mb4_general_ci", "utf8mb4", "45", "", "Yes", "1"));
    listing_add_row(&listing, CELLS("utf8mb4_bin", "utf8mb4", "46", "Yes", "Yes", "1"));
    return listing_show(&listing, err);
}
