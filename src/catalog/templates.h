/*
 * The properties of a database, resource or catalog, whose values may hold references to the
 * environment. In a template ${env:NAME} is such a reference, and "$$" is a dollar sign.
 */
#ifndef LADE_TEMPLATES_H
#define LADE_TEMPLATES_H
#include "grammar/ast.h"

/* The property that asks for references. In the home, it says that the values are templates. */
#define KEEP_ENV "keep_env"

/*
 * Those of a CREATE or ALTER, on top of `base`. Unless the statement has KEEP_ENV, `keeps` says
 * whether its references stay, or their values take their place.
 */
bool templates_of_statement(const struct statement *statement, const struct properties *base,
                            bool keeps, struct arena *arena, struct properties *out,
                            struct lade_error *err);
struct properties templates_of_stored(const struct properties *stored, struct arena *arena);
struct properties templates_to_store(const struct properties *templates, struct arena *arena);
bool templates_have_references(const struct properties *templates);
/* Reads the environment, and fails for a variable that is not set. */
bool templates_expand(const struct properties *templates, struct arena *arena,
                      struct properties *out, struct lade_error *err);

/* As a script would have it, with its references and without secrets. */
const char *template_shown(const struct property *template, struct arena *arena);
/* ("key" = "value", ...) likewise, with KEEP_ENV where it is needed. */
void templates_print(struct buffer *sql, const struct properties *templates, struct arena *arena);
/* Appends a phrase for each property that differs. None holds a secret. */
void templates_compare(const struct properties *stored, const struct properties *wanted,
                       struct arena *arena, struct names *differences);
#endif
