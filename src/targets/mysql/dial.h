/* Makes connections and ends them. The library blocks on names, so a thread does the work. */
#ifndef LADE_MYSQL_DIAL_H
#define LADE_MYSQL_DIAL_H
#include <mysql.h>

#include "base/cancel.h"
#include "base/text.h"

/* What a session has told of its server. */
struct my_server {
    bool is_mariadb;
    bool folds_table_names; /* lower_case_table_names is set */
    size_t longest_packet;  /* a statement, or a value, must be shorter */
    char identity[320];     /* tells it from others behind the same address */
};

/* The session has utf8mb4, UTC and a strict sql_mode, and commits each statement by itself. */
bool my_dial(const char *address, const struct cancel *cancel, MYSQL **out,
             struct my_server *server, struct lade_error *err);
/* Has LOAD DATA LOCAL fail, as it does in a new session. */
void my_refuse_uploads(MYSQL *session);
/* Asks the server to stop the statement of a session that was left in the middle of it. */
void my_kill_query(const char *address, const struct my_server *server, unsigned long session);
#endif
