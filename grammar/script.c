#include "grammar/script.h"

#include "base/memory.h"
#include "grammar/parsing.h"

/* A tree that is this many times smaller than its text, as a long INSERT's is, is worth keeping. */
#define KEPT_RATIO 32

struct kept_statement {
    struct kept_statement *next;
    size_t index;
    struct arena arena;
    struct statement statement;
    struct lexer after;
};

bool script_check(const char *file, struct text sql, const struct script_variables *variables,
                  const struct cancel *cancel, struct checked_script *out, struct lade_error *err)
{
    struct kept_statement **link = &out->kept;
    struct parser parser;

    *out = (struct checked_script){ .start = lexer_start(file, sql), .variables = variables };
    parser_open_script(&parser, out->start, variables, cancel, err);
    parser.limits_size = true;
    for (bool found = true; found; out->count += found) {
        const size_t offset = parser.lexer.offset;
        struct arena arena = { 0 };

        found = parser_next_statement(&parser, &arena);
        if (!found || arena.size * KEPT_RATIO > parser.lexer.offset - offset) {
            arena_free(&arena);
            continue;
        }
        *link = memory_new(sizeof **link);
        **link = (struct kept_statement){ NULL, out->count, arena, parser.statement, parser.lexer };
        link = &(*link)->next;
    }
    return parser_close(&parser);
}

void script_free(struct checked_script *script)
{
    for (struct kept_statement *kept; (kept = script->kept);) {
        script->kept = kept->next;
        arena_free(&kept->arena);
        free(kept);
    }
}

struct lexer script_lexer(const struct checked_script *script)
{
    return script->start;
}

const char *script_name(const struct checked_script *script)
{
    return script->start.at.file;
}

bool script_parse(const struct checked_script *script, struct arena *arena, struct script *out,
                  struct lade_error *err)
{
    return parse_script(arena, script_name(script), script->start.sql, script->variables, out, err);
}

bool script_visit(const struct checked_script *script, const struct cancel *cancel,
                  statement_visitor *visit, void *context, struct lade_error *err)
{
    const struct kept_statement *kept = script->kept;
    struct parser parser;
    bool ok = true;

    parser_open_script(&parser, script->start, script->variables, cancel, err);
    for (size_t i = 0; ok && i < script->count; i++) {
        struct arena arena = { 0 };

        if (kept && kept->index == i) {
            ok = visit(context, &kept->statement, err);
            parser.lexer = kept->after;
            kept = kept->next;
        } else {
            ok = parser_next_statement(&parser, &arena) && visit(context, &parser.statement, err);
        }
        arena_free(&arena);
    }
    return parser_close(&parser) && ok;
}
