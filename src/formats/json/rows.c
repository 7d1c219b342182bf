#include "formats/json/rows.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "base/warnings.h"
#include "formats/json/diagnosis.h"
#include "formats/json/flatten.h"
#include "formats/json/shape.h"
#include "types/json/scan.h"

#define KNOWN_KEYS 256

/* What json_key_find() said of a key as it is written. */
struct known_key {
    struct text spelling;
    uint32_t index;
    enum key_match match;
};

/* Where the current row has one of the options' keys. */
struct key_place {
    const struct text *json; /* in the shape's outline, which the next row refills; or `own` */
    struct text own;
    enum key_match match;
};

struct row_maker {
    const struct json_options *options;
    bool is_utf8;
    struct shape shape;
    struct json_outline wrapper; /* of a document that holds its row at json_root */
    /* The first keys that no field takes, as written or as flat names; one more than a load shows.
     */
    struct text extras[MOST_DISTINCT_WARNINGS + 1];
    struct arena arena; /* holds those */
    size_t extra_count, extras_told;
    uint64_t first_extra_line;
    struct known_key known[KNOWN_KEYS];
    struct key_place places[];
};

struct row_maker *row_maker_new(const struct json_options *options, struct text all)
{
    struct row_maker *maker =
        memory_new(sizeof *maker + options->keys.count * sizeof *maker->places);

    maker->options = options;
    maker->is_utf8 = utf8_is_valid(all);
    return maker;
}

void row_maker_free(struct row_maker *maker)
{
    if (!maker)
        return;
    shape_free(&maker->shape);
    free(maker->wrapper.members);
    arena_free(&maker->arena);
    free(maker);
}

static const struct known_key *look_up_key(struct row_maker *maker, struct text spelling)
{
    size_t hash = 0, index = 0;

    for (size_t i = 0; i < spelling.length; i++)
        hash = hash * 31 + (unsigned char)spelling.bytes[i];

    struct known_key *key = &maker->known[hash % KNOWN_KEYS];

    if (!key->spelling.bytes || !text_equal(key->spelling, spelling)) {
        struct arena scratch = { 0 };

        key->spelling = spelling;
        key->match = json_key_find(maker->options, json_unescape(&scratch, spelling), &index);
        key->index = (uint32_t)index;
        arena_free(&scratch);
    }
    return key;
}

static void note_extra(struct row_maker *maker, struct text spelling)
{
    if (maker->extra_count == COUNT(maker->extras))
        return;
    for (size_t i = 0; i < maker->extra_count; i++)
        if (text_equal(maker->extras[i], spelling))
            return;
    maker->extras[maker->extra_count++] = arena_text(&maker->arena, spelling);
}

/* The place that the key's value should take, or NULL if it has none or a better one is there. */
static struct key_place *claim_place(struct row_maker *maker, struct text spelling)
{
    const struct known_key *key = look_up_key(maker, spelling);

    if (!key->match && maker->options->extra != EXTRA_IGNORE)
        note_extra(maker, spelling);
    if (!key->match || key->match <= maker->places[key->index].match)
        return NULL;
    maker->places[key->index].match = key->match;
    return &maker->places[key->index];
}

static void place_keys(struct row_maker *maker, struct text row)
{
    const struct json_outline *outline = &maker->shape.outline;
    bool is_unlisted = row.length > JSON_LONGEST_LISTED && row.bytes[0] == '{';
    struct json_cursor cursor = { .json = row };
    struct json_member member;
    struct key_place *place;

    memset(maker->places, 0, maker->options->keys.count * sizeof *maker->places);
    for (size_t i = 0; i < outline->count; i++)
        if ((place = claim_place(maker, outline->members[i].key)))
            place->json = &outline->members[i].json;
    while (is_unlisted && json_next_member(&cursor, &member)) {
        if ((place = claim_place(maker, member.key))) {
            place->own = member.json;
            place->json = &place->own;
        }
    }
}

static bool parse_row(struct row_maker *maker, struct text row)
{
    if (maker->is_utf8 && shape_match(&maker->shape, row))
        return true;
    if (!shape_learn(&maker->shape, row))
        return false;
    if (!maker->options->flattens)
        place_keys(maker, row);
    return true;
}

/* An object has its members to speak for it. A null may stand where other rows have an object. */
static bool is_flat_value(const struct flat_member *member)
{
    return json_kind_of(member->json) != JSON_OBJECT && json_kind_of(member->json) != JSON_NULL;
}

static void place_flat_members(struct row_maker *maker, const struct flat_row *flat)
{
    const struct json_options *options = maker->options;
    size_t taken_until = 0;

    memset(maker->places, 0, options->keys.count * sizeof *maker->places);
    for (size_t i = 0; i < flat->count; i++) {
        const struct flat_member *member = &flat->items[i];
        size_t key = 0;
        const enum key_match match =
            member->is_hidden ? MATCH_NONE : json_key_find(options, member->name, &key);

        if (match) {
            struct key_place *place = &maker->places[key];

            if (match > place->match)
                *place = (struct key_place){ &place->own, member->json, match };
            taken_until = MAX(taken_until, member->end);
        } else if (options->extra != EXTRA_IGNORE && i >= taken_until && is_flat_value(member)) {
            note_extra(maker, member->name);
        }
    }
    /* The shape does not tell of the strings within nested values. */
    maker->shape.outline.has_escapes = true;
}

/* The text of a value that is neither a number nor a string without escapes. */
static struct text spell(const struct json_options *options, struct arena *arena,
                         struct column *column, struct text json)
{
    static const char digits[1 + BLOCK_PADDING] = "01";
    static const char words[][sizeof "false" + BLOCK_PADDING] = { "false", "true" };
    char first = json.bytes[0];

    if (first == 'n')
        return PADDED_EMPTY_TEXT;
    if ((first == 't' || first == 'f') && options->keeps_boolean_words)
        return text_of(words[first == 't']);
    if (first == 't' || first == 'f')
        return (struct text){ digits + (first == 't'), 1 };

    struct text text = first == '"' ? json_unquote(arena, json) : json_minify(arena, json);

    column->padded &= text.bytes == json.bytes + 1;
    return text;
}

static inline void set_value(const struct json_options *options, struct batch *batch,
                             struct column *column, size_t row, struct text json, bool has_escapes)
{
    char first = json.bytes[0];
    size_t quotes = first == '"';

    if (first > '9' || (has_escapes && quotes))
        column->texts[row] = spell(options, &batch->arena, column, json);
    else
        column->texts[row] = text_slice(json, quotes, json.length - quotes);
    column->valid[row] = first != 'n';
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
static bool fill_row(const struct row_maker *maker, struct batch *batch, struct text row)
{
    const struct json_field *field = maker->options->fields;
    struct column *columns = batch->columns;
    bool has_escapes = maker->shape.outline.has_escapes, has_found = false;

    for (size_t i = 0, count = batch->column_count, at = batch->rows; i < count; i++, field++) {
        const struct text *json = field->key != NOT_FOUND ? maker->places[field->key].json
                                  : field->is_absent      ? NULL
                                                          : &row;
        struct text inner;

        if (json && field->path.count)
            json = json_find(&batch->arena, *json, &field->path, &inner) ? &inner : NULL;
        if (json)
            set_value(maker->options, batch, &columns[i], at, *json,
                      has_escapes || field->path.count);
        else
            set_absent(maker->options, batch, i);
        has_found |= json != NULL;
    }
    return has_found;
}

static void reject(struct batch *batch, const struct origin *origin, const char *reason,
                   const char *hint)
{
    *LIST_PUSH(&batch->arena, &batch->rejects) =
        (struct reject){ .origin = *origin, .reason = reason, .hint = hint };
}

static void reject_invalid(struct batch *batch, const struct origin *origin)
{
    struct json_diagnosis diagnosis = json_diagnose(origin->raw);

    if (!diagnosis.hint && diagnosis.flaw == JSON_BAD_VALUE && diagnosis.offset == 0)
        diagnosis.hint = "A document starts with a bracket. Is the file JSON?";
    reject(batch, origin,
           arena_printf(&batch->arena, "invalid JSON at offset %zu, path %s: %s", diagnosis.offset,
                        diagnosis.path.string, diagnosis.cause),
           diagnosis.hint);
}

static void reject_without_root(const struct json_options *options, struct batch *batch,
                                const struct origin *origin)
{
    bool is_array = !options->strips_array && origin->raw.length && origin->raw.bytes[0] == '[';

    reject(batch, origin,
           arena_printf(&batch->arena, "json_root %s matches nothing", options->root_text),
           is_array && options->documents_are_objects ? STRIP_HINT : NULL);
}

static void reject_other_kind(const struct json_options *options, struct batch *batch,
                              const struct origin *origin, enum json_kind kind)
{
    static const char *const reasons[] = {
        [JSON_NULL] = "the row is JSON null" NOT_AN_OBJECT,
        [JSON_BOOLEAN] = "the row is a JSON boolean" NOT_AN_OBJECT,
        [JSON_NUMBER] = "the row is a JSON number" NOT_AN_OBJECT,
        [JSON_STRING] = "the row is a JSON string" NOT_AN_OBJECT,
        [JSON_ARRAY] = ROW_IS_ARRAY,
    };
    const char *array_hint = STRIP_HINT;

    if (options->strips_array)
        array_hint = "Only one array is stripped. Paths such as $[0] in \"jsonpaths\" take fields "
                     "from a row that is an array.";
    reject(batch, origin, reasons[kind], kind == JSON_ARRAY ? array_hint : NULL);
}

static void reject_unmatched(const struct json_options *options, struct batch *batch,
                             const struct origin *origin)
{
    if (options->paths_text)
        reject(batch, origin, "no path of jsonpaths matches", "Paths must match in case too.");
    else
        reject(batch, origin, "no key matches the name of a field",
               "Name the keys in the column list, or reach them with \"jsonpaths\" or "
               "\"json_root\".");
}

static const char *quoted_extra(const struct row_maker *maker, size_t index, struct arena *arena)
{
    const struct text kept = maker->extras[index];
    const struct text key = maker->options->flattens ? kept : json_unescape(arena, kept);

    return arena_printf(arena, "\"%s\"", text_preview(key).string);
}

/* Keys are looked at only when a row's shape changes, so a row like the last costs nothing. */
static void tell_of_extras(struct row_maker *maker, struct batch *batch, uint64_t line)
{
    if (!maker->extras_told)
        maker->first_extra_line = line;
    while (maker->extras_told < maker->extra_count) {
        const char *key = quoted_extra(maker, maker->extras_told++, &batch->arena);
        struct buffer warning = { 0 };

        extra_columns_warn(&warning, "key", key, 1);

        struct remark remark = { line, buffer_finish(&warning, &batch->arena).bytes };

        *LIST_PUSH(&batch->arena, &batch->remarks) = remark;
    }
}

bool row_maker_check_extras(const struct row_maker *maker, struct lade_error *err)
{
    struct arena arena = { 0 };

    if (maker->options->extra != EXTRA_FAIL || !maker->extra_count)
        return true;
    extra_columns_refuse("the row", "key", quoted_extra(maker, 0, &arena), 1, err);
    arena_free(&arena);
    return error_add_place(err, "line %" PRIu64, maker->first_extra_line);
}

/* False if it has rejected the row. Inlined, it would slow the rows that are not flattened. */
__attribute__((noinline)) static bool flatten_row(struct row_maker *maker, struct batch *batch,
                                                  const struct origin *origin, struct text row)
{
    struct arena scratch = { 0 };
    struct flat_row flat = { 0 };

    if (json_kind_of(row) == JSON_OBJECT)
        flat = json_flatten(&scratch, row);

    const char *fault = flat_row_fault(&flat, &batch->arena);

    if (fault)
        reject(batch, origin, fault, "Do not flatten, and pick the values with \"jsonpaths\".");
    else
        place_flat_members(maker, &flat);
    arena_free(&scratch);
    return !fault;
}

static inline void add_row(struct row_maker *maker, struct batch *batch,
                           const struct origin *origin, struct text row)
{
    const struct json_options *options = maker->options;

    if (options->flattens && !flatten_row(maker, batch, origin, row))
        return;
    if (maker->extras_told < maker->extra_count)
        tell_of_extras(maker, batch, origin->line);
    if (options->rows_are_objects && row.bytes[0] != '{')
        reject_other_kind(options, batch, origin, json_kind_of(row));
    else if (!fill_row(maker, batch, row))
        reject_unmatched(options, batch, origin);
    else
        batch->origins[batch->rows++] = *origin;
}

static void add_root(struct row_maker *maker, struct batch *batch, const struct origin *origin)
{
    struct text row;

    if (json_find(&batch->arena, origin->raw, &maker->options->root, &row) && parse_row(maker, row))
        add_row(maker, batch, origin, row);
    else
        reject_without_root(maker->options, batch, origin);
}

void row_maker_add_row(struct row_maker *maker, struct batch *batch, const struct origin *origin,
                       struct text row)
{
    if (parse_row(maker, row))
        add_row(maker, batch, origin, row);
    else
        reject_invalid(batch, origin);
}

bool row_maker_add(struct row_maker *maker, struct batch *batch, const struct origin *origin,
                   enum record_kind kind)
{
    bool needs_root = kind != RECORD_UNDER_ROOT && maker->options->root.count;

    if (kind == RECORD_EMPTY_ARRAY) {
        reject(batch, origin, "the outer JSON array is empty", NULL);
    } else if (kind == RECORD_WITHOUT_ROOT) {
        reject_without_root(maker->options, batch, origin);
    } else if (needs_root && json_parse_padded(origin->raw, &maker->wrapper)) {
        add_root(maker, batch, origin);
    } else if (!needs_root && parse_row(maker, origin->raw)) {
        add_row(maker, batch, origin, origin->raw);
    } else {
        reject_invalid(batch, origin);
        return false;
    }
    return true;
}
