#include "base/left_out.h"
#include "targets/mysql/mysql.h"

static bool refuse(struct lade_error *err)
{
    return error_left_out(err, "a MySQL or MariaDB database", "libmariadb", "libmariadb-dev");
}

bool my_resolve(const char *address, const struct target_binding *binding, struct arena *arena,
                const char **out, struct lade_error *err)
{
    return refuse(err);
}

bool my_open(const char *address, bool create, const struct cancel *cancel, struct target **out,
             struct lade_error *err)
{
    return refuse(err);
}

bool my_read_native_text(const struct column_def *column, const struct cast_context *context,
                         struct text text, struct native_value *out)
{
    return false;
}
