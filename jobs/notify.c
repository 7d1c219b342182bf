#include "jobs/notify.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "brokers/web/post.h"
#include "catalog/templates.h"

#define PATIENCE_MICROS (30 * MICROS_PER_SECOND)
#define GRACE_MICROS (MICROS_PER_SECOND / 2)

/* A key of the JSON, and the variable that holds the same. */
struct fact {
    const char *key, *variable, *value;
};

static struct text json_of(const struct fact *facts, struct arena *arena)
{
    struct buffer json = { 0 };

    for (const struct fact *fact = facts; fact->key; fact++) {
        buffer_printf(&json, "%c\"%s\":", fact == facts ? '{' : ',', fact->key);
        buffer_add_json(&json, text_of(fact->value));
    }
    buffer_add_string(&json, "}\n");
    return buffer_finish(&json, arena);
}

static char **environment_with(const struct fact *facts, struct arena *arena)
{
    struct {
        char **items;
        size_t count;
    } all = { 0 };

    for (char **entry = environ; *entry; entry++)
        *LIST_PUSH(arena, &all) = *entry;
    for (const struct fact *fact = facts; fact->key; fact++) {
        const char *entry = arena_printf(arena, "%s=%s", fact->variable, fact->value);
        char *copy = arena_copy(arena, entry, strlen(entry) + 1);

        *LIST_PUSH(arena, &all) = copy;
    }
    *LIST_PUSH(arena, &all) = NULL;
    return all.items;
}

/* In a group of its own, so that all that it starts can be ended. */
static int spawn_shell(char *command, char **environment, int input, pid_t *child)
{
    char shell[] = "/bin/sh", flag[] = "-c";
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;

    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int failure = posix_spawn(child, shell, &actions, &attributes,
                              (char *[]){ shell, flag, command, NULL }, environment);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool await(pid_t child, const struct cancel *limit, struct lade_error *err)
{
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (!cancel_sleep(limit, 10 * MICROS_PER_MILLI, err)) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return false;
        }
    }
    return status == 0 ||
           error_set(err, ERROR_IO, "the command ended with status %d",
                     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* What went wrong reaches the command as variables and input, and never as part of its text. */
static bool run_command(const char *command, const struct fact *facts, const struct cancel *cancel,
                        struct arena *arena, struct lade_error *err)
{
    struct cancel limit = { .deadline = clock_steady() + PATIENCE_MICROS, .parent = cancel };
    struct text json = json_of(facts, arena);
    int input = memfd_create("failure", MFD_CLOEXEC);
    pid_t child = 0;
    bool ok = (input >= 0 && pwrite(input, json.bytes, json.length, 0) == (ssize_t)json.length &&
               !(errno = spawn_shell(arena_copy(arena, command, strlen(command) + 1),
                                     environment_with(facts, arena), input, &child))) ||
              error_errno(err, "cannot start the command");

    if (input >= 0)
        close(input);
    return (ok && await(child, &limit, err)) || error_add_place(err, "\"notify_command\"");
}

static bool post(const struct home_settings *settings, const struct fact *facts,
                 const struct cancel *cancel, struct arena *arena, struct lade_error *err)
{
    struct cancel limit = { .deadline = clock_steady() + PATIENCE_MICROS, .parent = cancel };
    struct property stored = { "notify_url", .value = settings->notify_url };
    struct properties url = { &stored, 1 };

    if (settings->url_is_template &&
        !templates_expand(&(struct properties){ &stored, 1 }, arena, &url, err))
        return false;
    return web_post_json(url.items->value, json_of(facts, arena), &limit, err) ||
           error_add_place(err, "\"notify_url\"");
}

static const char *describe(const struct alert *alert, struct arena *arena)
{
    const struct task *task = alert->task;
    const char *name = task->job_name ? task->job_name : task->label;

    if (!alert->failure)
        return arena_printf(arena, "lade: %s has recovered, after %" PRId64 " failed run%s", name,
                            alert->failures, plural((uint64_t)alert->failures));
    if (alert->failures > 1)
        return arena_printf(arena, "lade: %s failed %" PRId64 " times in a row: %s", name,
                            alert->failures, alert->failure->cause);
    return arena_printf(arena, "lade: %s failed: %s", name, alert->failure->cause);
}

bool notify(const struct home_settings *settings, const struct alert *alert,
            const struct cancel *cancel, bool *is_sent, struct lade_error *err)
{
    const struct lade_error *failure = alert->failure;
    const struct task *task = alert->task;
    struct arena arena = { 0 };
    const struct fact facts[] = {
        { "job", "LADE_JOB", task->job_name ? task->job_name : "" },
        { "label", "LADE_LABEL", task->label ? task->label : "" },
        { "event", "LADE_EVENT", failure ? "failed" : "recovered" },
        { "failures", "LADE_FAILURES", arena_digits(&arena, alert->failures) },
        { "error", "LADE_ERROR", failure ? failure->cause : "" },
        { "place", "LADE_PLACE", failure ? failure->place : "" },
        { "hint", "LADE_HINT", failure ? failure->hint : "" },
        /* Chat services show this one. */
        { "text", "LADE_TEXT", describe(alert, &arena) },
        { 0 },
    };
    struct grace grace;
    const struct cancel *limit = grace_start(&grace, cancel, GRACE_MICROS);
    const bool ran = settings->notify_command &&
                     run_command(settings->notify_command, facts, limit, &arena, err);
    const bool posted = settings->notify_url && post(settings, facts, limit, &arena, err);

    arena_free(&arena);
    if (is_sent)
        *is_sent = ran || posted;
    return (ran || !settings->notify_command) && (posted || !settings->notify_url);
}
