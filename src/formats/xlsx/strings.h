/*
 * The table of shared strings, which cells name by number and in any order. Its start is kept in
 * memory, and the rest in scratch files. Once it is read, any thread may look strings up.
 */
#ifndef LADE_XLSX_STRINGS_H
#define LADE_XLSX_STRINGS_H
#include "formats/xlsx/package.h"

struct shared_strings;

/* The blocks of the scratch files that one thread has read last. It starts zeroed. */
struct string_cache {
    struct cached_block *ends, *bytes;
    struct buffer string;
};

bool shared_strings_read(struct package *package, const char *part, size_t longest,
                         struct shared_strings **out, struct lade_error *err);
/* The table may be NULL, for one that is empty. The text lasts until the cache is next used. */
bool shared_strings_get(const struct shared_strings *strings, uint32_t index,
                        struct string_cache *cache, struct text *out, struct lade_error *err);
void shared_strings_free(struct shared_strings *strings);
void string_cache_free(struct string_cache *cache);

/* Decodes from that offset on each _x000D_, by which a workbook writes what XML cannot hold. */
void string_unescape(struct buffer *string, size_t from);
#endif
