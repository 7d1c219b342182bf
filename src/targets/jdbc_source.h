/* The source of a streaming job, as Doris's keys give it. */
#ifndef LADE_JDBC_SOURCE_H
#define LADE_JDBC_SOURCE_H
#include "targets/target.h"

/* The keys that say where it is and how to log in. It ends with NULL. */
extern const char *const jdbc_source_keys[];

struct jdbc_source {
    const char *url;  /* resolved */
    const char *name; /* by where it is, and not by who logs in */
};

/* Without `may_redirect`, "database" must be the one that the URL names, if it names one. */
bool jdbc_source_read(const struct properties *properties, bool may_redirect, struct arena *arena,
                      struct jdbc_source *out, struct lade_error *err);
/* `type` is Doris's word for a kind of source. Without a target only the word is checked. */
bool jdbc_source_check_type(const char *type, const struct target *target, struct lade_error *err);
#endif
