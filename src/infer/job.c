#include "infer/job.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/utf8.h"
#include "catalog/label.h"
#include "formats/heading.h"
#include "grammar/print.h"
#include "infer/misfits.h"

#define LINE_WIDTH 100

enum secrets {
    SECRETS_FROM_ENVIRONMENT, /* in a script to keep, which is parsed with variables */
    SECRETS_WRITTEN,          /* in a statement's `expanded` */
    SECRETS_MASKED,           /* in a statement's `shown` */
};

struct job {
    struct buffer *out;
    const struct inference *inference;
    const struct job_form *form;
    struct arena *arena;
    enum secrets secrets;
};

static const char *property_or_empty(const struct inference *inference, const char *key)
{
    const char *value = property_string(&inference->files.request.properties, key);

    return value ? value : "";
}

const char *job_label(const struct inference *inference, const char *table)
{
    struct arena *arena = inference->planner->arena;
    struct buffer identity = { 0 };

    for (size_t i = 0; i < inference->list->count; i++) {
        const struct file_entry *file = &inference->list->items[i].entry;

        buffer_printf(&identity, "%s %" PRIu64 " %s\n", file->url, file->size,
                      file->version ? file->version : "");
    }
    for (size_t i = 0; i < inference->files.patterns.count; i++) {
        const char *members;

        file_pattern_split(arena, inference->files.patterns.items[i], &members);
        buffer_add_string(&identity, members ? members : "");
    }
    buffer_add_string(&identity, property_or_empty(inference, "sheet"));
    buffer_add_string(&identity, property_or_empty(inference, "range"));

    const char *hash = label_hash(arena, buffer_string(&identity));

    buffer_free(&identity);
    return label_join(arena, table, hash);
}

const char *job_table_name(const struct inference *inference)
{
    const char *url = inference->list->items[0].entry.url, *slash = strrchr(url, '/');
    const char *name = slash ? slash + 1 : url;
    struct arena *arena = inference->planner->arena;
    const char *key = heading_key(arena, (struct text){ name, strcspn(name, ".?") });
    char *word = arena_copy(arena, key, strlen(key) + 1);

    for (char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !(*at & 0x80))
            *at = '_';
    return *word ? word : "t";
}

static void add(const struct job *job, const char *sql)
{
    buffer_add_string(job->out, sql);
}

/* Whatever the text holds, it ends with its line. */
static void add_comment(const struct job *job, const char *text)
{
    add(job, "-- ");
    for (; *text; text++)
        buffer_add_char(job->out, (unsigned char)*text < ' ' ? ' ' : *text);
    add(job, "\n");
}

static void add_string(const struct job *job, const char *string)
{
    struct buffer escaped = { 0 };

    for (; *string; string++) {
        if (job->secrets == SECRETS_FROM_ENVIRONMENT && string[0] == '$' && string[1] == '{')
            buffer_add_char(&escaped, '$');
        buffer_add_char(&escaped, *string);
    }
    print_string(job->out, buffer_text(&escaped));
    buffer_free(&escaped);
}

static void add_value(const struct job *job, const struct property *property)
{
    const char *shown = property_shown(property);

    if (job->secrets == SECRETS_MASKED) {
        add_string(job, mask_url(job->arena, shown));
        return;
    }
    if (job->secrets == SECRETS_WRITTEN || strcmp(shown, property->value) == 0) {
        add_string(job, property->value);
        return;
    }
    add(job, "\"${env:");
    for (const char *at = property->key; *at; at++)
        buffer_add_char(job->out,
                        isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_');
    add(job, "}\"");
}

/* One below the other. */
static void add_properties(const struct job *job, const char *opening,
                           const struct properties *properties)
{
    for (size_t i = 0; i < properties->count; i++) {
        if (i)
            buffer_printf(job->out, ",\n%*s", (int)strlen(opening) - 1, "");
        else
            add(job, opening);
        add_string(job, properties->items[i].key);
        add(job, " = ");
        add_value(job, &properties->items[i]);
    }
    add(job, properties->count ? ")" : "");
}

static void add_qualified(const struct job *job, const char *name)
{
    if (job->form->table.database) {
        print_word(job->out, job->form->table.database);
        add(job, ".");
    }
    print_word(job->out, name);
}

static void add_findings(const struct job *job)
{
    const struct inference *inference = job->inference;
    size_t files = inference->list->count;

    if (inference->feed)
        buffer_printf(job->out, "-- Inferred from %" PRIu64 " row%s in %zu file%s.\n",
                      inference->rows, plural(inference->rows), files, plural(files));
    for (size_t i = 0; i < inference->notes.count; i++)
        add_comment(job, arena_printf(job->arena, "Note: %s.", inference->notes.items[i]));
    for (size_t i = 0; i < inference->assumptions.count; i++)
        add_comment(job, arena_printf(job->arena, "Not decided: whether %s.",
                                      inference->assumptions.items[i]));
    if (inference->offered.count)
        add_comment(job, "If so, infer again with these properties:");
    for (size_t i = 0; i < inference->offered.count; i++)
        add_comment(job, arena_printf(job->arena, "  %s=%s", inference->offered.items[i].key,
                                      inference->offered.items[i].value));
    for (size_t i = 0; i < inference->questions.count; i++) {
        const struct lade_error *question = &inference->questions.items[i];

        add_comment(job, arena_printf(job->arena, "Not decided: %s.", question->cause));
        add_comment(job, arena_printf(job->arena, "  %s", question->hint));
    }
}

/* Keys come first, in the order in which they were named. */
static const struct inferred_column **order_columns(const struct job *job, size_t *key_count)
{
    const struct inference *inference = job->inference;
    const struct inferred_column *columns = inference->columns.items, **order;
    struct names keys = { 0 };
    size_t count = 0;

    order = ARENA_ARRAY(job->arena, const struct inferred_column *, inference->columns.count);
    for (size_t i = 0; i < inference->request->keys.count; i++) {
        const char *key = heading_key(job->arena, text_of(inference->request->keys.items[i]));

        if (names_find(&keys, key) == NOT_FOUND)
            *LIST_PUSH(job->arena, &keys) = key;
    }
    *key_count = count = keys.count;
    for (size_t i = 0; i < inference->columns.count; i++)
        order[columns[i].is_key ? names_find(&keys, columns[i].name) : count++] = &columns[i];
    return order;
}

static void add_create_database(const struct job *job)
{
    add(job, "CREATE DATABASE IF NOT EXISTS ");
    print_word(job->out, job->form->table.database);
}

static void add_create_table(const struct job *job)
{
    size_t keys, count = job->inference->columns.count;
    const struct inferred_column **columns = order_columns(job, &keys);

    add(job, "CREATE TABLE IF NOT EXISTS ");
    add_qualified(job, job->form->table.name);
    add(job, " (\n");
    for (size_t i = 0; i < count; i++) {
        add(job, "    ");
        print_word(job->out, columns[i]->name);
        add(job, " ");
        type_print(job->out, columns[i]->type);
        buffer_printf(job->out, "%s%s%s", i < keys ? " NOT NULL" : "", i + 1 < count ? "," : "",
                      columns[i]->note ? " " : "\n");
        if (columns[i]->note)
            add_comment(job, columns[i]->note);
    }
    add(job, ")");
    for (size_t i = 0; i < keys; i++) {
        add(job, i ? ", " : " UNIQUE KEY (");
        print_word(job->out, columns[i]->name);
    }
    add(job, keys ? ") COMMENT " : " COMMENT ");
    add_string(job, INFERRED_TABLE_COMMENT);
}

/* Starts an item of a list, on a new line if this one is well filled. */
static void start_item(const struct job *job, bool is_first, const char *opening)
{
    struct text text = buffer_text(job->out);
    const char *line = memrchr(text.bytes, '\n', text.length);
    bool is_full = text.bytes + text.length - (line ? line : text.bytes) > LINE_WIDTH * 3 / 4;

    add(job, is_first ? opening : is_full ? ",\n     " : ", ");
}

static bool is_renamed(const struct inferred_column *column)
{
    return column->name && strcasecmp(column->name, column->field) != 0;
}

static void add_fields(const struct job *job)
{
    const struct inference *inference = job->inference;
    size_t renamed = 0, in_files = inference->columns.count - inference->path_fields.count;

    for (size_t i = 0; i < inference->columns.count; i++) {
        start_item(job, i == 0 || i == in_files, i ? ")\n    COLUMNS FROM PATH AS (" : "\n    (");
        print_word(job->out, inference->columns.items[i].field);
    }
    add(job, ")");
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (!is_renamed(column))
            continue;
        start_item(job, renamed++ == 0, "\n    SET (");
        print_word(job->out, column->name);
        add(job, " = ");
        print_word(job->out, column->field);
    }
    add(job, renamed ? ")" : "");
}

/* Those that the user gave. The resource's own stay in the home. */
static struct properties storage_properties(const struct job *job)
{
    const struct file_set *files = &job->inference->files;
    const struct properties *given = &job->inference->request->properties;
    struct properties own = { 0 };

    for (size_t i = 0; i < files->storage.count; i++)
        if (property_find(given, files->storage.items[i].key))
            *LIST_PUSH(job->arena, &own) = *property_find(given, files->storage.items[i].key);
    return own;
}

static void add_storage(const struct job *job)
{
    const struct file_set *files = &job->inference->files;
    const struct properties own = storage_properties(job);

    if (files->resource) {
        add(job, "\nWITH RESOURCE ");
        print_word(job->out, files->resource);
    }
    add_properties(job, files->resource ? "\n(" : "\nWITH BROKER (", &own);
}

static void add_pattern(const struct job *job, const char *pattern)
{
    if (job->secrets == SECRETS_FROM_ENVIRONMENT)
        pattern = broker_shown_url(job->arena, pattern);
    else if (job->secrets == SECRETS_MASKED)
        pattern = mask_url(job->arena, pattern);
    add_string(job, pattern);
}

static void add_load(const struct job *job)
{
    const struct inference *inference = job->inference;
    const struct file_set *files = &inference->files;

    add(job, "LOAD LABEL ");
    add_qualified(job, job->form->label);
    for (size_t i = 0; i < files->patterns.count; i++) {
        start_item(job, i == 0, " (\n    DATA INFILE (");
        add_pattern(job, files->patterns.items[i]);
    }
    add(job, ") INTO TABLE ");
    print_word(job->out, job->form->table.name);
    buffer_printf(job->out, "\n    FORMAT AS \"%s\"", files->format->name);
    add_fields(job);
    add_properties(job, "\n    PROPERTIES (", &files->request.properties);
    add(job, "\n)");
    add_storage(job);
    add_properties(job, "\nPROPERTIES (", &inference->load_properties);
}

void job_write(struct buffer *out, const struct inference *inference, const struct job_form *form)
{
    const struct job job = { out, inference, form, inference->planner->arena,
                             SECRETS_FROM_ENVIRONMENT };

    add_findings(&job);
    if (!inference->table && form->table.database) {
        add_create_database(&job);
        add(&job, ";\n");
    }
    if (!inference->table) {
        add_create_table(&job);
        add(&job, ";\n\n");
    }
    add_load(&job);
    add(&job, ";\n");
}

static struct table_def *build_table(const struct job *job)
{
    struct table_def *table = ARENA_NEW(job->arena, struct table_def);
    size_t keys;
    const struct inferred_column **columns = order_columns(job, &keys);

    table->name = job->form->table.name;
    table->model = keys ? MODEL_UNIQUE : MODEL_DUPLICATE;
    table->model_written = keys > 0;
    table->comment = INFERRED_TABLE_COMMENT;
    for (size_t i = 0; i < job->inference->columns.count; i++)
        *LIST_PUSH(job->arena, &table->columns) =
            (struct column_def){ columns[i]->name, columns[i]->type, .not_null = i < keys };
    for (size_t i = 0; i < keys; i++)
        *LIST_PUSH(job->arena, &table->keys) = columns[i]->name;
    return table;
}

static void build_fields(const struct job *job, struct ast_data *data)
{
    const struct inference *inference = job->inference;
    size_t in_files = inference->columns.count - inference->path_fields.count;

    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];
        const struct ast_expr field = { .kind = AST_COLUMN, .name = column->field };

        /* COLUMNS FROM PATH needs a column list before it. */
        if (i < in_files || !in_files)
            LIST_PUSH(job->arena, &data->columns)->name = column->field;
        else
            *LIST_PUSH(job->arena, &data->path_columns) = column->field;
        if (is_renamed(column))
            *LIST_PUSH(job->arena, &data->set) =
                (struct ast_assignment){ column->name,
                                         .value = arena_copy(job->arena, &field, sizeof field) };
    }
}

static struct ast_load build_load(const struct job *job)
{
    const struct file_set *files = &job->inference->files;
    struct ast_load load = { .label = { job->form->table.database, .name = job->form->label },
                             .storage.properties = storage_properties(job),
                             .properties = job->inference->load_properties };
    struct ast_data *data = LIST_PUSH(job->arena, &load.data);

    *data = (struct ast_data){ .paths = files->patterns,
                               .table.name = job->form->table.name,
                               .format = files->format->name,
                               .properties = files->request.properties };
    build_fields(job, data);
    load.storage.name = files->resource;
    if (files->resource)
        load.storage.kind = STORAGE_RESOURCE;
    else if (load.storage.properties.count)
        load.storage.kind = STORAGE_BROKER;
    return load;
}

static struct text print_statement(struct job job, void (*print)(const struct job *),
                                   enum secrets secrets)
{
    struct buffer text = { 0 };

    job.out = &text;
    job.secrets = secrets;
    print(&job);
    return buffer_finish(&text, job.arena);
}

/* The text is for the history and the queue. */
static struct statement *add_statement(const struct job *job, struct script *script,
                                       enum statement_kind kind, void (*print)(const struct job *))
{
    struct statement *statement = LIST_PUSH(job->arena, script);

    statement->kind = kind;
    statement->expanded = print_statement(*job, print, SECRETS_WRITTEN);
    statement->shown = print_statement(*job, print, SECRETS_MASKED);
    return statement;
}

/* What no script may hold cannot be stored either, since lade could not read it back. */
static bool check_storable(const struct job *job, const struct script *script,
                           struct lade_error *err)
{
    const struct ast_name *table = &job->form->table;
    bool has_empty_name = !*table->name || (table->database && !*table->database);

    for (size_t i = 0; i < job->inference->columns.count; i++)
        has_empty_name |= !*job->inference->columns.items[i].field;
    if (has_empty_name)
        return error_set(err, ERROR_SYNTAX, "a name cannot be empty");
    for (size_t i = 0; i < script->count; i++) {
        if (!utf8_is_valid(script->items[i].expanded)) {
            error_set(err, ERROR_SYNTAX, "a path, name or property is not valid UTF-8");
            return error_hint(err, "Write it as UTF-8. A wildcard can match the rest of a path.");
        }
    }
    return true;
}

bool job_build(const struct inference *inference, const struct job_form *form, struct script *out,
               struct lade_error *err)
{
    const struct job job = { .inference = inference,
                             .form = form,
                             .arena = inference->planner->arena };
    struct statement *create;

    *out = (struct script){ 0 };
    if (!inference->table && form->table.database) {
        create = add_statement(&job, out, STATEMENT_CREATE_DATABASE, add_create_database);
        create->name.name = form->table.database;
        create->optional = true;
    }
    if (!inference->table) {
        create = add_statement(&job, out, STATEMENT_CREATE_TABLE, add_create_table);
        create->name = form->table;
        create->optional = true;
        create->table = build_table(&job);
    }

    struct statement *load = add_statement(&job, out, STATEMENT_LOAD, add_load);

    load->load = build_load(&job);
    load->alterations = misfits_mended_by_load(inference);
    return check_storable(&job, out, err);
}
