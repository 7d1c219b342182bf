#include "query/plan/walk.h"

struct walk {
    step_visitor *visitor;
    void *context;
    struct arena arena;
    struct {
        const struct step **items;
        size_t count;
    } entered; /* the steps of WITH queries */
};

static bool enter(struct walk *walk, const struct step *step)
{
    if (step->kind != STEP_WITH)
        return true;
    for (size_t i = 0; i < walk->entered.count; i++)
        if (walk->entered.items[i] == step)
            return false;
    *LIST_PUSH(&walk->arena, &walk->entered) = step;
    return true;
}

static void walk_step(struct walk *walk, const struct step *step, int depth)
{
    const bool is_new = enter(walk, step);
    const struct step *child;

    walk->visitor(walk->context, (struct visit){ step, depth, !is_new });
    for (size_t i = 0; is_new && (child = step_child(step, i)); i++)
        walk_step(walk, child, depth + 1);
}

void walk_plan(const struct query_plan *plan, step_visitor *visitor, void *context)
{
    struct walk walk = { .visitor = visitor, .context = context };

    walk_step(&walk, plan->last, 0);
    arena_free(&walk.arena);
}
