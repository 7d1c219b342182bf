/*
 * Turns text into UTF-8 just as the server does. Libraries differ from it on single characters, so
 * its own tables are fetched.
 */
#ifndef LADE_BINLOG_CHARSETS_H
#define LADE_BINLOG_CHARSETS_H
#include "targets/mysql/link.h"

struct charset {
    const char *name;
    enum {
        ENCODING_AS_IS,
        ENCODING_UCS2,
        ENCODING_UTF16,
        ENCODING_UTF16LE,
        ENCODING_UTF32,
        ENCODING_TABLE
    } encoding;
    const uint16_t *table;
    bool keeps_ascii;
    struct charset *next;
};

/* It starts zeroed, and all of it lives in the arena that its functions are given. */
struct charsets {
    struct my_result collations;
    struct charset *loaded;
};

bool is_ascii(struct text text);
bool charset_is_supported(const char *name);
bool charsets_list(struct charsets *charsets, struct my_link *link, struct arena *arena,
                   struct lade_error *err);
/* The name of a collation's character set; NULL if the server has no such collation. */
const char *charsets_name_of(const struct charsets *charsets, unsigned collation);
/* Of one that is supported. It asks the server only the first time, if at all. */
bool charsets_load(struct charsets *charsets, struct my_link *link, const char *name,
                   struct arena *arena, const struct charset **out, struct lade_error *err);
/* *out may be the text itself. False if bytes meant nothing, and have become question marks. */
bool charset_convert(const struct charset *charset, struct text text, struct arena *arena,
                     struct text *out);
#endif
