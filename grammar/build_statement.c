/* The lists and clauses of statements. */
#include "grammar/build.h"

#include <strings.h>

#include "base/limits.h"

void begin_clauses(struct parser *parser)
{
    parser->clauses.count = 0;
}

void once(struct parser *parser, const char *clause)
{
    const struct names seen = { parser->clauses.names, parser->clauses.count };

    if (names_find(&seen, clause) != NOT_FOUND)
        parser_fail_syntax(parser, parser->previous, "%s is given twice", clause);
    else if (seen.count < COUNT(parser->clauses.names))
        parser->clauses.names[parser->clauses.count++] = clause;
}

void limit_columns(struct parser *parser, size_t count)
{
    if (count > MAX_COLUMNS)
        parser_fail(parser, ERROR_LIMIT, parser->previous.at,
                    "there are more columns than the limit of %d", MAX_COLUMNS);
}

struct names names_add(struct parser *parser, struct names list, const char *name)
{
    *LIST_PUSH(parser->arena, &list) = name;
    return list;
}

struct properties properties_add(struct parser *parser, struct properties list, struct word key,
                                 struct word value)
{
    const struct property property = { key.string, value.string, key.at };

    *LIST_PUSH(parser->arena, &list) = property;
    note_template(parser, key.string, value);
    if (property_shown(&property) != property.value)
        note_secret(parser, value, text_of(property_shown(&property)));
    else
        note_url(parser, value);
    return list;
}

struct ast_assignments assignments_add(struct parser *parser, struct ast_assignments list,
                                       struct ast_assignment item)
{
    *LIST_PUSH(parser->arena, &list) = item;
    limit_columns(parser, list.count);
    return list;
}

/* Doris calls the catalog of its own tables "internal". In a grant, NULL stands for "*". */
const char *build_database_name(struct parser *parser, struct names parts, struct location at)
{
    const char *name = parts.items[parts.count - 1];

    if (parts.count > 2)
        parser_fail(parser, ERROR_SYNTAX, at,
                    "a name has at most a catalog and a database before it");
    if (parts.count != 2 || strcasecmp(parts.items[0], "internal") == 0)
        return name;
    return arena_printf(parser->arena, "%s.%s", parts.items[0], name ? name : "*");
}

struct ast_name build_table_name(struct parser *parser, struct names parts, struct location at)
{
    const char *name = parts.items[--parts.count];

    return (struct ast_name){ parts.count ? build_database_name(parser, parts, at) : NULL, name,
                              at };
}

struct statement *begin_statement(struct parser *parser, enum statement_kind kind,
                                  struct ast_name name, bool optional)
{
    parser->statement.kind = kind;
    parser->statement.name = name;
    parser->statement.optional = optional;
    return &parser->statement;
}

void begin_data(struct parser *parser, enum load_mode mode, struct names paths, struct location at)
{
    parser->data = LIST_PUSH(parser->arena, &parser->statement.load.data);
    *parser->data = (struct ast_data){ .at = at, .mode = mode, .paths = paths };
    begin_clauses(parser);
}

void add_data_properties(struct parser *parser, struct properties properties)
{
    properties_append(&parser->data->properties, &properties, parser->arena);
}

void set_storage(struct parser *parser, unsigned kind, const char *name,
                 struct properties properties, struct location at)
{
    parser->statement.load.storage = (struct ast_storage){ at, kind, name, properties };
}

void add_result(struct parser *parser, struct ast_select *select, struct ast_result result)
{
    /* It may name the column, and a subquery in it may hold a secret. */
    result.written = parser_rewrite(parser, result.written, REWRITE_MASK);
    *LIST_PUSH(parser->arena, &select->results) = result;
    limit_columns(parser, select->results.count);
}

void set_limit(struct ast_select *select, int64_t limit, int64_t offset)
{
    select->has_limit = true;
    select->limit = (uint64_t)limit;
    select->offset = (uint64_t)offset;
}

struct ast_from *new_from(struct parser *parser, struct ast_from from)
{
    return arena_copy(parser->arena, &from, sizeof from);
}

void add_join(struct parser *parser, struct ast_select *select, enum join_kind join,
              struct ast_from *from)
{
    bool has_condition = from->on || from->using_columns.count;

    if (!has_condition && join != JOIN_CROSS && join != JOIN_INNER)
        parser_fail_syntax(parser, parser->previous, "an outer join needs ON or USING");
    from->join = has_condition ? join : JOIN_CROSS;
    *LIST_PUSH(parser->arena, &select->from) = *from;
}

void name_parameters(struct parser *parser, struct names names)
{
    struct fields *parameters = &parser->statement.function.parameters;

    if (names.count != parameters->count) {
        parser_fail(parser, ERROR_REFUSED, parser->previous.at,
                    "the function has %zu parameter types but %zu names", parameters->count,
                    names.count);
        return;
    }
    for (size_t i = 0; i < names.count; i++)
        parameters->items[i].name = names.items[i];
}

const char *pattern_of_name(struct parser *parser, struct word name)
{
    struct buffer pattern = { 0 };

    buffer_add_escaped(&pattern, name.string, "%_\\");
    return buffer_finish(&pattern, parser->arena).bytes;
}

void set_variable(struct parser *parser, const char *name, const char *value, struct location at)
{
    *LIST_PUSH(parser->arena, &parser->statement.variables) =
        (struct ast_assignment){ name, build_leaf(parser, AST_STRING, text_of(value), at), at };
}

void set_granted_resource(struct parser *parser, struct word name)
{
    bool is_any = strcmp(name.string, "%") == 0 || strcmp(name.string, "*") == 0;

    parser->statement.account.is_resource = true;
    parser->statement.account.object =
        (struct ast_name){ NULL, is_any ? NULL : name.string, name.at };
}

void set_granted_level(struct parser *parser, struct names parts)
{
    struct ast_name *object = &parser->statement.account.object;

    if (parts.count == 3 && !parts.items[0])
        parts = (struct names){ parts.items + 1, 2 };
    if (parts.count == 1)
        parts = names_add(parser, parts, NULL);
    *object = build_table_name(parser, parts, parser->previous.at);
    if (object->name && !parts.items[parts.count - 2])
        parser_fail(parser, ERROR_REFUSED, object->at, "a table's rights need its database's name");
}
