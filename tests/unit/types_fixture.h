/* What the tests of src/types share. Everything here lasts as long as the program. */
#ifndef LADE_TESTS_TYPES_FIXTURE_H
#define LADE_TESTS_TYPES_FIXTURE_H
#include "base/memory.h"
#include "tests/lib/test.h"
#include "types/cast.h"

extern struct arena scratch;
/* Its zone is +02:00. */
struct cast_context test_context(void);

/*
 * From a spelling in which members follow their container: "DECIMAL(5,2)", "MAP STRING ARRAY INT".
 * A STRUCT has two members, a and b.
 */
const struct type *type_named(const char *spelling);
/* The value as printed, then " ~", " ?", " !" or " /" for its fault, if it has one. */
struct text outcome(const struct type *type, const struct value *value, enum fault fault);
#endif
