/*
 * One statement. Nodes die with the arena, so no rule needs a destructor. Clauses that have an
 * order in Doris come in any order here, wherever that is not ambiguous.
 */
%name engine
%token_prefix TK_
%token_type { struct token }
%default_type { struct word }
%extra_context { struct parser *ps }
%start_symbol input

/* Room for MAX_NESTING levels of the longest rule, so that the stated limit is met first. */
%stack_size 8000
%stack_overflow { parser_fail_nesting(ps, ps->next.at); }

%include {
#undef NDEBUG /* which would leave out the names of tokens */
#include "grammar/build.h"

#include "base/memory.h"

#define YYNOERRORRECOVERY
#define NO_TOKEN ((struct token){ 0 })
#define NO_NAMES ((struct names){ 0 })
#define NO_EXPRS ((struct ast_exprs){ 0 })
#define NO_BOUNDS ((struct bounds){ 0 })
#define NO_PROPERTIES ((struct properties){ 0 })
#define STATEMENT (&ps->statement)
#define TABLE_DEF (ps->statement.table)

struct path {
    struct names parts;
    struct location at;
};

/* For Lemon's template. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
}

/* In the order in which a syntax error offers them. */
%token ID CLAUSE_WORD LABEL_TEXT STRING INTEGER NUMBER ILLEGAL UNCLOSED ONLY_EXPRESSION ONLY_TYPE
    COMMA LP RP LBRACKET RBRACKET LBRACE RBRACE DOT COLON AT_AT EQ LT GT COMPARISON
    PLUS DASH STAR SLASH PERCENT CARET AMPERSAND BAR TILDE BANG AMPERSANDS BARS.

/*
 * The keywords, in three groups. Those of the first are reserved. Any other is a name wherever it
 * does not work as a keyword: parser.c decides, since %fallback would also rename a keyword that
 * merely waits for a default reduction.
 */
%token AND AS BETWEEN BY CASE CREATE DISTINCT ELSE FALSE FROM GROUP HAVING IN INTO IS JOIN NOT NULL
    ON OR ORDER SELECT SET TABLE THEN TRUE UNION WHEN WHERE WITH.
/* These are never an alias without AS, or `a NATURAL JOIN b` would be read as a plain join. */
%token ANTI ASOF COLLATE CROSS DIV ESCAPE EXCEPT FULL INNER INTERSECT LATERAL LEFT LIKE LIMIT MINUS
    MOD NATURAL OUTER OVER PARTITION PARTITIONS QUALIFY REGEXP RIGHT RLIKE SEMI TABLESAMPLE
    TEMPORARY USING XOR.
%token ADD.

input ::= statement.
input ::= ONLY_EXPRESSION expr(E). { ps->expression = E; }
input ::= ONLY_TYPE type(T).       { ps->type = T.type; }

/* Names and literals */

name(A) ::= ID|CLAUSE_WORD(T). { A = read_name(ps, T); }
text(A) ::= STRING(T).         { A = read_text(ps, T); }
string(A) ::= STRING(T).       { A = read_string(ps, T); }
word(A) ::= name(A).
word(A) ::= string(A).
number(A) ::= INTEGER|NUMBER(T).      { A = read_verbatim(ps, "", T); }
number(A) ::= DASH INTEGER|NUMBER(T). { A = read_verbatim(ps, "-", T); }

%type path { struct path }
path(A) ::= name(N).             { A = (struct path){ names_add(ps, NO_NAMES, N.string), N.at }; }
path(A) ::= path(A) DOT name(N). { A.parts = names_add(ps, A.parts, N.string); }

%type table_name { struct ast_name }
%type lone_name { struct ast_name }
table_name(A) ::= path(P). { A = build_table_name(ps, P.parts, P.at); }
lone_name(A) ::= word(N).  { A = (struct ast_name){ .name = N.string, .at = N.at }; }

%type names { struct names }
%type name_list { struct names }
%type string_list { struct names }
names(A) ::= LP name_list(L) RP.                   { A = L; }
name_list(A) ::= name(N).                          { A = names_add(ps, NO_NAMES, N.string); }
name_list(A) ::= name_list(A) COMMA name(N).       { A = names_add(ps, A, N.string); }
string_list(A) ::= string(S).                      { A = names_add(ps, NO_NAMES, S.string); }
string_list(A) ::= string_list(A) COMMA string(S). { A = names_add(ps, A, S.string); }

%type pairs { struct properties }
%type pairs_opt { struct properties }
%type pair_list { struct properties }
%type properties_opt { struct properties }
pairs(A) ::= LP RP.                        { A = NO_PROPERTIES; }
pairs(A) ::= LP pair_list(L) comma_opt RP. { A = L; }
pair_list(A) ::= word(K) EQ setting(V).    { A = properties_add(ps, NO_PROPERTIES, K, V); }
pair_list(A) ::= pair_list(A) COMMA word(K) EQ setting(V). { A = properties_add(ps, A, K, V); }
setting(A) ::= word(A).
setting(A) ::= number(A).
setting(A) ::= TRUE|FALSE(T).              { A = read_verbatim(ps, "", T); }
pairs_opt(A) ::= .                         { A = NO_PROPERTIES; }
pairs_opt(A) ::= pairs(A).
properties_opt(A) ::= .                    { A = NO_PROPERTIES; }
properties_opt(A) ::= PROPERTIES pairs(P). { A = P; }

%type comment_opt { const char * }
%type if_exists { bool }
%type if_not_exists { bool }
comment_opt(A) ::= .                  { A = NULL; }
comment_opt(A) ::= COMMENT string(S). { A = S.string; }
if_exists(A) ::= .                    { A = false; }
if_exists(A) ::= IF EXISTS.           { A = true; }
if_not_exists(A) ::= .                { A = false; }
if_not_exists(A) ::= IF NOT EXISTS.   { A = true; }
comma_opt ::= .
comma_opt ::= COMMA.
/* There is no recycle bin to bypass. */
force_opt ::= .
force_opt ::= FORCE.

%type partitions { struct ast_partitions }
%type partitions_opt { struct ast_partitions }
%type partition_names { struct names }
partitions(A) ::= partition_names(N).           { A = (struct ast_partitions){ .names = N }; }
partitions(A) ::= TEMPORARY partition_names(N). { A = (struct ast_partitions){ N, true, false }; }
partition_word ::= PARTITION|PARTITIONS.
partition_names(A) ::= partition_word names(N). { A = N; }
partition_names(A) ::= partition_word name(N).  { A = names_add(ps, NO_NAMES, N.string); }
partitions_opt(A) ::= .                         { A = (struct ast_partitions){ 0 }; }
partitions_opt(A) ::= partitions(A).

/* Types. Their names are no keywords. */

%type type { struct nested_type }
%type scalar_type { const struct type * }
%type cast_type { const struct type * }
%type members { struct nested_fields }
%type member_name { const char * }
type(A) ::= scalar_type(T).           { A = (struct nested_type){ T, 0 }; }
type(A) ::= name(N) LT members(M) GT. { A = build_nested_type(ps, N, M); }
scalar_type(A) ::= name(N).                  { A = build_scalar_type(ps, N, NO_TOKEN, NO_TOKEN); }
scalar_type(A) ::= name(N) LP STAR(P) RP.    { A = build_scalar_type(ps, N, P, NO_TOKEN); }
scalar_type(A) ::= name(N) LP INTEGER(P) RP. { A = build_scalar_type(ps, N, P, NO_TOKEN); }
scalar_type(A) ::= name(N) LP INTEGER(P) COMMA INTEGER(S) RP. { A = build_scalar_type(ps, N, P, S); }
members(A) ::= type(T). { A = members_add(ps, (struct nested_fields){ 0 }, NULL, T); }
members(A) ::= member_name(N) type(T) comment_opt. {
    A = members_add(ps, (struct nested_fields){ 0 }, N, T);
}
members(A) ::= members(A) COMMA type(T).                            { A = members_add(ps, A, NULL, T); }
members(A) ::= members(A) COMMA member_name(N) type(T) comment_opt. { A = members_add(ps, A, N, T); }
member_name(A) ::= name(N) COLON. { A = N.string; }

/* A cast to a bare CHAR means any text, not one byte. */
cast_type(A) ::= type(T).              { A = T.type; }
cast_type(A) ::= CHAR.                 { A = type_of(TYPE_VARCHAR); }
cast_type(A) ::= SIGNED integer_opt.   { A = type_of(TYPE_BIGINT); }
cast_type(A) ::= UNSIGNED integer_opt. { A = type_of(TYPE_LARGEINT); }
integer_opt ::= .
integer_opt ::= scalar_type(T). {
    if (!type_is_integer(T))
        parser_fail_syntax(ps, ps->previous, "only an integer is SIGNED or UNSIGNED");
}

/* Expressions: logic on tests on values. The three levels keep the AND of BETWEEN apart. */

%left BARS.
%left OR.
%left XOR.
%left AND AMPERSANDS.
%right NOT.
%left BAR.
%left AMPERSAND.
%left PLUS DASH.
%left STAR SLASH PERCENT DIV MOD.
%left CARET.
%right TILDE BANG.
%left LBRACKET.

%type expr { node }
expr(A) ::= test(A).
expr(A) ::= expr(A) BARS(O) expr(R).           { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) OR(O) expr(R).             { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) XOR(O) expr(R).            { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) AND|AMPERSANDS(O) expr(R). { A = build_operator(ps, O, A, R); }
expr(A) ::= NOT(O) expr(E).                    { A = build_operator(ps, O, E, NULL); }

%type test { node }
%type not_opt { bool }
test(A) ::= value(A).
test(A) ::= test(A) EQ|LT|GT|COMPARISON(O) value(R). { A = build_operator(ps, O, A, R); }
test(A) ::= test(A) IS not_opt(N) NULL|TRUE|FALSE(O). { A = build_test(ps, N, O, A, NO_EXPRS); }
test(A) ::= test(A) not_opt(N) IN(O) LP expr_list(L) RP. { A = build_test(ps, N, O, A, L); }
test(A) ::= test(A) not_opt(N) LIKE|REGEXP|RLIKE(O) value(R). {
    A = build_test(ps, N, O, A, exprs_of(ps, R, NULL));
}
test(A) ::= test(A) not_opt(N) BETWEEN(O) value(L) AND value(H). {
    A = build_test(ps, N, O, A, exprs_of(ps, L, H));
}
not_opt(A) ::= .    { A = false; }
not_opt(A) ::= NOT. { A = true; }

%type value { node }
value(A) ::= value(A) BAR(O) value(R).                        { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) AMPERSAND(O) value(R).                  { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) PLUS|DASH(O) value(R).                  { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) STAR|SLASH|PERCENT|DIV|MOD(O) value(R). { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) CARET(O) value(R).                      { A = build_operator(ps, O, A, R); }
value(A) ::= TILDE|BANG|DASH(O) value(E). [TILDE]             { A = build_operator(ps, O, E, NULL); }
value(A) ::= PLUS value(E). [TILDE]                           { A = E; }
value(A) ::= value(A) LBRACKET(O) expr(I) RBRACKET. {
    A = build_builtin(ps, "element_at", exprs_of(ps, A, I), O.at);
}
value(A) ::= LP expr(E) RP.     { A = E; }
value(A) ::= NULL(T).           { A = build_leaf(ps, AST_NULL, TEXT(""), T.at); }
value(A) ::= TRUE(T).           { A = build_leaf(ps, AST_BOOLEAN, TEXT("1"), T.at); }
value(A) ::= FALSE(T).          { A = build_leaf(ps, AST_BOOLEAN, TEXT("0"), T.at); }
value(A) ::= INTEGER|NUMBER(T). { A = build_leaf(ps, AST_NUMBER, arena_text(ps->arena, T.text), T.at); }
value(A) ::= quoted(A).
value(A) ::= DATE(T) quoted(S).      { A = build_cast(ps, S, type_of(TYPE_DATE), T.at); }
value(A) ::= TIMESTAMP(T) quoted(S). { A = build_cast(ps, S, timestamp_literal_type(S->text), T.at); }
value(A) ::= path(P).                { A = build_reference(ps, P.parts, P.at); }
value(A) ::= call(A).
value(A) ::= CURRENT_DATE(T).        { A = build_builtin(ps, "current_date", NO_EXPRS, T.at); }
value(A) ::= CURRENT_TIMESTAMP(T).   { A = build_builtin(ps, "current_timestamp", NO_EXPRS, T.at); }
value(A) ::= LBRACKET(T) expr_list_opt(L) RBRACKET. { A = build_builtin(ps, "array", L, T.at); }
value(A) ::= LBRACE(T) entries_opt(L) RBRACE.       { A = build_builtin(ps, "map", L, T.at); }
value(A) ::= CAST(T) LP expr(E) AS cast_type(Y) RP.       { A = build_cast(ps, E, Y, T.at); }
value(A) ::= CONVERT(T) LP expr(E) COMMA cast_type(Y) RP. { A = build_cast(ps, E, Y, T.at); }
value(A) ::= INTERVAL(T) value(N) name(U).                { A = build_interval(ps, N, U, T.at); }
value(A) ::= EXTRACT(T) LP name(U) FROM expr(E) RP. {
    A = build_builtin(ps, lower_case(ps, U.string), exprs_of(ps, E, NULL), T.at);
}
value(A) ::= CASE(T) expr_opt(S) branches(B) else_opt(E) END. { A = build_case(ps, S, B, E, T.at); }

%type quoted { node }
%type call { node }
%type star { node }
quoted(A) ::= text(S). { A = build_leaf(ps, AST_STRING, word_text(S), S.at); }
call(A) ::= path(P) LP expr_list_opt(L) RP.      { A = build_call(ps, P.parts, L, false, P.at); }
call(A) ::= path(P) LP DISTINCT expr_list(L) RP. { A = build_call(ps, P.parts, L, true, P.at); }
call(A) ::= path(P) LP star(S) RP. { A = build_call(ps, P.parts, exprs_of(ps, S, NULL), false, P.at); }
star(A) ::= STAR(T).          { A = build_reference(ps, names_add(ps, NO_NAMES, NULL), T.at); }
star(A) ::= path(P) DOT STAR. { A = build_reference(ps, names_add(ps, P.parts, NULL), P.at); }

%type expr_opt { node }
%type else_opt { node }
%type branches { struct ast_exprs }
expr_opt(A) ::= .             { A = NULL; }
expr_opt(A) ::= expr(A).
else_opt(A) ::= .             { A = NULL; }
else_opt(A) ::= ELSE expr(E). { A = E; }
branches(A) ::= WHEN expr(W) THEN expr(T).             { A = exprs_of(ps, W, T); }
branches(A) ::= branches(A) WHEN expr(W) THEN expr(T). { A = exprs_add(ps, exprs_add(ps, A, W), T); }

%type expr_list { struct ast_exprs }
%type expr_list_opt { struct ast_exprs }
%type entries { struct ast_exprs }
%type entries_opt { struct ast_exprs }
expr_list(A) ::= expr(E).                    { A = exprs_of(ps, E, NULL); }
expr_list(A) ::= expr_list(A) COMMA expr(E). { A = exprs_add(ps, A, E); }
expr_list_opt(A) ::= .                       { A = NO_EXPRS; }
expr_list_opt(A) ::= expr_list(A).
entries(A) ::= expr(K) COLON expr(V).                  { A = exprs_of(ps, K, V); }
entries(A) ::= entries(A) COMMA expr(K) COLON expr(V). { A = exprs_add(ps, exprs_add(ps, A, K), V); }
entries_opt(A) ::= .                                   { A = NO_EXPRS; }
entries_opt(A) ::= entries(A).

/* LOAD LABEL and LOAD DATA */

statement ::= explainable.
statement ::= EXPLAIN explainable. { STATEMENT->explain = true; }

explainable ::= LOAD LABEL label(L) LP data_list RP storage_opt properties_opt(P) comment_opt(C). {
    STATEMENT->kind = STATEMENT_LOAD;
    STATEMENT->load.label = L;
    STATEMENT->load.properties = P;
    STATEMENT->load.comment = C;
}

%type label { struct ast_name }
label_text(A) ::= LABEL_TEXT(T).              { A = read_label(ps, T); }
label(A) ::= label_text(L).                   { A = (struct ast_name){ NULL, L.string, L.at }; }
label(A) ::= label_text(D) DOT label_text(L). { A = (struct ast_name){ D.string, L.string, D.at }; }

data_list ::= data.
data_list ::= data_list COMMA data.
data ::= data_files negative_opt data_table layout_clauses row_clauses.
data_files ::= load_mode(M) DATA(T) INFILE LP string_list(P) RP. { begin_data(ps, M, P, T.at); }
data_table ::= INTO TABLE table_name(N). { ps->data->table = N; }
negative_opt ::= .
negative_opt ::= NEGATIVE. { ps->data->negative = true; }

%type load_mode { enum load_mode }
load_mode(A) ::= .                { A = LOAD_APPEND; }
load_mode(A) ::= with_opt APPEND. { A = LOAD_APPEND; }
load_mode(A) ::= with_opt MERGE.  { A = LOAD_MERGE; }
load_mode(A) ::= with_opt DELETE. { A = LOAD_DELETE; }
with_opt ::= .
with_opt ::= WITH.

layout_clauses ::= .
layout_clauses ::= layout_clauses layout_clause.
layout_clause ::= partitions(P). { once(ps, "PARTITION"); ps->data->partitions = P; }
layout_clause ::= COLUMNS TERMINATED BY text(S). {
    once(ps, "COLUMNS TERMINATED BY");
    ps->data->column_separator = word_text(S);
}
layout_clause ::= LINES TERMINATED BY text(S). {
    once(ps, "LINES TERMINATED BY");
    ps->data->line_delimiter = word_text(S);
}
layout_clause ::= FORMAT AS word(F). { once(ps, "FORMAT AS"); ps->data->format = F.string; }
layout_clause ::= COMPRESS_TYPE AS word(C). {
    once(ps, "COMPRESS_TYPE AS");
    ps->data->compression = C.string;
}
layout_clause ::= IGNORE(T) INTEGER(N) LINES|ROWS. {
    const struct word key = { "skip_lines", sizeof "skip_lines" - 1, T.at };

    once(ps, "IGNORE");
    add_data_properties(ps, properties_add(ps, NO_PROPERTIES, key, read_verbatim(ps, "", N)));
}
layout_clause ::= LP format_options(P) RP. { add_data_properties(ps, P); }
layout_clause ::= LP fields(F) RP.         { once(ps, "the column list"); ps->data->columns = F; }
layout_clause ::= COLUMNS FROM PATH AS names(N). {
    once(ps, "COLUMNS FROM PATH AS");
    ps->data->path_columns = N;
}

/* StarRocks writes these without commas. Only their keys tell them from a column list. */
%type format_options { struct properties }
format_options(A) ::= format_key(K) EQ setting(V). { A = properties_add(ps, NO_PROPERTIES, K, V); }
format_options(A) ::= format_options(A) comma_opt format_key(K) EQ setting(V). {
    A = properties_add(ps, A, K, V);
}
format_key(A) ::= SKIP_HEADER|TRIM_SPACE|ENCLOSE|ESCAPE(T). { A = read_name(ps, T); }

row_clauses ::= .
row_clauses ::= row_clauses row_clause.
row_clause ::= SET LP assignments(S) RP. { once(ps, "SET"); ps->data->set = S; }
row_clause ::= PRECEDING FILTER expr(E). { once(ps, "PRECEDING FILTER"); ps->data->preceding_filter = E; }
row_clause ::= WHERE expr(E).            { once(ps, "WHERE"); ps->data->where = E; }
row_clause ::= DELETE ON expr(E).        { once(ps, "DELETE ON"); ps->data->delete_on = E; }
row_clause ::= ORDER BY name(N).         { once(ps, "ORDER BY"); ps->data->order_by = N.string; }
row_clause ::= PROPERTIES pairs(P).      { once(ps, "PROPERTIES"); add_data_properties(ps, P); }

%type field { struct ast_assignment }
%type assignment { struct ast_assignment }
%type fields { struct ast_assignments }
%type assignments { struct ast_assignments }
assignment(A) ::= name(N) EQ expr(E).   { A = (struct ast_assignment){ N.string, E, N.at }; }
field(A) ::= name(N).                   { A = (struct ast_assignment){ N.string, NULL, N.at }; }
field(A) ::= assignment(A).
fields(A) ::= field(F).                 { A = assignments_add(ps, (struct ast_assignments){ 0 }, F); }
fields(A) ::= fields(A) COMMA field(F). { A = assignments_add(ps, A, F); }
assignments(A) ::= assignment(S).       { A = assignments_add(ps, (struct ast_assignments){ 0 }, S); }
assignments(A) ::= assignments(A) COMMA assignment(S). { A = assignments_add(ps, A, S); }

storage_opt ::= .
storage_opt ::= WITH(T) S3 pairs(P).         { set_storage(ps, STORAGE_S3, NULL, P, T.at); }
storage_opt ::= WITH(T) HDFS pairs(P).       { set_storage(ps, STORAGE_HDFS, NULL, P, T.at); }
storage_opt ::= WITH(T) BROKER pairs_opt(P). { set_storage(ps, STORAGE_BROKER, NULL, P, T.at); }
storage_opt ::= WITH(T) BROKER word(N) pairs_opt(P). {
    set_storage(ps, STORAGE_BROKER, N.string, P, T.at);
}
storage_opt ::= WITH(T) RESOURCE word(N) pairs_opt(P). {
    set_storage(ps, STORAGE_RESOURCE, N.string, P, T.at);
}

explainable ::= LOAD data_file data_table layout_clauses set_opt properties_opt(P). {
    STATEMENT->kind = STATEMENT_LOAD_DATA;
    STATEMENT->load.properties = P;
}
data_file ::= DATA(T) local_opt INFILE string(P). {
    begin_data(ps, LOAD_APPEND, names_add(ps, NO_NAMES, P.string), T.at);
}
local_opt ::= .
local_opt ::= LOCAL.
set_opt ::= .
set_opt ::= SET LP assignments(S) RP. { ps->data->set = S; }
set_opt ::= SET assignments(S).       { ps->data->set = S; }

/* SELECT */

statement ::= query(Q) outfile_opt. {
    STATEMENT->kind = STATEMENT_SELECT;
    STATEMENT->select = Q;
}
outfile_opt ::= .
outfile_opt ::= INTO OUTFILE string(S) format_opt(F) properties_opt(P). {
    STATEMENT->outfile = (struct ast_outfile){ S.string, F, P };
}
%type format_opt { const char * }
format_opt(A) ::= .                  { A = NULL; }
format_opt(A) ::= FORMAT AS word(F). { A = F.string; }

/* Each of these is the SELECT so far, up to the clause that it is named after. */
%type select { struct ast_select * }
%type results { struct ast_select * }
%type joins { struct ast_select * }
%type from { struct ast_select * }
%type filtered { struct ast_select * }
%type orders { struct ast_select * }
%type ordered { struct ast_select * }
%type query { struct ast_select * }

select(A) ::= SELECT(T) distinct_opt(D). {
    A = ARENA_NEW(ps->arena, struct ast_select);
    A->at = T.at;
    A->distinct = D;
}
results(A) ::= select(A) result(R).             { add_result(ps, A, R); }
results(A) ::= results(A) COMMA result(R).      { add_result(ps, A, R); }
joins(A) ::= results(A) FROM source(S).         { add_join(ps, A, JOIN_CROSS, S); }
joins(A) ::= joins(A) COMMA source(S).          { add_join(ps, A, JOIN_CROSS, S); }
joins(A) ::= joins(A) join(J) hints_opt joined(S). { add_join(ps, A, J, S); }
from(A) ::= results(A).
from(A) ::= joins(A).
filtered(A) ::= from(A) where_opt(W) group_opt(G) having_opt(H). {
    A->where = W;
    A->group_by = G;
    A->having = H;
}
orders(A) ::= filtered(A) ORDER BY order(O). { *LIST_PUSH(ps->arena, &A->order_by) = O; }
orders(A) ::= orders(A) COMMA order(O).      { *LIST_PUSH(ps->arena, &A->order_by) = O; }
ordered(A) ::= filtered(A).
ordered(A) ::= orders(A).
query(A) ::= ordered(A).
query(A) ::= ordered(A) LIMIT count(N).                 { set_limit(A, N, 0); }
query(A) ::= ordered(A) LIMIT count(N) OFFSET count(O). { set_limit(A, N, O); }
query(A) ::= ordered(A) LIMIT count(O) COMMA count(N).  { set_limit(A, N, O); }
query(A) ::= LP query(Q) RP.                            { A = Q; }

%type distinct_opt { bool }
%type count { int64_t }
distinct_opt(A) ::= .         { A = false; }
distinct_opt(A) ::= ALL.      { A = false; }
distinct_opt(A) ::= DISTINCT. { A = true; }
count(A) ::= INTEGER(T).      { A = read_integer(ps, T, "a count", 0, INT64_MAX); }

%type result { struct ast_result }
%type starts { const char * }
%type ends { const char * }
%type alias_opt { const char * }
result(A) ::= starts(S) star(E) ends(F). { A = (struct ast_result){ E, NULL, { S, (size_t)(F - S) } }; }
result(A) ::= starts(S) expr(E) ends(F) alias_opt(N). {
    A = (struct ast_result){ E, N, { S, (size_t)(F - S) } };
}
starts(A) ::= .              { A = ps->next.text.bytes; }
ends(A) ::= .                { A = ps->previous.text.bytes + ps->previous.text.length; }
alias_opt(A) ::= .           { A = NULL; }
alias_opt(A) ::= ID(T).      { A = read_name(ps, T).string; }
alias_opt(A) ::= AS word(N). { A = N.string; }

%type source { struct ast_from * }
%type joined { struct ast_from * }
source(A) ::= table_name(N) partitions_opt(P) alias_opt(L). {
    A = new_from(ps, (struct ast_from){ .table = N, .partitions = P, .alias = L, .at = N.at });
}
source(A) ::= name(N) pairs(P) alias_opt(L). {
    const char *function = lower_case(ps, N.string);

    A = new_from(ps, (struct ast_from){ .function = function, .arguments = P, .alias = L, .at = N.at });
}
source(A) ::= LP(T) query(Q) RP alias_opt(L). {
    A = new_from(ps, (struct ast_from){ .subquery = Q, .alias = L, .at = T.at });
}
joined(A) ::= source(A).
joined(A) ::= source(A) ON expr(E).     { A->on = E; }
joined(A) ::= source(A) USING names(N). { A->using_columns = N; }

%type join { enum join_kind }
join(A) ::= JOIN.                 { A = JOIN_INNER; }
join(A) ::= INNER|CROSS JOIN.     { A = JOIN_INNER; }
join(A) ::= LEFT outer_opt JOIN.  { A = JOIN_LEFT; }
join(A) ::= RIGHT outer_opt JOIN. { A = JOIN_RIGHT; }
join(A) ::= FULL outer_opt JOIN.  { A = JOIN_FULL; }
outer_opt ::= .
outer_opt ::= OUTER.

/* They tune a cluster, and never change a result. */
hints ::= LBRACKET name_list RBRACKET.
hints_opt ::= .
hints_opt ::= hints.

%type where_opt { node }
%type group_opt { struct ast_exprs }
%type having_opt { node }
where_opt(A) ::= .                      { A = NULL; }
where_opt(A) ::= WHERE expr(E).         { A = E; }
group_opt(A) ::= .                      { A = NO_EXPRS; }
group_opt(A) ::= GROUP BY expr_list(L). { A = L; }
having_opt(A) ::= .                     { A = NULL; }
having_opt(A) ::= HAVING expr(E).       { A = E; }

%type order { struct ast_order }
%type descending { bool }
order(A) ::= expr(E) descending(D).             { A = (struct ast_order){ E, D, !D }; }
order(A) ::= expr(E) descending(D) NULLS FIRST. { A = (struct ast_order){ E, D, true }; }
order(A) ::= expr(E) descending(D) NULLS LAST.  { A = (struct ast_order){ E, D, false }; }
descending(A) ::= .     { A = false; }
descending(A) ::= ASC.  { A = false; }
descending(A) ::= DESC. { A = true; }

/* INSERT and DELETE */

explainable ::= INSERT insert_mode table_name(N) insert_partitions insert_label insert_columns. {
    begin_statement(ps, STATEMENT_INSERT, N, false);
}
insert_mode ::= INTO table_opt.
insert_mode ::= OVERWRITE TABLE. { STATEMENT->insert.overwrite = true; }
table_opt ::= .
table_opt ::= TABLE.
insert_partitions ::= partitions_opt(P).         { STATEMENT->insert.partitions = P; }
insert_partitions ::= partition_word LP STAR RP. { STATEMENT->insert.partitions.automatic = true; }
insert_label ::= .
insert_label ::= WITH LABEL label_text(L).  { STATEMENT->insert.label = L.string; }
insert_columns ::= insert_hints.
insert_columns ::= names(N) insert_hints.   { limit_columns(ps, N.count); STATEMENT->insert.columns = N; }
insert_hints ::= insert_source.
insert_hints ::= hints insert_source.
insert_source ::= query(Q).                 { STATEMENT->insert.query = Q; }
insert_source ::= VALUES row_list.
row_list ::= row.
row_list ::= row_list COMMA row.
row ::= LP cells(C) RP. { limit_columns(ps, C.count); *LIST_PUSH(ps->arena, &STATEMENT->insert.rows) = C; }

%type cell { node }
%type cells { struct ast_exprs }
cell(A) ::= expr(A).
cell(A) ::= DEFAULT(T).              { A = build_leaf(ps, AST_DEFAULT, TEXT(""), T.at); }
cells(A) ::= cell(C).                { A = exprs_of(ps, C, NULL); }
cells(A) ::= cells(A) COMMA cell(C). { A = exprs_add(ps, A, C); }

statement ::= DELETE FROM table_name(N) partitions_opt(P) where_opt(W). {
    begin_statement(ps, STATEMENT_DELETE, N, false)->partitions = P;
    STATEMENT->where = W;
}

/* CREATE TABLE */

statement ::= create_table table_body table_clauses.
statement ::= create_table table_clauses AS query(Q).             { STATEMENT->select = Q; }
statement ::= create_table query_names table_clauses AS query(Q). { STATEMENT->select = Q; }
statement ::= create_table LIKE table_name(N). { STATEMENT->like = N; TABLE_DEF = NULL; }
create_table ::= CREATE TABLE if_not_exists(O) table_name(N). { begin_table(ps, N, O); }
query_names ::= names(N). { add_untyped_columns(ps, N); }

table_body ::= LP elements comma_opt RP. { begin_clauses(ps); }
elements ::= element.
elements ::= elements COMMA element.
element ::= column. { add_column(ps); }
element ::= INDEX if_not_exists name(N) names(C) method_opt(M) properties_opt(P) comment_opt(S). {
    *LIST_PUSH(ps->arena, &TABLE_DEF->storage.indexes) = (struct index_def){ N.string, C, M, P, S, N.at };
}
%type method_opt { const char * }
method_opt(A) ::= .              { A = NULL; }
method_opt(A) ::= USING name(N). { A = N.string; }

column ::= name(N) type(T). { begin_column(ps, N, T.type); }
column ::= column attribute.
attribute ::= KEY.      { once(ps, "KEY"); ps->column.is_key = true; }
attribute ::= SUM|MIN|MAX|REPLACE|REPLACE_IF_NOT_NULL(T). { set_merge_rule(ps, T); }
attribute ::= generated_opt AS LP expr(E) RP.             { set_generated(ps, E); }
attribute ::= NULL.     { once(ps, "NULL or NOT NULL"); }
attribute ::= NOT NULL. { once(ps, "NULL or NOT NULL"); ps->column.not_null = true; }
attribute ::= AUTO_INCREMENT start_opt(N). {
    once(ps, "AUTO_INCREMENT");
    ps->column.auto_increment = true;
    ps->column.auto_increment_start = N;
}
attribute ::= DEFAULT NULL.      { set_default(ps, DEFAULT_NULL, TEXT(""), 0); }
attribute ::= DEFAULT TRUE.      { set_default(ps, DEFAULT_TEXT, TEXT("1"), 0); }
attribute ::= DEFAULT FALSE.     { set_default(ps, DEFAULT_TEXT, TEXT("0"), 0); }
attribute ::= DEFAULT text(S).   { set_default(ps, DEFAULT_TEXT, word_text(S), 0); }
attribute ::= DEFAULT number(N). { set_default(ps, DEFAULT_TEXT, word_text(N), 0); }
attribute ::= DEFAULT today.     { set_default(ps, DEFAULT_CURRENT_DATE, TEXT(""), 0); }
attribute ::= DEFAULT now(S).    { set_default(ps, DEFAULT_CURRENT_TIMESTAMP, TEXT(""), S); }
attribute ::= ON UPDATE now(S). {
    once(ps, "ON UPDATE");
    ps->column.on_update_now = true;
    ps->column.on_update_scale = S;
}
attribute ::= COMMENT string(S). { once(ps, "COMMENT"); ps->column.comment = S.string; }
generated_opt ::= .
generated_opt ::= GENERATED ALWAYS.
today ::= CURRENT_DATE.
today ::= CURRENT_DATE LP RP.

%type start_opt { int64_t }
%type now { int }
%type digits { int }
start_opt(A) ::= .                      { A = 1; }
start_opt(A) ::= LP count(N) RP.        { A = N; }
now(A) ::= CURRENT_TIMESTAMP.           { A = 0; }
now(A) ::= CURRENT_TIMESTAMP digits(N). { A = N; }
now(A) ::= NOW digits(N).               { A = N; }
digits(A) ::= LP RP.                    { A = 0; }
digits(A) ::= LP INTEGER(N) RP. {
    A = (int)read_integer(ps, N, "the precision of a time", 0, MAX_DATETIME_SCALE);
}

table_clauses ::= .
table_clauses ::= table_clauses table_clause.
table_clause ::= ENGINE EQ word(N).  { once(ps, "ENGINE"); TABLE_DEF->storage.engine = N.string; }
table_clause ::= DUPLICATE|UNIQUE|AGGREGATE(M) KEY names(N). { set_keys(ps, M, N); }
table_clause ::= CLUSTER|ORDER BY names(N). { once(ps, "CLUSTER BY"); TABLE_DEF->storage.cluster_by = N; }
table_clause ::= COMMENT string(S).  { once(ps, "COMMENT"); TABLE_DEF->comment = S.string; }
table_clause ::= auto_opt(A) PARTITION BY partition_kind(K) partition_keys(C) partition_defs(P). {
    set_partitioning(ps, A, K, C, P);
}
table_clause ::= distribution(C) buckets_opt(B). {
    once(ps, "DISTRIBUTED BY");
    TABLE_DEF->storage.distributed = true;
    TABLE_DEF->storage.hash_columns = C;
    TABLE_DEF->storage.buckets = B;
}
table_clause ::= ROLLUP LP rollups RP.
table_clause ::= PROPERTIES pairs(P). { once(ps, "PROPERTIES"); TABLE_DEF->properties = P; }

%type distribution { struct names }
%type buckets_opt { const char * }
distribution(A) ::= DISTRIBUTED BY HASH names(N). { A = N; }
distribution(A) ::= DISTRIBUTED BY RANDOM.        { A = NO_NAMES; }
buckets_opt(A) ::= .                              { A = NULL; }
buckets_opt(A) ::= BUCKETS AUTO.                  { A = "AUTO"; }
buckets_opt(A) ::= BUCKETS INTEGER(N).            { A = read_verbatim(ps, "", N).string; }

rollups ::= rollup.
rollups ::= rollups COMMA rollup.
rollup ::= name(N) names(C). {
    *LIST_PUSH(ps->arena, &TABLE_DEF->storage.rollups) =
        (struct index_def){ .name = N.string, .columns = C, .at = N.at };
}

%type auto_opt { bool }
%type partition_kind { int }
%type partition_keys { struct ast_exprs }
auto_opt(A) ::= .                         { A = false; }
auto_opt(A) ::= AUTO.                     { A = true; }
partition_kind(A) ::= .                   { A = PARTITION_NONE; }
partition_kind(A) ::= RANGE.              { A = PARTITION_RANGE; }
partition_kind(A) ::= LIST.               { A = PARTITION_LIST; }
partition_keys(A) ::= LP expr_list(L) RP. { A = L; }
partition_keys(A) ::= call(C).            { A = exprs_of(ps, C, NULL); }

%type partition_defs { struct partition_defs }
%type partition_list { struct partition_defs }
partition_defs(A) ::= .                                  { A = (struct partition_defs){ 0 }; }
partition_defs(A) ::= LP RP.                             { A = (struct partition_defs){ 0 }; }
partition_defs(A) ::= LP partition_list(L) comma_opt RP. { A = L; }
partition_list(A) ::= partition(P). { A = (struct partition_defs){ arena_copy(ps->arena, P, sizeof *P), 1 }; }
partition_list(A) ::= partition_list(A) COMMA partition(P). { *LIST_PUSH(ps->arena, &A) = *P; }

%type partition { struct partition_def * }
%type named_partition { struct partition_def * }
%type series { struct partition_def * }
%type extent { struct partition_def * }
%type listed { struct partition_def * }
partition(A) ::= named_partition(A).
partition(A) ::= series(A).
named_partition(A) ::= PARTITION if_not_exists(O) name(N) VALUES extent(E) pairs_opt(P). {
    A = E;
    A->name = N.string;
    A->if_not_exists = O;
    A->properties = P;
    A->at = N.at;
}
series(A) ::= FROM(T) bounds(L) TO bounds(U) INTERVAL INTEGER(N) unit_opt(I) pairs_opt(P). {
    A = new_partition(ps, L, U);
    A->interval = read_integer(ps, N, "an interval", 1, INT64_MAX);
    A->interval_unit = I;
    A->properties = P;
    A->at = T.at;
}
extent(A) ::= LESS THAN bounds(U).                   { A = new_partition(ps, NO_BOUNDS, U); }
extent(A) ::= LESS THAN maxvalue(U).                 { A = new_partition(ps, NO_BOUNDS, U); }
extent(A) ::= LBRACKET bounds(L) COMMA bounds(U) RP. { A = new_partition(ps, L, U); }
extent(A) ::= IN LP listed(L) RP.                    { A = L; }
listed(A) ::= tuple(T). {
    A = new_partition(ps, NO_BOUNDS, NO_BOUNDS);
    *LIST_PUSH(ps->arena, &A->values) = T;
}
listed(A) ::= listed(A) COMMA tuple(T). { *LIST_PUSH(ps->arena, &A->values) = T; }

%type unit_opt { const char * }
unit_opt(A) ::= .        { A = NULL; }
unit_opt(A) ::= name(N). { A = lower_case(ps, N.string); }

%type bound { struct bounds }
%type maxvalue { struct bounds }
%type bound_list { struct bounds }
%type bounds { struct bounds }
%type tuple { struct bounds }
maxvalue(A) ::= MAXVALUE. { A = bounds_of(ps, (struct bound){ .kind = BOUND_MAXVALUE }); }
bound(A) ::= NULL.        { A = bounds_of(ps, (struct bound){ .kind = BOUND_NULL }); }
bound(A) ::= text(S).     { A = bounds_of(ps, (struct bound){ BOUND_TEXT, word_text(S) }); }
bound(A) ::= number(N).   { A = bounds_of(ps, (struct bound){ BOUND_TEXT, word_text(N) }); }
bound(A) ::= maxvalue(A).
bound_list(A) ::= bound(A).
bound_list(A) ::= bound_list(A) COMMA bound(B). { *LIST_PUSH(ps->arena, &A) = B.items[0]; }
bounds(A) ::= LP bound_list(L) RP.              { A = L; }
tuple(A) ::= bound(A).
tuple(A) ::= bounds(A).

/* ALTER, DROP and TRUNCATE TABLE */

statement ::= ALTER TABLE table_name(N) alterations. {
    begin_statement(ps, STATEMENT_ALTER_TABLE, N, false);
}
alterations ::= alteration.
alterations ::= alterations COMMA alteration.
alteration ::= placed.
alteration ::= placed(C) FIRST.         { C->first = true; }
alteration ::= placed(C) AFTER name(N). { C->after = N.string; }
alteration ::= ADD COLUMN LP added_list RP.
alteration ::= DROP COLUMN name(N).     { add_alteration(ps, ALTER_DROP_COLUMN, N.at)->name = N.string; }
alteration ::= ORDER(T) BY names(N).    { add_alteration(ps, ALTER_ORDER_BY, T.at)->order = N; }
alteration ::= RENAME COLUMN name(O) to_opt name(N). {
    struct ast_alteration *rename = add_alteration(ps, ALTER_RENAME_COLUMN, O.at);

    rename->name = O.string;
    rename->new_name = N.string;
}
alteration ::= ADD named_partition(P) distribution_opt. {
    add_alteration(ps, ALTER_ADD_PARTITION, P->at)->partition = *P;
}
alteration ::= ADD PARTITIONS series(P). { add_alteration(ps, ALTER_ADD_PARTITION, P->at)->partition = *P; }
alteration ::= DROP PARTITION if_exists(O) name(N) force_opt. {
    struct ast_alteration *drop = add_alteration(ps, ALTER_DROP_PARTITION, N.at);

    drop->name = N.string;
    drop->if_exists = O;
}

%type placed { struct ast_alteration * }
%type added { struct ast_alteration * }
placed(A) ::= ADD COLUMN added(C).  { A = C; }
placed(A) ::= MODIFY COLUMN column. { A = add_alteration(ps, ALTER_MODIFY_COLUMN, ps->column.at); }
added(A) ::= column.                { A = add_alteration(ps, ALTER_ADD_COLUMN, ps->column.at); }
added_list ::= added.
added_list ::= added_list COMMA added.
to_opt ::= .
to_opt ::= TO.
distribution_opt ::= .
distribution_opt ::= distribution buckets_opt.

statement ::= DROP TABLE if_exists(O) table_name(N) force_opt. {
    begin_statement(ps, STATEMENT_DROP_TABLE, N, O);
}
statement ::= TRUNCATE table_opt table_name(N) partitions_opt(P) force_opt. {
    begin_statement(ps, STATEMENT_TRUNCATE_TABLE, N, false)->partitions = P;
}

/* Databases, resources and functions */

statement ::= CREATE DATABASE|SCHEMA if_not_exists(O) lone_name(N) properties_opt(P). {
    begin_statement(ps, STATEMENT_CREATE_DATABASE, N, O)->properties = P;
}
statement ::= DROP DATABASE|SCHEMA if_exists(O) lone_name(N) force_opt. {
    begin_statement(ps, STATEMENT_DROP_DATABASE, N, O);
}
statement ::= USE lone_name(N). { begin_statement(ps, STATEMENT_USE, N, false); }

statement ::= CREATE external_opt RESOURCE if_not_exists(O) lone_name(N) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_CREATE_RESOURCE, N, O)->properties = P;
}
statement ::= DROP RESOURCE if_exists(O) lone_name(N). {
    begin_statement(ps, STATEMENT_DROP_RESOURCE, N, O);
}
external_opt ::= .
external_opt ::= EXTERNAL.

statement ::= CREATE global_opt ALIAS FUNCTION if_not_exists(O) table_name(N) signature
              WITH PARAMETER parameter_names AS expr(E). {
    begin_statement(ps, STATEMENT_CREATE_FUNCTION, N, O)->function.body = E;
}
statement ::= CREATE global_opt FUNCTION if_not_exists(O) table_name(N) signature
              RETURNS type(T) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_CREATE_FUNCTION, N, O)->function.result = T.type;
    STATEMENT->properties = P;
}
statement ::= DROP global_opt FUNCTION if_exists(O) table_name(N) signature. {
    begin_statement(ps, STATEMENT_DROP_FUNCTION, N, O);
}
global_opt ::= .
global_opt ::= GLOBAL. { STATEMENT->function.global = true; }
signature ::= LP RP.
signature ::= LP parameters RP.
parameters ::= parameter.
parameters ::= parameters COMMA parameter.
parameter ::= type(T). { LIST_PUSH(ps->arena, &STATEMENT->function.parameters)->type = T.type; }
parameter_names ::= LP RP.    { name_parameters(ps, NO_NAMES); }
parameter_names ::= names(N). { name_parameters(ps, N); }

/* DESCRIBE, SHOW and SET */

statement ::= DESC|DESCRIBE table_name(N).        { begin_statement(ps, STATEMENT_DESCRIBE, N, false); }
statement ::= SHOW COLUMNS FROM|IN table_name(N). { begin_statement(ps, STATEMENT_DESCRIBE, N, false); }
statement ::= DESC|DESCRIBE FUNCTION name(N) pairs(P). {
    const struct ast_name function = { .name = lower_case(ps, N.string), .at = N.at };

    begin_statement(ps, STATEMENT_DESCRIBE_FUNCTION, function, false)->properties = P;
}
statement ::= SHOW CREATE TABLE table_name(N). {
    begin_statement(ps, STATEMENT_SHOW_CREATE_TABLE, N, false);
}
statement ::= SHOW PARTITIONS FROM table_name(N). {
    begin_statement(ps, STATEMENT_SHOW_PARTITIONS, N, false);
}
statement ::= SHOW DATABASES|SCHEMAS like_opt.     { STATEMENT->kind = STATEMENT_SHOW_DATABASES; }
statement ::= SHOW TABLES database_opt like_opt.   { STATEMENT->kind = STATEMENT_SHOW_TABLES; }
statement ::= SHOW RESOURCES resource_filter.      { STATEMENT->kind = STATEMENT_SHOW_RESOURCES; }
statement ::= SHOW VARIABLES like_opt.             { STATEMENT->kind = STATEMENT_SHOW_VARIABLES; }
statement ::= SHOW SESSION VARIABLES like_opt.     { STATEMENT->kind = STATEMENT_SHOW_VARIABLES; }
statement ::= SHOW function_kinds FUNCTIONS database_opt like_opt. {
    STATEMENT->kind = STATEMENT_SHOW_FUNCTIONS;
}
function_kinds ::= .
function_kinds ::= function_kinds FULL.
function_kinds ::= function_kinds GLOBAL.  { STATEMENT->function.global = true; }
function_kinds ::= function_kinds BUILTIN. { STATEMENT->builtin = true; }
database_opt ::= .
database_opt ::= FROM|IN name(N). { STATEMENT->name = (struct ast_name){ N.string, NULL, N.at }; }
like_opt ::= .
like_opt ::= LIKE string(S).      { STATEMENT->pattern = S.string; }
resource_filter ::= like_opt.
resource_filter ::= WHERE NAME LIKE string(S). { STATEMENT->pattern = S.string; }
resource_filter ::= WHERE NAME EQ string(S).   { STATEMENT->pattern = pattern_of_name(ps, S); }

statement ::= SET variables. { STATEMENT->kind = STATEMENT_SET; }
variables ::= variable.
variables ::= variables COMMA variable.
variable ::= variable_name(N) EQ variable_value(V). {
    *LIST_PUSH(ps->arena, &STATEMENT->variables) = (struct ast_assignment){ N.string, V, N.at };
}
variable_name(A) ::= name(A).
variable_name(A) ::= SESSION name(N).           { A = N; }
variable_name(A) ::= AT_AT name(N).             { A = N; }
variable_name(A) ::= AT_AT SESSION DOT name(N). { A = N; }

%type variable_value { node }
variable_value(A) ::= cell(A).
variable_value(A) ::= ON(T).  { A = build_leaf(ps, AST_BOOLEAN, TEXT("1"), T.at); }
variable_value(A) ::= OFF(T). { A = build_leaf(ps, AST_BOOLEAN, TEXT("0"), T.at); }

/* What needs the tables that Lemon keeps to this file. */
%code {
int token_kind_count(void)
{
    return YYNTOKEN;
}

const char *token_kind_name(int kind)
{
    return yyTokenName[kind];
}

int token_kind_of_word(struct text word)
{
    const int initial = word.bytes[0] & ~0x20;

    for (int kind = FIRST_RESERVED; kind < YYNTOKEN; kind++)
        if (yyTokenName[kind][0] == initial && text_is(word, yyTokenName[kind]))
            return kind;
    return TK_ID;
}

struct probe probe_start(const struct parser *parser)
{
    const yyParser *tables = parser->engine;

    return (struct probe){ .engine = tables, .kept = (size_t)(tables->yytos - tables->yystack) + 1 };
}

static YYACTIONTYPE probe_state(const struct probe *probe)
{
    const yyParser *tables = probe->engine;

    return probe->count ? probe->pushed[probe->count - 1] : tables->yystack[probe->kept - 1].stateno;
}

bool probe_advance(struct probe *probe, int kind)
{
    while (probe->count < COUNT(probe->pushed)) {
        YYACTIONTYPE action = yy_find_shift_action((YYCODETYPE)kind, probe_state(probe));

        if (action <= YY_MAX_SHIFTREDUCE) {
            probe->pushed[probe->count++] =
                action > YY_MAX_SHIFT ? action + YY_MIN_REDUCE - YY_MIN_SHIFTREDUCE : action;
            return true;
        }
        if (action < YY_MIN_REDUCE)
            return action == YY_ACCEPT_ACTION;

        size_t rule = action - YY_MIN_REDUCE, popped = (size_t)-yyRuleInfoNRhs[rule];
        size_t own = MIN(popped, probe->count);

        probe->count -= own;
        probe->kept -= popped - own;
        action = yy_find_reduce_action(probe_state(probe), yyRuleInfoLhs[rule]);
        probe->pushed[probe->count++] = action;
    }
    return false;
}
}
