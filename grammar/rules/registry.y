/* Databases, resources and functions */

statement ::= CREATE DATABASE|SCHEMA if_not_exists(O) lone_name(N) properties_opt(P). {
    begin_statement(ps, STATEMENT_CREATE_DATABASE, N, O)->properties = P;
}
statement ::= DROP DATABASE|SCHEMA if_exists(O) lone_name(N) force_opt. {
    begin_statement(ps, STATEMENT_DROP_DATABASE, N, O);
}
statement ::= USE database_name(N). { begin_statement(ps, STATEMENT_USE, N, false); }

statement ::= CREATE external_opt RESOURCE if_not_exists(O) lone_name(N) PROPERTIES pairs(P). {
    begin_statement(ps, STATEMENT_CREATE_RESOURCE, N, O)->properties = P;
}
statement ::= DROP RESOURCE if_exists(O) lone_name(N). {
    begin_statement(ps, STATEMENT_DROP_RESOURCE, N, O);
}
external_opt ::= .
external_opt ::= EXTERNAL.

statement ::= CREATE global_opt ALIAS FUNCTION if_not_exists(O) table_name(N) signature
              WITH PARAMETER parameter_names AS expr(E). {
    begin_statement(ps, STATEMENT_CREATE_FUNCTION, N, O)->function.body = E;
}
statement ::= CREATE global_opt FUNCTION if_not_exists(O) table_name(N) signature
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
