/* A message of PostgreSQL's log. What is read of it must lie within it, and no part of it is one.
 */
#include "targets/postgres/log/pgoutput.h"

#include "tests/fuzz/fuzz.h"

static void require_within(struct text input, struct text part)
{
    REQUIRE(part.bytes >= input.bytes && part.length <= input.length);
    REQUIRE(part.bytes + part.length <= input.bytes + input.length);
}

static void check_tuple(struct text input, const struct pgoutput_tuple *tuple)
{
    for (size_t i = 0; tuple->is_sent && i < tuple->count; i++) {
        if (tuple->cells[i].bytes)
            require_within(input, tuple->cells[i]);
        else
            REQUIRE(!tuple->cells[i].length || cell_is_absent(tuple->cells[i]));
    }
}

void fuzz(struct text input, struct arena *arena)
{
    static struct pgoutput_message message;

    (void)arena;
    if (!pgoutput_parse(input, &message))
        return;
    const enum pgoutput_kind kind = message.kind;

    if (kind == PGOUTPUT_INSERT || kind == PGOUTPUT_UPDATE || kind == PGOUTPUT_DELETE) {
        REQUIRE(message.new_row.is_sent == (kind != PGOUTPUT_DELETE));
        REQUIRE(kind == PGOUTPUT_UPDATE || message.old_row.is_sent != message.new_row.is_sent);
        check_tuple(input, &message.old_row);
        check_tuple(input, &message.new_row);
    }
    for (size_t i = 0; kind == PGOUTPUT_RELATION && i < message.count; i++)
        require_within(input, text_of(message.columns[i].name));
    for (size_t i = 0; kind == PGOUTPUT_TRUNCATE && i < message.count; i++)
        pgoutput_truncated(&message, i);
    REQUIRE(!pgoutput_parse(text_slice(input, 0, input.length - 1), &message));
}
