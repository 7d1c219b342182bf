/* A client's answer to the greeting. What is read of it must come from within it. */
#include "server/mysql/packets.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct text input, struct arena *arena)
{
    struct login_packet login;
    struct buffer again = { 0 };
    struct lade_error err;

    if (!login_packet_parse(input, arena, &login, &err))
        return;
    const char *const strings[] = { login.user, login.database, login.plugin };
    size_t length = login.proof.length;

    for (size_t i = 0; i < COUNT(strings); i++) {
        REQUIRE(!strings[i] || memmem(input.bytes, input.length, strings[i], strlen(strings[i])));
        length += strings[i] ? strlen(strings[i]) : 0;
    }
    REQUIRE(length + 32 <= input.length);
    put_integer(&again, login.capabilities, 4);
    REQUIRE(text_starts_with(input, buffer_text(&again)));
    buffer_free(&again);
}
