/* What the server says of its binary log. The caller frees the GTIDs, even after a failure. */
#ifndef LADE_BINLOG_SERVER_H
#define LADE_BINLOG_SERVER_H
#include "targets/mysql/binlog/position.h"
#include "targets/mysql/link.h"

struct binlog_file {
    const char *name;
    uint64_t size;
};

/* The oldest comes first. */
struct binlog_files {
    struct binlog_file *items;
    size_t count;
};

bool binlog_list_files(struct my_link *link, struct arena *arena, struct binlog_files *out,
                       struct lade_error *err);
size_t binlog_find_file(const struct binlog_files *files, const char *name);

enum { STATUS_FILE, STATUS_OFFSET, STATUS_ONLY_DATABASES, STATUS_IGNORED_DATABASES, STATUS_GTIDS };
/* One row with those columns, of which MariaDB lacks the last. */
bool binlog_show_status(struct my_link *link, struct arena *arena, struct my_result *out,
                        struct lade_error *err);
/* Sets `server`, and `has_gtids` if it gives every transaction one. */
bool binlog_identify(struct my_link *link, struct binlog_position *out, struct lade_error *err);
/*
 * Its coordinates are after all that has committed, and perhaps after some that is about to.
 * MariaDB's GTIDs are read after them, so they may be later still.
 */
bool binlog_read_end(struct my_link *link, struct binlog_position *out, struct lade_error *err);
/*
 * Of MySQL: the latest position before which all has committed. If *is_exact, it is the end of the
 * log. Otherwise its GTIDs hold; if it has none, a few transactions before it may be committing.
 */
bool binlog_read_committed(struct my_link *link, struct binlog_position *out, bool *is_exact,
                           struct lade_error *err);
/* Adds those that the SQL expression gives. */
bool binlog_add_gtids(struct my_link *link, const char *expression, struct gtids *gtids,
                      struct lade_error *err);
/* The session's account, as GRANT takes it. */
bool binlog_name_account(struct my_link *link, struct arena *arena, const char **out,
                         struct lade_error *err);
#endif
