/* The inside of a path, for readers that follow many at once. */
#ifndef LADE_JSON_PATH_H
#define LADE_JSON_PATH_H
#include "types/json/json.h"

enum json_step_kind { JSON_STEP_KEY, JSON_STEP_INDEX, JSON_STEP_EVERY };

struct json_step {
    enum json_step_kind kind;
    struct text key; /* decoded */
    size_t index;
};

/* json_find() also takes valid JSON that is not compact, and then leaves blanks in its result. */
struct json_path {
    struct json_step *items;
    size_t count;
};

/* All steps but the first. */
static inline struct json_path json_path_rest(const struct json_path *path)
{
    return (struct json_path){ path->items + 1, path->count - 1 };
}
#endif
