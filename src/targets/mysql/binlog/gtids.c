#include "targets/mysql/binlog/gtids.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>

#include "base/memory.h"
#include "targets/mysql/binlog/cursor.h"

/* The first and the last byte of the binary form's count, if its sources have tags. */
#define TAGGED_FORMAT UINT64_C(1)

static int compare_sources(const struct gtid_source *a, const struct gtid_source *b)
{
    return memcmp(a, b, sizeof *a);
}

/* The place of the first range that does not lie wholly before this transaction. */
static size_t find_range(const struct gtids *gtids, const struct gtid_source *source,
                         uint64_t number)
{
    size_t low = 0, high = gtids->ranges.count;

    while (low < high) {
        const size_t middle = (low + high) / 2;
        const struct gtid_range *range = &gtids->ranges.items[middle];
        const int order = compare_sources(&range->source, source);

        if (order < 0 || (order == 0 && range->last < number))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_valid(const struct gtid_range *range)
{
    return range->first > 0 && range->first <= range->last && range->last < INT64_MAX;
}

void gtids_add_range(struct gtids *gtids, const struct gtid_range *range)
{
    assert(is_valid(range));
    const size_t count = gtids->ranges.count;
    const size_t from = find_range(gtids, &range->source, range->first - 1);
    struct gtid_range merged = *range;
    size_t to = from;

    for (; to < count; to++) {
        const struct gtid_range *next = &gtids->ranges.items[to];

        if (compare_sources(&next->source, &range->source) != 0 || next->first > range->last + 1)
            break;
        merged.first = MIN(merged.first, next->first);
        merged.last = MAX(merged.last, next->last);
    }
    if (to == from)
        *HEAP_LIST_PUSH(&gtids->ranges) = merged;
    struct gtid_range *items = gtids->ranges.items;

    memmove(items + from + 1, items + to, (count - to) * sizeof *items);
    items[from] = merged;
    gtids->ranges.count = from + 1 + count - to;
}

bool gtids_have_range(const struct gtids *gtids, const struct gtid_range *range)
{
    const size_t at = find_range(gtids, &range->source, range->last);

    return at < gtids->ranges.count && gtids->ranges.items[at].first <= range->first &&
           compare_sources(&gtids->ranges.items[at].source, &range->source) == 0;
}

struct domain_gtid *gtids_find_domain(const struct gtids *gtids, uint32_t domain)
{
    for (size_t i = 0; i < gtids->domains.count; i++)
        if (gtids->domains.items[i].domain == domain)
            return &gtids->domains.items[i];
    return NULL;
}

void gtids_set_domain(struct gtids *gtids, const struct domain_gtid *gtid)
{
    struct domain_gtid *latest = gtids_find_domain(gtids, gtid->domain);

    if (!latest)
        latest = HEAP_LIST_PUSH(&gtids->domains);
    *latest = *gtid;
}

/* Unless gtid_strict_mode is set, only the numbers of one server are sure to rise. */
bool gtids_cover(const struct gtids *whole, const struct gtids *part)
{
    for (size_t i = 0; i < part->ranges.count; i++)
        if (!gtids_have_range(whole, &part->ranges.items[i]))
            return false;
    for (size_t i = 0; i < part->domains.count; i++) {
        const struct domain_gtid *wanted = &part->domains.items[i];
        const struct domain_gtid *had = gtids_find_domain(whole, wanted->domain);

        if (!had || (had->server_id == wanted->server_id && had->sequence < wanted->sequence))
            return false;
    }
    return true;
}

void gtids_free(struct gtids *gtids)
{
    free(gtids->ranges.items);
    free(gtids->domains.items);
    *gtids = (struct gtids){ 0 };
}

/* Cuts off what stands before the next separator. */
static struct text take_field(struct text *rest, char separator)
{
    const char *end = memchr(rest->bytes, separator, rest->length);
    const struct text field = { rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length };

    *rest = text_slice(*rest, field.length + (end != NULL), rest->length);
    return text_trim(field);
}

static bool parse_number(struct text text, uint64_t most, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < text.length; i++) {
        const uint64_t digit = (uint64_t)(text.bytes[i] - '0');

        if (!is_digit(text.bytes[i]) || *out > (most - digit) / 10)
            return false;
        *out = 10 * *out + digit;
    }
    return text.length > 0;
}

static bool parse_uuid(struct text text, uint8_t out[UUID_BYTES])
{
    size_t digits = 0;

    for (size_t i = 0; i < text.length; i++) {
        const int digit = hex_digit(text.bytes[i]);

        if (text.bytes[i] == '-')
            continue;
        if (digit < 0 || digits == 2 * UUID_BYTES)
            return false;
        out[digits / 2] = (uint8_t)(out[digits / 2] << 4 | digit);
        digits++;
    }
    return digits == 2 * UUID_BYTES;
}

bool gtid_source_set_tag(struct gtid_source *source, struct text tag)
{
    if (tag.length > LONGEST_GTID_TAG || (tag.length && is_digit(tag.bytes[0])))
        return false;
    memset(source->tag, 0, sizeof source->tag);
    for (size_t i = 0; i < tag.length; i++) {
        const uint8_t c = (uint8_t)tag.bytes[i];

        if (c > 0x7F || (!isalnum(c) && c != '_'))
            return false;
        source->tag[i] = (char)tolower(c);
    }
    return true;
}

/* UUID:1-5:7:TAG:1-3 */
static bool parse_ranges(struct gtids *gtids, struct text text)
{
    struct gtid_range range = { 0 };

    if (!parse_uuid(take_field(&text, ':'), range.source.uuid))
        return false;
    while (text.length) {
        struct text field = take_field(&text, ':');

        if (field.length && !is_digit(field.bytes[0])) {
            if (!gtid_source_set_tag(&range.source, field))
                return false;
            continue;
        }
        if (!parse_number(take_field(&field, '-'), INT64_MAX, &range.first))
            return false;
        range.last = range.first;
        if ((field.length && !parse_number(field, INT64_MAX, &range.last)) || !is_valid(&range))
            return false;
        gtids_add_range(gtids, &range);
    }
    return true;
}

/* DOMAIN-SERVER-SEQUENCE */
static bool parse_domain(struct gtids *gtids, struct text text)
{
    uint64_t domain, server_id, sequence;

    if (!parse_number(take_field(&text, '-'), UINT32_MAX, &domain) ||
        !parse_number(take_field(&text, '-'), UINT32_MAX, &server_id) ||
        !parse_number(text, UINT64_MAX, &sequence) || gtids_find_domain(gtids, (uint32_t)domain))
        return false;
    gtids_set_domain(gtids,
                     &(struct domain_gtid){ (uint32_t)domain, (uint32_t)server_id, sequence });
    return true;
}

bool gtids_parse(struct gtids *gtids, struct text text)
{
    for (text = text_trim(text); text.length;) {
        const struct text item = take_field(&text, ',');
        const bool is_of_mysql = memchr(item.bytes, ':', item.length) != NULL;

        if (!(is_of_mysql ? parse_ranges(gtids, item) : parse_domain(gtids, item)))
            return false;
    }
    return !gtids->ranges.count || !gtids->domains.count;
}

void uuid_print(const uint8_t uuid[UUID_BYTES], struct buffer *out)
{
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            buffer_add_char(out, '-');
        buffer_add_hex(out, &uuid[i], 1);
    }
}

void gtids_print(const struct gtids *gtids, struct buffer *out)
{
    for (size_t i = 0; i < gtids->ranges.count; i++) {
        const struct gtid_range *range = &gtids->ranges.items[i];
        const struct gtid_source *source = &range->source;

        if (!i || memcmp(source->uuid, range[-1].source.uuid, UUID_BYTES) != 0) {
            buffer_add_string(out, i ? "," : "");
            uuid_print(source->uuid, out);
        }
        if (source->tag[0] && (!i || compare_sources(source, &range[-1].source) != 0))
            buffer_printf(out, ":%s", source->tag);
        buffer_printf(out, ":%" PRIu64, range->first);
        if (range->last > range->first)
            buffer_printf(out, "-%" PRIu64, range->last);
    }
    for (size_t i = 0; i < gtids->domains.count; i++) {
        const struct domain_gtid *gtid = &gtids->domains.items[i];

        buffer_printf(out, "%s%" PRIu32 "-%" PRIu32 "-%" PRIu64, i ? "," : "", gtid->domain,
                      gtid->server_id, gtid->sequence);
    }
}

bool gtids_decode(struct gtids *gtids, struct text bytes)
{
    struct cursor in = { .rest = bytes };
    const uint64_t head = cursor_integer(&in, 8);
    const bool has_tags = head >> 56 == TAGGED_FORMAT;

    for (uint64_t left = has_tags ? head << 8 >> 16 : head; left > 0; left--) {
        const struct text uuid = cursor_take(&in, UUID_BYTES);
        const struct text tag = cursor_take(&in, has_tags ? cursor_integer(&in, 1) / 2 : 0);
        struct gtid_range range = { 0 };

        if (in.has_failed || !gtid_source_set_tag(&range.source, tag))
            return false;
        memcpy(range.source.uuid, uuid.bytes, UUID_BYTES);
        for (uint64_t ranges = cursor_integer(&in, 8); ranges > 0; ranges--) {
            range.first = cursor_integer(&in, 8);
            range.last = cursor_integer(&in, 8) - 1;
            if (!is_valid(&range))
                return false;
            gtids_add_range(gtids, &range);
        }
    }
    return !in.has_failed;
}

/* The place after the last range that has the source of this one. */
static size_t end_of_source(const struct gtids *gtids, size_t range)
{
    return find_range(gtids, &gtids->ranges.items[range].source, UINT64_MAX);
}

/* Servers before 8.3 know no tags, so the newer form is used only where it is needed. */
void gtids_encode(const struct gtids *gtids, struct buffer *out)
{
    const struct gtid_range *ranges = gtids->ranges.items;
    uint64_t sources = 0;
    bool has_tags = false;

    for (size_t i = 0; i < gtids->ranges.count; i = end_of_source(gtids, i)) {
        has_tags |= ranges[i].source.tag[0] != '\0';
        sources++;
    }
    add_little_endian(out, has_tags ? TAGGED_FORMAT << 56 | sources << 8 | TAGGED_FORMAT : sources,
                      8);
    for (size_t i = 0; i < gtids->ranges.count;) {
        const struct gtid_source *source = &ranges[i].source;
        const size_t end = end_of_source(gtids, i);

        buffer_add(out, (struct text){ (const char *)source->uuid, UUID_BYTES });
        if (has_tags) {
            add_little_endian(out, 2 * strlen(source->tag), 1);
            buffer_add_string(out, source->tag);
        }
        add_little_endian(out, end - i, 8);
        for (; i < end; i++) {
            add_little_endian(out, ranges[i].first, 8);
            add_little_endian(out, ranges[i].last + 1, 8);
        }
    }
}
