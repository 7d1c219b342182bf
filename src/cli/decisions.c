#include "cli/decisions.h"

#include <stdio.h>

#include "cli/flags.h"
#include "cli/results.h"

static void add_command(struct buffer *out, const char *home, const char *statement)
{
    buffer_add_string(out, "lade run ");
    if (home) {
        buffer_add_string(out, "--home ");
        buffer_add_shell_word(out, home);
        buffer_add_char(out, ' ');
    }
    buffer_add_string(out, "-e ");
    buffer_add_shell_word(out, statement);
}

void describe_way(const void *home, const struct decisions *decisions, struct buffer *out)
{
    const struct names *assumptions = &decisions->assumptions;
    struct buffer setting = { 0 };

    for (size_t i = 0; i < assumptions->count; i++)
        buffer_printf(out, "%s%s",
                      !i                           ? "If "
                      : i + 1 < assumptions->count ? ", "
                                                   : " and ",
                      assumptions->items[i]);
    buffer_add_string(out, assumptions->count ? ", run" : "Run");
    if (decisions->statement) {
        buffer_add_string(out, ": ");
        add_command(out, home, decisions->statement);
        buffer_add_string(out, " and then");
    }
    buffer_add_string(out, decisions->offered.count ? " the same command with"
                                                    : " the same command again.");
    for (size_t i = 0; i < decisions->offered.count; i++) {
        setting.length = 0;
        buffer_printf(&setting, "%s=%s", decisions->offered.items[i].key,
                      decisions->offered.items[i].value);
        buffer_add_string(out, " --property ");
        buffer_add_shell_word(out, buffer_string(&setting));
    }
    buffer_free(&setting);
}

void print_decisions(const void *home, const struct decisions *decisions)
{
    struct buffer line = { 0 }, out = { 0 };

    buffer_add_with_flags(&line, decisions->summary);
    buffer_add_string(&out, "warning: ");
    buffer_add_visible(&out, buffer_text(&line), false);
    if (decisions->offered.count || decisions->statement) {
        line.length = 0;
        describe_way(home, decisions, &line);
        buffer_add_string(&out, "\nhint:  ");
        buffer_add_visible(&out, buffer_text(&line), false);
    }
    fprintf(stderr, "%s\n", buffer_string(&out));
    buffer_free(&line);
    buffer_free(&out);
}

void print_left_table(const char *home, const char *table)
{
    struct arena arena = { 0 };
    const char *assumption = "its columns are to be inferred anew";
    const struct decisions decisions = {
        arena_printf(&arena, "the table %s was made for this load, and stays", table),
        .assumptions = { &assumption, 1 },
        .statement = arena_printf(&arena, "DROP TABLE %s", table),
    };

    print_decisions(home, &decisions);
    arena_free(&arena);
}
