/* Strict checking of JSON, as RFC 8259 defines it. Each thread has a parser of its own. */
#ifndef LADE_JSON_PARSER_H
#define LADE_JSON_PARSER_H
#include "types/json/json.h"

enum json_flaw {
    JSON_BAD_PUNCTUATION,
    JSON_BAD_VALUE,
    JSON_BAD_STRING, /* never closed, or with a control character in it */
    JSON_BAD_ESCAPE,
    JSON_BAD_UTF8,
    JSON_UNCLOSED,
    JSON_TRAILING,
    JSON_TOO_DEEP,
};

/* Of a longer object no members are listed, and only json_next_member() tells them. */
#define JSON_LONGEST_LISTED (256 * KiB)

/* What a parse found. It starts zeroed, may be used again, and its owner frees `members`. */
struct json_outline {
    struct json_member *members; /* of an object, with keys and values as they are written */
    size_t count, capacity;
    bool has_escapes; /* may have, anywhere in the text */
    /* After a failure. The offset does not locate a bad string or bad UTF-8. */
    enum json_flaw flaw;
    size_t offset;
};

/* Takes text that is not empty, has no outer blanks, and is followed by BLOCK_PADDING bytes. */
bool json_parse_padded(struct text text, struct json_outline *outline);
/* Takes any text, and lists no members. */
bool json_check(struct text text, struct json_outline *outline);
/* Valid JSON without its blanks. It is borrowed if it has none. */
struct text json_minify(struct arena *arena, struct text json);

/*
 * The two ways of json_parse_padded(). The first takes an array, an object or a lone string that
 * lies within `depth` brackets, and lists members only if that is 0.
 */
bool json_parse_at_once(struct text text, unsigned depth, struct json_outline *outline);
bool json_parse_in_pieces(struct text text, struct json_outline *outline);
#endif
