/* Constraints that are INITIALLY DEFERRED. */
#ifndef LADE_POSTGRES_DEFERRED_H
#define LADE_POSTGRES_DEFERRED_H
#include "targets/deferred.h"

extern const struct deferred_methods postgres_deferred_methods;
#endif
