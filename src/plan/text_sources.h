/* Follows a clause's text back to its fields, whose spellings say how it is cast. */
#ifndef LADE_TEXT_SOURCES_H
#define LADE_TEXT_SOURCES_H
#include "plan/load_plan.h"

/* The name of the one field that the text is made of, or NULL. */
const char *text_source_name(const struct clause_plan *clause, const struct expr *text);
/* For a cast to that type. Fails if the text is made of fields that spell such values otherwise. */
bool text_source_spelling(const struct clause_plan *clause, const struct expr *text,
                          const struct type *to, const struct spelling **out,
                          struct lade_error *err);
#endif
