/*
 * A script of any length. It is checked whole, so that a syntax error anywhere runs nothing, and
 * then parsed again a statement at a time, since its trees would be a hundred times its text.
 */
#ifndef LADE_SCRIPT_H
#define LADE_SCRIPT_H
#include "base/cancel.h"
#include "grammar/lexer.h"
#include "grammar/parser.h"

/* It borrows the text. */
struct checked_script {
    size_t count; /* of statements */
    /* The rest is private. */
    struct lexer start;
    const struct script_variables *variables;
    struct kept_statement *kept;
};

/* As parse_script(), and `variables` must outlive it. End it with script_free(), also on failure.
 */
bool script_check(const char *file, struct text sql, const struct script_variables *variables,
                  const struct cancel *cancel, struct checked_script *out, struct lade_error *err);
void script_free(struct checked_script *script);
/* The `file` that it was checked with. */
const char *script_name(const struct checked_script *script);
/* At the start of its text, in which the variables are not replaced. */
struct lexer script_lexer(const struct checked_script *script);
/* All its statements at once, for a caller that needs them in another order. */
bool script_parse(const struct checked_script *script, struct arena *arena, struct script *out,
                  struct lade_error *err);

/* The statement lasts until it returns. */
typedef bool statement_visitor(void *context, const struct statement *statement,
                               struct lade_error *err);

/* In order, up to the first failure. */
bool script_visit(const struct checked_script *script, const struct cancel *cancel,
                  statement_visitor *visit, void *context, struct lade_error *err);
#endif
