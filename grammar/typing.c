#include "grammar/typing.h"

#include "base/utf8.h"
#include "grammar/lexer.h"

enum sql_ending sql_find_ending(struct text *sql)
{
    struct lexer lexer = lexer_start(NULL, *sql);
    struct token before = { 0 }, last = { 0 };

    /* The parser will say what is wrong with it. */
    if (!utf8_is_valid(*sql))
        return SQL_ENDED;
    for (struct token next; (next = lexer_next(&lexer)).text.length; last = next) {
        if (next.kind == TK_UNCLOSED)
            return SQL_UNFINISHED;
        before = last;
    }
    if (!last.text.length)
        return SQL_BLANK;
    if (!text_equal(before.text, TEXT("\\")) || !text_equal(last.text, TEXT("G")))
        return last.kind == TK_FINISH ? SQL_ENDED : SQL_UNFINISHED;
    sql->length = (size_t)(before.text.bytes - sql->bytes);
    return SQL_ENDED_VERTICALLY;
}

void sql_list_keywords(struct arena *arena, struct names *out)
{
    for (int kind = FIRST_RESERVED; kind < token_kind_count(); kind++)
        *LIST_PUSH(arena, out) = token_kind_name(kind);
}
