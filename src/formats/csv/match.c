#include "formats/csv/match.h"

#include <inttypes.h>

#include "base/limits.h"
#include "formats/csv/faults.h"
#include "formats/heading.h"

#define MOST_NAMES_LISTED 6

struct wanted {
    const char *key;
    size_t field;
};

struct search {
    const struct csv_dialect *dialect;
    struct wanted *wanted; /* ordered by key */
    size_t *picks;
};

/* How a line answers to the fields. */
struct match {
    size_t found, missing;
    size_t doubled; /* a field that two cells name, or NOT_FOUND */
};

static int compare_wanted(const void *left, const void *right)
{
    return strcmp(((const struct wanted *)left)->key, ((const struct wanted *)right)->key);
}

static bool is_missing(const struct search *search, size_t field)
{
    const struct field_use *uses = search->dialect->naming.uses;

    return search->picks[field] == NOT_FOUND && !(uses && uses[field].is_optional);
}

static struct match pick_cells(const struct search *search, const struct names *keys)
{
    size_t count = search->dialect->fields.count;
    struct match match = { .doubled = NOT_FOUND };

    for (size_t i = 0; i < count; i++)
        search->picks[i] = NOT_FOUND;
    for (size_t cell = 0; cell < keys->count; cell++) {
        const struct wanted *wanted =
            bsearch(&(struct wanted){ .key = keys->items[cell] }, search->wanted, count,
                    sizeof *wanted, compare_wanted);

        if (wanted && search->picks[wanted->field] != NOT_FOUND) {
            match.doubled = wanted->field;
        } else if (wanted) {
            search->picks[wanted->field] = cell;
            match.found++;
        }
    }
    for (size_t i = 0; i < count; i++)
        match.missing += is_missing(search, i);
    return match;
}

/* Where any column may be missing, a line is sure to be the header if it names only columns. */
static bool is_complete(const struct search *search, const struct csv_header *line,
                        struct match match)
{
    return !match.missing || (search->dialect->naming.allows_missing && match.found > 1 &&
                              match.found >= line->named);
}

/* The first line that lacks nothing, or else the one that comes nearest. */
static struct csv_header find_best(const struct search *search, const struct csv_head *head)
{
    struct csv_header lines[4], best = lines[0] = csv_header_start(head, search->dialect, 0);
    size_t separators = csv_separator_count(search->dialect);
    struct match most = { .missing = SIZE_MAX };

    for (size_t i = 1; i < separators; i++)
        lines[i] = csv_header_start(head, search->dialect, i);
    while (!is_complete(search, &best, most) && csv_header_is_within(head, lines)) {
        struct arena scratch = { 0 };

        for (struct csv_header *line = lines; line < lines + separators; line++) {
            struct match match = { 0 };

            if (csv_header_read(head, line, &scratch))
                match = pick_cells(search, &line->keys);
            if (match.found && (match.missing < most.missing ||
                                (match.missing == most.missing && match.found > most.found))) {
                best = *line;
                most = match;
            }
            csv_header_advance(head, line);
        }
        arena_free(&scratch);
    }
    return best;
}

static void list_name(struct buffer *out, size_t index, const char *name)
{
    if (index < MOST_NAMES_LISTED)
        buffer_printf(out, "%s\"%s\"", index ? ", " : "", text_preview(text_of(name)).string);
    else if (index == MOST_NAMES_LISTED)
        buffer_add_string(out, " and more");
}

size_t csv_list_unpicked(const struct csv_header *header, const size_t *picks, struct buffer *out)
{
    bool *is_picked = memory_new(header->keys.count + 1);
    size_t count = 0;

    for (size_t i = 0; i < header->dialect.fields.count; i++)
        if (picks[i] != NOT_FOUND)
            is_picked[picks[i]] = true;
    /* A separator that ends each line makes no column. */
    for (size_t cell = 0; cell < header->named; cell++)
        if (!is_picked[cell])
            list_name(out, count++, header->keys.items[cell]);
    free(is_picked);
    return count;
}

static bool refuse_missing(const struct search *search, const struct csv_header *header,
                           struct match match, struct lade_error *err)
{
    const struct fields *fields = &search->dialect->fields;
    struct buffer missing = { 0 }, others = { 0 };

    for (size_t i = 0, listed = 0; i < fields->count; i++)
        if (is_missing(search, i) || !match.found)
            list_name(&missing, listed++, fields->items[i].name);
    if (!match.found) {
        error_set(err, ERROR_DATA, "no line at the start of the file names the columns %s",
                  buffer_string(&missing));
        error_hint(err, "If the file has no header, add the property \"header\"=\"false\".%s",
                   search->dialect->naming.has_separator
                       ? ""
                       : " If it has one, but a separator other than comma, semicolon, tab or "
                         "bar, add the property \"column_separator\".");
    } else {
        error_set(err, ERROR_DATA, "the header lacks the column%s %s", plural(match.missing),
                  buffer_string(&missing));
        error_add_place(err, "line %" PRIu64, header->line);
        if (csv_list_unpicked(header, search->picks, &others))
            error_hint(err,
                       "It has %s instead. In a LOAD, SET (column = `name in the file`) "
                       "renames one.",
                       buffer_string(&others));
        else
            error_hint(
                err, "If that is meant, the property \"missing_columns\"=\"null\" fills in NULLs.");
    }
    buffer_free(&missing);
    buffer_free(&others);
    return false;
}

bool csv_check_header(const struct csv_header *header, struct lade_error *err)
{
    if (header->record.field_count > MAX_COLUMNS)
        error_set(err, ERROR_LIMIT, "the header has %zu fields, and the limit is %d",
                  header->record.field_count, MAX_COLUMNS);
    else if (csv_check_text(&header->dialect, header->record.raw, err))
        return true;
    return error_add_place(err, "line %" PRIu64, header->line);
}

bool csv_match_header(const struct csv_head *head, const struct csv_dialect *dialect,
                      struct arena *arena, struct csv_header *out, size_t *picks,
                      struct lade_error *err)
{
    const struct fields *fields = &dialect->fields;
    struct search search = { dialect, ARENA_ARRAY(arena, struct wanted, fields->count), picks };

    for (size_t i = 0; i < fields->count; i++)
        search.wanted[i] = (struct wanted){ heading_key(arena, text_of(fields->items[i].name)), i };
    qsort(search.wanted, fields->count, sizeof *search.wanted, compare_wanted);
    *out = find_best(&search, head);

    bool is_record = csv_header_read(head, out, arena);
    struct match match = pick_cells(&search, &out->keys);

    if (dialect->naming.allows_missing)
        match.missing = 0;
    if ((match.missing || !match.found) && !csv_head_check_text(head, dialect, err))
        return false;
    if (is_record && !csv_check_header(out, err))
        return false;
    if (match.missing || !match.found)
        return refuse_missing(&search, out, match, err);
    if (match.doubled == NOT_FOUND)
        return true;
    error_set(err, ERROR_DATA, "the header names the column \"%s\" twice",
              fields->items[match.doubled].name);
    error_hint(err, "With the property \"unique_names\"=\"true\", the second is called \"%s_2\".",
               fields->items[match.doubled].name);
    return error_add_place(err, "line %" PRIu64, out->line);
}
