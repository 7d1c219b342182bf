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
#define NO_LIMIT ((struct limit){ 0 })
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
%token ID CLAUSE_WORD LABEL_TEXT STRING BYTES INTEGER NUMBER ILLEGAL UNCLOSED ONLY_EXPRESSION
    ONLY_ROWS ONLY_TYPE ONLY_COLUMNS BEGIN_STEPS SEMICOLON
    COMMA LP RP LBRACKET RBRACKET LBRACE RBRACE DOT COLON AT_SIGN AT_AT EQ LT GT COMPARISON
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
input ::= ONLY_ROWS row_list.
input ::= ONLY_TYPE type(T).       { ps->type = T.type; }
input ::= ONLY_COLUMNS fields(F).  { ps->columns = F; }
