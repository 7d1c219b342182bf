/* The type in which values of two types meet. Each function gives NULL where there is none. */
#ifndef LADE_TYPING_H
#define LADE_TYPING_H
#include "expr/node.h"

/* What a value is in arithmetic: text is a NUMBER, and BOOLEAN and NULL are TINYINT. */
const struct type *numeric_type(const struct type *type);
/* Whether it is an integer or a decimal, and so has whole_digits(). */
bool has_fixed_point(const struct type *type);
/* The digits after the point of a decimal or DATETIME, else 0. */
int scale_of(const struct type *type);
/* DECIMAL with these digits before and after the point, or with 38 in all if that is fewer. */
const struct type *decimal_type(struct arena *arena, int whole, int scale);
const struct type *map_type(struct arena *arena, const struct type *key, const struct type *value);

/* Holds both, as the result of a CASE must. Where text meets another type, that is text. */
const struct type *branch_type(struct arena *arena, const struct type *a, const struct type *b);

typedef const struct type *type_rule(struct arena *arena, const struct type *a,
                                     const struct type *b);

/*
 * Casts items[first], items[first + step] and so on to the type that `rule` finds for them all,
 * and returns it. On NULL the error is set.
 */
const struct type *unify(struct binder *binder, struct exprs exprs, size_t first, size_t step,
                         type_rule *rule, struct location at, struct lade_error *err);
/* Whether text that is joined or mixed with this type becomes bytes. A bytea becomes text instead.
 */
bool makes_text_bytes(const struct type *type);
#endif
