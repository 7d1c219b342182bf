/* The lines are a pattern and a path. A match has its prefix, and an escaped path matches itself.
 */
#include "brokers/glob.h"

#include "tests/fuzz/fuzz.h"

static bool has_prefix(const struct glob *glob, struct text path)
{
    for (size_t i = 0; i < glob->count; i++)
        if (text_starts_with(path, glob->items[i].prefix))
            return true;
    return false;
}

void fuzz(struct text input, struct arena *arena)
{
    const char *pattern = take_line(&input, arena).bytes;
    struct text path = text_of(take_line(&input, arena).bytes);
    struct lade_error err;
    struct glob glob;

    if (glob_compile(arena, pattern, &glob, &err))
        REQUIRE(!glob_match(&glob, path) || has_prefix(&glob, path));
    if (glob_compile(arena, glob_escape(arena, path.bytes), &glob, &err))
        REQUIRE(glob.count == 1 && glob.items->is_plain && glob_match(&glob, path));
}
