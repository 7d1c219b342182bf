/* What a Routine Load job shows of itself, in the forms that Doris gives. Secrets are masked. */
#ifndef LADE_KAFKA_STATUS_H
#define LADE_KAFKA_STATUS_H
#include "home/routines.h"

struct routine_status {
    const char *job, *source, *client; /* its properties, as JSON objects */
    const char *statistic;
    const char *progress, *lag; /* JSON objects with a member for each partition */
    const char *comment;
};

bool routine_status_read(const struct routine *routine, bool is_running, struct arena *arena,
                         struct routine_status *out, struct lade_error *err);
/* The next offset of each partition, as a JSON object. */
const char *routine_print_offsets(const struct routine *routine, struct arena *arena);
/* For SHOW CREATE, with the offsets that it has reached, so that a copy goes on from there. */
bool routine_print_create(const struct routine *routine, struct arena *arena, const char **out,
                          struct lade_error *err);
#endif
