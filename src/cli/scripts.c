#include "cli/scripts.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/limits.h"

static bool read_whole(FILE *file, const char *name, struct buffer *sql, struct lade_error *err)
{
    if (!read_to_end(file, MAX_SCRIPT_BYTES, sql))
        return error_errno(err, "cannot read \"%s\"", name);
    if (sql->length <= MAX_SCRIPT_BYTES)
        return true;
    error_set(err, ERROR_LIMIT, "script \"%s\" is larger than %zu MiB", name,
              MAX_SCRIPT_BYTES / MiB);
    return error_hint(err, "Keep rows in a data file, and read that with LOAD.");
}

/* A pipe, such as the shell's <(...), has no folder of its own. */
static void move_to_folder_of(FILE *file, const char *path, struct arena *arena,
                              const char **folder)
{
    char *copy = memory_copy_string(path), *real = realpath(dirname(copy), NULL);
    struct stat status;

    if (real && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
        *folder = arena_string(arena, real);
    free(real);
    free(copy);
}

static bool read_file(const char *path, struct arena *arena, struct buffer *sql,
                      const char **folder, struct lade_error *err)
{
    FILE *file = fopen(path, "re");

    /* The operand is not repeated, since it may hold a password. */
    if (!file && target_is_url(path)) {
        error_set(err, ERROR_REFUSED, "a URL is no script");
        return error_hint(err,
                          "To see what a sync would change, run \"lade sync --dry-run FROM TO\".");
    }
    if (!file) {
        error_errno(err, "cannot open \"%s\"", text_preview(text_of(path)).string);
        return strchr(path, ' ') && error_hint(err, "To run SQL from the command line, use -e.");
    }
    bool ok = read_whole(file, path, sql, err);

    move_to_folder_of(file, path, arena, folder);
    fclose(file);
    return ok;
}

bool scripts_read(const struct arguments *arguments, const char *folder, struct arena *arena,
                  struct script_files *out, struct lade_error *err)
{
    const struct script_variables variables = { arguments->variables, clock_now(),
                                                .zone = zone_local() };
    const struct script_variables *kept = arena_copy(arena, &variables, sizeof variables);

    for (size_t i = 0; i < arguments->operands.count; i++) {
        const struct operand *argument = &arguments->operands.items[i];
        struct script_file *file = LIST_PUSH(arena, out);
        const char *name = argument->text;
        bool ok = true;

        file->folder = folder;
        if (argument->is_sql) {
            name = "<command line>";
            buffer_add_string(&file->sql, argument->text);
        } else if (strcmp(name, "-") == 0) {
            ok = read_whole(stdin, name = "<stdin>", &file->sql, err);
        } else {
            ok = read_file(name, arena, &file->sql, &file->folder, err);
        }
        if (!ok || !script_check(name, buffer_text(&file->sql), kept, NULL, &file->script, err))
            return false;
    }
    return true;
}

void scripts_free(struct script_files *scripts)
{
    for (size_t i = 0; i < scripts->count; i++) {
        script_free(&scripts->items[i].script);
        buffer_free(&scripts->items[i].sql);
    }
}
