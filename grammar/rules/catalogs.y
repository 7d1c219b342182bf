/* Catalogs, and SQL that is passed to a database */

statement ::= creation CATALOG unless_there(O) lone_name(N) comment_opt(C) PROPERTIES pairs(P). {
    if (C)
        *LIST_PUSH(ps->arena, &P) = (struct property){ "comment", C, N.at };
    begin_statement(ps, STATEMENT_CREATE_CATALOG, N, O)->properties = P;
}
statement ::= ALTER CATALOG lone_name(N) SET PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_ALTER_CATALOG, N, false)->properties = P;
}
statement ::= DROP CATALOG if_exists(O) lone_name(N). { begin_statement(ps, STATEMENT_DROP_CATALOG, N, O); }
statement ::= REFRESH CATALOG lone_name(N) properties_opt(P). {
    begin_statement(ps, STATEMENT_REFRESH_CATALOG, N, false)->properties = P;
}
statement ::= SHOW CATALOGS filter_opt. { STATEMENT->kind = STATEMENT_SHOW_CATALOGS; }
statement ::= SHOW CREATE CATALOG lone_name(N). {
    begin_statement(ps, STATEMENT_SHOW_CREATE_CATALOG, N, false);
}

statement ::= execute.
execute ::= CALL EXECUTE_STMT LP lone_name(N) COMMA native_sql RP. {
    begin_statement(ps, STATEMENT_CALL, N, false);
}
native_sql ::= string(S). { note_native_sql(ps, S); }
