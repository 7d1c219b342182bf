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
attribute ::= DEFAULT bytes(B).  { set_default(ps, DEFAULT_TEXT, word_text(B), 0); }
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
bound(A) ::= bytes(B).    { A = bounds_of(ps, (struct bound){ BOUND_TEXT, word_text(B) }); }
bound(A) ::= number(N).   { A = bounds_of(ps, (struct bound){ BOUND_TEXT, word_text(N) }); }
bound(A) ::= maxvalue(A).
bound_list(A) ::= bound(A).
bound_list(A) ::= bound_list(A) COMMA bound(B). { *LIST_PUSH(ps->arena, &A) = B.items[0]; }
bounds(A) ::= LP bound_list(L) RP.              { A = L; }
tuple(A) ::= bound(A).
tuple(A) ::= bounds(A).
