#include "cli/arguments.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>

#include "base/memory.h"
#include "base/thread.h"

#define MOST_THREADS 256
/* One thread writes, and a few readers keep it busy. */
#define MOST_DEFAULT_THREADS 8

const char usage[] =
    "Usage: lade COMMAND [OPTION]... [ARGUMENT]...\n"
    "Runs Apache Doris's load SQL and commits the rows to an ordinary database.\n"
    "\n"
    "Commands (SCRIPT is FILE.sql, - for standard input, or -e SQL):\n"
    "  load PATH...       Load CSV, JSON, xlsx or others --into DB.TABLE, once; --create makes it\n"
    "  infer PATH...      Print a CREATE TABLE and a LOAD for them, to keep as a script\n"
    "  sync FROM TO       Make the tables of one database equal to those of another\n"
    "  run SCRIPT...      Run the statements in order, and stop at the first failure\n"
    "  check SCRIPT...    Do the same on the real data, but change nothing\n"
    "  submit SCRIPT...   Like run, but queue each load and return\n"
    "  apply SCRIPT...    Make the home match their CREATE statements, and print each difference\n"
    "  serve              Run queued loads and jobs until stopped, and open the ports named below\n"
    "  tick               Run what is queued or due, then exit\n"
    "  status [LABEL]     Show jobs and loads at a glance, or one load; --watch keeps it fresh\n"
    "  rejects LABEL      Show rejected rows by cause; --output FILE writes them out instead\n"
    "  replay LABEL FILE  Load those rows, once corrected\n"
    "  undo LABEL         Take an append back\n"
    "  shell              Type SQL\n"
    "\n"
    "Options:\n"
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
    "Options of load and infer:\n"
    "  --into DB.TABLE       The table\n"
    "  --key COLUMN,...      Make a new table's rows unique by these\n"
    "  --property KEY=VALUE  Any property of the files, their store or the load\n"
    "  --resource NAME       Reach the store with these kept credentials\n"
    "\n"
    "Options of rejects and replay:\n"
    "  --source NAME         Only the rows from this file\n"
    "  --clause N            Only the rows of the load's Nth DATA INFILE\n"
    "\n"
    "Options of sync (FROM and TO are each the name or the URL of a database):\n"
    "  --tables NAME,...     Only these; * stands for any text\n"
    "  --property KEY=VALUE  Any property of SYNC DATABASE, or with --follow of a mirror\n"
    "  --dry-run             Count the rows that differ, but change nothing\n"
    "  --follow              Then follow the log of FROM until stopped; it goes on where it was\n"
    "  --recopy NAME,...     Have what follows it copy these tables anew; * stands for all\n"
    "  --drop                Stop following for good, and remove what FROM keeps for that\n"
    "\n"
    "Options of apply:\n"
    "  --dry-run             Print the differences, but change nothing\n"
    "  --prune               Remove the jobs and resources that these scripts made, and no longer "
    "have\n"
    "\n"
    "Options of serve (a PORT without a HOST is for this machine alone):\n"
    "  --http [HOST:]PORT      Take Stream Load, and serve the console\n"
    "  --mysql [HOST:]PORT     Take SQL from MySQL's clients\n"
    "  --tls-cert FILE         With --tls-key FILE: take only TLS, on both ports\n"
    "  --max-connections N     On each port (default: 256)\n"
    "  --max-body BYTES        Of one Stream Load or LOAD DATA LOCAL (default: 10 GiB)\n"
    "  --idle-timeout SECONDS  How long a client may be silent (default: 600)\n"
    "\n"
    "Exit status: 0 done; 1 a statement was refused or a load failed; 2 wrong usage.\n";

enum { OPERAND = 1 };

static const struct option options[] = {
    { "database", required_argument, NULL, 'd' },
    { "format", required_argument, NULL, 'f' },
    { "help", no_argument, NULL, 'h' },
    { "home", required_argument, NULL, 'H' },
    { "quiet", no_argument, NULL, 'q' },
    { "set", required_argument, NULL, 's' },
    { "skip-loaded", no_argument, NULL, 'k' },
    { "threads", required_argument, NULL, 't' },
    { "version", no_argument, NULL, 'V' },
    { "output", required_argument, NULL, 'o' },
    { "source", required_argument, NULL, 'S' },
    { "clause", required_argument, NULL, 'C' },
    { "watch", no_argument, NULL, 'w' },
    { "into", required_argument, NULL, 'i' },
    { "create", no_argument, NULL, 'c' },
    { "key", required_argument, NULL, 'K' },
    { "property", required_argument, NULL, 'p' },
    { "resource", required_argument, NULL, 'r' },
    { "tables", required_argument, NULL, 'T' },
    { "dry-run", no_argument, NULL, 'n' },
    { "follow", no_argument, NULL, 'F' },
    { "recopy", required_argument, NULL, 'R' },
    { "drop", no_argument, NULL, 'D' },
    { "prune", no_argument, NULL, 'P' },
    { "http", required_argument, NULL, '1' },
    { "mysql", required_argument, NULL, '2' },
    { "tls-cert", required_argument, NULL, '3' },
    { "tls-key", required_argument, NULL, '4' },
    { "max-connections", required_argument, NULL, '5' },
    { "max-body", required_argument, NULL, '6' },
    { "idle-timeout", required_argument, NULL, '7' },
    { 0 },
};

#define COMMON_OPTIONS "dfhHqstV"
#define SCRIPTS "a file, - for standard input, or -e SQL"

static const struct command_form {
    const char *name;
    const char *own_options;
    size_t least, most;
    const char *operands;
} commands[] = {
    [COMMAND_HELP] = { "help", "", 0, SIZE_MAX, "" },
    [COMMAND_VERSION] = { "version", "", 0, SIZE_MAX, "" },
    [COMMAND_RUN] = { "run", "ek", 1, SIZE_MAX, SCRIPTS },
    [COMMAND_CHECK] = { "check", "ek", 1, SIZE_MAX, SCRIPTS },
    [COMMAND_SUBMIT] = { "submit", "ek", 1, SIZE_MAX, SCRIPTS },
    [COMMAND_APPLY] = { "apply", "enP", 1, SIZE_MAX, SCRIPTS },
    [COMMAND_LOAD] = { "load", "icKpr", 1, SIZE_MAX, "the path or URL of a file" },
    [COMMAND_INFER] = { "infer", "iKpr", 1, SIZE_MAX, "the path or URL of a file" },
    [COMMAND_SYNC] = { "sync", "TpnFRD", 2, 2, "a source and a target" },
    [COMMAND_SERVE] = { "serve", "1234567", 0, 0, "no argument" },
    [COMMAND_TICK] = { "tick", "", 0, 0, "no argument" },
    [COMMAND_STATUS] = { "status", "w", 0, 1, "at most one label" },
    [COMMAND_REJECTS] = { "rejects", "oSC", 1, 1, "one label" },
    [COMMAND_REPLAY] = { "replay", "SC", 2, 2, "a label and a file" },
    [COMMAND_UNDO] = { "undo", "", 1, 1, "one label" },
    [COMMAND_SHELL] = { "shell", "k", 0, 0, "no argument" },
    [COMMAND_WORK] = { "work", "", 1, 1, "a task, from a scheduler" },
    [COMMAND_SPARK_TASK] = { "spark-task", "", 0, 0, "no argument" },
};

const char *format_names[] = {
    [FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"
};

struct reading {
    struct arena *arena;
    struct arguments *out;
    const char *command;
    bool wants_help, wants_version;
    bool is_given[UCHAR_MAX + 1]; /* by the letters of the options */
};

static bool read_format(const char *name, struct arguments *out, struct lade_error *err)
{
    size_t index = names_find(&(struct names){ format_names, COUNT(format_names) }, name);

    if (index == NOT_FOUND)
        return error_set(err, ERROR_REFUSED, "--format takes table, json or csv, not \"%s\"", name);
    out->format = (enum output_format)index;
    return true;
}

static bool read_number(const char *option, int64_t most, int64_t *out, struct lade_error *err)
{
    char *end;

    *out = strtoll(optarg, &end, 10);
    return (!*end && *out >= 1 && *out <= most) ||
           error_set(err, ERROR_REFUSED, "%s takes a number from 1 to %" PRId64 ", not \"%s\"",
                     option, most, optarg);
}

static bool read_threads(struct arguments *out, struct lade_error *err)
{
    int64_t threads;
    bool ok = read_number("--threads", MOST_THREADS, &threads, err);

    out->threads = (unsigned)threads;
    return ok;
}

static bool read_pair(struct reading *reading, const char *pair, const char *form,
                      struct properties *list, struct lade_error *err)
{
    const char *equals = strchr(pair, '=');

    if (!equals || equals == pair)
        return error_set(err, ERROR_REFUSED, "%s", form);
    const char *name =
        arena_text(reading->arena, (struct text){ pair, (size_t)(equals - pair) }).bytes;

    *LIST_PUSH(reading->arena, list) = (struct property){ .key = name, .value = equals + 1 };
    return true;
}

static void add_keys(struct reading *reading, const char *list)
{
    do {
        struct text key = arena_text(reading->arena, (struct text){ list, strcspn(list, ",") });

        *LIST_PUSH(reading->arena, &reading->out->keys) = key.bytes;
        list += key.length;
    } while (*list++);
}

/* The lists of several --tables add up. */
static bool add_tables(struct reading *reading, const char *list, struct lade_error *err)
{
    struct properties *properties = &reading->out->properties;
    const char *earlier = property_string(properties, "include_tables");

    if (!*list)
        return error_set(err, ERROR_REFUSED, "--tables needs a value");
    if (earlier)
        list = arena_printf(reading->arena, "%s,%s", earlier, list);
    properties_set(properties, (struct property){ "include_tables", .value = list },
                   reading->arena);
    return true;
}

static void add_script(struct reading *reading, const char *text, bool is_sql)
{
    *LIST_PUSH(reading->arena, &reading->out->operands) = (struct operand){ text, is_sql };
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

    reading->is_given[(unsigned char)option] = true;
    switch (option) {
    case 'o':
        return (out->output = optarg);
    case 'S':
        return (out->source = optarg);
    case 'C':
        return (out->clause = optarg);
    case 'w':
        return out->watch = true;
    case 'f':
        return read_format(optarg, out, err);
    case 's':
        return read_pair(reading, optarg, "--set takes NAME=VALUE", &out->variables, err);
    case 'p':
        return read_pair(reading, optarg, "--property takes KEY=VALUE", &out->properties, err);
    case 'r':
        *LIST_PUSH(reading->arena, &out->properties) =
            (struct property){ "resource", .value = optarg };
        return true;
    case 'T':
        return add_tables(reading, optarg, err);
    case 'n':
        return out->dry_run = true;
    case 'F':
        return out->follow = true;
    case 'R':
        out->recopy = optarg;
        return optarg[0] || error_set(err, ERROR_REFUSED, "--recopy needs a value");
    case 'D':
        return out->drop = true;
    case 'P':
        return out->prune = true;
    case 'K':
        add_keys(reading, optarg);
        return true;
    case 'i':
        return (out->into = optarg);
    case 'c':
        return out->create = true;
    case 't':
        return read_threads(out, err);
    case '1':
        return (out->http = optarg);
    case '2':
        return (out->mysql = optarg);
    case '3':
        return (out->certificate = optarg);
    case '4':
        return (out->key = optarg);
    case '5':
        return read_number("--max-connections", 100000, &out->most_connections, err);
    case '6':
        return read_number("--max-body", INT64_MAX, &out->most_body_bytes, err);
    case '7':
        return read_number("--idle-timeout", 1000000, &out->idle_seconds, err);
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

static bool check_fit(const struct reading *reading, struct lade_error *err)
{
    const struct command_form *command = &commands[reading->out->command];
    size_t count = reading->out->operands.count;

    if (reading->out->command < COMMAND_RUN)
        return true;
    if (reading->is_given['e'] && !strchr(command->own_options, 'e'))
        return error_set(err, ERROR_REFUSED, "%s takes no -e", command->name);
    for (const struct option *option = options; option->name; option++)
        if (reading->is_given[option->val] && !strchr(COMMON_OPTIONS, option->val) &&
            !strchr(command->own_options, option->val))
            return error_set(err, ERROR_REFUSED, "%s takes no --%s", command->name, option->name);
    if (reading->out->command == COMMAND_LOAD && !reading->out->into)
        return error_set(err, ERROR_REFUSED, "load needs --into DATABASE.TABLE");
    if (reading->out->command == COMMAND_LOAD && reading->out->keys.count && !reading->out->create)
        return error_set(err, ERROR_REFUSED, "--key is for a new table, and needs --create");
    if (reading->out->drop && reading->out->recopy)
        return error_set(err, ERROR_REFUSED, "--drop takes no --recopy");
    if (reading->out->dry_run && (reading->out->drop || reading->out->recopy))
        return error_set(err, ERROR_REFUSED, "--dry-run takes neither --drop nor --recopy");
    if (reading->is_given['3'] != reading->is_given['4'])
        return error_set(err, ERROR_REFUSED, "--tls-cert and --tls-key need each other");
    if (reading->is_given['3'] && !reading->out->http && !reading->out->mysql)
        return error_set(err, ERROR_REFUSED, "--tls-cert needs --http or --mysql");
    return (count >= command->least && count <= command->most) ||
           error_set(err, ERROR_REFUSED, "%s %s %s", command->name,
                     count < command->least ? "needs" : "takes", command->operands);
}

static bool choose_command(const struct reading *reading, struct lade_error *err)
{
    struct names known = { 0 };
    const char *name = reading->wants_help      ? "help"
                       : reading->wants_version ? "version"
                                                : reading->command;

    if (!name)
        return error_set(err, ERROR_REFUSED, "no command was given");
    for (size_t i = 0; i < COUNT(commands); i++)
        *LIST_PUSH(reading->arena, &known) = commands[i].name;
    size_t command = names_find(&known, name);

    if (command == NOT_FOUND) {
        error_set(err, ERROR_REFUSED, "unknown command \"%s\"", name);
        if (text_ends_with(text_of(name), TEXT(".sql")))
            return error_hint(err, "Did you mean \"lade run %s\"?", name);
        return error_suggest_among(err, name, &known);
    }
    reading->out->command = (enum command_name)command;
    return check_fit(reading, err);
}

bool arguments_parse(int argc, char **argv, struct arena *arena, struct arguments *out,
                     struct lade_error *err)
{
    struct reading reading = { .arena = arena, .out = out };

    *out = (struct arguments){ .threads = MIN(thread_count_processors(), MOST_DEFAULT_THREADS),
                               .most_connections = 256,
                               .idle_seconds = 600,
                               .most_body_bytes = INT64_C(10) << 30 };
    for (int at = optind, option; (option = getopt_long(argc, argv, "-:e:h", options, NULL)) != -1;
         at = optind)
        if (!read_option(&reading, option, argv[at], err))
            return false;
    while (optind < argc)
        add_operand(&reading, argv[optind++]);
    return choose_command(&reading, err);
}
