/* A reply of an SFTP server. What is read of it lies within it, and no name leaves its folder. */
#include "brokers/sftp/packet.h"
#include "tests/fuzz/fuzz.h"

static bool lies_within(struct text part, struct text all)
{
    return !part.length ||
           (part.bytes >= all.bytes && part.bytes + part.length <= all.bytes + all.length);
}

void fuzz(struct text input, struct arena *arena)
{
    struct sftp_attributes attributes;
    struct sftp_reply reply;
    struct text name;

    (void)arena;
    REQUIRE(!sftp_packet_size(input) == (input.length < 4));
    if (!sftp_parse_reply(input, &reply))
        return;
    REQUIRE(lies_within(reply.data, input));
    REQUIRE(reply.type == FXP_STATUS || reply.status == FX_OK);
    while (reply.name_count && sftp_take_name(&reply, &name, &attributes)) {
        REQUIRE(name.length && lies_within(name, input) && lies_within(reply.data, input));
        REQUIRE(!memchr(name.bytes, '/', name.length));
    }
}
