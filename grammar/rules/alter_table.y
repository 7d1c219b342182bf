/* ALTER, DROP, TRUNCATE and VACUUM TABLE */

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

statement ::= VACUUM table_opt table_name(N). { begin_statement(ps, STATEMENT_VACUUM, N, false); }
statement ::= VACUUM table_opt table_name(N) RETAIN number(H) HOURS. {
    begin_statement(ps, STATEMENT_VACUUM, N, false)->properties =
        properties_add(ps, NO_PROPERTIES, (struct word){ .string = "RETAIN", .at = H.at }, H);
}
