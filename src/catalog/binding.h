/*
 * A binding is the string in which the home keeps where a database is. It is the resolved URL,
 * unless the database's properties refer to the environment. Then it holds their templates.
 */
#ifndef LADE_BINDING_H
#define LADE_BINDING_H
#include "base/names.h"
#include "base/properties.h"

/* Marks a resolved URL as that of a source. source_of() gives it back, or NULL for any other. */
const char *source_url(const char *url, struct arena *arena);
const char *source_of(const char *url);

/* Checks the properties. *out is NULL for a database that lives in the home. */
bool binding_define(const char *database, const struct properties *templates, const char *folder,
                    struct arena *arena, const char **out, struct lade_error *err);
/* Gives the URL. Fails if a variable is not set, or now leads to another place. */
bool binding_resolve(const char *database, const char *binding, struct arena *arena,
                     const char **url, struct lade_error *err);
/* Properties that would define it again. NULL has none. */
struct properties binding_templates(const char *binding, struct arena *arena);
/* The folder at which its relative paths start, or NULL if it has none. */
const char *binding_folder(const char *binding, struct arena *arena);
/* A name that depends on where the database is, and not on who logs in or how. */
const char *binding_place(const char *binding, struct arena *arena);
/* Whether a property of an object store says which store it is. */
bool key_names_store(const char *key);
/* Appends a phrase for each difference. None holds a secret. */
void binding_compare(const char *stored, const char *wanted, struct arena *arena,
                     struct names *differences);
#endif
