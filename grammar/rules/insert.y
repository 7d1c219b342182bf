/* INSERT, DELETE and SYNC */

%type insert { struct token }
explainable ::= insert.
insert(A) ::= INSERT(T) insert_mode table_name(N) insert_partitions insert_rest. {
    begin_statement(ps, STATEMENT_INSERT, N, false);
    A = T;
}
insert_mode ::= INTO table_opt.
insert_mode ::= OVERWRITE TABLE. { STATEMENT->insert.overwrite = true; }
table_opt ::= .
table_opt ::= TABLE.
insert_partitions ::= partitions_opt(P).         { STATEMENT->insert.partitions = P; }
insert_partitions ::= partition_word LP STAR RP. { STATEMENT->insert.partitions.automatic = true; }
insert_label ::= .
insert_label ::= with_label.
with_label ::= WITH LABEL label_text(L).    { STATEMENT->insert.label = L.string; }
/* A query may start with WITH too, so here the label cannot be an optional part. */
insert_rest ::= insert_columns.
insert_rest ::= with_label insert_columns.
insert_columns ::= insert_hints.
insert_columns ::= names(N) insert_hints.   { limit_columns(ps, N.count); STATEMENT->insert.columns = N; }
insert_hints ::= insert_source.
insert_hints ::= hints insert_source.
insert_source ::= query(Q).                 { STATEMENT->insert.query = Q; }
insert_source ::= values_word row_list.     { end_rows(ps); }
values_word ::= VALUES.                     { begin_rows(ps); }
row_list ::= row.
row_list ::= row_list COMMA row.
row ::= LP cells(C) RP. { add_row(ps, C); }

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

explainable ::= SYNC TABLE table_name(S) TO table_name(D) sync_columns sync_clauses. {
    begin_statement(ps, STATEMENT_SYNC, D, false)->sync.source = S;
}
explainable ::= SYNC DATABASE|SCHEMA database_name(S) TO database_name(D) properties_opt(P). {
    begin_statement(ps, STATEMENT_SYNC, D, false)->properties = P;
    STATEMENT->sync = (struct ast_sync){ .source = S, .is_database = true };
}
sync_columns ::= .
sync_columns ::= names(N). { STATEMENT->sync.columns = N; }
sync_clauses ::= . { ps->clauses.count = 0; }
sync_clauses ::= sync_clauses sync_clause.
sync_clause ::= SET LP assignments(S) RP. { once(ps, "SET"); STATEMENT->sync.set = S; }
sync_clause ::= WHERE expr(E).            { once(ps, "WHERE"); STATEMENT->sync.where = E; }
sync_clause ::= DELETE ON expr(E).        { once(ps, "DELETE ON"); STATEMENT->sync.delete_on = E; }
sync_clause ::= PROPERTIES pairs(P).      { once(ps, "PROPERTIES"); STATEMENT->properties = P; }
sync_clause ::= INCREMENTAL BY name(N). {
    once(ps, "INCREMENTAL BY");
    STATEMENT->sync.by = (struct ast_name){ .name = N.string, .at = N.at };
}
