/* What the statements that define something share: CREATE, its two variants, and ALTER. */
#ifndef LADE_DEFINITIONS_H
#define LADE_DEFINITIONS_H
#include "catalog/templates.h"
#include "session/statements.h"

/*
 * For a CREATE statement: whether what it names exists, and then a phrase for each way in which
 * that differs from the statement. No phrase holds a secret.
 */
typedef bool statement_comparer(const struct command *command, bool *exists,
                                struct names *differences, struct lade_error *err);

statement_comparer command_compare_database, command_compare_catalog, command_compare_resource,
    command_compare_function, command_compare_user, command_compare_table;

/*
 * After a CREATE has failed. If IF NOT EXISTS excuses that, it warns of what differs. `advice` is
 * the sentence that says how to make the change.
 */
bool command_excuse_existing(const struct command *command, const char *noun,
                             statement_comparer *compare, const char *advice,
                             struct lade_error *err);
/* The properties that a CREATE or ALTER wants, given those that are stored. */
bool command_read_templates(const struct command *command, const struct properties *stored,
                            struct properties *out, struct lade_error *err);
bool statement_alters_properties(const struct statement *statement);
/* For a definition that has changed between its reading and its writing. Returns false. */
bool error_changed_meanwhile(struct lade_error *err, const char *noun, const char *name);
/* With "; " between them. */
const char *differences_join(const struct names *differences, struct arena *arena);
PRINTF_LIKE(2) void command_warn(const struct command *command, const char *format, ...);

/* logins.c: in the transaction that changes a login, resumes the jobs that were refused one. */
bool logins_retry(struct home *home, struct arena *arena, struct names *resumed,
                  struct lade_error *err);
/* The same, with a warning for each. */
bool command_retry_logins(const struct command *command, struct lade_error *err);
/* moves.c: before a database gets that binding in place of the stored one. */
bool command_check_move(const struct command *command, const char *stored, const char *wanted,
                        struct lade_error *err);
/* The same for a catalog or a source, once it is known to lead to another server. */
bool command_check_source_move(const struct command *command, const char *noun,
                               struct lade_error *err);
/* masks.c: refuses a definition that has the mask of SHOW CREATE in place of a secret. */
bool statement_check_unmasked(const struct statement *statement, struct arena *arena,
                              struct lade_error *err);
/*
 * job_folders.c: for a pattern of local files, in a job that was defined in `old_folder`. Warns if
 * it now leads elsewhere. With a `table`, which is to take each file once, it refuses repeats.
 */
bool command_check_folder_move(const struct command *command, const char *old_folder,
                               const char *pattern, const struct table_ref *table,
                               struct lade_error *err);
/* streaming/alter.c: plans a CREATE JOB that equals the job of its name, and stores nothing. */
bool command_recheck_streaming_job(const struct command *command, struct lade_error *err);
/* tables.c: the completed definition that a CREATE TABLE gives, unless it has a SELECT. */
bool command_define_table(const struct command *command, struct table_def **out,
                          struct lade_error *err);
/* table_differences.c: the ADD COLUMN steps that the table needs to match a CREATE TABLE. */
bool command_find_new_columns(const struct command *command, struct table_ref *table,
                              struct ast_alterations *out, struct lade_error *err);
#endif
