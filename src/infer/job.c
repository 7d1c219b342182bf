#include "infer/job.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "catalog/label.h"
#include "formats/heading.h"
#include "grammar/print.h"

#define LINE_WIDTH 100

struct job {
    struct buffer *out;
    const struct inference *inference;
    const struct job_form *form;
    struct arena *arena;
};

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
        if (job->form->is_kept && string[0] == '$' && string[1] == '{')
            buffer_add_char(&escaped, '$');
        buffer_add_char(&escaped, *string);
    }
    print_string(job->out, buffer_text(&escaped));
    buffer_free(&escaped);
}

static void add_value(const struct job *job, const struct property *property)
{
    if (!job->form->is_kept || strcmp(property_shown(property), property->value) == 0) {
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

static void add_create(const struct job *job)
{
    size_t keys, count = job->inference->columns.count;
    const struct inferred_column **columns = order_columns(job, &keys);

    if (job->form->table.database) {
        add(job, "CREATE DATABASE IF NOT EXISTS ");
        print_word(job->out, job->form->table.database);
        add(job, ";\n");
    }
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
    add(job, keys ? ");\n\n" : ";\n\n");
}

/* Starts an item of a list, on a new line if this one is well filled. */
static void start_item(const struct job *job, bool is_first, const char *opening)
{
    struct text text = buffer_text(job->out);
    const char *line = memrchr(text.bytes, '\n', text.length);
    bool is_full = text.bytes + text.length - (line ? line : text.bytes) > LINE_WIDTH * 3 / 4;

    add(job, is_first ? opening : is_full ? ",\n     " : ", ");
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

        if (!column->name || strcasecmp(column->name, column->field) == 0)
            continue;
        start_item(job, renamed++ == 0, "\n    SET (");
        print_word(job->out, column->name);
        add(job, " = ");
        print_word(job->out, column->field);
    }
    add(job, renamed ? ")" : "");
}

static void add_storage(const struct job *job)
{
    const struct file_set *files = &job->inference->files;
    const struct properties *given = &job->inference->request->properties;
    struct properties own = { 0 };

    /* The resource's own stay in the home. */
    for (size_t i = 0; i < files->storage.count; i++)
        if (property_find(given, files->storage.items[i].key))
            *LIST_PUSH(job->arena, &own) = *property_find(given, files->storage.items[i].key);
    if (files->resource) {
        add(job, "\nWITH RESOURCE ");
        print_word(job->out, files->resource);
    }
    add_properties(job, files->resource ? "\n(" : "\nWITH BROKER (", &own);
}

static void add_load(const struct job *job)
{
    const struct inference *inference = job->inference;
    const struct file_set *files = &inference->files;

    add(job, "LOAD LABEL ");
    add_qualified(job, job->form->label);
    for (size_t i = 0; i < files->patterns.count; i++) {
        const char *pattern = files->patterns.items[i];

        start_item(job, i == 0, " (\n    DATA INFILE (");
        add_string(job, job->form->is_kept ? broker_shown_url(job->arena, pattern) : pattern);
    }
    add(job, ") INTO TABLE ");
    print_word(job->out, job->form->table.name);
    buffer_printf(job->out, "\n    FORMAT AS \"%s\"", files->format->name);
    add_fields(job);
    add_properties(job, "\n    PROPERTIES (", &files->request.properties);
    add(job, "\n)");
    add_storage(job);
    add_properties(job, "\nPROPERTIES (", &inference->load_properties);
    add(job, ";\n");
}

void job_write(struct buffer *out, const struct inference *inference, const struct job_form *form)
{
    const struct job job = { out, inference, form, inference->planner->arena };

    add_findings(&job);
    if (!inference->table)
        add_create(&job);
    add_load(&job);
}
