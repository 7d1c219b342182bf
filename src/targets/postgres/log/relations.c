#include "targets/postgres/log/relations.h"

#include <stdio.h>

static const struct text absent_cell = { .length = ABSENT_CELL };

static const char *name_of_column(const struct relation *relation, size_t index)
{
    const struct scan_request *scan = &relation->table->scan;

    return scan->table->columns.items[scan->columns[index]].name;
}

static bool find_types(struct schema *schema, struct relation *relation, struct arena *arena,
                       struct lade_error *err)
{
    static const char sql[] =
        "SELECT atttypid, atttypmod FROM unnest($2::name[]) WITH ORDINALITY wanted (name, place)"
        " LEFT JOIN pg_attribute ON attrelid = $1 AND attname = name ORDER BY place";
    const size_t count = relation->table->scan.column_count;
    struct buffer names = { 0 };
    PGresult *result;

    for (size_t i = 0; i < count; i++)
        array_add(&names, name_of_column(relation, i));
    if (!link_query(&schema->link, sql,
                    PASS(arena_digits(arena, relation->id), array_finish(&names, arena)), &result,
                    err))
        return false;
    relation->columns = ARENA_ARRAY(arena, struct relation_column, count);
    for (size_t i = 0; i < count; i++)
        relation->columns[i] = (struct relation_column){
            .type = (Oid)cell_number(result, (int)i, 0),
            .modifier = (int32_t)cell_number(result, (int)i, 1),
            .is_key = names_find(&relation->table->traits->keys, name_of_column(relation, i)) !=
                      NOT_FOUND,
        };
    PQclear(result);
    return true;
}

static bool prepare(struct schema *schema, struct relation *relation, struct decoder *decoder,
                    struct arena *arena, struct lade_error *err)
{
    const struct scan_request *scan = &relation->table->scan;
    struct pg_columns columns;

    relation->old_row = ARENA_ARRAY(arena, struct text, scan->column_count);
    relation->new_row = ARENA_ARRAY(arena, struct text, scan->column_count);
    snprintf(relation->gap, sizeof relation->gap, "the log has not described its columns");
    if (!list_columns(schema, scan->table->name, arena, &columns, err))
        return false;
    if (decoder_for_scan(scan, &columns, arena, decoder, err))
        return find_types(schema, relation, arena, err);
    /* A column has gone since the plan was made, and the next plan will do without it. */
    err->code = ERROR_ABORTED;
    return false;
}

static int compare_ids(const void *a, const void *b)
{
    const Oid first = ((const struct relation *)a)->id, second = ((const struct relation *)b)->id;

    return (first > second) - (first < second);
}

bool relations_find(struct schema *schema, const struct log_request *request,
                    const char *publication, struct arena *arena, struct relations *out,
                    struct lade_error *err)
{
    struct surveyed_table *surveyed;
    struct names names = { 0 };

    for (size_t i = 0; i < request->table_count; i++)
        *LIST_PUSH(arena, &names) = request->tables[i].scan.table->name;
    if (!survey_tables(schema, publication, &names, arena, &surveyed, err))
        return false;
    *out = (struct relations){ .items = ARENA_ARRAY(arena, struct relation, names.count),
                               .count = names.count,
                               .decoders = ARENA_ARRAY(arena, struct decoder, names.count) };
    for (size_t i = 0; i < out->count; i++) {
        out->items[i] = (struct relation){ .id = surveyed[i].own.id,
                                           .index = i,
                                           .table = &request->tables[i],
                                           .surveyed = &surveyed[i] };
        if (!prepare(schema, &out->items[i], &out->decoders[i], arena, err))
            return false;
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_ids);
    return true;
}

struct relation *relations_get(const struct relations *self, Oid id)
{
    size_t low = 0, high = self->count;

    while (low < high) {
        const size_t middle = (low + high) / 2;

        if (self->items[middle].id == id)
            return &self->items[middle];
        if (self->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Whether the old rows of the relation that was described last have all that the traits promise. */
static bool has_promised_identity(const struct relations *self, const struct log_traits *traits)
{
    if (self->latest.is_full || traits->has_whole_old_rows)
        return self->latest.is_full;
    for (size_t i = 0; i < traits->keys.count; i++)
        if (names_find(&self->latest.keys, traits->keys.items[i]) == NOT_FOUND)
            return false;
    return true;
}

static void place_column(struct relation *relation, size_t index,
                         const struct pgoutput_message *message)
{
    struct relation_column *column = &relation->columns[index];
    const char *name = name_of_column(relation, index);

    for (size_t place = 0; place < message->count; place++) {
        const struct pgoutput_column *sent = &message->columns[place];

        if (strcmp(sent->name, name) != 0)
            continue;
        column->place = place;
        column->is_in_old_rows = sent->is_key;
        if (sent->type != column->type || sent->modifier != column->modifier)
            snprintf(relation->gap, sizeof relation->gap,
                     "the log has column \"%s\" with another type", name);
        return;
    }
    snprintf(relation->gap, sizeof relation->gap, "the log lacks column \"%s\"", name);
}

static void remember(struct relations *self, const struct pgoutput_message *message)
{
    struct arena *arena = &self->latest.arena;

    arena_free(arena);
    self->latest.id = message->relation;
    self->latest.is_full = message->identity == IDENTITY_FULL;
    self->latest.keys = (struct names){ 0 };
    for (size_t i = 0; i < message->count; i++)
        if (message->columns[i].is_key)
            *LIST_PUSH(arena, &self->latest.keys) = arena_string(arena, message->columns[i].name);
}

void relations_describe(struct relations *self, const struct pgoutput_message *message)
{
    struct relation *relation = relations_get(self, message->relation);

    remember(self, message);
    if (!relation)
        return;
    relation->width = message->count;
    relation->gap[0] = '\0';
    for (size_t i = 0; i < relation->table->scan.column_count; i++)
        place_column(relation, i, message);
    if (!has_promised_identity(self, relation->table->traits))
        snprintf(relation->gap, sizeof relation->gap,
                 "the log has it with another replica identity");
}

/*
 * Before the first change of a partition, the server describes its table and then the partition.
 * That is the only trace of one that came and went while lade was not looking.
 */
static const char *find_gap_of_partition(const struct relations *self,
                                         const struct relation *relation)
{
    const struct surveyed_table *table = relation->surveyed;

    if (!has_promised_identity(self, relation->table->traits))
        return "the log has one of its partitions with another replica identity";
    for (size_t i = 0; i < table->partitions.count; i++)
        if (table->partitions.items[i].id == self->latest.id)
            return NULL;
    return "its partitions have changed";
}

static const char *find_gap(const struct relations *self, const struct relation *relation,
                            const struct pgoutput_message *message)
{
    const struct pgoutput_tuple *old_row = &message->old_row, *new_row = &message->new_row;

    if (relation->gap[0])
        return relation->gap;
    if ((old_row->is_sent && old_row->count != relation->width) ||
        (new_row->is_sent && new_row->count != relation->width))
        return "the log has a row that does not fit its columns";
    if (message->kind == PGOUTPUT_UPDATE && !old_row->is_sent &&
        relation->table->traits->has_whole_old_rows)
        return "the log lacks the old row of an update";
    if (self->latest.id && self->latest.id != relation->id)
        return find_gap_of_partition(self, relation);
    return NULL;
}

/* The server sends NULL for the columns outside the identity. False if one within it is absent. */
static bool fill_old_row(struct relation *relation, const struct pgoutput_tuple *sent)
{
    for (size_t i = 0; i < relation->table->scan.column_count; i++) {
        const struct relation_column *column = &relation->columns[i];

        relation->old_row[i] = column->is_in_old_rows ? sent->cells[column->place] : absent_cell;
        if (column->is_in_old_rows && cell_is_absent(relation->old_row[i]))
            return false;
    }
    return true;
}

/* False if a cell stays absent that may not be. */
static bool fill_new_row(struct relation *relation, const struct pgoutput_message *message)
{
    for (size_t i = 0; i < relation->table->scan.column_count; i++) {
        const struct relation_column *column = &relation->columns[i];
        struct text cell = message->new_row.cells[column->place];

        if (cell_is_absent(cell) && message->old_row.is_sent)
            cell = relation->old_row[i];
        if (cell_is_absent(cell) && (column->is_key || message->kind == PGOUTPUT_INSERT))
            return false;
        relation->new_row[i] = cell;
    }
    return true;
}

static const char *fill_rows(struct relation *relation, const struct pgoutput_message *message)
{
    if (message->old_row.is_sent && !fill_old_row(relation, &message->old_row))
        return "the log leaves out a large value of an old row";
    if (message->new_row.is_sent && !fill_new_row(relation, message))
        return "the log leaves out a large value of a new row";
    return NULL;
}

void relations_translate(const struct relations *self, struct relation *relation,
                         const struct pgoutput_message *message, struct log_event *out)
{
    const char *gap = find_gap(self, relation, message);

    if (!gap)
        gap = fill_rows(relation, message);
    if (gap) {
        *out = (struct log_event){ .kind = LOG_GAP, .table = relation->index, .reason = gap };
        return;
    }
    *out = (struct log_event){ .kind = message->kind == PGOUTPUT_INSERT   ? LOG_INSERT
                                       : message->kind == PGOUTPUT_UPDATE ? LOG_UPDATE
                                                                          : LOG_DELETE,
                               .table = relation->index,
                               .old_row = message->old_row.is_sent ? relation->old_row : NULL,
                               .new_row = message->new_row.is_sent ? relation->new_row : NULL };
}

void relations_close(struct relations *self)
{
    arena_free(&self->latest.arena);
}
