/* Looks at the first bytes of the files, once they are decompressed. */
#ifndef LADE_INFER_HEADS_H
#define LADE_INFER_HEADS_H
#include "infer/inference.h"

/* Refuses a file that is not in the format chosen, and says what it is. */
bool heads_check(const struct inference *inference, struct lade_error *err);
/* For a study that has failed: replaces the error if a file's content explains it better. */
void heads_explain(const struct inference *inference, struct lade_error *err);
/* Up to so many bytes of the first file that has any. They are in the arena. */
bool heads_read_first(const struct inference *inference, size_t most, struct arena *arena,
                      struct text *out, struct lade_error *err);
#endif
