#include "base/left_out.h"
#include "targets/postgres/postgres.h"

static bool refuse(struct lade_error *err)
{
    return error_left_out(err, "a PostgreSQL target", "libpq", "libpq-dev");
}

bool postgres_resolve(const char *address, const struct target_binding *binding,
                      struct arena *arena, const char **out, struct lade_error *err)
{
    return refuse(err);
}

bool postgres_open(const char *address, bool create, const struct cancel *cancel,
                   struct target **out, struct lade_error *err)
{
    return refuse(err);
}

bool postgres_open_source(const char *address, const struct cancel *cancel, struct target **out,
                          struct lade_error *err)
{
    return refuse(err);
}

bool postgres_read_native_text(const struct column_def *column, const struct cast_context *context,
                               struct text text, struct native_value *out)
{
    (void)column, (void)context, (void)text, (void)out;
    return false;
}
