/* What a user may do. Wherever rights are NULL they are an administrator's, who may do anything. */
#ifndef LADE_RIGHTS_H
#define LADE_RIGHTS_H
#include "base/buffer.h"
#include "home/users.h"

struct rights {
    const char *identity;
    struct user user; /* without grants, if it has been dropped */
};

bool rights_read(struct home *home, const char *identity, struct arena *arena,
                 const struct rights **out, struct lade_error *err);

/* Whether it has one of the privileges on all that is named. NULL stands for every table or
 * database. */
bool rights_hold(const struct rights *rights, unsigned privileges, const char *database,
                 const char *table);
/* NULL stands for every resource. */
bool rights_hold_resource(const struct rights *rights, unsigned privileges, const char *resource);
/* Whether it has any right to the table or, for NULL, to anything in the database. */
bool rights_see(const struct rights *rights, const char *database, const char *table);
bool rights_own(const struct rights *rights, const char *owner);

/* These fail with ERROR_DENIED. */
bool rights_check(const struct rights *rights, enum privilege privilege, const char *database,
                  const char *table, struct lade_error *err);
bool rights_check_sight(const struct rights *rights, const char *database, const char *table,
                        struct lade_error *err);
/* Fails unless it has a right to something in the catalog. */
bool rights_check_catalog(const struct rights *rights, const char *catalog, struct lade_error *err);
/* `deed` is what only an administrator may do, such as "name a local path". */
bool rights_check_admin(const struct rights *rights, const char *deed, struct lade_error *err);

/* From Doris's names for them. */
bool privileges_parse(const struct names *names, unsigned *out, struct lade_error *err);
void privileges_print(struct buffer *out, unsigned privileges);
#endif
