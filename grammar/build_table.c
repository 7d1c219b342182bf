/* CREATE and ALTER TABLE as written. Their rules are checked in src/plan/table. */
#include "grammar/build.h"

#include "grammar/print.h"

void begin_table(struct parser *parser, struct ast_name name, bool optional)
{
    struct table_def *table = ARENA_NEW(parser->arena, struct table_def);

    table->name = name.name;
    table->at = name.at;
    begin_statement(parser, STATEMENT_CREATE_TABLE, name, optional)->table = table;
    begin_clauses(parser);
}

void begin_column(struct parser *parser, struct word name, const struct type *type)
{
    parser->column = (struct column_def){ .name = name.string, .type = type, .at = name.at };
    begin_clauses(parser);
}

void set_merge_rule(struct parser *parser, struct token rule)
{
    once(parser, "an aggregation");
    for (enum merge_rule merge = MERGE_REPLACE; merge <= MERGE_MAX; merge++)
        if (text_is(rule.text, merge_rule_name(merge)))
            parser->column.merge = merge;
}

void set_default(struct parser *parser, enum default_kind kind, struct text text, int scale)
{
    once(parser, "DEFAULT");
    parser->column.default_kind = kind;
    parser->column.default_text = text;
    parser->column.default_scale = scale;
}

void set_generated(struct parser *parser, node value)
{
    struct buffer sql = { 0 };

    once(parser, "AS");
    print_expression(&sql, value);
    parser->column.generated = buffer_finish(&sql, parser->arena).bytes;
}

void add_column(struct parser *parser)
{
    struct column_defs *columns = &parser->statement.table->columns;

    *LIST_PUSH(parser->arena, columns) = parser->column;
    limit_columns(parser, columns->count);
}

void add_untyped_columns(struct parser *parser, struct names names)
{
    for (size_t i = 0; i < names.count && !parser->failed; i++) {
        begin_column(parser, (struct word){ names.items[i], .at = parser->statement.name.at },
                     NULL);
        add_column(parser);
    }
}

void set_keys(struct parser *parser, struct token model, struct names keys)
{
    struct table_def *table = parser->statement.table;

    once(parser, "KEY");
    table->model = model.kind == TK_UNIQUE      ? MODEL_UNIQUE
                   : model.kind == TK_AGGREGATE ? MODEL_AGGREGATE
                                                : MODEL_DUPLICATE;
    table->model_written = true;
    table->keys = keys;
}

static bool is_truncation(node key)
{
    return key->kind == AST_CALL && strcmp(key->name, "date_trunc") == 0 && key->args.count == 2 &&
           key->args.items[1]->kind == AST_STRING;
}

void set_partitioning(struct parser *parser, bool automatic, int kind, struct ast_exprs keys,
                      struct partition_defs partitions)
{
    struct partitioning *partitioning = &parser->statement.table->partitioning;

    once(parser, "PARTITION BY");
    for (size_t i = 0; i < keys.count; i++) {
        node key = keys.items[i];

        if (keys.count == 1 && is_truncation(key)) {
            partitioning->truncated_to = lower_case(parser, key->args.items[1]->text.bytes);
            key = key->args.items[0];
        }
        if (key->kind == AST_COLUMN && !key->table)
            *LIST_PUSH(parser->arena, &partitioning->columns) = key->name;
        else
            parser_fail(parser, ERROR_REFUSED, key->at,
                        "a table is partitioned by columns, or by date_trunc(column, unit)");
    }
    if (kind == PARTITION_NONE) {
        bool lists = partitions.count ? partitions.items[0].values.count > 0
                                      : automatic && !partitioning->truncated_to;

        kind = lists ? PARTITION_LIST : PARTITION_RANGE;
    }
    partitioning->kind = kind == PARTITION_LIST ? PARTITION_LIST : PARTITION_RANGE;
    partitioning->automatic = automatic;
    partitioning->partitions = partitions;
}

struct bounds bounds_of(struct parser *parser, struct bound only)
{
    return (struct bounds){ arena_copy(parser->arena, &only, sizeof only), 1 };
}

struct partition_def *new_partition(struct parser *parser, struct bounds lower, struct bounds upper)
{
    struct partition_def *partition = ARENA_NEW(parser->arena, struct partition_def);

    partition->lower = lower;
    partition->upper = upper;
    return partition;
}

struct ast_alteration *add_alteration(struct parser *parser, unsigned kind, struct location at)
{
    struct ast_alteration *alteration = LIST_PUSH(parser->arena, &parser->statement.alterations);

    alteration->kind = kind;
    alteration->at = at;
    if (kind == ALTER_ADD_COLUMN || kind == ALTER_MODIFY_COLUMN)
        alteration->column = parser->column;
    return alteration;
}
