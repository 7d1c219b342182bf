/* A scan inside the transaction, which also tells each row from the others. */
#ifndef LADE_POSTGRES_SCAN_H
#define LADE_POSTGRES_SCAN_H
#include "targets/postgres/schema.h"

/* `extras` are further expressions to select. After the last batch, close "lade_cursor". */
bool scan_in_transaction(struct schema *schema, const struct scan_request *request,
                         const char *extras, struct source **out, struct lade_error *err);
/* For a row of the latest batch. */
const char *scan_extra(const struct source *source, size_t row, size_t extra);
#endif
