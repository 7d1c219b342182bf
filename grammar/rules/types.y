/* Types. Their names are no keywords. */

%type type { struct nested_type }
%type scalar_type { const struct type * }
%type cast_type { const struct type * }
%type members { struct nested_fields }
%type member_name { const char * }
type(A) ::= scalar_type(T).           { A = (struct nested_type){ T, 0 }; }
type(A) ::= name(N) LT members(M) GT. { A = build_nested_type(ps, N, M); }
scalar_type(A) ::= name(N).                  { A = build_scalar_type(ps, N, NO_TOKEN, NO_TOKEN); }
scalar_type(A) ::= name(N) LP STAR(P) RP.    { A = build_scalar_type(ps, N, P, NO_TOKEN); }
scalar_type(A) ::= name(N) LP INTEGER(P) RP. { A = build_scalar_type(ps, N, P, NO_TOKEN); }
scalar_type(A) ::= name(N) LP INTEGER(P) COMMA INTEGER(S) RP. { A = build_scalar_type(ps, N, P, S); }
members(A) ::= type(T). { A = members_add(ps, (struct nested_fields){ 0 }, NULL, T); }
members(A) ::= member_name(N) type(T) comment_opt. {
    A = members_add(ps, (struct nested_fields){ 0 }, N, T);
}
members(A) ::= members(A) COMMA type(T).                            { A = members_add(ps, A, NULL, T); }
members(A) ::= members(A) COMMA member_name(N) type(T) comment_opt. { A = members_add(ps, A, N, T); }
member_name(A) ::= name(N) COLON. { A = N.string; }

/* A cast to a bare CHAR means any text, not one byte. */
cast_type(A) ::= type(T).              { A = T.type; }
cast_type(A) ::= CHAR.                 { A = type_of(TYPE_VARCHAR); }
cast_type(A) ::= SIGNED integer_opt.   { A = type_of(TYPE_BIGINT); }
cast_type(A) ::= UNSIGNED integer_opt. { A = type_of(TYPE_LARGEINT); }
integer_opt ::= .
integer_opt ::= scalar_type(T). {
    if (!type_is_integer(T))
        parser_fail_syntax(ps, ps->previous, "only an integer is SIGNED or UNSIGNED");
}
