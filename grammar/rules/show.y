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
statement ::= SHOW GLOBAL VARIABLES like_opt. {
    STATEMENT->kind = STATEMENT_SHOW_VARIABLES;
    STATEMENT->global = true;
}
statement ::= SHOW functions database_opt like_opt. { STATEMENT->kind = STATEMENT_SHOW_FUNCTIONS; }
functions ::= FUNCTIONS.
functions ::= FULL functions.
functions ::= GLOBAL functions.  { STATEMENT->function.global = true; }
functions ::= BUILTIN functions. { STATEMENT->builtin = true; }
database_opt ::= .
database_opt ::= FROM|IN name(N). { STATEMENT->name = (struct ast_name){ N.string, NULL, N.at }; }
like_opt ::= .
like_opt ::= LIKE string(S).      { STATEMENT->pattern = S.string; }
resource_filter ::= like_opt.
resource_filter ::= WHERE NAME LIKE string(S). { STATEMENT->pattern = S.string; }
resource_filter ::= WHERE NAME EQ string(S).   { STATEMENT->pattern = pattern_of_name(ps, S); }

statement ::= SET variables. { STATEMENT->kind = STATEMENT_SET; }
statement ::= SET GLOBAL variables. {
    STATEMENT->kind = STATEMENT_SET;
    STATEMENT->global = true;
}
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
