/* Steps and searches in UTF-8 text. Places are byte offsets. */
#ifndef LADE_CHARACTERS_H
#define LADE_CHARACTERS_H
#include "base/names.h"
#include "base/utf8.h"

static inline size_t next_character(struct text text, size_t at)
{
    do
        at++;
    while (at < text.length && utf8_is_continuation(text.bytes[at]));
    return at;
}

/* So many characters on from `at`, or the end. */
static inline size_t skip_characters(struct text text, size_t at, int64_t count)
{
    for (; count > 0 && at < text.length; count--)
        at = next_character(text, at);
    return at;
}

/* Where `part` first starts at or after `from`, or NOT_FOUND. */
static inline size_t find_text(struct text text, struct text part, size_t from)
{
    if (!part.length)
        return from;
    if (part.length > text.length - from)
        return NOT_FOUND;

    const char *hit = memmem(text.bytes + from, text.length - from, part.bytes, part.length);

    return hit ? (size_t)(hit - text.bytes) : NOT_FOUND;
}

/* Yields the parts between separators: at least one. The separator must not be empty. */
struct splitter {
    struct text text, separator;
    size_t at;
};

static inline bool next_part(struct splitter *splitter, struct text *part)
{
    if (splitter->at == NOT_FOUND)
        return false;

    size_t hit = find_text(splitter->text, splitter->separator, splitter->at);

    *part =
        text_slice(splitter->text, splitter->at, hit == NOT_FOUND ? splitter->text.length : hit);
    splitter->at = hit == NOT_FOUND ? NOT_FOUND : hit + splitter->separator.length;
    return true;
}
#endif
