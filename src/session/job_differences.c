/* In what two definitions of a job differ. No value is named, since any may be a secret. */
#include "session/statements.h"

static bool strings_differ(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") != 0;
}

static void note(struct names *differences, const char *what, struct arena *arena)
{
    *LIST_PUSH(arena, differences) = what;
}

void properties_list_differences(const char *what, const struct properties *old,
                                 const struct properties *new, struct arena *arena,
                                 struct names *out)
{
    for (const struct property *is = new->items; is < new->items + new->count; is++) {
        const char *was = property_string(old, is->key);

        if (is == property_find(new, is->key) && (!was || strcmp(was, is->value) != 0))
            note(out, arena_printf(arena, "%s \"%s\"", what, is->key), arena);
    }
    for (const struct property *was = old->items; was < old->items + old->count; was++)
        if (was == property_find(old, was->key) && !property_find(new, was->key))
            note(out, arena_printf(arena, "%s \"%s\"", what, was->key), arena);
}

/* One --set serves all the jobs of a file. */
static struct properties used_parameters(const struct kept_script *script, struct arena *arena)
{
    struct properties used = { 0 };

    for (size_t i = 0; i < script->parameters.count; i++) {
        const struct property *parameter = &script->parameters.items[i];

        if (strcasestr(script->sql, arena_printf(arena, "${%s}", parameter->key)))
            *LIST_PUSH(arena, &used) = *parameter;
    }
    return used;
}

void jobs_list_differences(const struct job *old, const struct kept_script *old_script,
                           const struct job *new, const struct kept_script *new_script,
                           struct arena *arena, struct names *out)
{
    const struct {
        const char *what, *was, *is;
    } parts[] = {
        { "the body", old_script->sql, new_script->sql },
        { "the comment", old->comment, new->comment },
        { "the folder where relative paths start", old_script->folder, new_script->folder },
        { "the current database", old_script->database, new_script->database },
        { "the time zone", old_script->zone, new_script->zone },
        { "the user", old_script->user, new_script->user },
    };
    const struct properties old_parameters = used_parameters(old_script, arena);
    const struct properties new_parameters = used_parameters(new_script, arena);

    for (size_t i = 0; i < COUNT(parts); i++)
        if (strings_differ(parts[i].was, parts[i].is))
            note(out, parts[i].what, arena);
    properties_list_differences("the property", &old->properties, &new->properties, arena, out);
    properties_list_differences("the variable", &old_script->variables, &new_script->variables,
                                arena, out);
    properties_list_differences("the value of --set", &old_parameters, &new_parameters, arena, out);
}
