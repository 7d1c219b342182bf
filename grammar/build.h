/* The actions of the grammar. Each one leaves something usable behind, even when it fails. */
#ifndef LADE_BUILD_H
#define LADE_BUILD_H
#include "grammar/parsing.h"

/* A value and where it was written. It lives in the arena, and a NUL follows it. */
struct word {
    const char *string;
    size_t length;
    struct location at;
    struct text written;
};

/* literals.c */
struct word read_name(struct parser *parser, struct token token);
/* Unescaped, with variables expanded. */
struct word read_text(struct parser *parser, struct token token);
/*
 * The text with x'...' for the raw bytes after each _binary, since a statement must be UTF-8. If it
 * has none, it is the text itself.
 */
struct text spell_raw_bytes(struct parser *parser, struct text sql);
/* As a VARBINARY prints. */
struct word read_bytes(struct parser *parser, struct token token);
/* As read_text(), where NUL is not allowed. */
struct word read_string(struct parser *parser, struct token token);
/* Gives the statement a template of the property, if its value reads the environment. */
void note_template(struct parser *parser, const char *key, struct word value);
struct word read_label(struct parser *parser, struct token token);
struct word read_verbatim(struct parser *parser, const char *prefix, struct token token);
int64_t read_integer(struct parser *parser, struct token token, const char *what, int64_t least,
                     int64_t most);
const char *lower_case(struct parser *parser, const char *string);

static inline struct text word_text(struct word word)
{
    return (struct text){ word.string, word.length };
}

/* rewrite.c: these are told of tokens in the order of the text. */
void note_expansion(struct parser *parser, struct text written, struct text value);
void note_secret(struct parser *parser, struct word secret, struct text shown);
void note_url(struct parser *parser, struct word url);

/* build_expr.c */
typedef const struct ast_expr *node;

node build_leaf(struct parser *parser, enum ast_kind kind, struct text text, struct location at);
/* A column, or a star if the last part is NULL. */
node build_reference(struct parser *parser, struct names parts, struct location at);
/* `right` is NULL after a prefix or before a suffix. */
node build_operator(struct parser *parser, struct token symbol, node left, node right);
/* `left` [NOT] `symbol` `rest`, as in IN and BETWEEN. */
node build_test(struct parser *parser, bool negated, struct token symbol, node left,
                struct ast_exprs rest);
node build_call(struct parser *parser, struct names parts, struct ast_exprs args, bool distinct,
                struct location at);
/* What follows "@@". */
node build_variable(struct parser *parser, struct names parts, struct location at);
node build_builtin(struct parser *parser, const char *name, struct ast_exprs args,
                   struct location at);
node build_cast(struct parser *parser, node value, const struct type *type, struct location at);
node build_case(struct parser *parser, node subject, struct ast_exprs branches, node otherwise,
                struct location at);
node build_interval(struct parser *parser, node amount, struct word unit, struct location at);
struct ast_exprs exprs_add(struct parser *parser, struct ast_exprs list, node item);
/* A list of one, or of two. */
struct ast_exprs exprs_of(struct parser *parser, node first, node second);

/* build_subquery.c: each is called once the last token of what it builds has been read. */
/* `open` is its parenthesis. */
node build_subquery(struct parser *parser, enum ast_kind kind, struct token open,
                    const struct ast_select *select);
/* `left` [NOT] IN (`items`), where one item that is a subquery stands for all its rows. */
node build_in(struct parser *parser, bool negated, struct token symbol, node left,
              struct ast_exprs items);
/* The condition that follows CHECK or ASSERT. */
struct ast_assertion build_assertion(struct parser *parser, struct token keyword, node condition);

/* build_type.c */
struct nested_type {
    const struct type *type;
    unsigned depth;
};

struct nested_fields {
    struct fields fields;
    unsigned depth;
};

/* A parameter that was left out has the kind TK_FINISH. */
const struct type *build_scalar_type(struct parser *parser, struct word name, struct token first,
                                     struct token second);
struct nested_type build_nested_type(struct parser *parser, struct word name,
                                     struct nested_fields members);
/* With as many digits as the text has after its point. */
const struct type *timestamp_literal_type(struct text literal);
struct nested_fields members_add(struct parser *parser, struct nested_fields members,
                                 const char *name, struct nested_type type);

/* build_table.c */
void begin_table(struct parser *parser, struct ast_name name, bool optional);
void begin_column(struct parser *parser, struct word name, const struct type *type);
void set_merge_rule(struct parser *parser, struct token rule);
void set_default(struct parser *parser, enum default_kind kind, struct text text, int scale);
void set_generated(struct parser *parser, node value);
void add_column(struct parser *parser);
void add_untyped_columns(struct parser *parser, struct names names);
void set_keys(struct parser *parser, struct token model, struct names keys);
/* `kind` is RANGE, LIST or neither. */
void set_partitioning(struct parser *parser, bool automatic, int kind, struct ast_exprs keys,
                      struct partition_defs partitions);
struct bounds bounds_of(struct parser *parser, struct bound only);
struct partition_def *new_partition(struct parser *parser, struct bounds lower,
                                    struct bounds upper);
/* The new last one, which is a copy of parser->column if it is about a column. */
struct ast_alteration *add_alteration(struct parser *parser, unsigned kind, struct location at);

/* build_statement.c */
/* Fails on the second clause of one name since begin_clauses(). */
void once(struct parser *parser, const char *clause);
void begin_clauses(struct parser *parser);
/* Fails if that is more columns than a table may have. */
void limit_columns(struct parser *parser, size_t count);
struct names names_add(struct parser *parser, struct names list, const char *name);
struct properties properties_add(struct parser *parser, struct properties list, struct word key,
                                 struct word value);
struct ast_assignments assignments_add(struct parser *parser, struct ast_assignments list,
                                       struct ast_assignment item);
/* Of [catalog.]database. */
const char *build_database_name(struct parser *parser, struct names parts, struct location at);
/* The SQL of EXECUTE_STMT. */
void note_native_sql(struct parser *parser, struct word sql);
struct ast_name build_table_name(struct parser *parser, struct names parts, struct location at);
/* Gives the statement its kind and name, and returns it. */
struct statement *begin_statement(struct parser *parser, enum statement_kind kind,
                                  struct ast_name name, bool optional);
void begin_data(struct parser *parser, enum load_mode mode, struct names paths, struct location at);
void add_data_properties(struct parser *parser, struct properties properties);
void set_storage(struct parser *parser, unsigned kind, const char *name,
                 struct properties properties, struct location at);
void add_result(struct parser *parser, struct ast_select *select, struct ast_result result);
void set_limit(struct ast_select *select, int64_t limit, int64_t offset);
struct ast_from *new_from(struct parser *parser, struct ast_from from);
void add_join(struct parser *parser, struct ast_select *select, enum join_kind join,
              struct ast_from *from);
void name_parameters(struct parser *parser, struct names names);
void set_variable(struct parser *parser, const char *name, const char *value, struct location at);
void set_granted_resource(struct parser *parser, struct word name);
/* [[catalog.]database.]table or one database, where NULL is "*". */
void set_granted_level(struct parser *parser, struct names parts);
/* The LIKE pattern that matches only this. */
const char *pattern_of_name(struct parser *parser, struct word name);

/* build_query.c: each returns the query that it was given, or a new one around that. */
struct ast_select *add_operand(struct parser *parser, struct ast_select *left, struct token symbol,
                               bool all, const struct ast_select *right);
struct ast_select *begin_order(struct parser *parser, struct ast_select *query,
                               struct ast_order first);
struct ast_select *add_limit(struct parser *parser, struct ast_select *query, int64_t limit,
                             int64_t offset);
struct ast_select *add_with(struct parser *parser, struct ast_with with, struct ast_select *query);

/* rows.c */
void begin_rows(struct parser *parser);
void add_row(struct parser *parser, struct ast_exprs cells);
void end_rows(struct parser *parser);

/* build_jobs.c */
struct limit {
    bool is_set;
    uint64_t count, offset;
};

/* The condition, which may be NULL, is put in the terms of a SELECT from loads(). */
struct ast_select *loads_where(struct parser *parser, node condition);
struct ast_select *loads_of_url(struct parser *parser, struct word url);
void choose_loads(struct parser *parser, enum statement_kind kind, struct ast_select *select,
                  struct limit limit);
/* Makes the statement so far the next step of a job. `first` is the step's first token. */
void finish_step(struct parser *parser, struct token first);
/* Once the whole body is read. `first` is its first token. */
void finish_body(struct parser *parser, struct token first);
#endif
