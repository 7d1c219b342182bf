/* Calls that mean something only as the whole right side of a table column's mapping. */
#include "base/memory.h"
#include "expr/library.h"

struct mapping {
    struct arena *arena;
    const struct ast_expr *tree;
    const struct ast_expr *const *args;
    const char *column;
    const struct ast_expr *column_default;
    struct lade_error *err;
};

static struct ast_expr *leaf(const struct mapping *mapping, enum ast_kind kind, const char *name)
{
    struct ast_expr *node = ARENA_NEW(mapping->arena, struct ast_expr);

    *node = (struct ast_expr){ .kind = kind, .at = mapping->tree->at, .depth = 1, .name = name };
    return node;
}

/* The arguments end at the first NULL. */
static const struct ast_expr *call(const struct mapping *mapping, const char *name,
                                   const struct ast_expr *a, const struct ast_expr *b,
                                   const struct ast_expr *c)
{
    const struct ast_expr *args[] = { a, b, c };
    struct ast_expr *node = leaf(mapping, AST_CALL, name);

    for (size_t i = 0; i < COUNT(args) && args[i]; i++) {
        *LIST_PUSH(mapping->arena, &node->args) = args[i];
        node->depth = MAX(node->depth, args[i]->depth + 1);
    }
    return node;
}

static const struct ast_expr *first_argument(const struct mapping *mapping)
{
    return mapping->args[0];
}

static const struct ast_expr *replace_value(const struct mapping *mapping)
{
    const struct ast_expr *field = leaf(mapping, AST_COLUMN, mapping->column);
    const struct ast_expr *with =
        mapping->tree->args.count == 2 ? mapping->args[1] : mapping->column_default;

    return call(mapping, "if", call(mapping, "<=>", field, mapping->args[0], NULL),
                with ? with : leaf(mapping, AST_NULL, NULL), field);
}

static const struct ast_expr *strftime_form(const struct mapping *mapping)
{
    return call(mapping, "from_unixtime", mapping->args[1], NULL, NULL);
}

static const struct ast_expr *time_format(const struct mapping *mapping)
{
    const struct ast_expr *time =
        call(mapping, "str_to_date", mapping->args[2], mapping->args[1], NULL);

    return call(mapping, "date_format", time, mapping->args[0], NULL);
}

static const struct ast_expr *alignment_timestamp(const struct mapping *mapping)
{
    const struct ast_expr *unit = mapping->args[0];

    if (unit->kind != AST_STRING || !(text_is(unit->text, "year") || text_is(unit->text, "month") ||
                                      text_is(unit->text, "day") || text_is(unit->text, "hour"))) {
        error_at(mapping->err, unit->at,
                 "the unit of \"alignment_timestamp\" must be 'year', 'month', 'day' or 'hour'");
        return NULL;
    }

    const struct ast_expr *time = call(mapping, "from_second", mapping->args[1], NULL, NULL);

    return call(mapping, "unix_timestamp", call(mapping, "date_trunc", time, unit, NULL), NULL,
                NULL);
}

static const struct form {
    const char *name, *takes;
    size_t least, most;
    const struct ast_expr *(*rewrite)(const struct mapping *mapping);
} forms[] = {
    { "default_value", "value", 1, 1, first_argument },
    { "substitute", "value", 1, 1, first_argument },
    { "replace_value", "old, [new]", 1, 2, replace_value },
    { "strftime", "format, seconds", 2, 2, strftime_form },
    { "time_format", "output format, input format, text", 3, 3, time_format },
    { "alignment_timestamp", "unit, seconds", 2, 2, alignment_timestamp },
};

bool load_form_rewrite(struct arena *arena, const struct ast_expr *tree, const char *column,
                       const struct ast_expr *column_default, const struct ast_expr **out,
                       struct lade_error *err)
{
    struct mapping mapping = { arena, tree, tree->args.items, column, column_default, err };

    *out = tree;
    if (tree->kind != AST_CALL || tree->database)
        return true;
    for (const struct form *form = forms; form < forms + COUNT(forms); form++) {
        if (strcmp(form->name, tree->name) != 0)
            continue;
        if (tree->args.count < form->least || tree->args.count > form->most) {
            error_at(err, tree->at, "wrong number of arguments for \"%s\"", form->name);
            return error_hint(err, "Call it as %s(%s).", form->name, form->takes);
        }
        *out = form->rewrite(&mapping);
    }
    return *out != NULL;
}
