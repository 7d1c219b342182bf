/* The log of changes of MySQL and MariaDB, which is their binary log. */
#ifndef LADE_BINLOG_LOG_H
#define LADE_BINLOG_LOG_H
#include "targets/change_log.h"

extern const struct log_methods binlog_methods;

/* log.c: the id under which a subscription reads, as if it were a replica. */
bool binlog_replica_id(const struct subscription *subscription, uint32_t *out,
                       struct lade_error *err);

/* The methods that have files of their own. */
bool binlog_check(struct target *target, const struct subscription *subscription,
                  const struct names *tables, struct arena *arena, struct log_traits *traits,
                  struct names *warnings, struct lade_error *err);
bool binlog_list_versions(struct target *target, const struct subscription *subscription,
                          struct arena *arena, struct table_versions *out, struct lade_error *err);
bool binlog_begin_snapshot(struct target *target, const struct subscription *subscription,
                           const struct names *tables, bool is_exact, const struct cancel *cancel,
                           struct arena *arena, struct log_span *out, struct lade_error *err);
bool binlog_open_reader(struct target *target, const struct log_request *request,
                        const struct cancel *cancel, struct log_reader **out,
                        struct lade_error *err);
#endif
