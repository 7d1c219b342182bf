#include "infer/shape.h"

#include <inttypes.h>

#include "base/limits.h"
#include "feed/feed.h"
#include "formats/csv/footer.h"
#include "formats/csv/guess.h"
#include "formats/csv/input.h"
#include "formats/csv/match.h"
#include "formats/csv/preamble.h"
#include "formats/heading.h"
#include "infer/fit.h"
#include "infer/naming.h"

/* What the heads of the files show. The first file that is not blank sets the shape. */
struct heads {
    struct inference *inference;
    struct arena *arena;
    size_t files;
    struct csv_shape shape;  /* only its numbers, flags and dialect outlast the file */
    const char *passed_over; /* the first line of the first file in which any is */
    uint64_t line_below;     /* that file's header or first row */
    size_t files_with_preamble;
    bool has_later_preamble; /* and none in the first file */
    uint64_t earliest_row;   /* the least line on which a file without a header has its first */
    struct names names;
    struct names spare;  /* made up for cells at the end that have neither name nor value */
    struct names made;   /* those of the names that no header has */
    struct names absent; /* those that some file lacks */
    struct names padded; /* those that a short row lacks */
    uint64_t first_short_line;
    size_t short_rows, short_rows_at_end;
    size_t least_width;
    size_t seeming_headers; /* files with one on the line where the first file's rows start */
    bool has_semicolons;
};

static void add_once(struct arena *arena, struct names *names, const char *name)
{
    if (names_find(names, name) == NOT_FOUND)
        *LIST_PUSH(arena, names) = arena_string(arena, name);
}

/* As the reader will give them. `own` gets those of the header itself. */
static struct names name_cells(const struct csv_head *head, const struct csv_shape *shape,
                               struct names *own, struct arena *arena)
{
    struct csv_header header = shape->first;
    struct names names = { 0 };

    header.dialect.naming.makes_names = false;
    csv_header_read(head, &header, arena);
    *own = header.keys;
    if (header.dialect.naming.lacks_header)
        own->count = 0;
    for (size_t i = 0; i < shape->width; i++)
        *LIST_PUSH(arena, &names) = i < own->count ? own->items[i] : "";
    heading_make_unique(&names, arena);
    return names;
}

static void take_first(struct heads *heads, const struct csv_shape *shape)
{
    heads->shape = *shape;
    heads->shape.first.dialect.separator = arena_text(heads->arena, shape->first.dialect.separator);
}

/* The reader goes by the names that it knows, whatever the lines above them look like. */
static bool find_known_header(const struct heads *heads, const struct csv_head *head,
                              struct csv_dialect dialect, struct arena *scratch,
                              struct csv_header *out)
{
    struct lade_error told_by_the_reader;

    dialect.fields = (struct fields){ 0 };
    dialect.naming.uses = NULL;
    dialect.naming.allows_missing = dialect.naming.makes_names = true;
    if (heads->inference->table)
        fit_list_fields(heads->inference, &dialect.fields);
    for (size_t i = 0; !heads->inference->table && i < heads->names.count; i++)
        LIST_PUSH(scratch, &dialect.fields)->name = heads->names.items[i];
    return dialect.fields.count &&
           csv_match_header(head, &dialect, scratch, out,
                            ARENA_ARRAY(scratch, size_t, dialect.fields.count),
                            &told_by_the_reader);
}

static void take_preamble(struct heads *heads, const struct csv_head *head,
                          const struct csv_dialect *dialect, const struct csv_shape *shape,
                          struct arena *scratch)
{
    struct text start = shape->passed_over;
    uint64_t line = shape->first.line;
    struct csv_header known;

    heads->earliest_row = heads->files ? MIN(heads->earliest_row, line) : line;
    if (!shape->first.dialect.naming.lacks_header &&
        find_known_header(heads, head, *dialect, scratch, &known) && known.line != line) {
        start = csv_preamble_start(head, dialect, &known);
        line = known.line;
    }
    if (!start.length || heads->files_with_preamble++)
        return;
    heads->passed_over = arena_string(heads->arena, text_preview(start).string);
    heads->line_below = line;
    heads->has_later_preamble = heads->files > 0;
}

static bool shares_a_name(const struct heads *heads, const struct names *own)
{
    for (size_t i = 0; i < own->count; i++)
        if (names_find(&heads->names, own->items[i]) != NOT_FOUND)
            return true;
    return false;
}

static void unite(struct heads *heads, const struct csv_shape *shape, const struct names *names,
                  const struct names *own)
{
    const struct names used = { names->items, shape->extent };

    for (size_t i = 0; own->count && i < heads->names.count; i++)
        if (names_find(names, heads->names.items[i]) == NOT_FOUND)
            add_once(heads->arena, &heads->absent, heads->names.items[i]);
    for (size_t i = 0; i < used.count; i++) {
        const char *name = used.items[i];

        if (heads->files && own->count && names_find(&heads->names, name) == NOT_FOUND)
            add_once(heads->arena, &heads->absent, name);
        if (own->count && (i >= own->count || strcmp(own->items[i], name) != 0))
            add_once(heads->arena, &heads->made, name);
        if (shape->short_rows.count && i >= shape->short_rows.width)
            add_once(heads->arena, &heads->padded, name);
        add_once(heads->arena, &heads->names, name);
    }
    for (size_t i = used.count; i < names->count; i++)
        add_once(heads->arena, &heads->spare, names->items[i]);
    if (!heads->short_rows)
        heads->first_short_line = shape->short_rows.line;
    heads->short_rows += shape->short_rows.count;
    heads->short_rows_at_end = shape->short_rows.at_end;
    heads->least_width = heads->files ? MIN(heads->least_width, shape->width) : shape->width;
    heads->seeming_headers +=
        shape->likeness == LIKE_A_HEADER && shape->first.line == heads->shape.first.line;
    heads->files++;
}

static bool take_head(struct heads *heads, const struct csv_head *head,
                      const struct csv_dialect *asked, struct arena *scratch,
                      struct lade_error *err)
{
    struct csv_dialect dialect = *asked;
    struct csv_shape shape;
    struct names own;

    if (heads->files) {
        dialect.naming.states_header = true;
        dialect.naming.lacks_header = heads->shape.first.dialect.naming.lacks_header;
    }
    /* What is wrong with a later file is told when its rows are read. */
    if (!csv_guess_shape(head, &dialect, scratch, &shape, err))
        return heads->files > 0;

    const struct names names = name_cells(head, &shape, &own, scratch);

    heads->has_semicolons |= text_equal(shape.first.dialect.separator, TEXT(";"));
    take_preamble(heads, head, &dialect, &shape, scratch);
    if (!heads->files)
        take_first(heads, &shape);
    /* A file that shares no name with the others is not of their kind, or has no header. */
    if (!heads->files || !own.count || shares_a_name(heads, &own))
        unite(heads, &shape, &names, &own);
    if (heads->names.count <= MAX_COLUMNS)
        return true;
    return error_set(err, ERROR_LIMIT, "the files have more than the limit of %d columns",
                     MAX_COLUMNS);
}

static bool visit_head(void *context, const void *options, struct stream *stream,
                       struct lade_error *err)
{
    struct arena scratch = { 0 };
    struct csv_input input;
    bool ok = csv_input_open(options, stream, &input, err);

    if (ok && !csv_input_is_blank(&input))
        ok = take_head(context, input.head, options, &scratch, err);
    csv_input_close(&input);
    arena_free(&scratch);
    return ok;
}

/* With `header` as that property, unless it is NULL. */
static bool read_heads(struct inference *inference, const char *header, struct heads *out,
                       struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;
    struct file_set files = inference->files;

    *out = (struct heads){ inference, .arena = arena };
    files.request.properties = (struct properties){ 0 };
    properties_append(&files.request.properties, &inference->files.request.properties, arena);
    if (header)
        properties_set(&files.request.properties, (struct property){ "header", .value = header },
                       arena);
    return files.format->configure(&files.request, arena, &files.options, err) &&
           visit_files(&files, inference->planner->cancel, visit_head, out, err);
}

static const char *spell_separator(struct arena *arena, struct text separator)
{
    if (separator.bytes[0] == '\t')
        return "\\t";
    if ((unsigned char)separator.bytes[0] < ' ' || separator.bytes[0] == '\\')
        return arena_printf(arena, "\\x%02x", separator.bytes[0]);
    return separator.bytes;
}

/* A sheet has cells, and so no need of these. */
static void state_marks(const struct heads *heads)
{
    struct inference *inference = heads->inference;
    const struct csv_dialect *dialect = &heads->shape.first.dialect;

    if (dialect->naming.lacks_header || heads->shape.has_other_separator)
        inference_settle(inference, "column_separator",
                         spell_separator(heads->arena, dialect->separator));
    if (dialect->merges_separators)
        inference_settle(inference, "merge_separators", "true");
    if (dialect->naming.lacks_header || !dialect->has_enclose)
        inference_settle(inference, "enclose", dialect->has_enclose ? "\"" : "");
}

static bool reads_sheets(const struct inference *inference)
{
    return inference->files.format->open_sheet != NULL;
}

static void state_shape(const struct heads *heads)
{
    struct inference *inference = heads->inference;
    const struct csv_shape *shape = &heads->shape;
    const struct csv_dialect *dialect = &shape->first.dialect;
    const struct csv_naming *naming = &dialect->naming;
    size_t unnamed = naming->lacks_header ? shape->width - MIN(shape->width, heads->names.count)
                                          : (size_t)naming->unnamed_fields;

    if (naming->lacks_header)
        inference_settle(inference, "header", "false");
    if (!reads_sheets(inference))
        state_marks(heads);
    /* It holds for all files, and must cut no row from any. */
    if (naming->lacks_header && heads->earliest_row > 1 && !naming->has_skip_lines)
        inference_settle(inference, "skip_lines",
                         arena_digits(heads->arena, (int64_t)heads->earliest_row - 1));
    if (shape->is_padded && !naming->has_trim)
        inference_settle(inference, "trim", "true");
    if (naming->has_row_names)
        inference_settle(inference, "row_names", "true");
    if (unnamed)
        inference_settle(inference, "unnamed_fields", arena_digits(heads->arena, (int64_t)unnamed));
    if (heads->made.count)
        inference_settle(inference, "unique_names", "true");
}

/* Together they load every line as a row. */
static const struct property every_line[] = { { "header", .value = "false" },
                                              { "skip_lines", .value = "0" },
                                              { "pad_short_rows", .value = "true" } };

/* A sheet's rows are never short. */
static size_t count_every_line(const struct inference *inference)
{
    return COUNT(every_line) - reads_sheets(inference);
}

static void add_way_to_note(struct inference *inference, size_t note, const char *assumption,
                            const struct property *way, size_t count)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "%s (if %s, drop the table and add", inference->notes.items[note],
                  assumption);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, " the property \"%s\"=\"%s\"", way[i].key, way[i].value);
    buffer_add_char(&text, ')');
    inference->notes.items[note] = buffer_finish(&text, inference->planner->arena).bytes;
}

/* The reading that keeps every line goes into its own note, and leaves the hint to another. */
static void make_room(struct inference *inference)
{
    struct other_shape *other = &inference->other_shape;

    if (!other->assumption || other->key)
        return;
    add_way_to_note(inference, other->note, other->assumption, every_line,
                    count_every_line(inference));
    *other = (struct other_shape){ 0 };
}

/* Of several doubts, the first is the one whose other reading is offered. */
static void doubt(struct inference *inference, const char *assumption, const char *key,
                  const char *value)
{
    make_room(inference);
    if (!inference->other_shape.assumption && inference->notes.count)
        inference->other_shape =
            (struct other_shape){ assumption, key, value, inference->notes.count - 1 };
}

static void add_note(struct inference *inference, const char *note)
{
    *LIST_PUSH(inference->planner->arena, &inference->notes) = note;
}

/* Returns whether there is anything to note. */
static bool note_preamble(const struct heads *heads)
{
    const bool lacks_header = heads->shape.first.dialect.naming.lacks_header;
    const uint64_t line = lacks_header ? heads->earliest_row : heads->line_below;
    const size_t others = heads->files_with_preamble - 1;
    struct buffer note = { 0 };

    if (!heads->passed_over || line == 1)
        return false;
    buffer_printf(&note, "%sthe lines above line %" PRIu64 " are passed over, from \"%s\" on",
                  heads->has_later_preamble ? "in one file " : "", line, heads->passed_over);
    if (others)
        buffer_printf(&note, ", as are lines at the top of %zu more file%s", others,
                      plural(others));
    if (reads_sheets(heads->inference))
        buffer_add_string(&note, " (the property \"range\" says where else the table is)");
    add_note(heads->inference, buffer_finish(&note, heads->arena).bytes);
    return true;
}

/* Some reading keeps the lines of that note. It is the hint's, unless there is another doubt. */
static void doubt_preamble(const struct heads *heads, size_t note)
{
    struct inference *inference = heads->inference;
    const char *assumption = "every line is a row";

    if (!heads->shape.may_pass_over_data || heads->shape.may_be_one_column)
        return;
    if (inference->other_shape.assumption)
        add_way_to_note(inference, note, assumption, every_line, count_every_line(inference));
    else
        inference->other_shape = (struct other_shape){ assumption, .note = note };
}

/* What is skipped is skipped in every file, so only one file's lines are offered for that. */
static void doubt_header_line(const struct heads *heads, uint64_t line)
{
    if (heads->files == 1 || line == 1)
        doubt(heads->inference, arena_printf(heads->arena, "line %" PRIu64 " is the header", line),
              "skip_lines", arena_digits(heads->arena, (int64_t)line - 1));
}

static void note_header(const struct heads *heads)
{
    struct inference *inference = heads->inference;
    const struct csv_shape *shape = &heads->shape;
    const uint64_t line = shape->first.line;
    struct arena *arena = heads->arena;

    if (shape->first.dialect.naming.states_header)
        return;
    if (shape->first.dialect.naming.lacks_header) {
        add_note(inference,
                 arena_printf(arena, "line %" PRIu64 " looks like a row, so the %s\"c%zu\"", line,
                              heads->names.count > 1 ? "columns are \"c1\" to " : "column is ",
                              heads->names.count));
        if (shape->starts_like_a_title)
            doubt_header_line(heads, line);
        else
            doubt(inference, arena_printf(arena, "line %" PRIu64 " is the header", line), "header",
                  "true");
    } else if (shape->other_header) {
        naming_note(
            inference,
            arena_printf(arena, "line %" PRIu64 " may be a title, but gives the names", line),
            &heads->names);
        doubt_header_line(heads, shape->other_header);
    } else if ((shape->likeness != LIKE_A_HEADER || shape->is_thin_header) && shape->has_rows) {
        naming_note(inference,
                    arena_printf(arena, "line %" PRIu64 " may be a row, but gives the names", line),
                    &heads->names);
        doubt(inference, "there is no header", "header", "false");
    }
}

static void note_columns(const struct heads *heads)
{
    struct inference *inference = heads->inference;
    const struct csv_dialect *dialect = &heads->shape.first.dialect;
    struct names made = heads->made;

    if (heads->shape.is_separator_guessed) {
        add_note(inference, arena_printf(heads->arena, "the fields are split at \"%s\"",
                                         spell_separator(heads->arena, dialect->separator)));
        doubt(inference, "each line is one value", "column_separator", ",");
    }
    if (!dialect->has_enclose && !dialect->naming.states_enclose)
        add_note(inference, "quotes do not pair up, so they are kept as text");
    if (dialect->naming.has_row_names && !inference_states(inference, "row_names")) {
        add_note(inference,
                 "the header is one name short, so the first field is a row's name, in \"c1\"");
        /* That name is the first to have been made. */
        if (made.count)
            made = (struct names){ made.items + 1, made.count - 1 };
        doubt(inference, "it is the last field that has no name", "unnamed_fields", "1");
    }
    naming_note(inference, "names that are empty, doubled or reserved became", &made);
}

static void note_shape(const struct heads *heads)
{
    const size_t note = heads->inference->notes.count;
    const bool has_preamble = note_preamble(heads);

    if (has_preamble && heads->shape.may_be_one_column)
        doubt(heads->inference, "each line is one value", "column_separator", ";");
    note_header(heads);
    note_columns(heads);
    if (has_preamble)
        doubt_preamble(heads, note);
}

/* These make NULLs, which a table of a person's own design may not expect. */
static void allow_gaps(const struct heads *heads)
{
    struct inference *inference = heads->inference;
    struct arena *arena = heads->arena;

    if (heads->absent.count && !inference_states(inference, "missing_columns")) {
        inference_settle(inference, "missing_columns", "null");
        naming_list(inference, "NULL stands where a file lacks", &heads->absent);
    }
    if (!heads->short_rows || inference_states(inference, "pad_short_rows") ||
        inference_states(inference, "max_filter_ratio") ||
        (heads->short_rows == heads->short_rows_at_end &&
         inference_states(inference, "skip_footer")))
        return;
    if (!reads_sheets(inference))
        inference_settle(inference, "pad_short_rows", "true");

    const char *note = arena_printf(arena, "short rows, from line %" PRIu64 " on, are padded",
                                    heads->first_short_line);

    if (heads->padded.count)
        naming_list(inference, arena_printf(arena, "%s with NULL for", note), &heads->padded);
    else
        add_note(inference, note);
    if (heads->padded.count && heads->files == 1 && heads->shape.short_rows.may_be_footer)
        doubt(inference, "the short rows are a footer", "skip_footer",
              arena_digits(arena, (int64_t)heads->short_rows));
}

/* How many columns the table has, if they are c1, c2 and so on in any order; else 0. */
static size_t count_numbered_columns(const struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct fields fields = { 0 };

    fit_list_fields(inference, &fields);
    for (size_t i = 0; i < fields.count; i++)
        if (!fit_find_column(inference, arena_printf(arena, "c%zu", i + 1)))
            return 0;
    return fields.count;
}

static bool is_column(const struct heads *heads, const char *field)
{
    return fit_find_column(heads->inference,
                           naming_column_of(heads->inference, field, heads->arena));
}

/* Whether the names are those that inference would have given the table. */
static bool shows_table(struct heads *heads)
{
    struct read_request wanted = { 0 };
    struct names columns = { 0 };

    for (size_t i = 0; i < heads->spare.count; i++) {
        if (is_column(heads, heads->spare.items[i])) {
            add_once(heads->arena, &heads->names, heads->spare.items[i]);
            add_once(heads->arena, &heads->made, heads->spare.items[i]);
        }
    }
    for (size_t i = 0; i < heads->made.count; i++)
        if (!is_column(heads, heads->made.items[i]))
            return false;
    for (size_t i = 0; i < heads->names.count; i++)
        if (is_column(heads, heads->names.items[i]))
            *LIST_PUSH(heads->arena, &columns) =
                naming_column_of(heads->inference, heads->names.items[i], heads->arena);
    fit_request(heads->inference, &wanted);
    for (size_t i = 0; i < wanted.fields.count; i++) {
        const char *key = heading_key(heads->arena, text_of(wanted.fields.items[i].name));

        if (!wanted.uses[i].is_optional && !heads->shape.first.dialect.naming.allows_missing &&
            names_find(&columns, key) == NOT_FOUND)
            return false;
    }
    return columns.count > 0;
}

/* A file that is narrower than the table has only short rows. */
static void take_narrow_files(struct heads *heads)
{
    if (heads->least_width >= heads->names.count)
        return;
    for (size_t i = heads->least_width; i < heads->names.count; i++)
        add_once(heads->arena, &heads->padded, heads->names.items[i]);
    heads->first_short_line = heads->shape.first.line;
    heads->short_rows++;
    heads->short_rows_at_end = 0;
}

/* The misfits offer it, if the line does not fit. It must cut no row from any file. */
static void doubt_first_row(const struct heads *heads)
{
    const uint64_t line = heads->shape.first.line;

    if (heads->seeming_headers == heads->files && !inference_states(heads->inference, "header"))
        doubt(heads->inference, arena_printf(heads->arena, "line %" PRIu64 " is a header", line),
              "skip_lines", arena_digits(heads->arena, (int64_t)line));
}

/* Fields go by position: in the order of their numbers if they have those, else in the table's. */
static void take_positions(struct heads *heads)
{
    size_t numbered = count_numbered_columns(heads->inference);
    struct fields fields = { 0 };

    fit_list_fields(heads->inference, &fields);
    const bool may_grow = numbered && fit_takes_new_columns(heads->inference);
    const size_t count = may_grow ? MAX(fields.count, heads->names.count) : fields.count;

    heads->names = (struct names){ 0 };
    for (size_t i = 0; i < count; i++)
        *LIST_PUSH(heads->arena, &heads->names) =
            numbered ? arena_printf(heads->arena, "c%zu", i + 1)
                     : heading_key(heads->arena, text_of(fields.items[i].name));
    if (numbered)
        take_narrow_files(heads);
    doubt_first_row(heads);
}

/* The table tells whether there is a header, so that is not guessed at. */
static bool read_heads_for_table(struct inference *inference, struct heads *heads)
{
    const bool is_stated = inference_states(inference, "header");
    struct lade_error told_by_the_search;

    if (!read_heads(inference, is_stated ? NULL : "true", heads, &told_by_the_search) ||
        !heads->files)
        return false;
    if (!heads->shape.first.dialect.naming.lacks_header) {
        if (is_stated || !count_numbered_columns(inference) ||
            (heads->made.count < heads->names.count && shows_table(heads)))
            return shows_table(heads);
        if (!read_heads(inference, "false", heads, &told_by_the_search))
            return false;
        if (heads->shape.likeness == LIKE_A_HEADER)
            add_note(inference, arena_printf(heads->arena,
                                             "line %" PRIu64 " looks like a header, but is "
                                             "loaded as a row",
                                             heads->shape.first.line));
    }
    take_positions(heads);
    return true;
}

bool shape_settle(struct inference *inference, struct names *out, struct lade_error *err)
{
    struct heads heads;
    bool is_known = inference->table ? read_heads_for_table(inference, &heads)
                                     : read_heads(inference, NULL, &heads, err);

    *out = (struct names){ 0 };
    inference->has_semicolons = heads.has_semicolons;
    inference->has_several_files = heads.files > 1 || inference->list->count > 1;
    if (inference->table)
        note_preamble(&heads);
    /* The search for the table's columns then tells only of those that do lack. */
    if (!is_known && inference->table && inference->holds_to_rules && heads.made.count)
        inference_settle(inference, "unique_names", "true");
    if (!is_known || !heads.files)
        return is_known || inference->table;
    if (!inference->table)
        note_shape(&heads);
    state_shape(&heads);
    if (inference->holds_to_rules)
        allow_gaps(&heads);
    if (inference->holds_to_rules && !inference_states(inference, "skip_blank_rows") &&
        !reads_sheets(inference))
        inference->blank_dialect =
            arena_copy(heads.arena, &heads.shape.first.dialect, sizeof heads.shape.first.dialect);
    *out = heads.names;
    return true;
}

bool shape_mend(struct inference *inference, struct lade_error *err)
{
    struct arena *arena = inference->planner->arena;

    if (!text_starts_with(text_of(err->cause), TEXT(TOTALS_CAUSE)) ||
        inference_states(inference, "skip_footer"))
        return false;
    /* A footer is cut from every file, and so would cost the others a row. */
    if (inference->has_several_files)
        error_hint(err, "If it is a row, add the property \"skip_footer\"=\"0\". If not, load "
                        "this file on its own, since a footer is cut from every file.");
    /* A row of totals has no key. */
    if (inference->table || inference->request->keys.count)
        return false;
    inference_settle(inference, "skip_footer", "0");
    add_note(inference, arena_printf(arena, "%s, but is loaded as a row%s", err->cause,
                                     inference->has_several_files
                                         ? " (to leave it out, load its file on its own)"
                                         : ""));
    if (!inference->has_several_files)
        doubt(inference, "the last line is no row", "skip_footer", "1");
    return true;
}

bool shape_is_blank_row(const struct inference *inference, struct text raw)
{
    return inference->blank_dialect && csv_is_blank(inference->blank_dialect, raw);
}

void shape_settle_blank_rows(struct inference *inference)
{
    const struct table_def *table = inference->table;
    const uint64_t count = inference->blank_rows;

    if (!count)
        return;
    /* Python's csv, and so pandas, writes "" for a row whose only value is missing. */
    if (inference->columns.count - inference->path_fields.count == 1 &&
        !inference->request->keys.count && !(table && table->model == MODEL_UNIQUE)) {
        inference_settle(inference, "skip_blank_rows", "false");
        return;
    }
    inference->rows -= count;
    add_note(inference, arena_printf(inference->planner->arena,
                                     "%" PRIu64 " row%s without a value %s passed over", count,
                                     plural(count), count == 1 ? "is" : "are"));
    doubt(inference, "rows without a value count", "skip_blank_rows", "false");
}

/* All offers make one hint. Whoever follows it for a column's sake must not lose a row by it. */
void shape_offer(struct inference *inference)
{
    const struct other_shape *other = &inference->other_shape;
    const struct property one = { other->key, .value = other->value };
    const struct property *way = other->key ? &one : every_line;
    const size_t count = other->key ? 1 : count_every_line(inference);

    /* Rows that have joined others cannot be loaded again in another way. */
    if (!other->assumption || inference->table)
        return;
    if (inference->offered.count) {
        add_way_to_note(inference, other->note, other->assumption, way, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        inference_offer(inference, other->assumption, way[i].key, way[i].value);
}
