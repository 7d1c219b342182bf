/* A file without a name in TMPDIR, for bytes that have to wait. It is gone once it is closed. */
#ifndef LADE_SCRATCH_H
#define LADE_SCRATCH_H
#include "base/stream.h"

struct scratch;

bool scratch_open(struct scratch **out, struct lade_error *err);
bool scratch_append(struct scratch *scratch, struct text bytes, struct lade_error *err);
uint64_t scratch_size(const struct scratch *scratch);
/* Of bytes that were appended. */
bool scratch_read(struct scratch *scratch, uint64_t offset, void *bytes, size_t size,
                  struct lade_error *err);
/* The same file, as a seekable stream. Closing either closes both. */
struct stream *scratch_as_stream(struct scratch *scratch);
void scratch_close(struct scratch *scratch);
/* From errno. Returns false. */
bool error_scratch(struct lade_error *err);
#endif
