/* Databases, resources and functions */

creation ::= CREATE.
creation ::= CREATE OR REPLACE. { STATEMENT->replaces = true; }
%type unless_there { bool }
unless_there(A) ::= . { A = false; }
unless_there(A) ::= IF(T) NOT EXISTS. {
    A = true;
    if (STATEMENT->replaces)
        parser_fail(ps, ERROR_REFUSED, T.at, "a statement takes OR REPLACE or IF NOT EXISTS, not both");
}

statement ::= creation DATABASE|SCHEMA unless_there(O) lone_name(N) properties_opt(P). {
    begin_statement(ps, STATEMENT_CREATE_DATABASE, N, O)->properties = P;
}
statement ::= ALTER DATABASE|SCHEMA lone_name(N) SET PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_ALTER_DATABASE, N, false)->properties = P;
}
statement ::= DROP DATABASE|SCHEMA if_exists(O) lone_name(N) force_opt. {
    begin_statement(ps, STATEMENT_DROP_DATABASE, N, O);
}
statement ::= USE database_name(N). { begin_statement(ps, STATEMENT_USE, N, false); }

statement ::= creation external_opt RESOURCE unless_there(O) lone_name(N) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_CREATE_RESOURCE, N, O)->properties = P;
}
statement ::= ALTER RESOURCE lone_name(N) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_ALTER_RESOURCE, N, false)->properties = P;
}
statement ::= SHOW CREATE RESOURCE lone_name(N). {
    begin_statement(ps, STATEMENT_SHOW_CREATE_RESOURCE, N, false);
}
statement ::= DROP RESOURCE if_exists(O) lone_name(N). {
    begin_statement(ps, STATEMENT_DROP_RESOURCE, N, O);
}
external_opt ::= .
external_opt ::= EXTERNAL.

statement ::= creation global_opt ALIAS FUNCTION unless_there(O) table_name(N) signature
              WITH PARAMETER parameter_names AS expr(E). {
    begin_statement(ps, STATEMENT_CREATE_FUNCTION, N, O)->function.body = E;
}
statement ::= creation global_opt FUNCTION unless_there(O) table_name(N) signature
              RETURNS type(T) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_CREATE_FUNCTION, N, O)->function.result = T.type;
    STATEMENT->properties = P;
}
statement ::= DROP global_opt FUNCTION if_exists(O) table_name(N) signature. {
    begin_statement(ps, STATEMENT_DROP_FUNCTION, N, O);
}
global_opt ::= .
global_opt ::= GLOBAL. { STATEMENT->function.global = true; }
signature ::= LP RP.
signature ::= LP parameters RP.
parameters ::= parameter.
parameters ::= parameters COMMA parameter.
parameter ::= type(T). { LIST_PUSH(ps->arena, &STATEMENT->function.parameters)->type = T.type; }
parameter_names ::= LP RP.    { name_parameters(ps, NO_NAMES); }
parameter_names ::= names(N). { name_parameters(ps, N); }
