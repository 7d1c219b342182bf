/* Expressions: logic on tests on values. The three levels keep the AND of BETWEEN apart. */

/*
 * In ((SELECT ...)) the inner parentheses could be a query's or a value's, which comes to the same.
 * The query's rule has the precedence of RP, and the value's is given a higher one.
 */
%left RP.
%left BARS.
%left OR.
%left XOR.
%left AND AMPERSANDS.
%right NOT.
%left BAR.
%left AMPERSAND.
%left PLUS DASH.
%left STAR SLASH PERCENT DIV MOD.
%left CARET.
%right TILDE BANG.
%left LBRACKET.

%type expr { node }
expr(A) ::= test(A).
expr(A) ::= expr(A) BARS(O) expr(R).           { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) OR(O) expr(R).             { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) XOR(O) expr(R).            { A = build_operator(ps, O, A, R); }
expr(A) ::= expr(A) AND|AMPERSANDS(O) expr(R). { A = build_operator(ps, O, A, R); }
expr(A) ::= NOT(O) expr(E).                    { A = build_operator(ps, O, E, NULL); }

%type test { node }
%type not_opt { bool }
test(A) ::= value(A).
test(A) ::= test(A) EQ|LT|GT|COMPARISON(O) value(R). { A = build_operator(ps, O, A, R); }
test(A) ::= test(A) IS not_opt(N) NULL|TRUE|FALSE(O). { A = build_test(ps, N, O, A, NO_EXPRS); }
test(A) ::= test(A) not_opt(N) IN(O) LP expr_list(L) RP. { A = build_in(ps, N, O, A, L); }
test(A) ::= test(A) not_opt(N) IN(O) subquery(S).        { A = build_in(ps, N, O, A, exprs_of(ps, S, NULL)); }
test(A) ::= test(A) not_opt(N) LIKE|REGEXP|RLIKE(O) value(R). {
    A = build_test(ps, N, O, A, exprs_of(ps, R, NULL));
}
test(A) ::= test(A) not_opt(N) BETWEEN(O) value(L) AND value(H). {
    A = build_test(ps, N, O, A, exprs_of(ps, L, H));
}
not_opt(A) ::= .    { A = false; }
not_opt(A) ::= NOT. { A = true; }

%type value { node }
value(A) ::= value(A) BAR(O) value(R).                        { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) AMPERSAND(O) value(R).                  { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) PLUS|DASH(O) value(R).                  { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) STAR|SLASH|PERCENT|DIV|MOD(O) value(R). { A = build_operator(ps, O, A, R); }
value(A) ::= value(A) CARET(O) value(R).                      { A = build_operator(ps, O, A, R); }
value(A) ::= TILDE|BANG|DASH(O) value(E). [TILDE]             { A = build_operator(ps, O, E, NULL); }
value(A) ::= PLUS value(E). [TILDE]                           { A = E; }
value(A) ::= value(A) LBRACKET(O) expr(I) RBRACKET. {
    A = build_builtin(ps, "element_at", exprs_of(ps, A, I), O.at);
}
value(A) ::= LP expr(E) RP.     { A = E; }
value(A) ::= subquery(A).
value(A) ::= EXISTS LP(T) query(Q) RP. { A = build_subquery(ps, AST_EXISTS, T, Q); }
value(A) ::= NULL(T).           { A = build_leaf(ps, AST_NULL, TEXT(""), T.at); }
value(A) ::= TRUE(T).           { A = build_leaf(ps, AST_BOOLEAN, TEXT("1"), T.at); }
value(A) ::= FALSE(T).          { A = build_leaf(ps, AST_BOOLEAN, TEXT("0"), T.at); }
value(A) ::= INTEGER|NUMBER(T). { A = build_leaf(ps, AST_NUMBER, arena_text(ps->arena, T.text), T.at); }
value(A) ::= quoted(A).
value(A) ::= DATE(T) quoted(S).      { A = build_cast(ps, S, type_of(TYPE_DATE), T.at); }
value(A) ::= TIMESTAMP(T) quoted(S). { A = build_cast(ps, S, timestamp_literal_type(S->text), T.at); }
value(A) ::= TIMESTAMPTZ(T) quoted(S). {
    A = build_cast(ps, S, type_timestamptz(timestamp_literal_type(S->text)->scale, TEXT_FORM_USUAL), T.at);
}
value(A) ::= bytes(B). {
    A = build_cast(ps, build_leaf(ps, AST_STRING, word_text(B), B.at), type_of(TYPE_VARBINARY), B.at);
}
value(A) ::= path(P).                { A = build_reference(ps, P.parts, P.at); }
value(A) ::= call(A).
value(A) ::= AT_AT(T) path(P).       { A = build_variable(ps, P.parts, T.at); }
value(A) ::= CURRENT_DATE(T).        { A = build_builtin(ps, "current_date", NO_EXPRS, T.at); }
value(A) ::= CURRENT_TIMESTAMP(T).   { A = build_builtin(ps, "current_timestamp", NO_EXPRS, T.at); }
value(A) ::= LBRACKET(T) expr_list_opt(L) RBRACKET. { A = build_builtin(ps, "array", L, T.at); }
value(A) ::= LBRACE(T) entries_opt(L) RBRACE.       { A = build_builtin(ps, "map", L, T.at); }
value(A) ::= CAST(T) LP expr(E) AS cast_type(Y) RP.       { A = build_cast(ps, E, Y, T.at); }
value(A) ::= CONVERT(T) LP expr(E) COMMA cast_type(Y) RP. { A = build_cast(ps, E, Y, T.at); }
value(A) ::= INTERVAL(T) value(N) name(U).                { A = build_interval(ps, N, U, T.at); }
value(A) ::= EXTRACT(T) LP name(U) FROM expr(E) RP. {
    A = build_builtin(ps, lower_case(ps, U.string), exprs_of(ps, E, NULL), T.at);
}
value(A) ::= CASE(T) expr_opt(S) branches(B) else_opt(E) END. { A = build_case(ps, S, B, E, T.at); }

%type subquery { node }
subquery(A) ::= LP(T) query(Q) RP. [BARS] { A = build_subquery(ps, AST_SUBQUERY, T, Q); }

%type quoted { node }
%type call { node }
%type star { node }
quoted(A) ::= text(S). { A = build_leaf(ps, AST_STRING, word_text(S), S.at); }
call(A) ::= path(P) LP expr_list_opt(L) RP.      { A = build_call(ps, P.parts, L, false, P.at); }
call(A) ::= path(P) LP DISTINCT expr_list(L) RP. { A = build_call(ps, P.parts, L, true, P.at); }
call(A) ::= path(P) LP star(S) RP. { A = build_call(ps, P.parts, exprs_of(ps, S, NULL), false, P.at); }
star(A) ::= STAR(T).          { A = build_reference(ps, names_add(ps, NO_NAMES, NULL), T.at); }
star(A) ::= path(P) DOT STAR. { A = build_reference(ps, names_add(ps, P.parts, NULL), P.at); }

%type expr_opt { node }
%type else_opt { node }
%type branches { struct ast_exprs }
expr_opt(A) ::= .             { A = NULL; }
expr_opt(A) ::= expr(A).
else_opt(A) ::= .             { A = NULL; }
else_opt(A) ::= ELSE expr(E). { A = E; }
branches(A) ::= WHEN expr(W) THEN expr(T).             { A = exprs_of(ps, W, T); }
branches(A) ::= branches(A) WHEN expr(W) THEN expr(T). { A = exprs_add(ps, exprs_add(ps, A, W), T); }

%type expr_list { struct ast_exprs }
%type expr_list_opt { struct ast_exprs }
%type entries { struct ast_exprs }
%type entries_opt { struct ast_exprs }
expr_list(A) ::= expr(E).                    { A = exprs_of(ps, E, NULL); }
expr_list(A) ::= expr_list(A) COMMA expr(E). { A = exprs_add(ps, A, E); }
expr_list_opt(A) ::= .                       { A = NO_EXPRS; }
expr_list_opt(A) ::= expr_list(A).
entries(A) ::= expr(K) COLON expr(V).                  { A = exprs_of(ps, K, V); }
entries(A) ::= entries(A) COMMA expr(K) COLON expr(V). { A = exprs_add(ps, exprs_add(ps, A, K), V); }
entries_opt(A) ::= .                                   { A = NO_EXPRS; }
entries_opt(A) ::= entries(A).
