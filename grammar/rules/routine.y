/* Routine Load. Published examples drop commas between its clauses, so none is needed. */

statement ::= create_routine.
statement ::= EXPLAIN create_routine. { STATEMENT->explain = true; }
create_routine ::= routine_head routine_clauses routine_properties kafka comment_opt(C). {
    STATEMENT->load.comment = C;
}
routine_head ::= CREATE ROUTINE LOAD table_name(N) routine_table(T) routine_mode(M). {
    begin_statement(ps, STATEMENT_CREATE_ROUTINE, N, false);
    begin_data(ps, M, NO_NAMES, N.at);
    ps->data->table = T;
    if (!T.name && parser_fail(ps, ERROR_UNSUPPORTED, N.at, "a multi-table Routine Load is not supported"))
        error_hint(ps->err, "Create a job ON each table, and pick its rows with PRECEDING FILTER.");
}
%type routine_mode { enum load_mode }
routine_mode(A) ::= .            { A = LOAD_APPEND; }
routine_mode(A) ::= WITH APPEND. { A = LOAD_APPEND; }
routine_mode(A) ::= WITH MERGE.  { A = LOAD_MERGE; }
routine_mode(A) ::= WITH DELETE. { A = LOAD_DELETE; }
%type routine_table { struct ast_name }
routine_table(A) ::= .                 { A = (struct ast_name){ 0 }; }
routine_table(A) ::= ON table_name(T). { A = T; }

routine_clauses ::= .
routine_clauses ::= routine_clauses routine_clause comma_opt.
routine_clause ::= separator_clause.
routine_clause ::= rule_clause.
routine_clause ::= assertion(A). {
    if (parser_fail(ps, ERROR_UNSUPPORTED, A.at, "ASSERT is not supported in a Routine Load"))
        error_hint(ps->err, "Its batches end by time and size. Test each row with CHECK, or the table "
                            "with an ASSERT statement in a scheduled job.");
}
routine_clause ::= partitions(P).           { once(ps, "PARTITION"); ps->data->partitions = P; }
routine_clause ::= COLUMNS LP fields(F) RP. { once(ps, "COLUMNS"); ps->data->columns = F; }
routine_properties ::= properties_opt(P).   { STATEMENT->load.properties = P; }
kafka ::= FROM KAFKA(T) pairs(P).           { set_storage(ps, STORAGE_NONE, NULL, P, T.at); }

statement ::= ALTER ROUTINE LOAD FOR table_name(N) routine_properties kafka_opt. {
    begin_statement(ps, STATEMENT_ALTER_ROUTINE, N, false);
}
kafka_opt ::= .
kafka_opt ::= kafka.
statement ::= PAUSE routines.  { STATEMENT->kind = STATEMENT_PAUSE_ROUTINE; }
statement ::= RESUME routines. { STATEMENT->kind = STATEMENT_RESUME_ROUTINE; }
statement ::= STOP one_routine. { STATEMENT->kind = STATEMENT_STOP_ROUTINE; }
routines ::= one_routine.
routines ::= ALL ROUTINE LOAD.  { STATEMENT->all = true; }
one_routine ::= ROUTINE LOAD FOR table_name(N). { STATEMENT->name = N; }

statement ::= SHOW shown_routines.     { STATEMENT->kind = STATEMENT_SHOW_ROUTINE; }
statement ::= SHOW ALL shown_routines. {
    STATEMENT->kind = STATEMENT_SHOW_ROUTINE;
    STATEMENT->all = true;
}
shown_routines ::= one_routine.
shown_routines ::= ROUTINE LOAD like_opt.
statement ::= SHOW CREATE one_routine.     { STATEMENT->kind = STATEMENT_SHOW_CREATE_ROUTINE; }
statement ::= SHOW ALL CREATE one_routine. {
    STATEMENT->kind = STATEMENT_SHOW_CREATE_ROUTINE;
    STATEMENT->all = true;
}
statement ::= SHOW ROUTINE LOAD TASK database_opt WHERE JOBNAME EQ lone_name(N). {
    N.database = STATEMENT->name.database;
    begin_statement(ps, STATEMENT_SHOW_ROUTINE_TASK, N, false);
}
