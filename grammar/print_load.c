/* The statements that lade writes for loads which come in other ways. */
#include "grammar/print.h"

static const char *const modes[] = {
    [LOAD_APPEND] = "APPEND", [LOAD_MERGE] = "MERGE", [LOAD_DELETE] = "DELETE"
};

struct clauses {
    struct buffer *out;
    const char *lead, *separator;
};

static struct buffer *start_clause(struct clauses *clauses, const char *words)
{
    buffer_printf(clauses->out, "%s%s", clauses->lead, words);
    clauses->lead = clauses->separator;
    return clauses->out;
}

void print_assignments(struct buffer *out, const struct ast_assignments *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        buffer_add_string(out, i ? ", " : "");
        print_name(out, assignments->items[i].name);
        if (assignments->items[i].value) {
            buffer_add_string(out, " = ");
            print_expression(out, assignments->items[i].value);
        }
    }
}

static void add_list(struct clauses *clauses, const char *words,
                     const struct ast_assignments *assignments)
{
    if (assignments->count) {
        print_assignments(start_clause(clauses, words), assignments);
        buffer_add_char(clauses->out, ')');
    }
}

static void add_condition(struct clauses *clauses, const char *words,
                          const struct ast_expr *condition)
{
    if (condition)
        print_expression(start_clause(clauses, words), condition);
}

static void add_string(struct clauses *clauses, const char *words, const char *string)
{
    if (string)
        print_string(start_clause(clauses, words), text_of(string));
}

static void add_properties(struct clauses *clauses, const char *words,
                           const struct properties *properties)
{
    if (properties->count)
        print_properties(start_clause(clauses, words), properties);
}

static void add_rules(struct clauses *clauses, const struct ast_data *data,
                      const char *before_columns)
{
    if (data->partitions.names.count)
        print_names(start_clause(clauses, data->partitions.temporary ? "TEMPORARY PARTITION "
                                                                     : "PARTITION "),
                    &data->partitions.names);
    if (data->column_separator.bytes)
        print_string(start_clause(clauses, "COLUMNS TERMINATED BY "), data->column_separator);
    add_string(clauses, "FORMAT AS ", data->format);
    add_string(clauses, "COMPRESS_TYPE AS ", data->compression);
    add_list(clauses, before_columns, &data->columns);
    add_condition(clauses, "PRECEDING FILTER ", data->preceding_filter);
    add_list(clauses, "SET (", &data->set);
    add_condition(clauses, "WHERE ", data->where);
    for (size_t i = 0; i < data->checks.count; i++)
        buffer_add_string(start_clause(clauses, "CHECK "), data->checks.items[i].shown);
    add_condition(clauses, "DELETE ON ", data->delete_on);
    if (data->order_by)
        print_name(start_clause(clauses, "ORDER BY "), data->order_by);
}

void print_load(struct buffer *out, const struct ast_load *load)
{
    const struct ast_data *data = load->data.items;
    struct clauses clauses = { out, " ", " " };

    buffer_add_string(out, "LOAD LABEL ");
    print_string(out, text_of(load->label.database));
    buffer_add_char(out, '.');
    /* Two hyphens at its start would start a comment. */
    if (text_starts_with(text_of(load->label.name), TEXT("--")))
        print_string(out, text_of(load->label.name));
    else
        buffer_add_string(out, load->label.name);
    buffer_printf(out, " (%s DATA INFILE (", modes[data->mode]);
    print_string(out, text_of(data->paths.items[0]));
    buffer_printf(out, ") %sINTO TABLE ", data->negative ? "NEGATIVE " : "");
    print_name(out, data->table.name);
    add_rules(&clauses, data, "(");
    add_properties(&clauses, "PROPERTIES ", &data->properties);
    buffer_add_char(out, ')');
    add_properties(&clauses, "PROPERTIES ", &load->properties);
    add_string(&clauses, "COMMENT ", load->comment);
}

void print_routine(struct buffer *out, const char *name, const struct ast_load *load)
{
    const struct ast_data *data = load->data.items;
    struct clauses clauses = { out, "\n", ",\n" };

    buffer_add_string(out, "CREATE ROUTINE LOAD ");
    print_name(out, name);
    buffer_add_string(out, " ON ");
    print_name(out, data->table.name);
    buffer_printf(out, "\nWITH %s", modes[data->mode]);
    add_rules(&clauses, data, "COLUMNS (");
    clauses.lead = clauses.separator = "\n";
    add_properties(&clauses, "PROPERTIES ", &load->properties);
    print_properties(start_clause(&clauses, "FROM KAFKA "), &load->storage.properties);
    add_string(&clauses, "COMMENT ", load->comment);
}

/* A URL may hold a password too. */
static void print_masked(struct buffer *out, const struct properties *properties,
                         struct arena *arena)
{
    struct properties masked = { 0 };

    properties_append(&masked, properties, arena);
    for (size_t i = 0; i < masked.count; i++)
        masked.items[i].value = mask_url(arena, masked.items[i].value);
    buffer_add_char(out, ' ');
    print_properties(out, &masked);
}

void print_mirror(struct buffer *out, const struct ast_mirror *mirror, struct arena *arena)
{
    buffer_add_string(out, "FROM ");
    print_word(out, mirror->type);
    print_masked(out, &mirror->source, arena);
    buffer_add_string(out, " TO DATABASE ");
    print_word(out, mirror->database.name);
    if (mirror->target.count)
        print_masked(out, &mirror->target, arena);
}
