/* Loads that were, and the files that they took */

statement ::= SHOW LOAD database_opt load_order(Q) load_limit(L). {
    choose_loads(ps, STATEMENT_SHOW_LOAD, Q, L);
}
statement ::= SHOW STREAM LOAD database_opt load_order(Q) load_limit(L). {
    choose_loads(ps, STATEMENT_SHOW_STREAM_LOAD, Q, L);
}
statement ::= SHOW LOAD WARNINGS database_opt load_condition(Q) load_limit(L). {
    choose_loads(ps, STATEMENT_SHOW_LOAD_WARNINGS, Q, L);
}
statement ::= SHOW LOAD WARNINGS ON string(U) load_limit(L). {
    choose_loads(ps, STATEMENT_SHOW_LOAD_WARNINGS, loads_of_url(ps, U), L);
}
statement ::= CANCEL LOAD database_opt load_condition(Q) cancel_force. {
    choose_loads(ps, STATEMENT_CANCEL_LOAD, Q, NO_LIMIT);
}
cancel_force ::= .
cancel_force ::= FORCE. { STATEMENT->force = true; }

%type load_condition { struct ast_select * }
%type load_filter { struct ast_select * }
%type load_orders { struct ast_select * }
%type load_order { struct ast_select * }
load_condition(A) ::= WHERE expr(E). { A = loads_where(ps, E); }
load_filter(A) ::= .                 { A = loads_where(ps, NULL); }
load_filter(A) ::= load_condition(A).
load_orders(A) ::= load_filter(A) ORDER BY order(O). { *LIST_PUSH(ps->arena, &A->order_by) = O; }
load_orders(A) ::= load_orders(A) COMMA order(O).    { *LIST_PUSH(ps->arena, &A->order_by) = O; }
load_order(A) ::= load_filter(A).
load_order(A) ::= load_orders(A).

%type load_limit { struct limit }
load_limit(A) ::= .                               { A = NO_LIMIT; }
load_limit(A) ::= LIMIT count(N).                 { A = (struct limit){ true, N, 0 }; }
load_limit(A) ::= LIMIT count(N) OFFSET count(M). { A = (struct limit){ true, N, M }; }
load_limit(A) ::= LIMIT count(M) COMMA count(N).  { A = (struct limit){ true, N, M }; }

statement ::= SHOW CREATE LOAD FOR label(L). { begin_statement(ps, STATEMENT_SHOW_CREATE_LOAD, L, false); }
statement ::= CLEAN LABEL cleaned_label(L) FROM|IN name(D). {
    begin_statement(ps, STATEMENT_CLEAN_LABEL, (struct ast_name){ D.string, L, D.at }, false);
}
%type cleaned_label { const char * }
cleaned_label(A) ::= .              { A = NULL; }
cleaned_label(A) ::= label_text(L). { A = L.string; }

statement ::= SHOW LOADED FILES FROM|IN table_name(N) like_opt. {
    begin_statement(ps, STATEMENT_SHOW_LOADED_FILES, N, false);
}
statement ::= MARK FILES urls(U) LOADED INTO table_opt table_name(N) storage_opt. {
    begin_statement(ps, STATEMENT_MARK_FILES, N, false)->files = U;
}
statement ::= FORGET FILES urls(U) FROM table_opt table_name(N) storage_opt. {
    begin_statement(ps, STATEMENT_FORGET_FILES, N, false)->files = U;
}
