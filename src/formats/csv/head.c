#include "formats/csv/head.h"

#include "base/limits.h"
#include "base/utf8.h"
#include "formats/content.h"
#include "formats/csv/faults.h"
#include "formats/encoding.h"
#include "formats/heading.h"

/* No name of a column is longer, and a title need not be looked at further. */
#define LONGEST_HEADING KiB

static const char separators[] = ",;\t|";

static bool read_on(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                    struct lade_error *err)
{
    struct csv_head *head = (struct csv_head *)stream;

    *got = MIN(capacity, head->text.length - head->offset);
    memcpy(bytes, head->text.bytes + head->offset, *got);
    head->offset += *got;
    return *got || head->is_whole ||
           head->rest->methods->read(head->rest, bytes, capacity, got, err);
}

static void close_head(struct stream *stream)
{
    block_release(((struct csv_head *)stream)->block);
    free(stream);
}

bool csv_head_open(struct stream *stream, struct csv_head **out, struct lade_error *err)
{
    static const struct stream_methods methods = { .read = read_on, .close = close_head };
    struct csv_head *head = *out = memory_new(sizeof *head);

    *head = (struct csv_head){ { &methods }, stream, .block = block_new(CSV_HEAD_BYTES) };
    head->text.bytes = head->block->bytes;
    if (!stream_fill(stream, head->block->bytes, CSV_HEAD_BYTES, &head->text.length, err))
        return false;
    head->is_whole = head->text.length < CSV_HEAD_BYTES;
    return content_check_no_workbook(head->text, err) && strip_byte_order_mark(&head->text, err);
}

size_t csv_separator_count(const struct csv_dialect *dialect)
{
    return dialect->naming.has_separator ? 1 : strlen(separators);
}

bool csv_is_usual_separator(struct text separator)
{
    return separator.length == 1 && is_one_of(separator.bytes[0], separators);
}

struct csv_header csv_header_start(const struct csv_head *head, const struct csv_dialect *dialect,
                                   size_t separator)
{
    struct csv_header header = { *dialect, .line = 1 };

    header.dialect.trims_spaces = true;
    header.dialect.max_record_bytes = CSV_HEAD_BYTES;
    if (!dialect->naming.has_separator)
        header.dialect.separator = (struct text){ separators + separator, 1 };
    while (header.line <= dialect->header_lines && header.start < head->text.length)
        csv_header_advance(head, &header);
    return header;
}

bool csv_header_is_within(const struct csv_head *head, const struct csv_header *header)
{
    return header->start < head->text.length &&
           header->line - header->dialect.header_lines <= CSV_HEAD_LINES;
}

static enum csv_ending read_record(const struct csv_head *head, const struct csv_dialect *dialect,
                                   size_t start, struct text *cells, size_t capacity,
                                   struct csv_record *record)
{
    return csv_read_record(dialect, text_slice(head->text, start, head->text.length),
                           head->is_whole, cells, capacity, record);
}

static void add_unnamed(struct csv_header *header, int64_t count, struct arena *arena)
{
    while (count-- > 0 && header->keys.count < MAX_COLUMNS)
        *LIST_PUSH(arena, &header->keys) = "";
}

bool csv_header_read(const struct csv_head *head, struct csv_header *header, struct arena *arena)
{
    const struct csv_naming *naming = &header->dialect.naming;
    struct csv_record *record = &header->record;
    struct text cells[MAX_COLUMNS];

    header->keys = (struct names){ 0 };
    if (read_record(head, &header->dialect, header->start, cells, MAX_COLUMNS, record) !=
            CSV_ENDED ||
        record->stray_field)
        return false;
    header->named = 0;
    add_unnamed(header, naming->has_row_names, arena);
    for (size_t i = 0; i < record->field_count && header->keys.count < MAX_COLUMNS; i++) {
        struct text name = cells[i];

        /* A column may be called what stands for NULL below it. */
        if (!csv_decode_field(&header->dialect, &name, arena))
            name = cells[i];
        name.length = MIN(name.length, LONGEST_HEADING);

        const char *key = heading_key(arena, name);

        *LIST_PUSH(arena, &header->keys) = key;
        if (*key)
            header->named = header->keys.count;
    }
    add_unnamed(header, naming->unnamed_fields, arena);
    if (naming->makes_names)
        heading_make_unique(&header->keys, arena);
    return true;
}

bool csv_header_read_first_row(const struct csv_head *head, struct csv_header *header,
                               struct arena *arena)
{
    const struct fields *fields = &header->dialect.fields;
    bool is_record = csv_header_read(head, header, arena);

    header->keys = (struct names){ 0 };
    for (size_t i = 0; i < fields->count; i++)
        *LIST_PUSH(arena, &header->keys) = fields->items[i].name;
    header->named = fields->count;
    add_unnamed(header, header->dialect.naming.unnamed_fields, arena);
    return is_record;
}

void csv_header_advance(const struct csv_head *head, struct csv_header *header)
{
    struct csv_dialect unquoted = header->dialect;
    struct csv_record record;

    unquoted.has_enclose = false;
    if (read_record(head, &unquoted, header->start, NULL, 0, &record) == CSV_ENDED)
        header->start += record.length;
    else
        header->start = head->text.length;
    header->line++;
}

bool csv_head_check_text(const struct csv_head *head, const struct csv_dialect *dialect,
                         struct lade_error *err)
{
    struct text text = head->text;

    /* The last character may be cut. */
    for (int cut = 0; !head->is_whole && cut < 4 && (text.bytes[text.length - 1] & 0x80); cut++)
        if (!utf8_is_continuation(text.bytes[--text.length]))
            break;
    return csv_check_text(dialect, text, err);
}
