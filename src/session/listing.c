#include "session/listing.h"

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

static bool resolve_first_cell(struct binder *binder, const struct ast_expr *node,
                               const struct expr **out, struct lade_error *err)
{
    (void)err;
    if (node->kind == AST_COLUMN)
        *out = expr_input(binder, 0, type_of(TYPE_STRING));
    return true;
}

static bool keep_matching(const struct command *command, size_t column, struct batch *batch,
                          struct lade_error *err)
{
    struct ast_expr cell = { .kind = AST_COLUMN };
    struct ast_expr pattern = { .kind = AST_STRING, .text = text_of(command->statement->pattern) };
    const struct ast_expr *args[] = { &cell, &pattern };
    struct ast_expr like = { .kind = AST_CALL, .name = "like", .args = { args, COUNT(args) } };
    struct binder binder = planner_binder(command->planner);
    const struct expr *test;

    binder.resolve = resolve_first_cell;
    if (!expr_bind(&binder, &like, &test, err))
        return false;
    struct column verdict =
        expr_evaluate(test, batch->columns + column, batch->rows, &batch->arena);
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->rows);

    for (size_t row = 0; row < batch->rows; row++)
        keep[row] = verdict.integers[row] != 0;
    batch_keep(batch, keep);
    return true;
}

bool listing_show(const struct listing *listing, struct lade_error *err)
{
    struct client *client = listing->command->session->settings->client;
    struct batch *batch = batch_of_strings(&listing->columns, &listing->cells);
    struct sink *sink = client->methods->open_rows(
        client, &(struct result){ &listing->columns, listing->title, listing->is_record,
                                  listing->is_count });
    bool ok = (!listing->command->statement->pattern ||
               keep_matching(listing->command, listing->matched_column, batch, err)) &&
              sink->methods->write(sink, batch, err) && sink_finish(sink, err);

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
