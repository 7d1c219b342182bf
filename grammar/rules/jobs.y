/* Scheduled and streaming jobs */

statement ::= create_job.
statement ::= EXPLAIN create_job. { STATEMENT->explain = true; }
create_job ::= job_words(I) lone_name(N) schedule comment_opt(C) properties_opt(P) job_body. {
    begin_statement(ps, STATEMENT_CREATE_JOB, N, I)->properties = P;
    STATEMENT->job.comment = C;
}
%type job_words { bool }
job_words(A) ::= CREATE JOB if_not_exists(I). { A = I; }
job_words(A) ::= CREATE OR REPLACE JOB.       { A = false; STATEMENT->replaces = true; }

%type step { struct token }
%type step_start { struct token }
job_body ::= DO step(T).                  { finish_body(ps, T); }
job_body ::= DO BEGIN_STEPS(T) steps END. { finish_body(ps, T); }
steps ::= step SEMICOLON.
steps ::= steps step SEMICOLON.
step(A) ::= step_start(A) statement.      { finish_step(ps, A); }
step_start(A) ::= .                       { A = ps->next; }

schedule ::= ON SCHEDULE(T) timing. {
    STATEMENT->job.has_schedule = true;
    STATEMENT->job.schedule_at = T.at;
}
timing ::= AFTER JOB parents.
parents ::= parent.
parents ::= parents COMMA parent.
parent ::= word(N). { STATEMENT->job.parents = names_add(ps, STATEMENT->job.parents, N.string); }
timing ::= AT moment(M). { STATEMENT->job.starts = M; }
timing ::= EVERY INTEGER(N) name(U) starts_opt ends_opt. {
    STATEMENT->job.every = read_integer(ps, N, "the interval", 1, INT32_MAX);
    STATEMENT->job.unit = U.string;
}
timing ::= CRON string(C) zone_opt starts_opt ends_opt. { STATEMENT->job.cron = C.string; }
zone_opt ::= .
zone_opt ::= TIME ZONE string(Z). { STATEMENT->job.zone = Z.string; }
starts_opt ::= .
starts_opt ::= STARTS moment(M).  { STATEMENT->job.starts = M; }
ends_opt ::= .
ends_opt ::= ENDS string(S).      { STATEMENT->job.ends = S.string; }
%type moment { const char * }
moment(A) ::= string(S).          { A = S.string; }
moment(A) ::= CURRENT_TIMESTAMP.  { A = ""; }

statement ::= job_words(I) lone_name(N) on_streaming(P) comment_opt(C) stream. {
    begin_statement(ps, STATEMENT_CREATE_JOB, N, I)->properties = P;
    STATEMENT->job.comment = C;
    STATEMENT->job.is_streaming = true;
}
%type on_streaming { struct properties }
on_streaming(A) ::= ON STREAMING.                     { A = NO_PROPERTIES; }
on_streaming(A) ::= PROPERTIES pairs(P) ON STREAMING. { A = P; }
stream ::= DO streaming_insert.
stream ::= mirror.
streaming_insert ::= insert(T). { finish_step(ps, T); finish_body(ps, T); }
mirror ::= FROM name(K) pairs_opt(S) TO DATABASE database_name(D) pairs_opt(T). {
    STATEMENT->job.mirror = (struct ast_mirror){ K.string, S, T, D };
    if (text_is(word_text(K), "oceanbase"))
        parser_fail(ps, ERROR_UNSUPPORTED, K.at, "OCEANBASE is not supported as a source");
}

statement ::= ALTER JOB lone_name(N) schedule_opt comment_opt(C) properties_opt(P) altered_work. {
    begin_statement(ps, STATEMENT_ALTER_JOB, N, false)->properties = P;
    STATEMENT->job.comment = C;
}
schedule_opt ::= .
schedule_opt ::= schedule.
altered_work ::= .
altered_work ::= mirror.
altered_work ::= streaming_insert.
altered_work ::= job_body.

statement ::= SHOW CREATE JOB lone_name(N). { begin_statement(ps, STATEMENT_SHOW_CREATE_JOB, N, false); }

%type job_name { struct ast_name }
job_name(A) ::= WHERE JOBNAME EQ lone_name(N). { A = N; }
job_name(A) ::= lone_name(A).
statement ::= PAUSE JOB job_name(N).             { begin_statement(ps, STATEMENT_PAUSE_JOB, N, false); }
statement ::= RESUME JOB job_name(N).            { begin_statement(ps, STATEMENT_RESUME_JOB, N, false); }
statement ::= DROP JOB if_exists(I) job_name(N) force_opt. {
    begin_statement(ps, STATEMENT_DROP_JOB, N, I);
}
statement ::= RUN JOB job_name(N) range_opt.     { begin_statement(ps, STATEMENT_RUN_JOB, N, false); }
range_opt ::= .
range_opt ::= FROM string(F) TO moment(T). {
    STATEMENT->job.starts = F.string;
    STATEMENT->job.ends = T;
}
statement ::= CANCEL TASK WHERE JOBNAME EQ lone_name(N) AND TASKID EQ INTEGER(T). {
    begin_statement(ps, STATEMENT_CANCEL_TASK, N, false)->job.task = read_integer(ps, T, "taskId", 1, INT64_MAX);
}
