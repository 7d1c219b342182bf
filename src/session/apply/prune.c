/*
 * A job or resource that an apply has made belongs to the file that last defined it. Only an apply
 * of that file can prune it, or once the file is gone, an apply of one that was applied with it.
 * So sets of files can share a home, and a file that was forgotten loses nothing. Nor does a file
 * that once defined it and still does, as a move is only a guess.
 */
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "catalog/resource.h"
#include "grammar/variables.h"
#include "home/followers.h"
#include "session/apply/pass.h"

static const char *name_of_file(const char *path)
{
    return strrchr(path, '/') + 1;
}

static struct text folder_of(const char *path)
{
    return (struct text){ path, (size_t)(name_of_file(path) - path) };
}

static bool is_gone(const char *path)
{
    return strcmp(name_of_file(path), NO_FILE) != 0 && access(path, F_OK) != 0;
}

static bool has_peer(struct pass *pass, const struct applied *entry, const char *path)
{
    return strstr(entry->peers, arena_printf(&pass->arena, "\n%s\n", path));
}

static const char *list_peers(struct pass *pass)
{
    struct buffer out = { 0 };

    names_sort(&pass->files);
    for (size_t i = 0; i < pass->files.count; i++)
        buffer_printf(&out, "\n%s\n", pass->files.items[i]);
    return buffer_finish(&out, &pass->arena).bytes;
}

/* NULL for what is never pruned. */
static const char *applied_kind(const struct object *object)
{
    if (object->kind == OBJECT_JOB)
        return APPLIED_JOB;
    return object->kind == OBJECT_RESOURCE ? APPLIED_RESOURCE : NULL;
}

static struct applied *find_entry(const struct applied_list *all, const struct object *object)
{
    for (size_t i = 0; applied_kind(object) && i < all->count; i++)
        if (strcmp(all->items[i].kind, applied_kind(object)) == 0 &&
            strcmp(all->items[i].name, object->name) == 0)
            return &all->items[i];
    return NULL;
}

/* What was applied with a file goes along when that is renamed, or checked out somewhere else. */
static void follow_move(struct pass *pass, struct applied_list *all, const char *from,
                        const char *to)
{
    const struct text old_folder = folder_of(from);

    for (size_t i = 0; i < all->count; i++) {
        struct applied *entry = &all->items[i];

        if (!has_peer(pass, entry, from))
            continue;
        entry->peers = arena_printf(&pass->arena, "%s\n%s\n", entry->peers, to);
        if (strcmp(entry->file, from) == 0)
            entry->file = to;
        else if (text_equal(folder_of(entry->file), old_folder))
            entry->file = arena_printf(&pass->arena, "%.*s%s", TEXT_ARG(folder_of(to)),
                                       name_of_file(entry->file));
    }
}

/* Only a job shows that a file has moved, since two sets of files may define one resource. */
static void follow_moves(struct pass *pass, struct applied_list *all)
{
    for (size_t i = 0; i < pass->objects.count; i++) {
        const struct object *object = &pass->objects.items[i];
        const struct applied *entry = object->kind == OBJECT_JOB ? find_entry(all, object) : NULL;

        if (!entry || strcmp(entry->file, object->file) == 0)
            continue;
        if (is_gone(entry->file) ||
            strcmp(name_of_file(entry->file), name_of_file(object->file)) == 0)
            follow_move(pass, all, entry->file, object->file);
    }
}

/* By its words, since the file's variables are not known. A name with a variable may be any. */
static bool text_defines(struct text sql, const struct applied *entry)
{
    static const char *const fillers[] = { "or", "replace", "external", "if", "not", "exists" };
    struct lexer lexer = lexer_start(NULL, sql);
    enum { WANTS_CREATE, WANTS_KIND, WANTS_NAME } state = WANTS_CREATE;

    for (struct token token; (token = lexer_next(&lexer)).text.length;) {
        struct text word = token.text;
        bool is_filler = false;

        for (size_t i = 0; i < COUNT(fillers); i++)
            is_filler |= text_is(word, fillers[i]);
        if (is_filler)
            continue;
        if (state != WANTS_NAME) {
            if (state == WANTS_KIND && text_is(word, entry->kind))
                state = WANTS_NAME;
            else
                state = text_is(word, "create") ? WANTS_KIND : WANTS_CREATE;
            continue;
        }
        if (word.length > 1 && is_one_of(word.bytes[0], "`'\""))
            word = text_slice(word, 1, word.length - 1);
        if (text_equal(word, text_of(entry->name)) || memmem(word.bytes, word.length, "${", 2))
            return true;
        state = WANTS_CREATE;
    }
    return false;
}

/* A file that cannot be read is taken to define it. */
static bool file_defines(const char *path, const struct applied *entry)
{
    struct buffer sql = { 0 };

    if (strcmp(name_of_file(path), NO_FILE) == 0 || is_gone(path))
        return false;
    FILE *file = fopen(path, "re");

    if (!file)
        return true;
    const bool is_read = read_to_end(file, MAX_STATEMENT_BYTES, &sql);
    const bool defines = !is_read || sql.length >= MAX_STATEMENT_BYTES ||
                         text_defines(text_of(buffer_string(&sql)), entry);

    fclose(file);
    buffer_free(&sql);
    return defines;
}

/* The files of earlier applies that are not given now, and still define it. */
static struct names list_other_definers(struct pass *pass, const struct applied *entry)
{
    struct names found = { 0 };

    for (const char *at = entry->peers; *(at += strspn(at, "\n"));) {
        const char *path = arena_text(&pass->arena, (struct text){ at, strcspn(at, "\n") }).bytes;

        at += strlen(path);
        if (path[0] != '/' || names_have_exactly(&pass->files, path) ||
            names_have_exactly(&found, path))
            continue;
        if (file_defines(path, entry))
            *LIST_PUSH(&pass->arena, &found) = path;
    }
    return found;
}

/* The peers, and the files that must still be asked before it is pruned. */
static const char *add_other_definers(struct pass *pass, const char *peers,
                                      const struct applied *entry)
{
    const struct names others = entry ? list_other_definers(pass, entry) : (struct names){ 0 };

    for (size_t i = 0; i < others.count; i++)
        peers = arena_printf(&pass->arena, "%s\n%s\n", peers, others.items[i]);
    return peers;
}

/* One that was made by hand, and that no apply has had to change, is nobody's. */
static void take_over(struct pass *pass, const struct applied_list *all, struct applied_list *out)
{
    const char *peers = list_peers(pass);

    for (size_t i = 0; i < pass->objects.count; i++) {
        const struct object *object = &pass->objects.items[i];

        if (!applied_kind(object) || find_entry(out, object))
            continue;
        const struct applied *entry = find_entry(all, object);

        if (object->is_changed || entry)
            *LIST_PUSH(&pass->arena, out) =
                (struct applied){ applied_kind(object), object->name, object->file,
                                  add_other_definers(pass, peers, entry) };
    }
}

static bool is_defined(const struct pass *pass, struct applied *entry)
{
    for (size_t i = 0; i < pass->objects.count; i++)
        if (find_entry(&(struct applied_list){ entry, 1 }, &pass->objects.items[i]))
            return true;
    return false;
}

static bool was_left_out(struct pass *pass, struct applied *entry)
{
    if (is_defined(pass, entry))
        return false;
    if (names_have_exactly(&pass->files, entry->file))
        return true;
    for (size_t i = 0; i < pass->files.count; i++)
        if (has_peer(pass, entry, pass->files.items[i]))
            return is_gone(entry->file);
    return false;
}

/* Reports it as left, if a file that was not given still defines it. */
static bool spare(struct pass *pass, const struct applied *entry)
{
    const struct names others = list_other_definers(pass, entry);

    if (others.count)
        pass_report(pass, ACTION_LEAVE, entry->kind, entry->name,
                    arena_printf(&pass->arena, "\"%s\" still defines it", others.items[0]));
    return others.count > 0;
}

/* Without its quotes, and with the job's values of --set. */
static struct text word_of(struct token token, const struct kept_script *script,
                           struct arena *arena)
{
    const struct script_variables variables = { script->parameters, .zone = zone_local() };
    struct text word = token.text;
    struct lade_error names_nothing;
    struct buffer out = { 0 };

    if (word.length > 1 && is_one_of(word.bytes[0], "`'\""))
        word = text_slice(word, 1, word.length - 1);
    variables_expand(&variables, word, &out, &names_nothing);
    return buffer_finish(&out, arena);
}

/* As in WITH RESOURCE name, and in "resource" = "name". */
static bool names_resource(const struct kept_script *script, const char *resource)
{
    struct lexer lexer = lexer_start(NULL, text_of(script->sql));
    struct arena arena = { 0 };
    bool is_next = false, is_found = false;

    for (struct token token; !is_found && (token = lexer_next(&lexer)).text.length;) {
        if (token.kind == TK_EQ)
            continue;
        const struct text word = word_of(token, script, &arena);

        is_found = is_next && text_equal(word, text_of(resource));
        is_next = text_is(word, "resource");
    }
    arena_free(&arena);
    return is_found;
}

/* *user becomes the database or job that needs the resource, or stays NULL. */
static bool find_user_of(struct pass *pass, const char *resource, const char **user,
                         struct lade_error *err)
{
    struct home *home = pass->session->home;
    struct arena *arena = &pass->arena;
    struct names databases = { 0 };
    struct routines routines;
    struct kept_script script;
    struct jobs jobs;

    if (!home_list_databases(home, arena, &databases, err) ||
        !home_list_routines(home, &(struct routine_search){ 0 }, arena, &routines, err) ||
        !home_list_jobs(home, 0, arena, &jobs, err))
        return false;
    for (size_t i = 0; i < databases.count; i++)
        if (database_uses_resource(home, databases.items[i], resource))
            *user = arena_printf(arena, "database \"%s\"", databases.items[i]);
    for (size_t i = 0; i < routines.count; i++) {
        const char *named = property_string(&routines.items[i].source, "resource");

        if (named && strcmp(named, resource) == 0)
            *user = arena_printf(arena, "job \"%s\"", routines.items[i].name);
    }
    for (size_t i = 0; i < jobs.count; i++) {
        if (!script_find(home, jobs.items[i].script, arena, &script, err))
            return false;
        if (names_resource(&script, resource))
            *user = arena_printf(arena, "job \"%s\"", jobs.items[i].name);
    }
    return true;
}

/* For both kinds, *obstacle says why it has to stay, or is NULL if it was removed. */
static bool remove_resource(struct pass *pass, const char *name, const char **obstacle,
                            struct lade_error *err)
{
    const char *user = NULL;

    if (!find_user_of(pass, name, &user, err))
        return false;
    *obstacle = user ? arena_printf(&pass->arena, "%s uses it", user) : NULL;
    if (user)
        return true;
    *LIST_PUSH(&pass->arena, &pass->removed_resources) = name;
    return home_remove_resource(pass->session->home, name, err);
}

static bool remove_job(struct pass *pass, const char *name, const char **obstacle,
                       struct lade_error *err)
{
    struct home *home = pass->session->home;
    struct names followers = { 0 };
    struct streaming_job stream;
    struct job job;

    if (!home_find_job(home, name, &pass->arena, &job, err) ||
        !followers_list(home, name, &pass->arena, &followers, err))
        return false;
    if (job.is_streaming && !home_find_streaming_job(home, job.id, &pass->arena, &stream, err))
        return false;
    *obstacle = NULL;
    if (followers.count)
        *obstacle = arena_printf(&pass->arena, "job \"%s\" runs after it", followers.items[0]);
    /* That could not be taken back if the apply then failed. */
    if (job.is_streaming && stream.kind != STREAMING_FILES)
        *obstacle = "only DROP JOB removes its position and its slot";
    if (*obstacle)
        return true;
    *LIST_PUSH(&pass->arena, &pass->removed_jobs) = name;
    return home_remove_job(home, &job, err);
}

/* In rounds, since what stands in the way of one may go too. Those that stay are left in the list.
 */
static bool remove_all(struct pass *pass, struct applied_list *doomed, const char **obstacles,
                       struct lade_error *err)
{
    for (size_t before = SIZE_MAX; doomed->count < before;) {
        before = doomed->count;
        doomed->count = 0;
        for (size_t i = 0; i < before; i++) {
            const struct applied entry = doomed->items[i];
            const bool is_job = strcmp(entry.kind, APPLIED_JOB) == 0;
            const char **obstacle = &obstacles[doomed->count];

            if (!(is_job ? remove_job : remove_resource)(pass, entry.name, obstacle, err))
                return false;
            if (*obstacle)
                doomed->items[doomed->count++] = entry;
            else
                pass_report(pass, ACTION_REMOVE, entry.kind, entry.name, "");
        }
    }
    return true;
}

/* A file that has only moved is no difference, but the home must take note of it. */
static bool keep_entries(struct pass *pass, const struct applied_list *entries,
                         struct lade_error *err)
{
    struct home *home = pass->session->home;
    const char *before, *after;

    if (!home_digest_definitions(home, &pass->arena, &before, err))
        return false;
    if (!home_put_applied(home, entries, err))
        return false;
    if (!home_digest_definitions(home, &pass->arena, &after, err))
        return false;
    pass->changes_something |= strcmp(before, after) != 0;
    return true;
}

bool pass_prune(struct pass *pass, bool removes, struct lade_error *err)
{
    struct applied_list all, kept = { 0 }, doomed = { 0 };

    if (!home_list_applied(pass->session->home, &pass->arena, &all, err))
        return false;
    follow_moves(pass, &all);
    take_over(pass, &all, &kept);
    for (size_t i = 0; i < all.count; i++) {
        const bool is_doomed = was_left_out(pass, &all.items[i]) && !spare(pass, &all.items[i]);
        struct applied_list *list = is_doomed ? &doomed : &kept;

        if (!is_defined(pass, &all.items[i]))
            *LIST_PUSH(&pass->arena, list) = all.items[i];
    }
    if (removes && doomed.count && !pass->objects.count) {
        error_set(err, ERROR_REFUSED,
                  "the files define nothing, so --prune would remove all that they made");
        return error_hint(err, "If that is meant, use DROP JOB and DROP RESOURCE.");
    }

    const char **obstacles = ARENA_ARRAY(&pass->arena, const char *, doomed.count + 1);

    if (removes && !remove_all(pass, &doomed, obstacles, err))
        return false;
    for (size_t i = 0; i < doomed.count; i++) {
        pass_report(pass, ACTION_LEAVE, doomed.items[i].kind, doomed.items[i].name,
                    removes ? arena_printf(&pass->arena, "no file has it, but %s", obstacles[i])
                            : "no file has it, and --prune would remove it");
        *LIST_PUSH(&pass->arena, &kept) = doomed.items[i];
    }
    return keep_entries(pass, &kept, err);
}
