#include "session/client_variables.h"

#include <strings.h>

enum rule {
    FIXED,
    ANY_VALUE, /* it tunes a cluster or a connection, and Doris's clients set it unasked */
    SWITCH,
    WHOLE_NUMBER,
    UTF8_ONLY,
    USUAL_SYNTAX,
};

static const struct client_variable {
    const char *name, *value;
    enum rule rule;
} variables[] = {
    { "auto_increment_increment", "1", FIXED },
    { "autocommit", "1", ANY_VALUE },
    { "character_set_client", "utf8mb4", UTF8_ONLY },
    { "character_set_connection", "utf8mb4", UTF8_ONLY },
    { "character_set_database", "utf8mb4", UTF8_ONLY },
    { "character_set_results", "utf8mb4", UTF8_ONLY },
    { "character_set_server", "utf8mb4", UTF8_ONLY },
    { "collation_connection", "utf8mb4_bin", UTF8_ONLY },
    { "collation_database", "utf8mb4_bin", UTF8_ONLY },
    { "collation_server", "utf8mb4_bin", UTF8_ONLY },
    { "enable_fallback_to_original_planner", "false", ANY_VALUE },
    { "enable_nereids_planner", "true", ANY_VALUE },
    { "enable_profile", "false", ANY_VALUE },
    { "exec_mem_limit", "2147483648", ANY_VALUE },
    { "group_commit", "off_mode", ANY_VALUE },
    { "init_connect", "", FIXED },
    { "interactive_timeout", NULL, ANY_VALUE },
    { "language", "english", FIXED },
    { "license", "", FIXED },
    { "lower_case_table_names", "2", FIXED },
    { "max_allowed_packet", "16777216", FIXED },
    { "net_buffer_length", "16384", FIXED },
    { "net_read_timeout", NULL, ANY_VALUE },
    { "net_write_timeout", NULL, ANY_VALUE },
    { "parallel_fragment_exec_instance_num", "1", ANY_VALUE },
    { "performance_schema", "0", FIXED },
    { "query_cache_size", "0", FIXED },
    { "query_cache_type", "OFF", FIXED },
    { "query_timeout", "0", ANY_VALUE },
    { "session_track_schema", "0", ANY_VALUE },
    { "session_track_system_variables", "", ANY_VALUE },
    { "sql_auto_is_null", "0", FIXED },
    { "sql_mode", "", USUAL_SYNTAX },
    { "sql_select_limit", "9223372036854775807", WHOLE_NUMBER },
    { "transaction_isolation", "READ-COMMITTED", ANY_VALUE },
    { "transaction_read_only", "0", SWITCH },
    { "tx_isolation", "READ-COMMITTED", ANY_VALUE },
    { "tx_read_only", "0", FIXED },
    { "version", MYSQL_VERSION, FIXED },
    { "version_comment", PACKAGE_STRING, FIXED },
    { "wait_timeout", NULL, ANY_VALUE }, /* NULL is the server's idle time */
};

static const struct client_variable *find(const char *name)
{
    for (size_t i = 0; i < COUNT(variables); i++)
        if (strcasecmp(variables[i].name, name) == 0)
            return &variables[i];
    return NULL;
}

bool is_client_variable(const char *name)
{
    return find(name) != NULL;
}

bool client_variable_check(const struct property *variable, struct lade_error *err)
{
    const struct client_variable *known = find(variable->key);
    const char *value = variable->value;

    switch (value ? known->rule : ANY_VALUE) {
    case FIXED:
        return strcasecmp(value, known->value) == 0 ||
               error_at(err, variable->at, "Variable '%s' is a read only variable", known->name);
    case SWITCH:
        return strcmp(value, "0") == 0 || strcmp(value, "1") == 0 ||
               property_refuse(variable, "ON or OFF", err);
    case WHOLE_NUMBER:
        return (*value && !value[strspn(value, "0123456789")]) ||
               property_refuse(variable, "a whole number", err);
    case UTF8_ONLY:
        return strncasecmp(value, "utf8", 4) == 0 || strcasecmp(value, "binary") == 0 ||
               property_refuse(variable, "utf8mb4, since all text is UTF-8", err);
    case USUAL_SYNTAX:
        return !(strcasestr(value, "ANSI") || strcasestr(value, "NO_BACKSLASH_ESCAPES") ||
                 strcasestr(value, "PIPES_AS_CONCAT")) ||
               property_refuse(variable, "a mode that leaves the syntax as it is", err);
    default:
        return true;
    }
}

void client_variables_list(const struct session *session, struct arena *arena,
                           struct properties *out)
{
    for (size_t i = 0; i < COUNT(variables); i++)
        *LIST_PUSH(arena, out) = (struct property){
            variables[i].name, .value = variables[i].value
                                            ? variables[i].value
                                            : arena_digits(arena, session->settings->idle_seconds)
        };
    *LIST_PUSH(arena, out) =
        (struct property){ "system_time_zone", .value = zone_name(zone_local()) };
}

bool session_is_read_only(const struct session *session)
{
    const char *value = property_string(&session->client_variables, "transaction_read_only");

    return value && strcmp(value, "1") == 0;
}

struct ast_select session_limit_select(const struct session *session,
                                       const struct ast_select *select)
{
    const char *limit = property_string(&session->client_variables, "sql_select_limit");
    struct ast_select limited = *select;

    if (limit && !limited.has_limit) {
        limited.has_limit = true;
        limited.limit = (uint64_t)strtoll(limit, NULL, 10);
    }
    return limited;
}
