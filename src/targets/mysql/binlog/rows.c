/* The reader's part for events of rows. */
#include "targets/mysql/binlog/reader.h"
#include "targets/mysql/binlog/row_image.h"

void rows_init(struct binlog_reader *reader)
{
    struct followed *followed = &reader->followed;
    struct row_walk *self = &reader->rows;

    for (size_t i = 0; i < followed->table_count; i++)
        self->width = MAX(self->width, followed->tables[i].columns.count);
    self->cells = ARENA_ARRAY(&followed->arena, struct text, 2 * self->width);
    self->rooms = ARENA_ARRAY(&followed->arena, struct buffer, 2 * self->width);
}

void rows_free(struct row_walk *self)
{
    for (size_t i = 0; i < 2 * self->width; i++)
        buffer_free(&self->rooms[i]);
    buffer_free(&self->inflated);
    buffer_free(&self->values);
}

static bool refuse_damaged(const struct row_walk *self, struct lade_error *err)
{
    return error_set(err, ERROR_DATA, "the binary log has a damaged row of \"%s\"",
                     text_preview(self->binding->map.table).string);
}

static struct text *old_values(const struct row_walk *self)
{
    return (struct text *)self->values.bytes;
}

static struct text *new_values(const struct row_walk *self)
{
    return old_values(self) + self->binding->map.column_count;
}

/* Readies the event's images for split_row(). */
static bool open_images(struct row_walk *self, struct cursor *out)
{
    const struct table_map *map = &self->binding->map;
    const struct rows_event *event = &self->event;

    if (event->is_compressed && !binlog_inflate(event->images, &self->inflated))
        return false;
    self->old_count = row_image_count(map, event->old_columns);
    self->new_count = row_image_count(map, event->new_columns);
    buffer_reserve(&self->values, 2 * map->column_count * sizeof(struct text));
    *out = (struct cursor){ .rest = event->is_compressed ? buffer_text(&self->inflated)
                                                         : event->images };
    return self->old_count || self->new_count || !out->rest.length;
}

static bool split_row(struct row_walk *self, struct cursor *images)
{
    const struct table_map *map = &self->binding->map;
    const struct rows_event *event = &self->event;

    if (event->kind != ROWS_WRITTEN &&
        !row_image_split(images, map, event->old_columns, self->old_count, old_values(self)))
        return false;
    return event->kind == ROWS_DELETED ||
           row_image_split(images, map, event->new_columns, self->new_count, new_values(self));
}

/* A new image leaves out only what has not changed. */
static bool may_differ(struct text old, struct text new)
{
    if (cell_is_absent(new))
        return false;
    return cell_is_absent(old) || !old.bytes != !new.bytes || !text_equal(old, new);
}

static void lose_child(struct binlog_reader *reader, const struct bound_cascade *bound)
{
    reader_notify(reader, LOG_GAP, bound->cascade->child, bound->reason);
}

static bool follow_cascades(struct binlog_reader *reader)
{
    struct row_walk *self = &reader->rows;
    const struct bound_cascade *first = self->binding->cascades.items;
    const struct bound_cascade *end = first + self->binding->cascades.count;
    const bool is_delete = self->event.kind == ROWS_DELETED;
    struct cursor images = { 0 };
    bool compares_rows = false;

    for (const struct bound_cascade *bound = first; bound < end; bound++) {
        if (is_delete != !bound->cascade->column)
            continue;
        if (bound->column == NOT_FOUND || self->event.has_partial_json)
            lose_child(reader, bound);
        else
            compares_rows = true;
    }
    if (compares_rows && !open_images(self, &images))
        return false;
    while (images.rest.length) {
        if (!split_row(self, &images))
            return false;
        for (const struct bound_cascade *bound = first; bound < end; bound++)
            if (bound->column != NOT_FOUND &&
                may_differ(old_values(self)[bound->column], new_values(self)[bound->column]))
                lose_child(reader, bound);
    }
    return true;
}

/* Why the event does not tell all about its rows, or NULL. */
static const char *find_lack(const struct row_walk *self, size_t read_count)
{
    const struct binding *binding = self->binding;

    if (binding->misfit)
        return binding->misfit;
    if (self->event.has_partial_json)
        return "a session has updated it with binlog_row_value_options = PARTIAL_JSON";
    for (size_t i = 0; i < read_count; i++)
        if (!bit_is_set(self->event.old_columns, binding->places[i]) ||
            !bit_is_set(self->event.new_columns, binding->places[i]))
            return "a session has changed it while its binlog_row_image was not FULL";
    return NULL;
}

bool rows_start(struct binlog_reader *reader, const struct event *event, struct lade_error *err)
{
    struct row_walk *self = &reader->rows;
    const struct binding *binding = bindings_find(&reader->bindings, event_table_id(event));

    if (!event_parse_rows(event, &self->event))
        return reader_refuse_damaged(event, err);
    /* An event without rows may end a statement, and needs no table. */
    if (!self->event.images.length)
        return true;
    if (!binding || (binding->is_readable && binding->map.column_count != self->event.column_count))
        return reader_refuse_damaged(event, err);
    self->binding = binding;
    /* Also without foreign_key_checks, since a copy with the same keys would cascade. */
    if (binding->cascades.count && self->event.kind != ROWS_WRITTEN && !follow_cascades(reader))
        return refuse_damaged(self, err);
    if (binding->table == NOT_FOUND || !reader_note_change(reader, binding->table))
        return true;
    const char *lack = find_lack(self, reader->followed.tables[binding->table].columns.count);

    if (lack) {
        reader_notify(reader, LOG_GAP, binding->table, lack);
        return true;
    }
    return open_images(self, &self->images) || refuse_damaged(self, err);
}

static bool make_cells(struct row_walk *self, const struct text *values, size_t count, size_t first)
{
    const struct binding *binding = self->binding;

    for (size_t i = 0; i < count; i++) {
        const size_t place = binding->places[i];

        if (!row_image_cell(&binding->map.columns[place], values[place], &self->rooms[first + i],
                            &self->cells[first + i]))
            return false;
    }
    return true;
}

bool rows_next(struct binlog_reader *reader, struct log_event *out, struct lade_error *err)
{
    static const enum log_event_kind kinds[] = {
        [ROWS_WRITTEN] = LOG_INSERT, [ROWS_UPDATED] = LOG_UPDATE, [ROWS_DELETED] = LOG_DELETE
    };
    struct row_walk *self = &reader->rows;
    const size_t count = reader->followed.tables[self->binding->table].columns.count;

    *out = (struct log_event){ kinds[self->event.kind], .table = self->binding->table };
    if (!split_row(self, &self->images))
        return refuse_damaged(self, err);
    if (out->kind != LOG_INSERT) {
        if (!make_cells(self, old_values(self), count, 0))
            return refuse_damaged(self, err);
        out->old_row = self->cells;
    }
    if (out->kind != LOG_DELETE) {
        if (!make_cells(self, new_values(self), count, count))
            return refuse_damaged(self, err);
        out->new_row = self->cells + count;
    }
    return true;
}
