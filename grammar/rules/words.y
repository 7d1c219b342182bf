/* Names and literals */

name(A) ::= ID|CLAUSE_WORD(T). { A = read_name(ps, T); }
text(A) ::= STRING(T).         { A = read_text(ps, T); }
bytes(A) ::= BYTES(T).         { A = read_bytes(ps, T); }
string(A) ::= STRING(T).       { A = read_string(ps, T); }
word(A) ::= name(A).
word(A) ::= string(A).
number(A) ::= INTEGER|NUMBER(T).      { A = read_verbatim(ps, "", T); }
number(A) ::= DASH INTEGER|NUMBER(T). { A = read_verbatim(ps, "-", T); }

%type path { struct path }
path(A) ::= name(N).             { A = (struct path){ names_add(ps, NO_NAMES, N.string), N.at }; }
path(A) ::= path(A) DOT name(N). { A.parts = names_add(ps, A.parts, N.string); }

%type table_name { struct ast_name }
%type lone_name { struct ast_name }
table_name(A) ::= path(P). { A = build_table_name(ps, P.parts, P.at); }
lone_name(A) ::= word(N).  { A = (struct ast_name){ .name = N.string, .at = N.at }; }
%type database_name { struct ast_name }
database_name(A) ::= string(S). { A = (struct ast_name){ .name = S.string, .at = S.at }; }
database_name(A) ::= path(P).   { A = (struct ast_name){ .name = build_database_name(ps, P.parts, P.at), .at = P.at }; }

%type names { struct names }
%type name_list { struct names }
names(A) ::= LP name_list(L) RP.                   { A = L; }
name_list(A) ::= name(N).                          { A = names_add(ps, NO_NAMES, N.string); }
name_list(A) ::= name_list(A) COMMA name(N).       { A = names_add(ps, A, N.string); }

%type urls { struct names }
%type url_list { struct names }
url(A) ::= string(A).                     { note_url(ps, A); }
urls(A) ::= LP url_list(L) RP.            { A = L; }
url_list(A) ::= url(U).                   { A = names_add(ps, NO_NAMES, U.string); }
url_list(A) ::= url_list(A) COMMA url(U). { A = names_add(ps, A, U.string); }

%type pairs { struct properties }
%type pairs_opt { struct properties }
%type pair_list { struct properties }
%type properties_opt { struct properties }
pairs(A) ::= LP RP.                        { A = NO_PROPERTIES; }
pairs(A) ::= LP pair_list(L) comma_opt RP. { A = L; }
pair_list(A) ::= word(K) EQ setting(V).    { A = properties_add(ps, NO_PROPERTIES, K, V); }
pair_list(A) ::= pair_list(A) COMMA word(K) EQ setting(V). { A = properties_add(ps, A, K, V); }
setting(A) ::= word(A).
setting(A) ::= number(A).
setting(A) ::= TRUE|FALSE(T).              { A = read_verbatim(ps, "", T); }
pairs_opt(A) ::= .                         { A = NO_PROPERTIES; }
pairs_opt(A) ::= pairs(A).
properties_opt(A) ::= .                    { A = NO_PROPERTIES; }
properties_opt(A) ::= PROPERTIES pairs(P). { A = P; }

%type comment_opt { const char * }
%type if_exists { bool }
%type if_not_exists { bool }
comment_opt(A) ::= .                  { A = NULL; }
comment_opt(A) ::= COMMENT string(S). { A = S.string; }
if_exists(A) ::= .                    { A = false; }
if_exists(A) ::= IF EXISTS.           { A = true; }
if_not_exists(A) ::= .                { A = false; }
if_not_exists(A) ::= IF NOT EXISTS.   { A = true; }
comma_opt ::= .
comma_opt ::= COMMA.
/* There is no recycle bin to bypass, so it matters only where a streaming job is in the way. */
force_opt ::= .
force_opt ::= FORCE. { STATEMENT->force = true; }

%type partitions { struct ast_partitions }
%type partitions_opt { struct ast_partitions }
%type partition_names { struct names }
partitions(A) ::= partition_names(N).           { A = (struct ast_partitions){ .names = N }; }
partitions(A) ::= TEMPORARY partition_names(N). { A = (struct ast_partitions){ N, true, false }; }
partition_word ::= PARTITION|PARTITIONS.
partition_names(A) ::= partition_word names(N). { A = N; }
partition_names(A) ::= partition_word name(N).  { A = names_add(ps, NO_NAMES, N.string); }
partitions_opt(A) ::= .                         { A = (struct ast_partitions){ 0 }; }
partitions_opt(A) ::= partitions(A).
