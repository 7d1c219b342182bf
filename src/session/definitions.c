#include "session/definitions.h"

#include <stdarg.h>
#include <stdio.h>

void command_warn(const struct command *command, const char *format, ...)
{
    char warning[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(warning, sizeof warning, format, args);
    va_end(args);
    client_of(command)->methods->show_warning(client_of(command), warning);
}

const char *differences_join(const struct names *differences, struct arena *arena)
{
    struct buffer out = { 0 };

    for (size_t i = 0; i < differences->count; i++)
        buffer_printf(&out, "%s%s", i ? "; " : "", differences->items[i]);
    return buffer_finish(&out, arena).bytes;
}

bool command_excuse_existing(const struct command *command, const char *noun,
                             statement_comparer *compare, const char *advice,
                             struct lade_error *err)
{
    const char *name = command->statement->name.name;
    struct names differences = { 0 };
    bool exists;

    if (!command_excuses(command, ERROR_EXISTS, err))
        return false;
    /* The statement has nothing to do, so a fault in it must not stop the script. */
    if (!compare(command, &exists, &differences, err))
        command_warn(command, "%s \"%s\" exists, and cannot be compared with this statement: %s",
                     noun, name, err->cause);
    else if (differences.count)
        command_warn(command,
                     "%s \"%s\" exists and stays as it is, but this statement differs: %.500s. %s",
                     noun, name, differences_join(&differences, command->planner->arena), advice);
    return true;
}

bool statement_alters_properties(const struct statement *statement)
{
    return statement->kind == STATEMENT_ALTER_DATABASE ||
           statement->kind == STATEMENT_ALTER_RESOURCE ||
           statement->kind == STATEMENT_ALTER_CATALOG;
}

bool command_read_templates(const struct command *command, const struct properties *stored,
                            struct properties *out, struct lade_error *err)
{
    static const struct properties none;
    const struct statement *statement = command->statement;
    /* What has references goes on having them, so that no change brings a secret in unasked. */
    const bool keeps = command->session->keeps_references || templates_have_references(stored);

    return templates_of_statement(statement,
                                  statement_alters_properties(statement) ? stored : &none, keeps,
                                  command->planner->arena, out, err);
}

bool error_changed_meanwhile(struct lade_error *err, const char *noun, const char *name)
{
    error_set(err, ERROR_REFUSED, "%s \"%s\" was changed while the statement ran", noun, name);
    return error_hint(err, "Run the statement again.");
}
