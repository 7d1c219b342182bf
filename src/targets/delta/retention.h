/* How long the files that have left a table stay, for readers of its earlier versions. */
#ifndef LADE_DELTA_RETENTION_H
#define LADE_DELTA_RETENTION_H
#include "base/error.h"
#include "base/text.h"

#define RETENTION_KEY "delta.deletedFileRetentionDuration"
#define USUAL_RETENTION_SECONDS (7 * 86400)

/* Such as "interval 1 week 2 days". */
bool retention_parse(const char *interval, int64_t *seconds);
/* From the table's `metaData`. Leaves *seconds as it is if the table has no such property. */
bool retention_read(struct text metadata, int64_t *seconds, struct lade_error *err);
#endif
