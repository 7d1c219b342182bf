/* JSON text. Numbers keep their spelling, and so every digit. All of it is thread-safe. */
#ifndef LADE_JSON_H
#define LADE_JSON_H
#include "base/arena.h"
#include "base/error.h"

enum json_kind { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

/*
 * The text without blanks between tokens; false unless it is one valid value within MAX_NESTING.
 * Text that is compact already is borrowed, not copied.
 */
bool json_compact(struct arena *arena, struct text text, struct text *out);

/* The rest take what json_compact() gives. Results borrow from it, or from the arena. */
enum json_kind json_kind_of(struct text json);
/* A string's content with its escapes decoded; any other value as it is. */
struct text json_unquote(struct arena *arena, struct text json);

struct json_member {
    struct text key; /* decoded; empty in an array */
    struct text json;
};

struct json_members {
    struct json_member *items;
    size_t count;
};

/* Of an array or object, in order. */
struct json_members json_split(struct arena *arena, struct text json);

/* Such as $.a."b.c"[0]. With [*] in it, a path leads to an array of all that it matches. */
struct json_path;

bool json_path_parse(struct arena *arena, struct text text, const struct json_path **out,
                     struct lade_error *err);
/* False if the path leads nowhere. Of two equal keys the first wins. */
bool json_find(struct arena *arena, struct text json, const struct json_path *path,
               struct text *out);
#endif
