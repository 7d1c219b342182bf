/* Whether the log can be followed. All that is in the way is reported at once. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "targets/mysql/binlog/followed.h"
#include "targets/mysql/binlog/log.h"
#include "targets/mysql/binlog/server.h"
#include "targets/mysql/binlog/start.h"

#define MYSQL_WITH_REPLICA_STATUS 80022

struct checking {
    struct my_database *database;
    struct my_link *link;
    struct arena *arena;
    const char *account;
    struct properties variables;
    struct names causes, remedies; /* the second are lines of SQL */
    bool has_unfit_table;
    struct names *warnings;
};

static void add_problem(struct checking *self, const char *cause, const char *remedy)
{
    *LIST_PUSH(self->arena, &self->causes) = cause;
    if (remedy)
        *LIST_PUSH(self->arena, &self->remedies) = remedy;
}

static void add_warning(struct checking *self, const char *warning)
{
    *LIST_PUSH(self->arena, self->warnings) = warning;
}

static bool read_variables(struct checking *self, struct lade_error *err)
{
    static const char sql[] =
        "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format',"
        " 'binlog_row_image', 'binlog_row_metadata', 'binlog_row_value_options', 'server_id',"
        " 'log_replica_updates', 'log_slave_updates', 'wsrep_on', 'binlog_expire_logs_seconds',"
        " 'expire_logs_days', 'binlog_expire_logs_auto_purge')";
    struct my_result rows;

    if (!my_query(self->link, sql, self->arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows; row++)
        *LIST_PUSH(self->arena, &self->variables) =
            (struct property){ my_cell(&rows, row, 0), .value = my_cell(&rows, row, 1) };
    return true;
}

/* Empty for one that this server lacks. */
static const char *variable(const struct checking *self, const char *name)
{
    const char *value = property_string(&self->variables, name);

    return value ? value : "";
}

static bool is_on(const struct checking *self, const char *name)
{
    return strcmp(variable(self, name), "ON") == 0;
}

static void require(struct checking *self, const char *name, const char *wanted)
{
    const char *value = variable(self, name);
    const char *remedy = self->link->server.is_mariadb
                             ? arena_printf(self->arena, "SET GLOBAL %s = '%s'; -- %s", name,
                                            wanted, "and in the server's option file")
                             : arena_printf(self->arena, "SET PERSIST %s = '%s';", name, wanted);

    if (strcasecmp(value, wanted) != 0)
        add_problem(self, arena_printf(self->arena, "%s is %s", name, value), remedy);
}

static void require_option(struct checking *self, const char *cause, const char *change)
{
    add_problem(
        self, cause,
        arena_printf(self->arena, "-- %s the server's option file, and restart it", change));
}

static void require_grant(struct checking *self, const char *right, const char *on)
{
    add_problem(self, arena_printf(self->arena, "the user lacks %s on %s", right, on),
                arena_printf(self->arena, "GRANT %s ON %s TO %s;", right, on, self->account));
}

static void check_settings(struct checking *self)
{
    if (!is_on(self, "log_bin"))
        require_option(self, "log_bin is OFF", "add log-bin to");
    require(self, "binlog_format", "ROW");
    require(self, "binlog_row_image", "FULL");
    require(self, "binlog_row_metadata", "FULL");
    require(self, "binlog_row_value_options", "");
}

static bool check_replica_id(struct checking *self, const struct subscription *subscription,
                             struct lade_error *err)
{
    uint32_t id;

    if (!binlog_replica_id(subscription, &id, err))
        return false;
    if (id != strtoul(variable(self, "server_id"), NULL, 10))
        return true;
    error_set(err, ERROR_REFUSED, "the server id %" PRIu32 " is that of the source itself", id);
    return error_hint(err, "Choose another \"server_id\", or leave it out.");
}

static bool lists_database(const struct checking *self, const char *list)
{
    const struct names names = names_split(list, self->arena);

    for (size_t i = 0; i < names.count; i++)
        if ((self->link->server.folds_table_names ? strcasecmp : strcmp)(names.items[i],
                                                                         self->database->name) == 0)
            return true;
    return false;
}

static void check_filters(struct checking *self, const struct my_result *status)
{
    const char *only = my_cell(status, 0, STATUS_ONLY_DATABASES);
    const char *ignored = my_cell(status, 0, STATUS_IGNORED_DATABASES);
    const char *name = self->database->name;

    if (*only && !lists_database(self, only))
        require_option(self, "binlog-do-db leaves the database out",
                       arena_printf(self->arena, "add binlog-do-db=%s to", name));
    else if (!*only && lists_database(self, ignored))
        require_option(self, "binlog-ignore-db names the database",
                       arena_printf(self->arena, "remove binlog-ignore-db=%s from", name));
    else if (*only || *ignored)
        add_warning(self, "the server filters its binary log by database, so a TRUNCATE is missed "
                          "if its session's default database is not logged");
}

/* MariaDB shows its connections only to those with a further right, but their number to all. */
static bool find_if_replica(struct checking *self, bool *out, struct lade_error *err)
{
    struct my_link *link = self->link;
    const char *sql = link->server.is_mariadb ? "SHOW ALL SLAVES STATUS"
                      : mysql_get_server_version(link->session) >= MYSQL_WITH_REPLICA_STATUS
                          ? "SHOW REPLICA STATUS"
                          : "SHOW SLAVE STATUS";
    struct my_result rows;

    if (my_query(link, sql, self->arena, &rows, err)) {
        *out = rows.rows > 0;
        return true;
    }
    if (!my_is_denied(link) ||
        !my_query(link, "SHOW GLOBAL STATUS LIKE 'Slaves_running'", self->arena, &rows, err))
        return false;
    *out = my_cell_number(&rows, 0, 1) > 0;
    return true;
}

static bool check_replica(struct checking *self, struct lade_error *err)
{
    bool is_replica = false;

    if (is_on(self, "log_replica_updates") || is_on(self, "log_slave_updates"))
        return true;
    if (!find_if_replica(self, &is_replica, err))
        return false;
    if (is_replica || is_on(self, "wsrep_on"))
        require_option(self, "the server is a replica that does not log what it applies",
                       self->link->server.is_mariadb ? "add log-slave-updates to"
                                                     : "add log-replica-updates to");
    return true;
}

/* Rights may come through roles, so they are tried. A server tests them before all else. */
static bool check_log(struct checking *self, struct lade_error *err)
{
    const bool has_log = is_on(self, "log_bin");
    struct binlog_coordinates oldest = { 0 };
    struct my_result status;

    if (binlog_show_status(self->link, self->arena, &status, err))
        check_filters(self, &status);
    else if (my_is_denied(self->link))
        require_grant(self, "REPLICATION CLIENT", "*.*");
    else if (has_log)
        return false;
    if (binlog_date_file(self->link->address, self->link->standing, &oldest, err))
        return true;
    if (err->code == ERROR_DENIED)
        require_grant(self, "REPLICATION SLAVE", "*.*");
    /* The oldest file may be purged at any time. */
    return err->code == ERROR_DENIED || err->code == ERROR_NOT_FOUND || !has_log;
}

static void warn_of_retention(struct checking *self)
{
    const double hours_per_day = 24, seconds_per_hour = 3600;
    double hours = atof(variable(self, "binlog_expire_logs_seconds")) / seconds_per_hour;

    if (hours <= 0)
        hours = atof(variable(self, "expire_logs_days")) * hours_per_day;
    const bool is_days = hours >= 2 * hours_per_day;
    const char *kept =
        arena_printf(self->arena, "for %.4g %s", is_days ? hours / hours_per_day : hours,
                     is_days      ? "days"
                     : hours == 1 ? "hour"
                                  : "hours");

    if (hours <= 0 || strcmp(variable(self, "binlog_expire_logs_auto_purge"), "OFF") == 0)
        kept = "until somebody purges it";
    add_warning(self, arena_printf(self->arena,
                                   "the source keeps its binary log %s; a capture that falls "
                                   "further behind must copy all tables anew",
                                   kept));
}

static void refuse_table(struct checking *self, const char *table, const char *why,
                         const char *alteration)
{
    struct arena *arena = self->arena;

    self->has_unfit_table = true;
    add_problem(self, arena_printf(arena, "table \"%s\" %s", table, why),
                alteration ? arena_printf(arena, "ALTER TABLE %s.%s %s;",
                                          my_name(arena, self->database->name),
                                          my_name(arena, table), alteration)
                           : NULL);
}

/* The log gives no length for times in the format before MySQL 5.6. */
static bool check_storage(struct checking *self, const struct names *tables, struct lade_error *err)
{
    enum { TABLE, KIND, DETAIL };
    static const char sql[] =
        "SELECT table_name, IF(table_type = 'BASE TABLE', 'engine', table_type), engine"
        " FROM information_schema.tables WHERE table_schema = DATABASE()"
        " AND (table_type != 'BASE TABLE' OR engine != 'InnoDB')"
        " UNION SELECT table_name, 'format', '' FROM information_schema.columns"
        " WHERE table_schema = DATABASE() AND data_type IN ('time', 'datetime', 'timestamp', "
        "'year')"
        " AND (column_type LIKE '%/*%' OR column_type = 'year(2)')";
    struct my_result rows;

    if (!my_query(self->link, sql, self->arena, &rows, err))
        return false;
    for (size_t row = 0; row < rows.rows; row++) {
        const char *table = my_cell(&rows, row, TABLE), *kind = my_cell(&rows, row, KIND);
        const size_t index = names_find(tables, table);

        if (index == NOT_FOUND ||
            (!self->link->server.folds_table_names && strcmp(tables->items[index], table) != 0))
            continue;
        if (strcmp(kind, "engine") == 0)
            refuse_table(self, table,
                         arena_printf(self->arena, "has the engine %s, which has no snapshots",
                                      my_cell(&rows, row, DETAIL)),
                         "ENGINE = InnoDB");
        else if (strcmp(kind, "format") == 0)
            refuse_table(self, table, "has a time or a year in an obsolete format", "FORCE");
        else if (strcmp(kind, "SYSTEM VERSIONED") == 0)
            refuse_table(self, table, "is system-versioned, so the log mixes it with its history",
                         NULL);
        else
            refuse_table(self, table, "is a view or a sequence", NULL);
    }
    return true;
}

static void check_columns(struct checking *self, const char *table,
                          const struct my_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        const struct my_column *column = &columns->items[i];
        const char *charset = column->type.charset;

        if (charset && !charset_is_supported(charset))
            refuse_table(self, table,
                         arena_printf(self->arena, "has column \"%s\" in the character set %s",
                                      column->name, charset),
                         "CONVERT TO CHARACTER SET utf8mb4");
        else if (column->type.family == MY_OTHER && plugin_type_of(column) == NO_PLUGIN)
            refuse_table(self, table,
                         arena_printf(self->arena, "has column \"%s\" of the unknown type %s",
                                      column->name, column->declared),
                         NULL);
    }
}

/* Outside the primary key a zero date is read as NULL, so there a date may be NULL too. */
static bool may_be_key(const struct my_index *index, const struct my_columns *columns)
{
    size_t fit = 0;

    for (size_t i = 0; i < columns->count; i++) {
        const struct my_column *column = &columns->items[i];

        fit += column->not_null && !my_is_date(&column->type) &&
               names_find(&index->plain.columns, column->name) != NOT_FOUND;
    }
    return index->plain.is_unique && !index->oddity && fit == index->plain.columns.count;
}

static struct names choose_keys(const struct my_indexes *indexes, const struct my_columns *columns)
{
    struct names keys = { 0 };

    for (size_t i = 0; i < indexes->count; i++) {
        const struct my_index *index = &indexes->items[i];

        if (strcmp(index->plain.name, "PRIMARY") == 0)
            return index->plain.columns;
        if (may_be_key(index, columns) && (!keys.count || index->plain.columns.count < keys.count))
            keys = index->plain.columns;
    }
    return keys;
}

static bool check_table(struct checking *self, const char *table, struct log_traits *traits,
                        struct lade_error *err)
{
    struct arena *arena = self->arena;
    struct my_columns columns;
    struct my_indexes indexes;

    if (!my_touch_table(self->link, table, arena, err)) {
        if (!my_is_denied(self->link))
            return false;
        require_grant(self, "SELECT",
                      arena_printf(arena, "%s.%s", my_name(arena, self->database->name),
                                   my_name(arena, table)));
    }
    if (!my_list_columns(self->database, table, arena, &columns, err) ||
        !my_list_indexes(self->database, table, arena, &indexes, err))
        return false;
    check_columns(self, table, &columns);
    *traits = (struct log_traits){ choose_keys(&indexes, &columns), .has_whole_old_rows = true };
    return true;
}

static bool warn_of_cascades(struct checking *self, const struct names *tables,
                             struct lade_error *err)
{
    struct cascades cascades;

    if (!cascades_list(self->database, tables, self->arena, &cascades, err))
        return false;
    for (size_t i = 0; i < cascades.count; i++) {
        const struct cascade *cascade = &cascades.items[i];

        if (i == 0 || cascade->child != cascade[-1].child)
            add_warning(self, arena_printf(self->arena,
                                           "the server does not log what cascades from \"%s\" to "
                                           "\"%s\", so each such change has that table copied anew",
                                           cascade->parent.table, tables->items[cascade->child]));
    }
    return true;
}

static bool report_problems(const struct checking *self, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED, "the binary log cannot be followed: %s",
              sql_join(&self->causes, "; ", self->arena));
    snprintf(err->excerpt, sizeof err->excerpt, "%s", sql_join(&self->remedies, "\n", self->arena));
    return error_hint(
        err, "%s%s%s", self->remedies.count ? "Ask an administrator for these changes." : "",
        self->remedies.count && self->has_unfit_table ? " " : "",
        self->has_unfit_table ? "To leave a table out, name it in \"exclude_tables\"." : "");
}

bool binlog_check(struct target *target, const struct subscription *subscription,
                  const struct names *tables, struct arena *arena, struct log_traits *traits,
                  struct names *warnings, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct checking self = { database, &database->link, arena, .warnings = warnings };

    if (!database->name)
        return my_refuse_without_database(err);
    if (!binlog_name_account(self.link, arena, &self.account, err) || !read_variables(&self, err) ||
        !check_replica_id(&self, subscription, err))
        return false;
    check_settings(&self);
    if (!check_log(&self, err) || !check_replica(&self, err) || !check_storage(&self, tables, err))
        return false;
    for (size_t i = 0; i < tables->count; i++)
        if (!check_table(&self, tables->items[i], &traits[i], err))
            return false;
    if (self.causes.count)
        return report_problems(&self, err);
    warn_of_retention(&self);
    return warn_of_cascades(&self, tables, err);
}
