#include "pipeline/repeated_hour.h"

#include <openssl/sha.h>

#include "types/calendar.h"
#include "types/packing.h"

#define SORTER_BYTES (4 * MiB)
#define NOT_AMBIGUOUS INT64_MIN
#define REMEMBERED_DAYS 1024

struct search {
    const struct clause_plan *clause;
    const struct zone *zone;
    const struct column *slots;
    const bool *alive;
    struct batch *batch;
};

static bool is_part_of_clock(char c)
{
    return is_digit(c) || c == ':' || c == '.' || c == ' ';
}

/* Spares most times without a zone a search of the zone's rules: they end in their clock. */
static inline bool may_have_zone(struct text text)
{
    const size_t date_length = strlen("YYYY-MM-DD"), usual_length = strlen("YYYY-MM-DD hh:mm:ss");
    size_t end = text.length;

    if (end == usual_length && text.bytes[end - 3] == ':' && text.bytes[end - 6] == ':')
        return false;
    while (end > date_length && is_part_of_clock(text.bytes[end - 1]))
        end--;
    return end > date_length + 1 || (end > date_length && text.bytes[date_length] != 'T');
}

/* The same for a whole column, so that the usual load pays almost nothing. */
static bool may_have_instants(const struct column *column)
{
    if (type_layout(column->type) != LAYOUT_TEXT)
        return type_is_instant(column->type);
    for (size_t row = 0; row < column->rows; row++)
        if (may_have_zone(column->texts[row]))
            return true;
    return false;
}

static bool may_be_instant(const struct type *type, const struct value *value)
{
    return value->valid && (type_is_instant(type) ||
                            (type_layout(type) == LAYOUT_TEXT && may_have_zone(value->text)));
}

static struct value instant_in(const struct search *search, const struct zone *zone,
                               const struct spelling *spelling, const struct type *type,
                               const struct value *value)
{
    const struct cast_context context = { &search->batch->arena, zone };
    const struct type *to = type_timestamptz(MAX_DATETIME_SCALE, TEXT_FORM_USUAL);
    struct value instant;

    if (spelling && type_is_string(type))
        value_parse_spelt(&context, spelling, value->text, to, &instant);
    else
        value_cast(&context, type, value, to, &instant);
    return instant;
}

/* The zone's offset at the instant that a value names, if it names the same one in every zone. */
static int64_t offset_of(const struct search *search, const struct column_plan *plan,
                         const struct type *type, const struct value *value)
{
    struct value here = instant_in(search, zone_utc(), plan->spelling, type, value);
    struct value there = instant_in(search, zone_find(TEXT("+01:00")), plan->spelling, type, value);

    if (!here.valid || !there.valid || here.integer != there.integer)
        return NOT_AMBIGUOUS;
    return zone_offset(search->zone, here.integer);
}

/* VALUES are cast as they are read, so the slots do not have what was written. */
static struct column written_value(const struct search *search, size_t field, size_t row)
{
    const struct batch *batch = search->batch;
    const size_t index = batch->origins[row].line - batch->given.first_line;
    const struct given_value *given =
        &batch->given.items[index * search->clause->input.fields.count + field];

    return column_repeat(&search->batch->arena, given->type, &given->value, 1);
}

static bool is_written(const struct search *search, const struct column_plan *plan)
{
    const struct input_plan *input = &search->clause->input;

    return input->values && plan->raw_slot < input->fields.count;
}

/* Whether a column of instants got one from a reading that the clocks show twice. */
static bool has_guessed_instant(const struct search *search, const struct column_plan *plan)
{
    const struct column *instants = &search->slots[plan->slot];
    const bool is_of_values = is_written(search, plan);
    const struct zone *zone = search->zone;
    struct column raw = search->slots[plan->raw_slot];
    /* Days near which the offset stays the same, which spares most rows the zone's rules. */
    int64_t plain_days[REMEMBERED_DAYS];

    if (!is_of_values && type_is_instant(raw.type))
        return false;
    for (size_t i = 0; i < REMEMBERED_DAYS; i++)
        plain_days[i] = INT64_MIN;
    for (size_t row = 0; row < instants->rows; row++) {
        const int64_t instant = instants->integers[row], day = instant / MICROS_PER_DAY;
        int64_t *plain = &plain_days[(uint64_t)day % REMEMBERED_DAYS];

        if (!search->alive[row] || !instants->valid[row] || *plain == day)
            continue;
        if (zone_offset(zone, (day - 1) * MICROS_PER_DAY) ==
            zone_offset(zone, (day + 2) * MICROS_PER_DAY))
            *plain = day;
        if (*plain == day || !zone_repeats(zone, zone_to_wall(zone, instant)))
            continue;
        if (is_of_values)
            raw = written_value(search, plan->raw_slot, row);
        struct value value = column_get(&raw, is_of_values ? 0 : row);

        if (offset_of(search, plan, raw.type, &value) == NOT_AMBIGUOUS)
            return true;
    }
    return false;
}

static const char *word_guess(const struct search *search, const struct column_def *column)
{
    return arena_printf(&search->batch->arena,
                        "TIMESTAMPTZ column \"%s\" of \"%s\" gets times without an offset that the "
                        "clocks of %s show twice; each is taken as the earlier instant",
                        column->name, search->clause->table.def->name, zone_name(search->zone));
}

/* A DATETIME does, and so does text that is made of an instant which prints without its offset. */
static bool keeps_only_clock(const struct search *search, const struct column_plan *plan)
{
    const struct type *raw = search->slots[plan->raw_slot].type;

    if (type_is_string(plan->def->type))
        return type_is_instant(raw) && raw->text_form == TEXT_FORM_WALL;
    return plan->def->type->kind == TYPE_DATETIME;
}

static const char *kind_of(const struct column_def *column)
{
    return type_is_string(column->type) ? "text" : "DATETIME";
}

/* For each row, the offset of its instant or NOT_AMBIGUOUS. NULL if no row has one. */
static const int64_t *find_offsets(const struct search *search, const struct column_plan *plan)
{
    const struct column *walls = &search->slots[plan->slot];
    const bool is_of_values = is_written(search, plan);
    struct arena *arena = &search->batch->arena;
    struct column raw = plan->instant && !type_is_string(walls->type)
                            ? expr_evaluate(plan->instant, search->slots, walls->rows, arena)
                            : search->slots[plan->raw_slot];
    int64_t *offsets = NULL;

    if (!is_of_values && !may_have_instants(&raw))
        return NULL;
    for (size_t row = 0; row < walls->rows; row++) {
        if (!search->alive[row] || !walls->valid[row])
            continue;
        if (is_of_values)
            raw = written_value(search, plan->raw_slot, row);
        struct value value = column_get(&raw, is_of_values ? 0 : row);

        if (!may_be_instant(raw.type, &value))
            continue;
        int64_t wall = type_is_string(walls->type) ? zone_to_wall(search->zone, value.integer)
                                                   : walls->integers[row];

        if (!zone_repeats(search->zone, wall))
            continue;
        int64_t offset = offset_of(search, plan, raw.type, &value);

        if (offset != NOT_AMBIGUOUS && !offsets) {
            offsets = ARENA_ARRAY(arena, int64_t, walls->rows);
            for (size_t i = 0; i < walls->rows; i++)
                offsets[i] = NOT_AMBIGUOUS;
        }
        if (offsets)
            offsets[row] = offset;
    }
    return offsets;
}

static bool is_merged_on(const struct table_def *table, const struct column_def *column)
{
    return table->model != MODEL_DUPLICATE && column->is_key;
}

static const char *word_warning(const struct search *search, const struct column_def *column)
{
    const struct table_def *table = search->clause->table.def;

    return arena_printf(
        &search->batch->arena,
        "%s column \"%s\" of \"%s\" gets instants whose time is ambiguous, as "
        "the clocks of %s show it twice%s; a TIMESTAMPTZ column keeps them apart",
        kind_of(column), column->name, table->name, zone_name(search->zone),
        is_merged_on(table, column)
            ? ", and a key that an earlier load stored may be that of the other hour"
            : "");
}

/* `offsets` has an entry for each of the table's columns. */
static void list_key(const struct search *search, const int64_t *const *offsets, size_t row,
                     struct ambiguities *found)
{
    const struct table_def *table = search->clause->table.def;
    struct arena *arena = &search->batch->arena;
    struct buffer key = { 0 }, packed = { 0 };
    const struct column_def *column = NULL;

    for (size_t i = 0; i < table->columns.count; i++) {
        if (!is_merged_on(table, &table->columns.items[i]) || !offsets[i] ||
            offsets[i][row] == NOT_AMBIGUOUS)
            continue;
        column = &table->columns.items[i];
        pack_integer(&key, i);
        pack_integer(&packed, offsets[i][row]);
    }
    if (!column)
        return;
    pack_integer(&key, -1);
    buffer_add(&key, (struct text){ table->name, strlen(table->name) + 1 });
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_plan *plan = &search->clause->columns[i];

        if (!is_merged_on(table, plan->def))
            continue;
        struct value value = { 0 };

        if (plan->slot != NOT_FOUND)
            value = column_get(&search->slots[plan->slot], row);
        /* The target or a counter fills in such a key, and makes it a new one. */
        if (!value.valid && (plan->slot == NOT_FOUND || plan->def->auto_increment))
            column = NULL;
        key_add(&key, plan->def->type, &value, false, true);
    }
    const struct ambiguous_key entry = { buffer_finish(&key, arena), buffer_finish(&packed, arena),
                                         column, search->batch->origins[row].line };

    if (column)
        *LIST_PUSH(arena, &found->keys) = entry;
}

struct ambiguities ambiguities_find(const struct clause_plan *clause, const struct zone *zone,
                                    const struct column *slots, const bool *alive,
                                    struct batch *batch)
{
    const struct search search = { clause, zone, slots, alive, batch };
    const struct write_request *write = &clause->write;
    struct ambiguities found = { 0 };

    if (!zone_has_rules(zone))
        return found;
    const int64_t **offsets =
        ARENA_ARRAY(&batch->arena, const int64_t *, clause->table.def->columns.count);

    for (size_t i = 0; i < write->column_count; i++) {
        const size_t index = write->columns[i].index;
        const struct column_plan *plan = &clause->columns[index];

        if (!plan->fed)
            continue;
        if (type_is_instant(plan->def->type) && has_guessed_instant(&search, plan)) {
            const char *warning = word_guess(&search, plan->def);

            *LIST_PUSH(&batch->arena, &found.warnings) = warning;
        }
        if (!keeps_only_clock(&search, plan))
            continue;
        offsets[index] = find_offsets(&search, plan);
        if (offsets[index]) {
            const char *warning = word_warning(&search, plan->def);

            *LIST_PUSH(&batch->arena, &found.warnings) = warning;
        }
    }
    for (size_t row = 0; found.warnings.count && row < batch->rows; row++)
        list_key(&search, offsets, row, &found);
    return found;
}

/* How a key is sorted. The pointers outlast the load's rows. */
struct key_record {
    unsigned char key[SHA256_DIGEST_LENGTH], offsets[SHA256_DIGEST_LENGTH];
    const struct column_def *column;
    const struct input *input;
    uint64_t line;
};

static bool add_record(struct sorter **keys, const struct key_record *record,
                       struct lade_error *err)
{
    if (!*keys)
        *keys = sorter_new(SORTER_BYTES);
    return sorter_add(*keys, (struct text){ (const char *)record->key, sizeof record->key },
                      (struct text){ (const char *)record, sizeof *record }, err);
}

bool ambiguous_keys_add(struct sorter **keys, const struct ambiguities *found,
                        const struct input *input, struct lade_error *err)
{
    for (size_t i = 0; i < found->keys.count; i++) {
        const struct ambiguous_key *key = &found->keys.items[i];
        struct key_record record = { .column = key->column, .input = input, .line = key->line };

        SHA256((const unsigned char *)key->key.bytes, key->key.length, record.key);
        SHA256((const unsigned char *)key->offsets.bytes, key->offsets.length, record.offsets);
        if (!add_record(keys, &record, err))
            return false;
    }
    return true;
}

static bool refuse_merge(const struct key_record *record, struct lade_error *err)
{
    error_set(err, ERROR_DATA,
              "two instants of the hour that repeats would become one key in %s column \"%s\"",
              kind_of(record->column), record->column->name);
    error_add_origin(err, record->input, record->line);
    return error_hint(err, "Make the column a TIMESTAMPTZ, which keeps them apart.");
}

bool ambiguous_keys_check(struct sorter **keys, const struct cancel *cancel, struct lade_error *err)
{
    struct sorter *sorted = *keys;
    struct key_record before = { 0 }, record;
    struct text bytes;
    bool ok = true;

    *keys = NULL;
    while (sorted && ok) {
        ok = cancel_check(cancel, err) && sorter_next(sorted, &bytes, err);
        if (!ok || !bytes.bytes)
            break;
        memcpy(&record, bytes.bytes, sizeof record);
        if (!before.column || memcmp(before.key, record.key, sizeof record.key) != 0)
            ok = add_record(keys, &record, err);
        else if (memcmp(before.offsets, record.offsets, sizeof record.offsets) != 0)
            ok = refuse_merge(&record, err);
        before = record;
    }
    sorter_free(sorted);
    return ok;
}
