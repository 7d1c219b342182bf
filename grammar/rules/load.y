/* LOAD LABEL and LOAD DATA */

statement ::= explainable.
statement ::= EXPLAIN explainable. { STATEMENT->explain = true; }

explainable ::= LOAD LABEL label(L) LP data_list RP storage_opt properties_opt(P) comment_opt(C). {
    STATEMENT->kind = STATEMENT_LOAD;
    STATEMENT->load.label = L;
    STATEMENT->load.properties = P;
    STATEMENT->load.comment = C;
}

%type label { struct ast_name }
label_text(A) ::= LABEL_TEXT(T).              { A = read_label(ps, T); }
label(A) ::= label_text(L).                   { A = (struct ast_name){ NULL, L.string, L.at }; }
label(A) ::= label_text(D) DOT label_text(L). { A = (struct ast_name){ D.string, L.string, D.at }; }

data_list ::= data.
data_list ::= data_list COMMA data.
data ::= data_files negative_opt data_table layout_clauses row_clauses.
data_files ::= load_mode(M) DATA(T) INFILE urls(P). { begin_data(ps, M, P, T.at); }
data_table ::= INTO TABLE table_name(N). { ps->data->table = N; }
negative_opt ::= .
negative_opt ::= NEGATIVE. { ps->data->negative = true; }

%type load_mode { enum load_mode }
load_mode(A) ::= .                { A = LOAD_APPEND; }
load_mode(A) ::= with_opt APPEND. { A = LOAD_APPEND; }
load_mode(A) ::= with_opt MERGE.  { A = LOAD_MERGE; }
load_mode(A) ::= with_opt DELETE. { A = LOAD_DELETE; }
with_opt ::= .
with_opt ::= WITH.

layout_clauses ::= .
layout_clauses ::= layout_clauses layout_clause.
layout_clause ::= partitions(P). { once(ps, "PARTITION"); ps->data->partitions = P; }
layout_clause ::= separator_clause.
separator_clause ::= COLUMNS TERMINATED BY text(S). {
    once(ps, "COLUMNS TERMINATED BY");
    ps->data->column_separator = word_text(S);
}
layout_clause ::= LINES TERMINATED BY text(S). {
    once(ps, "LINES TERMINATED BY");
    ps->data->line_delimiter = word_text(S);
}
layout_clause ::= FORMAT AS word(F). { once(ps, "FORMAT AS"); ps->data->format = F.string; }
layout_clause ::= COMPRESS_TYPE AS word(C). {
    once(ps, "COMPRESS_TYPE AS");
    ps->data->compression = C.string;
}
layout_clause ::= IGNORE(T) INTEGER(N) LINES|ROWS. {
    const struct word key = { "skip_lines", .at = T.at };

    once(ps, "IGNORE");
    add_data_properties(ps, properties_add(ps, NO_PROPERTIES, key, read_verbatim(ps, "", N)));
}
layout_clause ::= LP format_options(P) RP. { add_data_properties(ps, P); }
layout_clause ::= LP fields(F) RP.         { once(ps, "the column list"); ps->data->columns = F; }
layout_clause ::= COLUMNS FROM PATH AS names(N). {
    once(ps, "COLUMNS FROM PATH AS");
    ps->data->path_columns = N;
}

/* StarRocks writes these without commas. Only their keys tell them from a column list. */
%type format_options { struct properties }
format_options(A) ::= format_key(K) EQ setting(V). { A = properties_add(ps, NO_PROPERTIES, K, V); }
format_options(A) ::= format_options(A) comma_opt format_key(K) EQ setting(V). {
    A = properties_add(ps, A, K, V);
}
format_key(A) ::= SKIP_HEADER|TRIM_SPACE|ENCLOSE|ESCAPE(T). { A = read_name(ps, T); }

row_clauses ::= .
row_clauses ::= row_clauses row_clause.
rule_clause ::= SET LP assignments(S) RP. { once(ps, "SET"); ps->data->set = S; }
rule_clause ::= PRECEDING FILTER expr(E). { once(ps, "PRECEDING FILTER"); ps->data->preceding_filter = E; }
rule_clause ::= WHERE expr(E).            { once(ps, "WHERE"); ps->data->where = E; }
rule_clause ::= DELETE ON expr(E).        { once(ps, "DELETE ON"); ps->data->delete_on = E; }
rule_clause ::= ORDER BY name(N).         { once(ps, "ORDER BY"); ps->data->order_by = N.string; }
rule_clause ::= CHECK(T) expr(E).         { *LIST_PUSH(ps->arena, &ps->data->checks) = build_assertion(ps, T, E); }
row_clause ::= rule_clause.
row_clause ::= assertion(A).              { *LIST_PUSH(ps->arena, &ps->data->assertions) = A; }
row_clause ::= PROPERTIES pairs(P). { once(ps, "PROPERTIES"); add_data_properties(ps, P); }

%type field { struct ast_assignment }
%type assignment { struct ast_assignment }
%type fields { struct ast_assignments }
%type assignments { struct ast_assignments }
assignment(A) ::= name(N) EQ expr(E).   { A = (struct ast_assignment){ N.string, E, N.at }; }
field(A) ::= name(N).                   { A = (struct ast_assignment){ N.string, NULL, N.at }; }
field(A) ::= assignment(A).
fields(A) ::= field(F).                 { A = assignments_add(ps, (struct ast_assignments){ 0 }, F); }
fields(A) ::= fields(A) COMMA field(F). { A = assignments_add(ps, A, F); }
assignments(A) ::= assignment(S).       { A = assignments_add(ps, (struct ast_assignments){ 0 }, S); }
assignments(A) ::= assignments(A) COMMA assignment(S). { A = assignments_add(ps, A, S); }

storage_opt ::= .
storage_opt ::= WITH(T) S3 pairs(P).         { set_storage(ps, STORAGE_S3, NULL, P, T.at); }
storage_opt ::= WITH(T) HDFS pairs(P).       { set_storage(ps, STORAGE_HDFS, NULL, P, T.at); }
storage_opt ::= WITH(T) BROKER pairs_opt(P). { set_storage(ps, STORAGE_BROKER, NULL, P, T.at); }
storage_opt ::= WITH(T) BROKER word(N) pairs_opt(P). {
    set_storage(ps, STORAGE_BROKER, N.string, P, T.at);
}
storage_opt ::= WITH(T) RESOURCE word(N) pairs_opt(P). {
    set_storage(ps, STORAGE_RESOURCE, N.string, P, T.at);
}

explainable ::= LOAD data_file data_table layout_clauses set_opt properties_opt(P). {
    STATEMENT->kind = STATEMENT_LOAD_DATA;
    STATEMENT->load.properties = P;
}
data_file ::= DATA(T) local_opt INFILE url(P). {
    begin_data(ps, LOAD_APPEND, names_add(ps, NO_NAMES, P.string), T.at);
}
local_opt ::= .
local_opt ::= LOCAL. { STATEMENT->load.is_local = true; }
set_opt ::= .
set_opt ::= SET LP assignments(S) RP. { ps->data->set = S; }
set_opt ::= SET assignments(S).       { ps->data->set = S; }

/* ASSERT, as a statement and in a data clause */
%type assertion { struct ast_assertion }
%type asserted { struct ast_assertion }
asserted(A) ::= ASSERT(T) expr(E).           { A = build_assertion(ps, T, E); }
assertion(A) ::= asserted(A) comment_opt(C). { A.comment = C; }
statement ::= assert_statement.
assert_statement ::= assertion(A). {
    STATEMENT->kind = STATEMENT_ASSERT;
    STATEMENT->assertion = A;
}
