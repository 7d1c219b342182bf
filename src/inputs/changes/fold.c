/*
 * Each key has an entry in one buffer, which a hash table leads to. When the buffer is too large,
 * its entries go to a sorter. That keeps those of one key in order, so they can be folded again.
 */
#include "inputs/changes/fold.h"

#include <assert.h>
#include <endian.h>
#include <xxhash.h>

#include "base/sorter.h"
#include "inputs/changes/cells.h"

#define FULL_BYTES (16 * MiB)
/* Only a large transaction takes it that far past being full. */
#define SPILL_BYTES (20 * MiB)
#define SORTER_BYTES (16 * MiB)
#define FIRST_SLOTS 1024
#define ENTRIES_PER_CHECK 4096

/* A key's cells each follow a byte with their length, or this. A longer key is hashed. */
#define LONGEST_KEY 200
enum { KEY_NULL = 254, KEY_HASHED = 255 };

/* It is followed by its key and then by its row. */
struct entry {
    size_t size;   /* with those, and any room to spare */
    int64_t count; /* the inserts less the deletes */
    uint32_t table;
    uint8_t key_length;
    bool existed, exists; /* before the first change, and after the last */
    bool has_moved;
};

struct slot {
    uint32_t hash;
    uint32_t place; /* 1 more than the entry's offset in words; 0 for none */
};

/* It starts with the table's generation. */
struct key {
    char bytes[sizeof(uint32_t) + LONGEST_KEY];
    size_t length;
};

struct fold {
    const struct log_request *request;
    const struct change_rule *rules;
    /* A number for each table. TRUNCATE gives it a new one, and so disowns its entries. */
    uint32_t *generations, next_generation;
    struct buffer entries;
    struct slot *slots;
    size_t slot_count, key_count;
    struct sorter *spilled;         /* or NULL */
    struct text *row, *earlier_row; /* room for the widest */
    struct buffer spare;
};

static size_t width_of(const struct fold *self, size_t table)
{
    return self->request->tables[table].scan.column_count;
}

static void reset_generations(struct fold *self)
{
    for (self->next_generation = 0; self->next_generation < self->request->table_count;
         self->next_generation++)
        self->generations[self->next_generation] = self->next_generation;
}

static void forget_entries(struct fold *self)
{
    buffer_free(&self->entries);
    free(self->slots);
    self->slot_count = FIRST_SLOTS;
    self->slots = memory_new(self->slot_count * sizeof *self->slots);
    self->key_count = 0;
}

struct fold *fold_new(const struct log_request *request, const struct change_rule *rules)
{
    struct fold *self = memory_new(sizeof *self);
    size_t widest = 1;

    self->request = request;
    self->rules = rules;
    for (size_t i = 0; i < request->table_count; i++)
        widest = MAX(widest, width_of(self, i));
    self->row = memory_new(widest * sizeof *self->row);
    self->earlier_row = memory_new(widest * sizeof *self->row);
    self->generations = memory_new((request->table_count + 1) * sizeof *self->generations);
    reset_generations(self);
    forget_entries(self);
    return self;
}

/* Entries */

static struct text key_of_entry(const struct entry *entry)
{
    return (struct text){ (const char *)(entry + 1), entry->key_length };
}

static void unpack_entry(const struct fold *self, const struct entry *entry, struct text *row)
{
    const char *packed = (const char *)(entry + 1) + entry->key_length;

    for (size_t i = 0; i < width_of(self, entry->table); i++)
        row[i] = cell_unpack(&packed);
}

static size_t size_of_entry(const struct fold *self, const struct entry *head,
                            const struct text *row)
{
    const size_t size =
        sizeof *head + head->key_length + cells_size(row, width_of(self, head->table));

    return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

/* Nothing that it copies may lie in the buffer. */
static void append_entry(const struct fold *self, struct buffer *out, struct entry head,
                         struct text key, const struct text *row)
{
    head.size = size_of_entry(self, &head, row);
    char *start = buffer_reserve(out, head.size);
    char *end = mempcpy(mempcpy(start, &head, sizeof head), key.bytes, key.length);

    for (size_t i = 0; i < width_of(self, head.table); i++)
        end = cell_pack(end, row[i]);
    memset(end, 0, head.size - (size_t)(end - start));
    out->length += head.size;
}

/* Leaves in `spare` what an earlier entry and a later change of its key come to. */
static struct entry *combine(struct fold *self, const struct entry *earlier, struct entry later,
                             struct text *row)
{
    const size_t width = width_of(self, later.table);

    if (later.exists && earlier->exists && any_cell_is_absent(row, width)) {
        unpack_entry(self, earlier, self->earlier_row);
        for (size_t i = 0; i < width; i++)
            if (cell_is_absent(row[i]))
                row[i] = self->earlier_row[i];
    }
    later.existed = earlier->existed;
    later.count += earlier->count;
    self->spare.length = 0;
    append_entry(self, &self->spare, later, key_of_entry(earlier), row);
    return (struct entry *)self->spare.bytes;
}

/* The hash table */

static struct entry *entry_in(const struct fold *self, const struct slot *slot)
{
    return (struct entry *)(self->entries.bytes + (slot->place - 1) * sizeof(uint64_t));
}

static uint32_t next_place(const struct fold *self)
{
    return (uint32_t)(self->entries.length / sizeof(uint64_t) + 1);
}

static struct slot *find_slot(const struct fold *self, uint32_t hash, struct text key)
{
    for (size_t at = hash;; at++) {
        struct slot *slot = &self->slots[at & (self->slot_count - 1)];

        if (!slot->place)
            return slot;
        if (slot->hash == hash && text_equal(key_of_entry(entry_in(self, slot)), key))
            return slot;
    }
}

static void double_slots(struct fold *self)
{
    const size_t count = 2 * self->slot_count;
    struct slot *slots = memory_new(count * sizeof *slots);

    for (size_t i = 0; i < self->slot_count; i++) {
        size_t at = self->slots[i].hash & (count - 1);

        if (!self->slots[i].place)
            continue;
        while (slots[at].place)
            at = (at + 1) & (count - 1);
        slots[at] = self->slots[i];
    }
    free(self->slots);
    self->slots = slots;
    self->slot_count = count;
}

static bool is_live(const struct fold *self, const struct entry *entry)
{
    uint32_t generation;

    memcpy(&generation, entry + 1, sizeof generation);
    return !entry->has_moved && be32toh(generation) == self->generations[entry->table];
}

static bool spill(struct fold *self, struct lade_error *err)
{
    if (!self->spilled)
        self->spilled = sorter_new(SORTER_BYTES);
    for (size_t at = 0; at < self->entries.length;) {
        const struct entry *entry = (const struct entry *)(self->entries.bytes + at);
        const struct text whole = { self->entries.bytes + at, entry->size };

        if (is_live(self, entry) && !sorter_add(self->spilled, key_of_entry(entry), whole, err))
            return false;
        at += entry->size;
    }
    forget_entries(self);
    return true;
}

/* Keys */

static void hash_key(struct key *key, const bool *is_key, const struct text *row, size_t width)
{
    XXH128_hash_t pair[2] = { 0 };

    for (size_t i = 0; i < width; i++) {
        if (!is_key[i])
            continue;
        pair[1] = row[i].bytes ? XXH3_128bits(row[i].bytes, row[i].length) : (XXH128_hash_t){ 0 };
        pair[0] = XXH3_128bits(pair, sizeof pair);
    }
    key->length = sizeof(uint32_t);
    key->bytes[key->length++] = (char)KEY_HASHED;
    memcpy(key->bytes + key->length, pair, sizeof *pair);
    key->length += sizeof *pair;
}

/* With their lengths first, numbers sort by their value, as a target's index likes them. */
static void make_key(const struct fold *self, size_t table, const struct text *row, struct key *key)
{
    const uint32_t generation = htobe32(self->generations[table]);
    const bool *is_key = self->rules[table].is_key;
    const size_t width = width_of(self, table);

    memcpy(key->bytes, &generation, sizeof generation);
    key->length = sizeof generation;
    for (size_t i = 0; i < width; i++) {
        if (!is_key[i])
            continue;
        assert(!cell_is_absent(row[i]));
        if (key->length + 1 + row[i].length > sizeof key->bytes) {
            hash_key(key, is_key, row, width);
            return;
        }
        key->bytes[key->length++] = (char)(row[i].bytes ? row[i].length : KEY_NULL);
        if (row[i].bytes)
            memcpy(key->bytes + key->length, row[i].bytes, row[i].length);
        key->length += row[i].length;
    }
}

static bool lacks_key(const struct change_rule *rule, const struct text *row, size_t width)
{
    for (size_t i = 0; row && i < width; i++)
        if (rule->is_key[i] && cell_is_absent(row[i]))
            return true;
    return false;
}

static bool changes_key(const struct change_rule *rule, const struct log_event *event, size_t width)
{
    for (size_t i = 0; event->old_row && i < width; i++)
        if (rule->is_key[i] && !cell_equal(event->old_row[i], event->new_row[i]))
            return true;
    return false;
}

/* Adding */

static void keep_cells(const bool *is_kept, const struct text *row, size_t width, struct text *out)
{
    for (size_t i = 0; i < width; i++)
        out[i] = is_kept[i] ? row[i] : (struct text){ NULL, ABSENT_CELL };
}

static void fold_into(struct fold *self, struct slot *slot, struct entry change)
{
    struct entry *earlier = entry_in(self, slot);
    struct entry *folded = combine(self, earlier, change, self->row);

    if (folded->size <= earlier->size) {
        folded->size = earlier->size;
        memcpy(earlier, folded, self->spare.length);
        return;
    }
    earlier->has_moved = true;
    slot->place = next_place(self);
    buffer_add(&self->entries, buffer_text(&self->spare));
}

static bool note_change(struct fold *self, size_t table, enum log_event_kind kind,
                        const struct text *row, struct lade_error *err)
{
    const struct change_rule *rule = &self->rules[table];
    struct key key;

    make_key(self, table, row, &key);
    const struct text bytes = { key.bytes, key.length };
    const uint32_t hash = (uint32_t)XXH3_64bits(key.bytes, key.length);
    struct slot *slot = find_slot(self, hash, bytes);
    const struct entry change = { .count = (kind == LOG_INSERT) - (kind == LOG_DELETE),
                                  .table = (uint32_t)table,
                                  .key_length = (uint8_t)key.length,
                                  .existed = kind != LOG_INSERT || rule->may_have_keys,
                                  .exists = kind != LOG_DELETE };

    if (kind == LOG_DELETE)
        keep_cells(rule->is_key, row, width_of(self, table), self->row);
    else
        memcpy(self->row, row, width_of(self, table) * sizeof *row);
    if (slot->place) {
        fold_into(self, slot, change);
    } else {
        *slot = (struct slot){ hash, next_place(self) };
        append_entry(self, &self->entries, change, bytes, self->row);
        if (++self->key_count > self->slot_count / 2)
            double_slots(self);
    }
    return self->entries.length < SPILL_BYTES || spill(self, err);
}

/* A value that the old row of a delete lacks is NULL. */
static bool pass_change(struct fold *self, size_t table, enum log_event_kind kind,
                        const struct text *row, struct change_set *set, struct lade_error *err)
{
    const struct change_rule *rule = &self->rules[table];

    if (kind == LOG_DELETE && rule->skips_deletes)
        return true;
    keep_cells(rule->is_kept, row, width_of(self, table), self->row);
    for (size_t i = 0; i < width_of(self, table); i++)
        if (rule->is_kept[i] && cell_is_absent(self->row[i]))
            self->row[i] = (struct text){ 0 };
    return change_set_add(set, table, PART_UPSERTS, self->row, kind == LOG_DELETE, err);
}

static bool add_change(struct fold *self, size_t table, enum log_event_kind kind,
                       const struct text *row, struct change_set *set, struct lade_error *err)
{
    set->bytes += cells_size(row, width_of(self, table));
    if (self->rules[table].folding == FOLD_NOTHING)
        return pass_change(self, table, kind, row, set, err);
    return note_change(self, table, kind, row, err);
}

static bool note_gap(struct change_set *set, size_t table, const char *reason)
{
    set->tables[table].gap = arena_string(&set->arena, reason);
    set->has_gaps = true;
    return true;
}

/* Only under its old key does the target have a value that the log leaves out. */
static bool lacks_values(const struct change_rule *rule, const struct log_event *event,
                         size_t width)
{
    if (lacks_key(rule, event->old_row, width) || lacks_key(rule, event->new_row, width))
        return true;
    if (!event->new_row || !any_cell_is_absent(event->new_row, width))
        return false;
    return rule->folding != FOLD_BY_KEY || event->kind != LOG_UPDATE ||
           changes_key(rule, event, width);
}

static bool add_row_event(struct fold *self, const struct log_event *event, struct change_set *set,
                          struct lade_error *err)
{
    const size_t table = event->table, width = width_of(self, table);
    const struct change_rule *rule = &self->rules[table];

    if (lacks_values(rule, event, width))
        return note_gap(set, table,
                        "the log leaves out a large value that an update has not changed");
    if (event->kind == LOG_DELETE)
        return add_change(self, table, LOG_DELETE, event->old_row, set, err);
    if (event->kind == LOG_INSERT || !changes_key(rule, event, width))
        return add_change(self, table, event->kind, event->new_row, set, err);
    if (!add_change(self, table, LOG_DELETE, event->old_row, set, err))
        return false;
    return add_change(self, table, LOG_INSERT, event->new_row, set, err);
}

bool fold_add(struct fold *self, const struct log_event *event, struct change_set *set,
              struct lade_error *err)
{
    const bool is_stream = self->rules[event->table].folding == FOLD_NOTHING;

    /* A stream takes what its query asks for, for as long as the log has that. */
    if (set->tables[event->table].gap || (event->kind == LOG_REDEFINITION && is_stream))
        return true;
    set->changes++;
    if (event->kind == LOG_GAP || event->kind == LOG_REDEFINITION)
        return note_gap(set, event->table, event->reason);
    if (event->kind != LOG_TRUNCATE)
        return add_row_event(self, event, set, err);
    if (is_stream)
        return note_gap(set, event->table, "it has been truncated");
    self->generations[event->table] = self->next_generation++;
    set->tables[event->table].is_truncated = true;
    return true;
}

bool fold_is_full(const struct fold *self)
{
    return self->spilled || self->entries.length >= FULL_BYTES;
}

/* Draining */

static bool emit_delete(struct fold *self, size_t table, struct change_set *set,
                        struct lade_error *err)
{
    keep_cells(self->rules[table].is_kept, self->row, width_of(self, table), self->earlier_row);
    return change_set_add(set, table, PART_DELETES, self->earlier_row, true, err);
}

static bool emit_counted(struct fold *self, const struct entry *entry, struct change_set *set,
                         struct lade_error *err)
{
    for (int64_t i = entry->count; i < 0; i++)
        if (!emit_delete(self, entry->table, set, err))
            return false;
    for (int64_t i = 0; i < entry->count; i++)
        if (!change_set_add(set, entry->table, PART_INSERTS, self->row, false, err))
            return false;
    return true;
}

static bool emit(struct fold *self, const struct entry *entry, struct change_set *set,
                 struct lade_error *err)
{
    const size_t table = entry->table;
    const struct change_rule *rule = &self->rules[table];

    if (!is_live(self, entry))
        return true;
    unpack_entry(self, entry, self->row);
    if (rule->folding == FOLD_BY_ROW)
        return emit_counted(self, entry, set, err);
    if (!entry->exists)
        return !entry->existed || emit_delete(self, table, set, err);
    if (any_cell_is_absent(self->row, width_of(self, table)))
        return change_set_add(set, table, PART_PATCHES, self->row, false, err);
    if (entry->existed && !rule->replaces_rows)
        return change_set_add(set, table, PART_UPSERTS, self->row, false, err);
    if (entry->existed && !emit_delete(self, table, set, err))
        return false;
    return change_set_add(set, table, PART_INSERTS, self->row, false, err);
}

static bool drain_memory(struct fold *self, struct change_set *set, struct lade_error *err)
{
    for (size_t at = 0; at < self->entries.length;) {
        const struct entry *entry = (const struct entry *)(self->entries.bytes + at);

        if (!emit(self, entry, set, err))
            return false;
        at += entry->size;
    }
    return true;
}

/* `held` is the entry of the key at hand, or empty. A record without bytes is the end. */
static bool take_sorted(struct fold *self, struct buffer *held, struct text record,
                        struct change_set *set, struct lade_error *err)
{
    const struct entry *earlier = (const struct entry *)held->bytes;
    const struct entry *later = (const struct entry *)record.bytes;

    if (held->length && later && text_equal(key_of_entry(earlier), key_of_entry(later))) {
        unpack_entry(self, later, self->row);
        combine(self, earlier, *later, self->row);
        record = buffer_text(&self->spare);
    } else if (held->length && !emit(self, earlier, set, err)) {
        return false;
    }
    held->length = 0;
    if (record.bytes)
        buffer_add(held, record);
    return true;
}

static bool drain_sorter(struct fold *self, struct change_set *set, const struct cancel *cancel,
                         struct lade_error *err)
{
    struct buffer held = { 0 };
    struct text record = TEXT("");
    bool ok = spill(self, err);

    for (uint64_t taken = 0; ok && record.bytes; taken++) {
        ok = sorter_next(self->spilled, &record, err) && take_sorted(self, &held, record, set, err);
        if (ok && taken % ENTRIES_PER_CHECK == 0)
            ok = cancel_check(cancel, err);
    }
    buffer_free(&held);
    return ok;
}

bool fold_drain(struct fold *self, struct change_set *set, const struct cancel *cancel,
                struct lade_error *err)
{
    bool ok = self->spilled ? drain_sorter(self, set, cancel, err) : drain_memory(self, set, err);

    sorter_free(self->spilled);
    self->spilled = NULL;
    buffer_free(&self->spare);
    forget_entries(self);
    reset_generations(self);
    return ok && change_set_finish(set, err);
}

void fold_free(struct fold *self)
{
    if (!self)
        return;
    sorter_free(self->spilled);
    buffer_free(&self->entries);
    buffer_free(&self->spare);
    free(self->slots);
    free(self->generations);
    free(self->row);
    free(self->earlier_row);
    free(self);
}
