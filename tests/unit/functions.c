/* The function table's examples are right, and doc/functions.md is what the table yields. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "expr/library.h"
#include "grammar/parser.h"
#include "tests/lib/test.h"

static const char introduction[] =
    "# Functions\n"
    "\n"
    "<!-- Made from the tables in src/expr by `WRITE_PAGE=1 tests/unit/functions_test`. -->\n"
    "\n"
    "Names ignore case. A NULL argument gives NULL unless the row says otherwise. Brackets mark "
    "an\n"
    "argument that may be left out, and `...` one that may be repeated. The examples are in UTC.\n"
    "[Expressions](expressions.md) has the kinds of argument, date formats, load-only forms and\n"
    "user-defined functions.\n";

TEST(examples_give_their_results)
{
    struct arena arena = { 0 };
    struct binder binder = { &arena, .environment = { clock_now(), zone_find(TEXT("UTC")) } };
    struct function_helps library = library_list(&arena);

    for (const struct function_help *f = library.items; f < library.items + library.count; f++) {
        const struct ast_expr *tree;
        const struct expr *expr;
        struct buffer printed = { 0 };
        struct lade_error err;

        if (!parse_expression(&arena, text_of(f->example), &tree, &err) ||
            !expr_bind(&binder, tree, &expr, &err)) {
            CHECK_CASE(f->example, false);
            continue;
        }

        struct column column = expr_evaluate(expr, NULL, 1, &arena);
        struct value value = column_get(&column, 0);

        value_print(&printed, column.type, &value);
        CHECK_TEXT(f->example, buffer_finish(&printed, &arena), f->result);
    }
    arena_free(&arena);
}

/* Escapes the bars, which would end the cell. */
static void add_cell(struct buffer *page, const char *text)
{
    buffer_add_char(page, ' ');
    for (; *text; text++)
        buffer_printf(page, *text == '|' ? "\\%c" : "%c", *text);
    buffer_add_string(page, " |");
}

static const char *spell_call(struct arena *arena, const struct function_help *f)
{
    const char *call = f->is_operator ? arena_printf(arena, "`%s`", f->name)
                                      : arena_printf(arena, "`%s(%s)`", f->name, f->takes);

    return f->aliases[0] ? arena_printf(arena, "%s; also `%s`", call, f->aliases) : call;
}

static struct text write_page(struct arena *arena)
{
    struct function_helps library = library_list(arena);
    struct buffer page = { 0 };

    buffer_add_string(&page, introduction);
    for (const struct function_help *f = library.items; f < library.items + library.count; f++) {
        if (f == library.items || f->family != f[-1].family)
            buffer_printf(&page,
                          "\n## %s\n\n| Call | Type | Gives | Example |\n|---|---|---|---|\n",
                          f->family);
        buffer_add_char(&page, '|');
        add_cell(&page, spell_call(arena, f));
        add_cell(&page, f->gives);
        add_cell(&page, f->help);
        add_cell(&page, arena_printf(arena, "`%s` → `%s`", f->example, f->result));
        buffer_add_char(&page, '\n');
    }
    return buffer_finish(&page, arena);
}

TEST(reference_page_is_current)
{
    struct arena arena = { 0 };
    const char *root = getenv("srcdir");
    bool rewrites = getenv("WRITE_PAGE");
    struct text wanted = write_page(&arena);
    char *stored = arena_alloc(&arena, wanted.length + 1);
    FILE *file =
        fopen(arena_printf(&arena, "%s/doc/functions.md", root ? root : "."), rewrites ? "w" : "r");

    if (CHECK(file != NULL)) {
        if (rewrites)
            CHECK(fwrite(wanted.bytes, wanted.length, 1, file) == 1);
        else
            CHECK_CASE("doc/functions.md is current; if not, run this with WRITE_PAGE=1",
                       text_equal(wanted, (struct text){
                                              stored, fread(stored, 1, wanted.length + 1, file) }));
        CHECK(fclose(file) == 0);
    }
    arena_free(&arena);
}
