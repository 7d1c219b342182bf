/* Users and their rights */

statement ::= CREATE USER if_not_exists(O) user(U) password_opt. {
    begin_statement(ps, STATEMENT_CREATE_USER, U, O);
}
statement ::= ALTER USER if_exists(O) user(U) IDENTIFIED BY password. {
    begin_statement(ps, STATEMENT_ALTER_USER, U, O);
}
statement ::= SET PASSWORD for_user_opt(U) EQ PASSWORD LP password RP. {
    begin_statement(ps, STATEMENT_ALTER_USER, U, false);
}
statement ::= DROP USER if_exists(O) user(U). { begin_statement(ps, STATEMENT_DROP_USER, U, O); }
password_opt ::= .
password_opt ::= IDENTIFIED BY password.
password ::= string(S). {
    STATEMENT->account.password = S.string;
    note_secret(ps, S, TEXT("******"));
}

%type user { struct ast_name }
%type for_user_opt { struct ast_name }
user(A) ::= lone_name(A).
user(A) ::= lone_name(A) AT_SIGN word(H). { STATEMENT->account.host = H.string; }
for_user_opt(A) ::= .            { A = (struct ast_name){ 0 }; }
for_user_opt(A) ::= FOR user(U). { A = U; }

statement ::= GRANT privileges ON object TO user(U).    { begin_statement(ps, STATEMENT_GRANT, U, false); }
statement ::= REVOKE privileges ON object FROM user(U). { begin_statement(ps, STATEMENT_REVOKE, U, false); }
statement ::= SHOW GRANTS for_user_opt(U).              { begin_statement(ps, STATEMENT_SHOW_GRANTS, U, false); }
statement ::= SHOW ALL GRANTS. {
    STATEMENT->kind = STATEMENT_SHOW_GRANTS;
    STATEMENT->all = true;
}
privileges ::= privilege.
privileges ::= privileges COMMA privilege.
privilege ::= name(N).          { *LIST_PUSH(ps->arena, &STATEMENT->account.privileges) = N.string; }
privilege ::= SELECT|CREATE(T). { *LIST_PUSH(ps->arena, &STATEMENT->account.privileges) = read_name(ps, T).string; }
privilege ::= ALL PRIVILEGES.   { *LIST_PUSH(ps->arena, &STATEMENT->account.privileges) = "ALL"; }

object ::= RESOURCE word(N). { set_granted_resource(ps, N); }
object ::= levels(L).        { set_granted_level(ps, L); }
%type levels { struct names }
%type level { const char * }
levels(A) ::= level(L).               { A = names_add(ps, NO_NAMES, L); }
levels(A) ::= levels(A) DOT level(L). { A = names_add(ps, A, L); }
level(A) ::= name(N). { A = N.string; }
level(A) ::= STAR.    { A = NULL; }
