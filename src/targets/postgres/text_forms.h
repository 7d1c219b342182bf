/* Values as PostgreSQL prints them, where that differs from lade's text. */
#ifndef LADE_POSTGRES_TEXT_FORMS_H
#define LADE_POSTGRES_TEXT_FORMS_H
#include "targets/postgres/types.h"

/*
 * Reads the server's text, or lade's, as `type`. `column` is NULL if the server need not be given
 * what that type cannot hold.
 */
struct native_value read_server_text(const struct pg_column *column, const struct type *type,
                                     char delimiter, const struct cast_context *context,
                                     struct text text);
#endif
