#include "pipeline/account.h"

size_t account_enter(struct account *account, const struct input *input, const char *table)
{
    size_t count = account->inputs.count;

    if (count == 0 || account->inputs.items[count - 1].input != input)
        *HEAP_LIST_PUSH(&account->inputs) =
            (struct input_account){ .input = input, .table = table };
    return account->inputs.count - 1;
}

void account_note_reject(struct account *account, size_t input, const struct reject *reject)
{
    const struct input_account *from = &account->inputs.items[input];
    struct reject kept = *reject;
    struct arena scratch = { 0 };

    if (!account->first_reject.code)
        error_of_reject(&account->first_reject, from->input, reject);
    if (!account->on_reject)
        return;
    /* Of its place, a kept reject has only the file and the line. */
    const char *cell = reject_name_cell(from->input, reject, &scratch);

    if (cell)
        kept.reason = arena_printf(&scratch, "%s (%s)", reject->reason, cell);
    account->on_reject(account->context, from, &kept);
    arena_free(&scratch);
}

static void add_reject(struct account *account, size_t input, const struct reject *reject)
{
    account->counts.filtered++;
    account->inputs.items[input].counts.filtered++;
    account_note_reject(account, input, reject);
}

void account_note_alteration(struct account *account, size_t index,
                             const struct alteration *alteration)
{
    const struct input_account *input = &account->inputs.items[index];

    for (size_t i = 0; i < account->columns.count; i++) {
        struct column_account *known = &account->columns.items[i];

        if (known->altered.is_filter == alteration->is_filter &&
            strcmp(known->altered.subject, alteration->subject) == 0 &&
            strcmp(known->table, input->table) == 0) {
            known->altered.count += alteration->count;
            return;
        }
    }
    struct column_account *fresh = LIST_PUSH(&account->arena, &account->columns);

    *fresh = (struct column_account){ input->table, input->input, *alteration };
    fresh->altered.reason = arena_string(&account->arena, alteration->reason);
    fresh->altered.hint = arena_string(&account->arena, alteration->hint);
    if (alteration->value.bytes)
        fresh->altered.value =
            text_of(arena_string(&account->arena, text_preview(alteration->value).string));
}

void account_note_warnings(struct account *account, const struct names *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        if (names_find(&account->warnings, warnings->items[i]) != NOT_FOUND)
            continue;
        const char *warning = arena_string(&account->arena, warnings->items[i]);

        *LIST_PUSH(&account->arena, &account->warnings) = warning;
    }
}

void account_add_batch(struct account *account, const struct batch *batch,
                       const struct tally *tally)
{
    struct input_account *input = &account->inputs.items[batch->input];

    account->counts.loaded += batch->rows;
    input->counts.loaded += batch->rows;
    account->counts.unselected += tally->unselected;
    input->counts.unselected += tally->unselected;
    account_note_warnings(account, &tally->ambiguities.warnings);
    for (size_t i = 0; i < batch->rejects.count; i++)
        add_reject(account, batch->input, &batch->rejects.items[i]);
    for (size_t i = 0; i < tally->alterations.count; i++) {
        const struct alteration *alteration = &tally->alterations.items[i];
        uint64_t altered = alteration->is_filter ? 0 : alteration->count;

        account->counts.altered += altered;
        input->counts.altered += altered;
        account_note_alteration(account, batch->input, alteration);
    }
}

void account_start_loaded_rows(struct account *account, const struct clause_plan *clause)
{
    *LIST_PUSH(&account->arena, &account->loaded_rows) = loaded_rows_new(clause);
}

bool account_add_loaded_rows(struct account *account, const struct batch *batch,
                             const struct tally *tally, struct lade_error *err)
{
    struct loaded_rows *rows = account->loaded_rows.items[account->loaded_rows.count - 1];

    account->inputs.items[batch->input].loaded_rows = rows;
    return loaded_rows_add(rows, batch, tally->loaded_rows, err);
}

void account_add_preview(struct account *account, const struct clause_plan *clause,
                         const struct batch *batch, const struct tally *tally)
{
    size_t count = account->previews.count;

    if (!tally->ranges)
        return;
    if (!count || account->previews.items[count - 1].clause != clause)
        LIST_PUSH(&account->arena, &account->previews)->clause = clause;
    preview_add(&account->previews.items[account->previews.count - 1], batch, tally->ranges,
                &account->arena);
}

static void take_back(void *context, size_t input, const struct reject *reject)
{
    struct account *account = context;

    account->counts.loaded--;
    account->inputs.items[input].counts.loaded--;
    if (account->inputs.items[input].loaded_rows)
        loaded_rows_take_back(account->inputs.items[input].loaded_rows, input, &reject->origin);
    add_reject(account, input, reject);
}

static void locate(void *context, size_t input, uint64_t line, struct lade_error *err)
{
    error_add_origin(err, ((struct account *)context)->inputs.items[input].input, line);
}

void account_watch_write(struct account *account, struct write_request *request)
{
    request->reject = take_back;
    request->locate = locate;
    request->context = account;
    request->conflicts = &account->conflicts;
}

struct change_counts account_sum_changes(const struct account *account)
{
    struct change_counts sum = { 0 };

    for (size_t i = 0; i < account->changes.count; i++) {
        const struct change_counts *counts = &account->changes.items[i].counts;

        sum.inserted += counts->inserted;
        sum.updated += counts->updated;
        sum.deleted += counts->deleted;
        sum.unchanged += counts->unchanged;
    }
    return sum;
}

void account_free(struct account *account)
{
    free(account->inputs.items);
    account->inputs.items = NULL;
    sorter_free(account->ambiguous_keys);
    account->ambiguous_keys = NULL;
    while (account->loaded_rows.count)
        loaded_rows_free(account->loaded_rows.items[--account->loaded_rows.count]);
    arena_free(&account->arena);
}
