#include "inputs/files/sheets.h"

#include <strings.h>

#include "catalog/label.h"
#include "formats/heading.h"
#include "inputs/files/ledger.h"
#include "targets/positions.h"

const char *sheets_describe(const struct properties *properties, struct arena *arena)
{
    const char *sheet = property_string(properties, "sheet"),
               *range = property_string(properties, "range");

    if (!sheet && !range)
        return "";
    return arena_printf(arena, "%s!%s", heading_key(arena, text_of(sheet ? sheet : "")),
                        heading_key(arena, text_of(range ? range : "")));
}

static const char *position_of(const char *url, struct arena *arena)
{
    return arena_printf(arena, "sheets:%s", label_hash(arena, url));
}

/* The position's value is a run of these. */
static const char *mark_of(const char *description, struct arena *arena)
{
    return arena_printf(arena, "#%s", label_hash(arena, description));
}

static bool holds(struct text marks, const char *mark)
{
    return marks.length && memmem(marks.bytes, marks.length, mark, strlen(mark));
}

bool sheets_record(struct txn *txn, const struct load_plan *plan, const struct clause_plan *clause,
                   const struct file_entry *file, struct lade_error *err)
{
    const char *table = clause->table.def->name;
    struct arena arena = { 0 };
    struct ledger_entry earlier;

    if (!clause->input.files->format->open_sheet || clause->input.files->body)
        return true;
    struct position position = { table, .name = position_of(file->url, &arena) };
    bool ok = ledger_find(txn->target, table, file->url, &arena, &earlier, err);

    if (ok && earlier.url && ledger_has_version(&earlier, file->version))
        ok = position_find(txn->target, table, position.name, &arena, &position.value, err);
    for (size_t i = 0; i < plan->clauses.count; i++) {
        const struct clause_plan *other = &plan->clauses.items[i];
        const char *mark =
            mark_of(sheets_describe(&other->input.files->request.properties, &arena), &arena);

        if (strcasecmp(other->table.def->name, table) == 0 && !holds(position.value, mark))
            position.value = text_of(arena_printf(
                &arena, "%s%s",
                position.value.length ? arena_text(&arena, position.value).bytes : "", mark));
    }
    ok = ok && txn->target->records->put_position(txn, &position, err);
    arena_free(&arena);
    return ok;
}

bool sheets_recall(struct target *target, const char *table, const struct file_set *files,
                   const char *url, enum sheet_history *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct text marks = { 0 };

    *out = SHEET_HAD;
    if (!files->format->open_sheet)
        return true;
    const char *asked = sheets_describe(&files->request.properties, &arena);
    const bool ok = position_find(target, table, position_of(url, &arena), &arena, &marks, err);

    /* A file that was only marked as loaded has no marks. */
    if (marks.length && !holds(marks, mark_of(asked, &arena)))
        *out = *asked && !holds(marks, mark_of("", &arena)) ? SHEET_OTHER : SHEET_UNCLEAR;
    arena_free(&arena);
    return ok;
}
