/* PostgreSQL's log of changes: a publication of the tables, read through a logical slot. */
#ifndef LADE_POSTGRES_LOG_H
#define LADE_POSTGRES_LOG_H
#include "targets/change_log.h"
#include "targets/postgres/types.h"

/* The SQLSTATE for a table that another session has dropped or renamed meanwhile. */
#define UNDEFINED_TABLE "42P01"

extern const struct log_methods postgres_log_methods;

/* A slot or a publication. Its name needs no escapes. */
struct log_object {
    char name[LONGEST_NAME + 1];
    bool is_own; /* lade makes and drops it; or else the user has named it */
};

struct log_objects {
    struct log_object slot, publication;
};

bool log_objects_of(const struct subscription *subscription, struct log_objects *out,
                    struct lade_error *err);

/* check.c */
bool postgres_log_check(struct target *target, const struct subscription *subscription,
                        const struct names *tables, struct arena *arena, struct log_traits *traits,
                        struct names *warnings, struct lade_error *err);

/* versions.c */
bool postgres_log_list_versions(struct target *target, const struct subscription *subscription,
                                struct arena *arena, struct table_versions *out,
                                struct lade_error *err);

/* export.c */
bool postgres_log_begin_snapshot(struct target *target, const struct subscription *subscription,
                                 const struct names *tables, bool is_exact,
                                 const struct cancel *cancel, struct arena *arena,
                                 struct log_span *out, struct lade_error *err);

/* reader.c */
bool postgres_log_open(struct target *target, const struct log_request *request,
                       const struct cancel *cancel, struct log_reader **out,
                       struct lade_error *err);
#endif
