/* DESCRIBE, SHOW and SET */

statement ::= DESC|DESCRIBE table_name(N).        { begin_statement(ps, STATEMENT_DESCRIBE, N, false); }
statement ::= SHOW COLUMNS shown_table(N) filter_opt. { begin_statement(ps, STATEMENT_DESCRIBE, N, false); }
statement ::= SHOW FULL COLUMNS shown_table(N) filter_opt. {
    begin_statement(ps, STATEMENT_DESCRIBE, N, false)->all = true;
}
statement ::= SHOW INDEX|INDEXES|KEYS shown_table(N). { begin_statement(ps, STATEMENT_SHOW_INDEX, N, false); }
%type shown_table { struct ast_name }
shown_table(A) ::= FROM|IN table_name(N).                 { A = N; }
shown_table(A) ::= FROM|IN table_name(N) FROM|IN path(D). {
    A = (struct ast_name){ build_database_name(ps, D.parts, D.at), N.name, N.at };
}
statement ::= DESC|DESCRIBE FUNCTION name(N) pairs(P). {
    const struct ast_name function = { .name = lower_case(ps, N.string), .at = N.at };

    begin_statement(ps, STATEMENT_DESCRIBE_FUNCTION, function, false)->properties = P;
}
statement ::= SHOW CREATE TABLE table_name(N). {
    begin_statement(ps, STATEMENT_SHOW_CREATE_TABLE, N, false);
}
statement ::= SHOW CREATE DATABASE|SCHEMA lone_name(N). {
    begin_statement(ps, STATEMENT_SHOW_CREATE_DATABASE, N, false);
}
statement ::= SHOW PARTITIONS FROM table_name(N). {
    begin_statement(ps, STATEMENT_SHOW_PARTITIONS, N, false);
}
statement ::= SHOW DATABASES|SCHEMAS filter_opt.   { STATEMENT->kind = STATEMENT_SHOW_DATABASES; }
statement ::= SHOW DATABASES|SCHEMAS FROM|IN lone_name(N) filter_opt. {
    begin_statement(ps, STATEMENT_SHOW_DATABASES, N, false);
}
statement ::= SHOW TABLES database_opt filter_opt. { STATEMENT->kind = STATEMENT_SHOW_TABLES; }
statement ::= SHOW FULL TABLES database_opt filter_opt. {
    STATEMENT->kind = STATEMENT_SHOW_TABLES;
    STATEMENT->all = true;
}
statement ::= SHOW RESOURCES resource_filter.      { STATEMENT->kind = STATEMENT_SHOW_RESOURCES; }
statement ::= SHOW VARIABLES filter_opt.           { STATEMENT->kind = STATEMENT_SHOW_VARIABLES; }
statement ::= SHOW SESSION VARIABLES filter_opt.   { STATEMENT->kind = STATEMENT_SHOW_VARIABLES; }
statement ::= SHOW GLOBAL VARIABLES filter_opt. {
    STATEMENT->kind = STATEMENT_SHOW_VARIABLES;
    STATEMENT->global = true;
}
statement ::= SHOW functions database_opt like_opt. { STATEMENT->kind = STATEMENT_SHOW_FUNCTIONS; }
functions ::= FUNCTIONS.
functions ::= FULL functions.
functions ::= GLOBAL functions.  { STATEMENT->function.global = true; }
functions ::= BUILTIN functions. { STATEMENT->builtin = true; }
database_opt ::= .
database_opt ::= FROM|IN path(P). {
    STATEMENT->name = (struct ast_name){ build_database_name(ps, P.parts, P.at), NULL, P.at };
}
like_opt ::= .
like_opt ::= LIKE string(S).      { STATEMENT->pattern = S.string; }
filter_opt ::= like_opt.
filter_opt ::= WHERE expr(E).     { STATEMENT->filter = E; }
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
variable ::= variable_name(N) EQ(E) variable_value(V). {
    note_variable(ps, N.string, E);
    if (text_is(word_text(N), "password"))
        parser_fail(ps, ERROR_REFUSED, N.at, "SET PASSWORD takes PASSWORD('...')");
    *LIST_PUSH(ps->arena, &STATEMENT->variables) = (struct ast_assignment){ N.string, V, N.at };
}
variable ::= NAMES(T) word(C) collate_opt. { set_variable(ps, "character_set_client", C.string, T.at); }
variable ::= session_opt TRANSACTION(T) ISOLATION LEVEL isolation(L). {
    set_variable(ps, "transaction_isolation", L, T.at);
}
variable ::= session_opt TRANSACTION(T) READ WRITE. { set_variable(ps, "transaction_read_only", "0", T.at); }
variable ::= session_opt(S) TRANSACTION(T) READ ONLY. {
    if (!S)
        parser_fail(ps, ERROR_UNSUPPORTED, T.at, "only a SESSION can be made READ ONLY");
    set_variable(ps, "transaction_read_only", "1", T.at);
}
variable ::= CHARACTER(T) SET word(C). { set_variable(ps, "character_set_client", C.string, T.at); }
collate_opt ::= .
collate_opt ::= COLLATE word.
%type session_opt { bool }
session_opt(A) ::= .        { A = false; }
session_opt(A) ::= SESSION. { A = true; }
%type isolation { const char * }
isolation(A) ::= READ COMMITTED.   { A = "READ-COMMITTED"; }
isolation(A) ::= READ UNCOMMITTED. { A = "READ-UNCOMMITTED"; }
isolation(A) ::= REPEATABLE READ.  { A = "REPEATABLE-READ"; }
variable_name(A) ::= name(A).
variable_name(A) ::= SESSION name(N).           { A = N; }
variable_name(A) ::= AT_AT name(N).             { A = N; }
variable_name(A) ::= AT_AT SESSION DOT name(N). { A = N; }

%type variable_value { node }
variable_value(A) ::= cell(A).
variable_value(A) ::= ON(T).  { A = build_leaf(ps, AST_BOOLEAN, TEXT("1"), T.at); }
variable_value(A) ::= OFF(T). { A = build_leaf(ps, AST_BOOLEAN, TEXT("0"), T.at); }

/* Doris's waits until every front end has caught up. Here that is a SET of nothing. */
statement ::= SYNC. { STATEMENT->kind = STATEMENT_SET; }

statement ::= BEGIN insert_label.             { STATEMENT->kind = STATEMENT_BEGIN; }
statement ::= START TRANSACTION insert_label. { STATEMENT->kind = STATEMENT_BEGIN; }
statement ::= COMMIT work_opt.                { STATEMENT->kind = STATEMENT_COMMIT; }
statement ::= ROLLBACK work_opt.              { STATEMENT->kind = STATEMENT_ROLLBACK; }
work_opt ::= .
work_opt ::= WORK.

statement ::= SHOW WARNINGS.             { STATEMENT->kind = STATEMENT_SHOW_WARNINGS; }
statement ::= SHOW COLLATION filter_opt. { STATEMENT->kind = STATEMENT_SHOW_COLLATION; }
statement ::= SHOW PROCESSLIST.          { STATEMENT->kind = STATEMENT_SHOW_PROCESSLIST; }
statement ::= SHOW FULL PROCESSLIST.     { STATEMENT->kind = STATEMENT_SHOW_PROCESSLIST; }
statement ::= KILL victim count(N). {
    STATEMENT->kind = STATEMENT_KILL;
    STATEMENT->connection = N;
}
victim ::= .           { STATEMENT->all = true; }
victim ::= CONNECTION. { STATEMENT->all = true; }
victim ::= QUERY.
