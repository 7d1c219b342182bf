/* The plans of a stream, for its two files. Those of a pass are its INSERT, which reads a table. */
#ifndef LADE_CAPTURE_STREAM_H
#define LADE_CAPTURE_STREAM_H
#include "inputs/changes/running.h"

/* stream_plan.c: the scan of that table. Its last column may be the sign of a delete. */
const struct scan_request *stream_scan_of(const struct load_plan *plan);
/* What the source is asked for in its place. */
struct scan_request stream_scan_without_sign(const struct scan_request *scan);
/* stream_load.c */
bool stream_plan_batch(struct capture_batch *batch, struct load_plan **out, struct lade_error *err);
#endif
