#include "cli/decisions.h"

#include <stdio.h>

#include "cli/flags.h"
#include "cli/results.h"

static void add_hint(struct buffer *out, const char *home, const struct decisions *decisions)
{
    const struct names *assumptions = &decisions->assumptions;
    struct buffer setting = { 0 };

    for (size_t i = 0; i < assumptions->count; i++)
        buffer_printf(out, "%s%s",
                      !i                           ? "If "
                      : i + 1 < assumptions->count ? ", "
                                                   : " and ",
                      assumptions->items[i]);
    buffer_add_string(out, ", run: lade run ");
    if (home) {
        buffer_add_string(out, "--home ");
        buffer_add_shell_word(out, home);
        buffer_add_char(out, ' ');
    }
    buffer_add_string(out, "-e ");
    buffer_add_shell_word(out, decisions->drop_table);
    buffer_add_string(out, " and then the same command with");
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
    if (decisions->offered.count && decisions->drop_table) {
        line.length = 0;
        add_hint(&line, home, decisions);
        buffer_add_string(&out, "\nhint:  ");
        buffer_add_visible(&out, buffer_text(&line), false);
    }
    fprintf(stderr, "%s\n", buffer_string(&out));
    buffer_free(&line);
    buffer_free(&out);
}
