/* SQL text to trees. What comes out lives in the arena and borrows from the text. */
#ifndef LADE_PARSER_H
#define LADE_PARSER_H
#include "grammar/ast.h"
#include "types/zone.h"

/* What ${name}, ${env:NAME} and ${date:FORMAT} stand for. */
struct script_variables {
    struct properties named;
    int64_t now;
    const struct zone *zone;
    bool hides_environment; /* from whoever is no administrator */
    bool spares_data;       /* only statements that may be part of a job take variables */
};

/*
 * For a few statements; script.h is for any number. `file` names the script in errors. With NULL
 * for `variables`, "${" is text like any other.
 */
bool parse_script(struct arena *arena, const char *file, struct text sql,
                  const struct script_variables *variables, struct script *out,
                  struct lade_error *err);
/* For a part of a script that was kept, so that errors name the place where it was written. */
bool parse_script_at(struct arena *arena, struct location start, struct text sql,
                     const struct script_variables *variables, struct script *out,
                     struct lade_error *err);
/* For SQL that lade stored. Nodes have no location. */
bool parse_expression(struct arena *arena, struct text sql, const struct ast_expr **out,
                      struct lade_error *err);
/* For a type that a property names. */
bool parse_type(struct arena *arena, struct text sql, const struct type **out,
                struct lade_error *err);
/* For Stream Load's header: "a, b, c = a + 1", where any word may name a field. */
bool parse_columns(struct arena *arena, struct text sql, struct ast_assignments *out,
                   struct lade_error *err);
#endif
