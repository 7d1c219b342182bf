/* MySQL's binary JSON. Whatever is printed for it must be JSON. */
#include "targets/mysql/binlog/binary_json.h"
#include "tests/fuzz/fuzz.h"
#include "types/json/json.h"

void fuzz(struct text input, struct arena *arena)
{
    struct buffer printed = { 0 };
    struct text compact;

    if (binary_json_print(input, &printed))
        REQUIRE(json_compact(arena, buffer_text(&printed), &compact));
    buffer_free(&printed);
}
