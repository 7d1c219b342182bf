#include "cli/arguments.h"

#include <getopt.h>

#include "base/memory.h"
#include "base/thread.h"

#define MOST_THREADS 256
/* One thread writes, and a few readers keep it busy. */
#define MOST_DEFAULT_THREADS 8

const char usage[] =
    "Usage: lade COMMAND [OPTION]... FILE.sql... | - | -e SQL\n"
    "Runs Apache Doris's load SQL and commits the rows to an ordinary database.\n"
    "\n"
    "Commands:\n"
    "  run      Run the statements in order, and stop at the first failure\n"
    "  check    Do the same on the real data, but change nothing\n"
    "\n"
    "Options:\n"
    "  -e SQL            Take the statements from SQL instead of a file\n"
    "  --database NAME   Start in this database\n"
    "  --set NAME=VALUE  Give ${NAME} a value in strings and labels\n"
    "  --skip-loaded     Pass over a load whose label finished under the same statement\n"
    "  --format FORMAT   Print results as table (the default), json or csv\n"
    "  --threads N       Read and convert on N threads (default: one per processor, up to 8)\n"
    "  --home FOLDER     Keep state here (default: $LADE_HOME, else ~/.local/share/lade)\n"
    "  --quiet           Print no progress and no summaries\n"
    "  --help            Print this\n"
    "  --version         Print the version\n"
    "\n"
    "Exit status: 0 done; 1 a statement was refused or a load failed; 2 wrong usage.\n";

enum { OPERAND = 1 };

static const struct option options[] = {
    { "database", required_argument, NULL, 'd' }, { "format", required_argument, NULL, 'f' },
    { "help", no_argument, NULL, 'h' },           { "home", required_argument, NULL, 'H' },
    { "quiet", no_argument, NULL, 'q' },          { "set", required_argument, NULL, 's' },
    { "skip-loaded", no_argument, NULL, 'k' },    { "threads", required_argument, NULL, 't' },
    { "version", no_argument, NULL, 'V' },        { 0 },
};

struct reading {
    struct arena *arena;
    struct arguments *out;
    const char *command;
    bool wants_help, wants_version;
};

static bool read_format(const char *name, struct arguments *out, struct lade_error *err)
{
    const char *formats[] = {
        [FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
    };
    size_t index = names_find(&(struct names){ formats, COUNT(formats) }, name);

    if (index == NOT_FOUND)
        return error_set(err, ERROR_REFUSED, "--format takes table, json or csv, not \"%s\"", name);
    out->format = (enum output_format)index;
    return true;
}

static bool read_threads(const char *digits, struct arguments *out, struct lade_error *err)
{
    char *end;
    long threads = strtol(digits, &end, 10);

    if (*end || threads < 1 || threads > MOST_THREADS)
        return error_set(err, ERROR_REFUSED, "--threads takes a number from 1 to %d, not \"%s\"",
                         MOST_THREADS, digits);
    out->threads = (unsigned)threads;
    return true;
}

static bool read_variable(struct reading *reading, const char *pair, struct lade_error *err)
{
    const char *equals = strchr(pair, '=');

    if (!equals || equals == pair)
        return error_set(err, ERROR_REFUSED, "--set takes NAME=VALUE");
    const char *name =
        arena_text(reading->arena, (struct text){ pair, (size_t)(equals - pair) }).bytes;

    *LIST_PUSH(reading->arena, &reading->out->variables) =
        (struct property){ .key = name, .value = equals + 1 };
    return true;
}

static void add_script(struct reading *reading, const char *text, bool is_sql)
{
    *LIST_PUSH(reading->arena, &reading->out->scripts) = (struct script_argument){ text, is_sql };
}

static void add_operand(struct reading *reading, const char *operand)
{
    if (reading->command)
        add_script(reading, operand, false);
    else
        reading->command = operand;
}

static bool refuse_option(const char *word, struct lade_error *err)
{
    const char *name = word + strspn(word, "-");
    struct suggestion near = { .typed = name };

    /* Its value may be a secret. */
    error_set(err, ERROR_REFUSED, "unknown option %.*s", (int)strcspn(word, "="), word);
    for (const struct option *option = options; option->name; option++)
        suggestion_offer(&near, option->name);
    return near.nearest && error_hint(err, "Did you mean --%s?", near.nearest);
}

static bool read_option(struct reading *reading, int option, const char *word,
                        struct lade_error *err)
{
    struct arguments *out = reading->out;

    switch (option) {
    case 'f':
        return read_format(optarg, out, err);
    case 's':
        return read_variable(reading, optarg, err);
    case 't':
        return read_threads(optarg, out, err);
    case ':':
        return error_set(err, ERROR_REFUSED, "%s needs a value", word);
    case OPERAND:
        add_operand(reading, optarg);
        return true;
    case 'e':
        add_script(reading, optarg, true);
        return true;
    case 'd':
        out->database = optarg;
        return true;
    case 'H':
        out->home = optarg;
        return optarg[0] || error_set(err, ERROR_REFUSED, "--home needs a value");
    case 'k':
        return out->skip_loaded = true;
    case 'q':
        return out->quiet = true;
    case 'h':
        return reading->wants_help = true;
    case 'V':
        return reading->wants_version = true;
    default:
        return refuse_option(word, err);
    }
}

static bool choose_command(const struct reading *reading, struct lade_error *err)
{
    const char *commands[] = { [COMMAND_HELP] = "help",
                               [COMMAND_VERSION] = "version",
                               [COMMAND_RUN] = "run",
                               [COMMAND_CHECK] = "check" };
    const struct names known = { commands, COUNT(commands) };
    const char *name = reading->wants_help      ? "help"
                       : reading->wants_version ? "version"
                                                : reading->command;

    if (!name)
        return error_set(err, ERROR_REFUSED, "no command was given");
    size_t command = names_find(&known, name);

    if (command == NOT_FOUND) {
        error_set(err, ERROR_REFUSED, "unknown command \"%s\"", name);
        if (text_ends_with(text_of(name), TEXT(".sql")))
            return error_hint(err, "Did you mean \"lade run %s\"?", name);
        return error_suggest_among(err, name, &known);
    }
    reading->out->command = (unsigned)command;
    return command < COMMAND_RUN || reading->out->scripts.count ||
           error_set(err, ERROR_REFUSED, "%s needs a file, - for standard input, or -e SQL", name);
}

bool arguments_parse(int argc, char **argv, struct arena *arena, struct arguments *out,
                     struct lade_error *err)
{
    struct reading reading = { .arena = arena, .out = out };

    *out = (struct arguments){ .threads = MIN(thread_count_processors(), MOST_DEFAULT_THREADS) };
    for (int at = optind, option; (option = getopt_long(argc, argv, "-:e:h", options, NULL)) != -1;
         at = optind)
        if (!read_option(&reading, option, argv[at], err))
            return false;
    while (optind < argc)
        add_operand(&reading, argv[optind++]);
    return choose_command(&reading, err);
}
