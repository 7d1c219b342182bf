#include "session/show/listing.h"

#include "types/slicer.h"

struct listing listing_start(const struct command *command, const char *const *headings)
{
    struct listing listing = { .command = command };

    for (; *headings; headings++)
        *LIST_PUSH(command->planner->arena, &listing.columns) =
            **headings == '#' ? (struct field){ *headings + 1, type_of(TYPE_BIGINT) }
                              : (struct field){ *headings, type_of(TYPE_STRING) };
    return listing;
}

void listing_add_row(struct listing *listing, const char *const *cells)
{
    for (size_t i = 0; i < listing->columns.count; i++)
        *LIST_PUSH(listing->command->planner->arena, &listing->cells) = cells[i];
}

static bool resolve_cell(struct binder *binder, const struct ast_expr *node,
                         const struct expr **out, struct lade_error *err)
{
    const struct fields *columns = binder->scope;

    if (node->kind != AST_COLUMN)
        return true;
    for (size_t i = 0; i < columns->count; i++)
        if (text_is(text_of(node->name), columns->items[i].name))
            return (*out = expr_input(binder, i, columns->items[i].type));
    return error_at(err, node->at, "the result has no column \"%s\"", node->name);
}

struct filtering {
    const struct expr *test;
    bool *keep;
};

static bool test_rows(void *context, struct batch *slice, size_t first, struct lade_error *err)
{
    const struct filtering *self = context;
    struct column verdict = expr_evaluate(self->test, slice->columns, slice->rows, &slice->arena);

    (void)err;
    for (size_t row = 0; budget_allows(0) && row < slice->rows; row++)
        self->keep[first + row] = column_get(&verdict, row).valid && verdict.integers[row] != 0;
    return true;
}

static bool keep_matching(const struct listing *listing, struct batch *batch,
                          struct lade_error *err)
{
    const struct statement *statement = listing->command->statement;
    struct fields columns = listing->columns;

    if (!statement->pattern && !statement->filter)
        return true;
    struct ast_expr cell = { AST_COLUMN, .name = columns.items[listing->matched_column].name };
    struct ast_expr pattern = { AST_STRING,
                                .text = text_of(statement->pattern ? statement->pattern : "") };
    const struct ast_expr *args[] = { &cell, &pattern };
    struct ast_expr like = { .kind = AST_CALL, .name = "like", .args = { args, COUNT(args) } };
    struct binder binder = planner_binder(listing->command->planner);
    const struct expr *test;

    binder.resolve = resolve_cell;
    binder.scope = &columns;
    if (!expr_bind_condition(&binder, statement->filter ? statement->filter : &like, &test, err))
        return false;
    struct filtering filtering = { test, ARENA_ARRAY(&batch->arena, bool, batch->rows) };

    if (!compute_in_slices(batch, binder.cancel, test_rows, &filtering, err))
        return false;
    batch_keep(batch, filtering.keep);
    return true;
}

bool listing_show(const struct listing *listing, struct lade_error *err)
{
    struct client *client = listing->command->session->settings->client;
    struct batch *batch = batch_of_strings(&listing->columns, &listing->cells);
    bool ok = keep_matching(listing, batch, err);
    struct sink *sink =
        ok ? client->methods->open_rows(client, &(struct result){ &listing->columns, listing->title,
                                                                  .is_record = listing->is_record,
                                                                  .is_count = listing->is_count })
           : NULL;

    ok = ok && sink->methods->write(sink, batch, err) && sink_finish(sink, err);
    sink_close(sink);
    batch_free(batch);
    return ok;
}

bool listing_show_names(const struct command *command, const char *heading,
                        const struct names *names, struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS(heading, NULL));

    listing.cells = *names;
    return listing_show(&listing, err);
}

bool listing_show_count(const struct command *command, const char *heading, uint64_t count,
                        struct lade_error *err)
{
    struct listing listing = listing_start(command, CELLS(heading, NULL));

    listing.is_count = true;
    listing_add_row(&listing, CELLS(arena_digits(command->planner->arena, (int64_t)count)));
    return listing_show(&listing, err);
}
