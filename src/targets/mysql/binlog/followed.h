/* The tables of a request, as the catalog has them when a reader opens. */
#ifndef LADE_BINLOG_FOLLOWED_H
#define LADE_BINLOG_FOLLOWED_H
#include <locale.h>

#include "targets/change_log.h"
#include "targets/mysql/binlog/cascades.h"
#include "targets/mysql/binlog/charsets.h"
#include "targets/mysql/rows.h"

/* The types of MariaDB that are logged as BINARY and read as text. */
enum plugin_type { NO_PLUGIN, PLUGIN_UUID, PLUGIN_INET4, PLUGIN_INET6 };

struct logged_field {
    const struct my_column *real;
    const struct charset *charset; /* NULL unless it holds text or labels */
    enum plugin_type plugin;
    size_t binary_length; /* of BINARY or a plugin's type, whose last zeros the log leaves out */
    bool is_key;
};

struct logged_table {
    const char *name;
    const struct log_table *request;
    struct logged_field *fields; /* one for each column that is read */
    struct fields columns;
    struct my_shape shape;
};

/* Its tables do not change, so any thread may read those. */
struct followed {
    struct arena arena;
    const char *address, *database;
    bool is_mariadb;
    locale_t folding; /* set if the server ignores the case of tables' names */
    struct logged_table *tables;
    size_t table_count;
    struct cascades cascades;
    struct charsets charsets;
};

/* *out starts zeroed, and is freed even after a failure. */
bool followed_load(struct my_database *database, const struct log_request *request,
                   struct followed *out, struct lade_error *err);
void followed_free(struct followed *followed);
/* Compares names of tables or databases as the server does. */
bool followed_is_name(const struct followed *followed, struct text name, const char *known);
enum plugin_type plugin_type_of(const struct my_column *column);

/* values.c: the reader's decode(). */
bool followed_decode(const struct logged_table *table, size_t index, const struct text *cells,
                     size_t count, struct arena *arena, struct column *out, struct lade_error *err);
#endif
