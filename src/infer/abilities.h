/* Makes what was inferred suit the target, going by its abilities. */
#ifndef LADE_INFER_ABILITIES_H
#define LADE_INFER_ABILITIES_H
#include "infer/inference.h"

/* Every column has its type by now. Fails if no table there could be what was asked for. */
bool abilities_adapt(struct inference *inference, struct lade_error *err);
#endif
