#include "formats/json/rows.h"

#include "base/limits.h"
#include "formats/json/diagnosis.h"
#include "types/json/scan.h"

/* Rows mostly repeat the keys of the one before, in order, so each position remembers its last. */
#define REMEMBERED_KEYS (2 * MAX_COLUMNS)

struct known_key {
    struct text spelling;
    size_t index;
    enum key_match match;
};

struct row_maker {
    const struct json_options *options;
    struct json_outline outline;
    struct arena arena;
    struct {
        struct known_key *items;
        size_t count;
    } known;
    /* For each of the options' keys, what the current row has. */
    uint8_t *matches; /* enum key_match */
    struct text *values;
};

struct row_maker *row_maker_new(const struct json_options *options)
{
    struct row_maker *maker = memory_new(sizeof *maker);

    maker->options = options;
    maker->matches = ARENA_ARRAY(&maker->arena, uint8_t, options->keys.count);
    maker->values = ARENA_ARRAY(&maker->arena, struct text, options->keys.count);
    return maker;
}

void row_maker_free(struct row_maker *maker)
{
    if (!maker)
        return;
    free(maker->outline.members);
    arena_free(&maker->arena);
    free(maker);
}

static const struct known_key *learn_key(struct row_maker *maker, size_t position,
                                         struct text spelling)
{
    struct known_key *key = position < maker->known.count ? &maker->known.items[position]
                                                          : LIST_PUSH(&maker->arena, &maker->known);
    struct arena scratch = { 0 };

    key->spelling = spelling;
    key->match = json_key_find(maker->options, json_unescape(&scratch, spelling), &key->index);
    arena_free(&scratch);
    return key;
}

static void match_keys(struct row_maker *maker)
{
    memset(maker->matches, MATCH_NONE, maker->options->keys.count);
    for (size_t i = 0; i < maker->outline.count; i++) {
        const struct json_member *member = &maker->outline.members[i];
        size_t position = MIN(i, REMEMBERED_KEYS);
        const struct known_key *key =
            position < maker->known.count ? &maker->known.items[position] : NULL;

        if (!key || !text_equal(key->spelling, member->key))
            key = learn_key(maker, position, member->key);
        if (key->match && key->match > maker->matches[key->index]) {
            maker->matches[key->index] = (uint8_t)key->match;
            maker->values[key->index] = member->json;
        }
    }
}

static bool find_field(const struct row_maker *maker, struct arena *arena,
                       const struct json_field *field, struct text row, struct text *out)
{
    if (field->key == NOT_FOUND) {
        if (field->is_absent)
            return false;
        *out = row;
    } else {
        if (!maker->matches[field->key])
            return false;
        *out = maker->values[field->key];
    }
    return !field->path.count || json_find(arena, *out, &field->path, out);
}

static struct text compact_text(struct arena *arena, struct text json)
{
    struct text compact = json_minify(json);

    return compact.bytes == json.bytes ? json : arena_text(arena, compact);
}

static void set_value(struct batch *batch, struct column *column, struct text json,
                      bool has_escapes)
{
    static const char digits[1 + BLOCK_PADDING] = "01";
    struct text text = json;
    char first = json.bytes[0];

    if (first == '"') {
        text = text_slice(json, 1, json.length - 1);
        if (has_escapes) {
            text = json_unescape(&batch->arena, text);
            column->padded &= text.bytes == json.bytes + 1;
        }
    } else if (first == 'n') {
        text = PADDED_EMPTY_TEXT;
    } else if (first == 't' || first == 'f') {
        text = (struct text){ digits + (first == 't'), 1 };
    } else if (json_is_opener(first)) {
        text = compact_text(&batch->arena, json);
        column->padded = false;
    }
    column->texts[batch->rows] = text;
    column->valid[batch->rows] = first != 'n';
}

static void set_absent(const struct json_options *options, struct batch *batch, size_t field)
{
    const struct value *defaults = options->request->defaults;
    struct column *column = &batch->columns[field];
    struct value value = { 0 };

    if (options->defaults_absent_keys && defaults)
        value = defaults[field];
    column->padded &= !value.valid;
    column_set(column, batch->rows, &value);
}

/* Fills the place after the batch's last row, and tells whether any field was found. */
static bool fill_row(struct row_maker *maker, struct batch *batch, struct text row)
{
    bool has_found = false;

    match_keys(maker);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct text json;

        if (find_field(maker, &batch->arena, &maker->options->fields[i], row, &json)) {
            set_value(batch, &batch->columns[i], json, maker->outline.has_escapes);
            has_found = true;
        } else {
            set_absent(maker->options, batch, i);
        }
    }
    return has_found;
}

static void reject(struct batch *batch, struct origin origin, const char *reason, const char *hint)
{
    *LIST_PUSH(&batch->arena, &batch->rejects) =
        (struct reject){ .origin = origin, .reason = reason, .hint = hint };
}

static void reject_invalid(struct batch *batch, struct origin origin)
{
    struct json_diagnosis diagnosis = json_diagnose(origin.raw);

    reject(batch, origin,
           arena_printf(&batch->arena, "invalid JSON at offset %zu, path %s: %s", diagnosis.offset,
                        diagnosis.path.string, diagnosis.cause),
           diagnosis.hint);
}

static void reject_without_root(const struct json_options *options, struct batch *batch,
                                struct origin origin)
{
    bool is_array = !options->strips_array && origin.raw.length && origin.raw.bytes[0] == '[';

    reject(batch, origin,
           arena_printf(&batch->arena, "json_root %s matches nothing", options->root_text),
           is_array && options->documents_are_objects ? STRIP_HINT : NULL);
}

static void reject_other_kind(const struct json_options *options, struct batch *batch,
                              struct origin origin, enum json_kind kind)
{
    static const char *const reasons[] = {
        [JSON_NULL] = "the row is JSON null, not an object",
        [JSON_BOOLEAN] = "the row is a JSON boolean, not an object",
        [JSON_NUMBER] = "the row is a JSON number, not an object",
        [JSON_STRING] = "the row is a JSON string, not an object",
        [JSON_ARRAY] = "the row is a JSON array, not an object",
    };
    const char *array_hint = STRIP_HINT;

    if (options->strips_array)
        array_hint = "Only the outer array is stripped, or one that keys alone lead to. Paths such "
                     "as $[0] in \"jsonpaths\" take fields from any other.";
    reject(batch, origin, reasons[kind], kind == JSON_ARRAY ? array_hint : NULL);
}

static void reject_unmatched(const struct json_options *options, struct batch *batch,
                             struct origin origin)
{
    if (options->paths_text)
        reject(batch, origin, "no path of jsonpaths matches", "Paths must match in case too.");
    else
        reject(batch, origin, "no key matches the name of a field",
               "Name the keys in the column list, or reach them with \"jsonpaths\" or "
               "\"json_root\".");
}

static bool parse(struct row_maker *maker, struct text json)
{
    if (json_is_opener(json.bytes[0]))
        return json_parse_padded(json, &maker->outline);
    maker->outline.count = 0;
    maker->outline.has_escapes = true;
    return json_check(json, &maker->outline);
}

static void add_valid(struct row_maker *maker, struct batch *batch, struct origin origin,
                      bool needs_root)
{
    const struct json_options *options = maker->options;
    struct text row = origin.raw;

    if (needs_root && !(json_find(&batch->arena, row, &options->root, &row) && parse(maker, row))) {
        reject_without_root(options, batch, origin);
    } else if (options->rows_are_objects && row.bytes[0] != '{') {
        reject_other_kind(options, batch, origin, json_kind_of(row));
    } else if (!fill_row(maker, batch, row)) {
        reject_unmatched(options, batch, origin);
    } else {
        batch->origins[batch->rows++] = origin;
    }
}

bool row_maker_add(struct row_maker *maker, struct batch *batch, struct origin origin,
                   enum record_kind kind)
{
    if (kind == RECORD_EMPTY_ARRAY) {
        reject(batch, origin, "the outer JSON array is empty", NULL);
    } else if (kind == RECORD_WITHOUT_ROOT) {
        reject_without_root(maker->options, batch, origin);
    } else if (parse(maker, origin.raw)) {
        add_valid(maker, batch, origin, kind != RECORD_UNDER_ROOT && maker->options->root.count);
    } else {
        reject_invalid(batch, origin);
        return false;
    }
    return true;
}
