/* Warns where a step orders numbers as text. plan/orderings.h says where that can be. */
#ifndef LADE_TEXT_ORDER_H
#define LADE_TEXT_ORDER_H
#include "base/warnings.h"
#include "query/plan/steps.h"

struct text_order;

/* NULL if the step has no orderings. The functions below accept that. */
struct text_order *text_order_open(const struct step *step);
/* Looks at rows that the step computes on. Not thread-safe. */
void text_order_see(struct text_order *self, const struct batch *batch);
/* Adds a warning for each ordering that has met numbers. */
void text_order_close(struct text_order *self, struct warnings *warnings);
#endif
