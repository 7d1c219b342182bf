/* The first line is a path, and the rest a document. What the path finds must be valid JSON. */
#include "base/limits.h"
#include "tests/fuzz/fuzz.h"
#include "types/json/json.h"

void fuzz(struct text input, struct arena *arena)
{
    struct text json, found, again;
    const struct json_path *path;
    struct lade_error err;
    bool has_path = json_path_parse(arena, take_line(&input, arena), &path, &err);

    if (!json_compact(arena, input, &json))
        return;
    REQUIRE(json_compact(arena, json, &again) && text_equal(json, again));
    if (!has_path || !json_find(arena, json, path, &found))
        return;
    /* The array that [*] makes may be one level deeper than any document. */
    REQUIRE(found.length > 2 * MAX_NESTING ||
            (json_compact(arena, found, &again) && text_equal(found, again)));
    REQUIRE(json_unquote(arena, found).length <= found.length);
}
