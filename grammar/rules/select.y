/* SELECT */

explainable ::= query(Q) outfile_opt. {
    STATEMENT->kind = STATEMENT_SELECT;
    STATEMENT->select = Q;
}
outfile_opt ::= .
outfile_opt ::= INTO OUTFILE url(S) format_opt(F) properties_opt(P). {
    STATEMENT->outfile = (struct ast_outfile){ S.string, F, P };
}
%type format_opt { const char * }
format_opt(A) ::= .                  { A = NULL; }
format_opt(A) ::= FORMAT AS word(F). { A = F.string; }

/* Each of these is the SELECT so far, up to the clause that it is named after. */
%type select { struct ast_select * }
%type results { struct ast_select * }
%type joins { struct ast_select * }
%type from { struct ast_select * }
%type filtered { struct ast_select * }

select(A) ::= SELECT(T) distinct_opt(D). {
    A = ARENA_NEW(ps->arena, struct ast_select);
    A->at = T.at;
    A->distinct = D;
}
results(A) ::= select(A) result(R).             { add_result(ps, A, R); }
results(A) ::= results(A) COMMA result(R).      { add_result(ps, A, R); }
joins(A) ::= results(A) FROM source(S).         { add_join(ps, A, JOIN_CROSS, S); }
joins(A) ::= joins(A) COMMA source(S).          { add_join(ps, A, JOIN_CROSS, S); }
joins(A) ::= joins(A) join(J) hints_opt joined(S). { add_join(ps, A, J, S); }
from(A) ::= results(A).
from(A) ::= joins(A). {
    const struct ast_from *first = A->from.items;

    /* MySQL's word for no table. In backticks it is a name. */
    if (A->from.count == 1 && first->table.name && !first->table.database && !first->alias &&
        text_is(ps->previous.text, "dual"))
        A->from.count = 0;
}
filtered(A) ::= from(A) where_opt(W) group_opt(G) having_opt(H). {
    A->where = W;
    A->group_by = G;
    A->having = H;
}

/* Set operators bind tighter than ORDER BY and LIMIT, and those tighter than WITH. */
%type operand { struct ast_select * }
%type orders { struct ast_select * }
%type ordered { struct ast_select * }
%type query_body { struct ast_select * }
%type query { struct ast_select * }
%left UNION EXCEPT MINUS.
%left INTERSECT.
operand(A) ::= filtered(A).
operand(A) ::= LP query(Q) RP. { A = Q; }
operand(A) ::= operand(A) UNION|EXCEPT|MINUS(O) all_opt(L) operand(R). [UNION] {
    A = add_operand(ps, A, O, L, R);
}
operand(A) ::= operand(A) INTERSECT(O) all_opt(L) operand(R). { A = add_operand(ps, A, O, L, R); }
orders(A) ::= operand(A) ORDER BY order(O). { A = begin_order(ps, A, O); }
orders(A) ::= orders(A) COMMA order(O).     { *LIST_PUSH(ps->arena, &A->order_by) = O; }
ordered(A) ::= operand(A).
ordered(A) ::= orders(A).
query_body(A) ::= ordered(A).
query_body(A) ::= ordered(A) LIMIT count(N).                 { A = add_limit(ps, A, N, 0); }
query_body(A) ::= ordered(A) LIMIT count(N) OFFSET count(O). { A = add_limit(ps, A, N, O); }
query_body(A) ::= ordered(A) LIMIT count(O) COMMA count(N).  { A = add_limit(ps, A, N, O); }
query(A) ::= query_body(A).
query(A) ::= with(W) query_body(Q). { A = add_with(ps, W, Q); }

%type all_opt { bool }
all_opt(A) ::= .         { A = false; }
all_opt(A) ::= DISTINCT. { A = false; }
all_opt(A) ::= ALL.      { A = true; }

%type with { struct ast_with }
%type named_query { struct ast_named_query }
with(A) ::= WITH named_query(N).          { A = (struct ast_with){ 0 }; *LIST_PUSH(ps->arena, &A) = N; }
with(A) ::= with(A) COMMA named_query(N). { *LIST_PUSH(ps->arena, &A) = N; }
named_query(A) ::= name(N) AS LP query(Q) RP. {
    A = (struct ast_named_query){ N.string, NO_NAMES, Q, N.at };
}
named_query(A) ::= name(N) names(C) AS LP query(Q) RP. {
    A = (struct ast_named_query){ N.string, C, Q, N.at };
}

%type distinct_opt { bool }
%type count { int64_t }
distinct_opt(A) ::= .         { A = false; }
distinct_opt(A) ::= ALL.      { A = false; }
distinct_opt(A) ::= DISTINCT. { A = true; }
count(A) ::= INTEGER(T).      { A = read_integer(ps, T, "a count", 0, INT64_MAX); }

%type result { struct ast_result }
%type starts { const char * }
%type ends { const char * }
%type alias_opt { const char * }
result(A) ::= starts(S) star(E) ends(F). { A = (struct ast_result){ E, NULL, { S, (size_t)(F - S) } }; }
result(A) ::= starts(S) expr(E) ends(F) alias_opt(N). {
    A = (struct ast_result){ E, N, { S, (size_t)(F - S) } };
}
starts(A) ::= .              { A = ps->next.text.bytes; }
ends(A) ::= .                { A = ps->previous.text.bytes + ps->previous.text.length; }
alias_opt(A) ::= .           { A = NULL; }
alias_opt(A) ::= ID(T).      { A = read_name(ps, T).string; }
alias_opt(A) ::= AS word(N). { A = N.string; }

%type source { struct ast_from * }
%type joined { struct ast_from * }
source(A) ::= table_name(N) partitions_opt(P) alias_opt(L). {
    A = new_from(ps, (struct ast_from){ .table = N, .partitions = P, .alias = L, .at = N.at });
}
source(A) ::= name(N) pairs(P) alias_opt(L). {
    const char *function = lower_case(ps, N.string);

    A = new_from(ps, (struct ast_from){ .function = function, .arguments = P, .alias = L, .at = N.at });
}
source(A) ::= LP(T) query(Q) RP alias_opt(L). {
    A = new_from(ps, (struct ast_from){ .subquery = Q, .alias = L, .at = T.at });
}
source(A) ::= source(A) LATERAL VIEW call(C) name(T) AS name(N). {
    *LIST_PUSH(ps->arena, &A->views) = (struct ast_lateral_view){ C, T.string, N.string };
}
joined(A) ::= source(A).
joined(A) ::= source(A) ON expr(E).     { A->on = E; }
joined(A) ::= source(A) USING names(N). { A->using_columns = N; }

%type join { enum join_kind }
join(A) ::= JOIN.                 { A = JOIN_INNER; }
join(A) ::= INNER|CROSS JOIN.     { A = JOIN_INNER; }
join(A) ::= LEFT outer_opt JOIN.  { A = JOIN_LEFT; }
join(A) ::= RIGHT outer_opt JOIN. { A = JOIN_RIGHT; }
join(A) ::= FULL outer_opt JOIN.  { A = JOIN_FULL; }
outer_opt ::= .
outer_opt ::= OUTER.

/* They tune a cluster, and never change a result. */
hints ::= LBRACKET name_list RBRACKET.
hints_opt ::= .
hints_opt ::= hints.

%type where_opt { node }
%type group_opt { struct ast_exprs }
%type having_opt { node }
where_opt(A) ::= .                      { A = NULL; }
where_opt(A) ::= WHERE expr(E).         { A = E; }
group_opt(A) ::= .                      { A = NO_EXPRS; }
group_opt(A) ::= GROUP BY expr_list(L). { A = L; }
having_opt(A) ::= .                     { A = NULL; }
having_opt(A) ::= HAVING expr(E).       { A = E; }

%type order { struct ast_order }
%type descending { bool }
order(A) ::= expr(E) descending(D).             { A = (struct ast_order){ E, D, !D }; }
order(A) ::= expr(E) descending(D) NULLS FIRST. { A = (struct ast_order){ E, D, true }; }
order(A) ::= expr(E) descending(D) NULLS LAST.  { A = (struct ast_order){ E, D, false }; }
descending(A) ::= .     { A = false; }
descending(A) ::= ASC.  { A = false; }
descending(A) ::= DESC. { A = true; }
