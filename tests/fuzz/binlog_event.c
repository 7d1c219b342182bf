/* An event of a binary log: its type, and then its body. What is read of it must lie within it. */
#include "targets/mysql/binlog/compression.h"
#include "tests/fuzz/fuzz.h"

static void require_within(struct text whole, struct text part)
{
    REQUIRE(!part.length ||
            (part.bytes >= whole.bytes && part.bytes + part.length <= whole.bytes + whole.length));
}

/* Each form of a set must give back the same set. */
static void check_gtids(struct gtids *gtids)
{
    struct gtids parsed = { 0 }, decoded = { 0 };
    struct buffer text = { 0 }, binary = { 0 };

    gtids_print(gtids, &text);
    REQUIRE(gtids_parse(&parsed, text_of(buffer_string(&text))));
    REQUIRE(gtids_cover(&parsed, gtids) && gtids_cover(gtids, &parsed));
    gtids_encode(gtids, &binary);
    REQUIRE(gtids_decode(&decoded, buffer_text(&binary)));
    REQUIRE(decoded.ranges.count == gtids->ranges.count && gtids_cover(gtids, &decoded));
    gtids_free(&parsed);
    gtids_free(&decoded);
    buffer_free(&text);
    buffer_free(&binary);
}

static void check_query(const struct event *event)
{
    struct query_event query;
    struct buffer sql = { 0 };

    if (!event_parse_query(event, &query))
        return;
    require_within(event->body, query.database);
    require_within(event->body, query.sql);
    require_within(event->body, query.changed_databases);
    REQUIRE(!query.changed_databases.length ||
            !query.changed_databases.bytes[query.changed_databases.length - 1]);
    if (query.is_compressed)
        binlog_inflate(query.sql, &sql);
    buffer_free(&sql);
}

static void check_payload(const struct event *event)
{
    struct payload_reader reader = { 0 };
    struct payload_event payload;
    struct text inner;

    if (!event_parse_payload(event, &payload))
        return;
    payload_reader_start(&reader, &payload);
    while (payload_reader_next(&reader, &inner) && inner.length)
        REQUIRE(inner.length < EVENT_HEADER_BYTES || event_size(inner) == inner.length);
    payload_reader_free(&reader);
}

void fuzz(struct text input, struct arena *arena)
{
    struct gtids gtids = { 0 };
    struct rotate_event rotate;
    struct gtid_event gtid;
    struct event event = { 0 };

    (void)arena;
    for (int checks = 0; checks < 2; checks++)
        if (event_parse(input, &(bool){ checks }, &event))
            require_within(input, event.body);
    if (!input.length)
        return;
    event = (struct event){ (uint8_t)input.bytes[0], .body = text_slice(input, 1, input.length) };
    if (event.type == EVENT_TRANSACTION_PAYLOAD)
        check_payload(&event);
    else if (event.type == EVENT_ROTATE && event_parse_rotate(&event, &rotate))
        require_within(input, rotate.file);
    else if (event.type == EVENT_PREVIOUS_GTIDS)
        gtids_decode(&gtids, event.body);
    else if (!event_is_gtid(event.type))
        check_query(&event);
    else if (event_parse_gtid(&event, &gtid) && gtid.kind == GTID_OF_MYSQL)
        gtids_add_range(&gtids, &gtid.range);
    check_gtids(&gtids);
    gtids_free(&gtids);
    if (gtids_parse(&gtids, input))
        check_gtids(&gtids);
    gtids_free(&gtids);
}
