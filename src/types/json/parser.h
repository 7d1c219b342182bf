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

/* What a parse found. It starts zeroed, may be used again, and its owner frees `members`. */
struct json_outline {
    struct json_member *members; /* of an object, with keys and values as they are written */
    size_t count, capacity;
    bool has_escapes; /* anywhere in the text */
    /* After a failure. The offset is 0 for a bad string and for bad UTF-8. */
    enum json_flaw flaw;
    size_t offset;
};

/* Takes an array or object with no outer blanks, after which BLOCK_PADDING bytes may be read. */
bool json_parse_padded(struct text text, struct json_outline *outline);
/* The same for a value of any kind. */
bool json_parse_any(struct text text, struct json_outline *outline);
/* Takes any text, and lists no members. */
bool json_check(struct text text, struct json_outline *outline);
/* Valid JSON without its blanks, which lasts until the thread's next call. */
struct text json_minify(struct text json);
#endif
