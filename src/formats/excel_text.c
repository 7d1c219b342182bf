#include "formats/excel_text.h"

bool excel_text_unquote(struct text *cell, struct arena *arena)
{
    if (!cell->length || cell->bytes[cell->length - 1] != '"')
        return false;
    struct text inner = { cell->bytes, cell->length - 1 };

    if (!text_starts_with(inner, TEXT("=\"")))
        return false;
    inner = text_slice(inner, 2, inner.length);
    if (!memchr(inner.bytes, '"', inner.length)) {
        *cell = inner;
        return true;
    }
    char *copy = arena_alloc(arena, inner.length);
    size_t length = 0;

    for (size_t i = 0; i < inner.length; i++) {
        /* A quote that is not doubled ends the string, as in ="a"&"b". */
        if (inner.bytes[i] == '"' && (++i == inner.length || inner.bytes[i] != '"'))
            return false;
        copy[length++] = inner.bytes[i];
    }
    *cell = (struct text){ copy, length };
    return true;
}
