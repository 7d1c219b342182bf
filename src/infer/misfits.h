/*
 * Holds later files to the rules by which their table was inferred. A column that they do not fit
 * is a misfit. With "extra_columns"="add" the load mends those that lose nothing by it; for the
 * others the user gets the ALTER or the property.
 */
#ifndef LADE_INFER_MISFITS_H
#define LADE_INFER_MISFITS_H
#include "grammar/ast.h"
#include "infer/inference.h"

/* Before the rules, which then pass over a column that must become text. */
void misfits_find_text(struct inference *inference);
/* After the rules, and after the new columns have got their types. */
bool misfits_find_narrow(struct inference *inference, struct lade_error *err);

/* What the load itself changes. */
struct ast_alterations misfits_mended_by_load(const struct inference *inference);

/* What the user has to do. */
struct remedy {
    const char *alter;  /* the statement, or NULL */
    const char *caveat; /* a sentence on what it does to stored values, or NULL */
    struct properties offered;
    struct names assumptions;
};

/* False if nothing stands in the way of the load. Else it sets the cause and the place of *err. */
bool misfits_refuse(const struct inference *inference, struct lade_error *err);
/* Whether a load that was tried, since only a file's types were known, failed for a misfit. */
bool misfits_explain(const struct inference *inference, const struct lade_error *err);
/*
 * `table` is its name as a statement has it, and `err` what stopped the load. While there are
 * questions, the ALTER is the other answer to those.
 */
struct remedy misfits_remedy(const struct inference *inference, const char *table,
                             const struct lade_error *err);
#endif
