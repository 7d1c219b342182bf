#include <locale.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/commands.h"
#include "cli/decisions.h"
#include "cli/signals.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

/* Batches come and go by the megabyte; handing each back to the system costs page faults. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 4 * MiB);
    mallopt(M_TRIM_THRESHOLD, 32 * MiB);
#endif
}

static bool locate_home(const char *named, const char *folder, struct arena *arena,
                        const char **out, struct lade_error *err)
{
    static const struct {
        const char *variable, *suffix;
    } places[] = { { "LADE_HOME", "" },
                   { "XDG_DATA_HOME", "/lade" },
                   { "HOME", "/.local/share/lade" } };

    for (size_t i = 0; !named && i < COUNT(places); i++) {
        const char *value = getenv(places[i].variable);

        if (value && value[0])
            named = arena_printf(arena, "%s%s", value, places[i].suffix);
    }
    if (!named) {
        error_set(err, ERROR_REFUSED, "there is no place for the home, as HOME is not set");
        return error_hint(err, "Name a folder with --home or LADE_HOME.");
    }
    *out = path_within(arena, folder, named);
    return true;
}

static int run_command(const struct arguments *arguments, struct arena *arena)
{
    struct invocation call = { arguments, arena,
                               .terminal = terminal_make(arguments->format, arguments->quiet) };
    struct lade_error err;
    char *folder = getcwd(NULL, 0);

    call.folder = folder;
    call.settings = (struct session_settings){ .user = ADMINISTRATOR,
                                               .database = arguments->database,
                                               .threads = arguments->threads,
                                               .parameters = arguments->variables,
                                               .skip_loaded = arguments->skip_loaded,
                                               .cancel = &interruption,
                                               .client = &call.terminal.base };
    bool ok = (folder || error_errno(&err, "cannot tell the current folder")) &&
              locate_home(arguments->home, folder, arena, &call.settings.home, &err) &&
              invoke(&call, &err);

    if (!ok)
        print_error(&err);
    if (call.left_table.length)
        print_left_table(arguments->home, buffer_string(&call.left_table));
    buffer_free(&call.left_table);
    session_close(call.session);
    free(folder);
    return ok && !call.terminal.output_failed ? EXIT_DONE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    struct arena arena = { 0 };
    struct arguments arguments;
    struct lade_error err;
    int status = EXIT_DONE;

    /* For the widths of characters. The user's own locale could change how case is ignored. */
    setlocale(LC_CTYPE, "C.UTF-8");
    keep_freed_memory();
    /* A library's thread that would not stop may still use TLS when the process exits. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    /* A worker is started as /proc/self/exe, and would be listed as "exe". */
    prctl(PR_SET_NAME, "lade");
    if (!arguments_parse(argc, argv, &arena, &arguments, &err)) {
        if (!err.hint[0])
            error_hint(&err, "See \"lade --help\".");
        print_error(&err);
        status = EXIT_USAGE;
    } else if (arguments.command == COMMAND_HELP) {
        fputs(usage, stdout);
    } else if (arguments.command == COMMAND_VERSION) {
        puts(PACKAGE_STRING);
    } else {
        status = run_command(&arguments, &arena);
    }
    arena_free(&arena);
    return status;
}
