#include "query/plan/compound.h"

#include "expr/typing.h"

const char *set_operator_name(enum set_operator how)
{
    static const char *const names[] = {
        [SET_UNION_ALL] = "UNION ALL",
        [SET_UNION] = "UNION",
        [SET_EXCEPT] = "EXCEPT",
        [SET_INTERSECT] = "INTERSECT",
    };

    return names[how];
}

static bool plan_operands(const struct planner *planner, const struct ast_select *select,
                          const struct fields *destinations, const struct step **rows,
                          struct lade_error *err)
{
    const struct query_plan *plan;
    size_t width = 0;

    for (size_t i = 0; i < select->operands.count; i++) {
        if (!plan_select_into(planner, select->operands.items[i].query, destinations, &plan, err))
            return false;
        rows[i] = plan->last;
        width = MAX(width, rows[i]->columns.count);
    }
    for (size_t i = 0; i < select->operands.count; i++)
        rows[i] = step_pad_missing_files(planner, rows[i], width);
    return true;
}

/* As for the branches of a CASE, but that would make a DOUBLE of a BIGINT. */
static const struct type *common_type(struct arena *arena, const struct type *a,
                                      const struct type *b)
{
    if ((type_is_real(a) && double_may_round(b)) || (type_is_real(b) && double_may_round(a)))
        return type_of(TYPE_NUMBER);

    const struct type *mixed = branch_type(arena, a, b);

    if (!mixed || !type_is_nested(a) || !type_is_nested(b))
        return mixed;

    struct type *nested = arena_copy(arena, mixed, sizeof *mixed);

    nested->members = (struct fields){ 0 };
    for (size_t i = 0; i < a->members.count; i++) {
        const struct field *member = &a->members.items[i];
        const struct type *type = common_type(arena, member->type, b->members.items[i].type);

        *LIST_PUSH(arena, &nested->members) = (struct field){ member->name, type };
    }
    return nested;
}

/* The first operand names the columns, unless its files are not there. */
static bool merge_columns(struct arena *arena, const struct fields *left,
                          const struct fields *right, const struct ast_operand *operand,
                          struct fields *out, struct lade_error *err)
{
    const char *symbol = set_operator_name(operand->how);

    if (left->count != right->count)
        return error_at(err, operand->at, "%s has %zu column%s on its left and %zu on its right",
                        symbol, left->count, plural(left->count), right->count);
    *out = (struct fields){ ARENA_ARRAY(arena, struct field, left->count), left->count };
    for (size_t i = 0; i < left->count; i++) {
        const struct field *a = &left->items[i], *b = &right->items[i];

        out->items[i].name = strcmp(a->name, NO_FILE_COLUMN) == 0 ? b->name : a->name;
        out->items[i].type = common_type(arena, a->type, b->type);
        if (out->items[i].type)
            continue;
        error_at(err, operand->at, "%s cannot mix %s with %s in column \"%s\"", symbol,
                 type_name(arena, a->type), type_name(arena, b->type), a->name);
        return error_hint(err, "CAST one of them.");
    }
    return true;
}

/* Equal values, such as 1 and 1.0, may differ as text. */
static bool turns_to_text(const struct fields *before, const struct fields *after)
{
    for (size_t i = 0; i < before->count; i++) {
        const struct type *from = before->items[i].type, *to = after->items[i].type;

        if (type_layout(from) != LAYOUT_TEXT && type_layout(to) == LAYOUT_TEXT &&
            from->kind != TYPE_NULL)
            return true;
    }
    return false;
}

static void add_operand(struct arena *arena, struct step *set, const struct step *rows,
                        enum set_operator how)
{
    *LIST_PUSH(arena, &set->set.operands) = (struct set_operand){ rows, how };
    if (how != SET_UNION_ALL)
        set->set.compared = set->set.operands.count;
}

static struct step *start_set(const struct planner *planner, const struct step *first)
{
    struct binder binder = planner_binder(planner);
    struct step *set = step_new(planner->arena, STEP_SET, NULL);

    set->columns = first->columns;
    for (size_t i = 0; i < first->columns.count; i++)
        LIST_PUSH(planner->arena, &set->terms)->tree = step_column(&binder, first, i).tree;
    set->set.zone = planner->environment.zone;
    add_operand(planner->arena, set, first, SET_UNION_ALL);
    return set;
}

static const bool *find_untyped(struct arena *arena, const struct step *const *rows, size_t count)
{
    bool *is_untyped = ARENA_ARRAY(arena, bool, rows[0]->columns.count);

    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; rows[i]->is_untyped && c < rows[i]->columns.count; c++)
            is_untyped[c] |= rows[i]->is_untyped[c];
    return is_untyped;
}

bool compound_plan(const struct planner *planner, const struct ast_select *select,
                   const struct fields *destinations, const struct step **out,
                   struct lade_error *err)
{
    struct arena *arena = planner->arena;
    const struct step **rows = ARENA_ARRAY(arena, const struct step *, select->operands.count);

    if (!plan_operands(planner, select, destinations, rows, err))
        return false;

    struct step *set = start_set(planner, rows[0]);

    for (size_t i = 1; i < select->operands.count; i++) {
        const struct ast_operand *operand = &select->operands.items[i];
        struct fields merged = { 0 };

        if (!merge_columns(arena, &set->columns, &rows[i]->columns, operand, &merged, err))
            return false;
        if (set->set.compared && turns_to_text(&set->columns, &merged))
            set = start_set(planner, set);
        set->columns = merged;
        add_operand(arena, set, rows[i], operand->how);
    }
    set->is_untyped = find_untyped(arena, rows, select->operands.count);
    *out = select->operands.count == 1 ? rows[0] : set;
    return step_check_depth(*out, select->at, err);
}
