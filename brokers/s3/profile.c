/* The profiles in AWS's config and credentials files. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/local_file.h"
#include "brokers/s3/credentials.h"

#define MAX_PROCESS_OUTPUT (64 * KiB)

struct profile {
    const char *name;
    bool is_named, is_found;
    struct properties settings;
};

/* The config file calls it [profile NAME], the credentials file just [NAME]. */
static bool is_heading_of(struct text line, const char *name)
{
    struct text inside = text_trim((struct text){ line.bytes + 1, strcspn(line.bytes + 1, "]") });

    if (text_starts_with(inside, TEXT("profile ")))
        inside = text_trim(text_slice(inside, strlen("profile "), inside.length));
    return text_equal(inside, text_of(name));
}

static void add_setting(struct profile *profile, struct text line, struct arena *arena)
{
    size_t at = strcspn(line.bytes, "=");

    if (at + 1 >= line.length || line.bytes[0] == '#' || line.bytes[0] == ';')
        return;
    *LIST_PUSH(arena, &profile->settings) = (struct property){
        .key = arena_text(arena, text_trim(text_slice(line, 0, at))).bytes,
        .value = arena_text(arena, text_trim(text_slice(line, at + 1, line.length))).bytes,
    };
}

static bool read_file(struct profile *profile, const char *variable, const char *name,
                      struct arena *arena, struct lade_error *err)
{
    const char *path = environment(variable), *home = environment("HOME");
    char *line = NULL;
    size_t capacity = 0;

    if (!path && !home)
        return true;
    path = path ? path : arena_printf(arena, "%s/.aws/%s", home, name);
    FILE *file = fopen(path, "re");

    if (!file)
        return errno == ENOENT || errno == ENOTDIR || error_errno(err, "cannot read \"%s\"", path);
    for (bool is_inside = false; getline(&line, &capacity, file) > 0;) {
        struct text text = text_trim(text_of(line));

        if (text_starts_with(text, TEXT("[")))
            profile->is_found |= is_inside = is_heading_of(text, profile->name);
        else if (is_inside)
            add_setting(profile, text, arena);
    }
    free(line);
    fclose(file);
    return true;
}

static bool read_profile(const struct s3_credentials *credentials, struct arena *arena,
                         struct profile *profile, struct lade_error *err)
{
    const char *name = credentials->profile ? credentials->profile : environment("AWS_PROFILE");

    *profile = (struct profile){ .name = name ? name : "default", .is_named = name };
    return read_file(profile, "AWS_CONFIG_FILE", "config", arena, err) &&
           read_file(profile, "AWS_SHARED_CREDENTIALS_FILE", "credentials", arena, err);
}

const char *s3_profile_region(const struct s3_credentials *credentials, struct arena *arena)
{
    struct profile profile;
    struct lade_error reported_with_the_keys;

    read_profile(credentials, arena, &profile, &reported_with_the_keys);
    return property_string(&profile.settings, "region");
}

/* It must not eat the load's standard input, and what it says of an error may be secret. */
static bool start_process(const char *command, int output, pid_t *process, struct lade_error *err)
{
    char shell[] = "sh", option[] = "-c", *copy = memory_copy_string(command);
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int failure = posix_spawn(process, "/bin/sh", &actions, NULL,
                              (char *[]){ shell, option, copy, NULL }, environ);

    posix_spawn_file_actions_destroy(&actions);
    free(copy);
    errno = failure;
    return !failure || error_errno(err, "cannot start the credential_process");
}

static bool await_process(const struct key_search *search, pid_t process, int input,
                          struct text *output)
{
    struct stream *stream = local_pipe_read(input, search->keys->origin, search->cancel);
    char *bytes = arena_alloc(search->arena, MAX_PROCESS_OUTPUT);
    bool ok = stream_fill(stream, bytes, MAX_PROCESS_OUTPUT, &output->length, search->err);
    int status = 0;

    output->bytes = bytes;
    stream_close(stream);
    while (ok && waitpid(process, &status, WNOHANG) == 0)
        ok = cancel_sleep(search->cancel, MICROS_PER_MILLI, search->err);
    if (!ok) {
        kill(process, SIGKILL);
        waitpid(process, NULL, 0);
    } else if (status) {
        error_set(search->err, ERROR_IO, "%s failed", search->keys->origin);
        ok = error_hint(search->err, "Run its command by hand to see why.");
    }
    return ok;
}

static bool run_process(const struct key_search *search, const char *command)
{
    struct text output;
    pid_t process;
    int ends[2];

    search->keys->origin =
        arena_printf(search->arena, "the credential_process of %s", search->keys->origin);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(search->err, "cannot start %s", search->keys->origin);
    bool ok = start_process(command, ends[1], &process, search->err);

    close(ends[1]);
    ok =
        ok && await_process(search, process, ends[0], &output) && s3_keys_from_json(search, output);
    close(ends[0]);
    return ok;
}

bool s3_keys_from_profile(const struct key_search *search)
{
    static const char *const unsupported[] = { "role_arn", "sso_session", "sso_start_url" };
    struct profile profile;

    if (!read_profile(search->credentials, search->arena, &profile, search->err))
        return false;
    const char *origin = arena_printf(search->arena, "the AWS profile \"%s\"", profile.name);
    const char *command = property_string(&profile.settings, "credential_process");

    if (profile.is_named && !profile.is_found)
        return error_set(search->err, ERROR_REFUSED, "%s does not exist", origin);
    for (size_t i = 0; i < COUNT(unsupported); i++) {
        if (property_find(&profile.settings, unsupported[i])) {
            error_set(search->err, ERROR_UNSUPPORTED, "%s uses %s, which is not supported", origin,
                      unsupported[i]);
            return error_hint(search->err,
                              "Use a second profile with: credential_process = aws "
                              "configure export-credentials --profile %s",
                              profile.name);
        }
    }
    *search->keys = (struct s3_keys){
        .access = property_string(&profile.settings, "aws_access_key_id"),
        .secret = property_string(&profile.settings, "aws_secret_access_key"),
        .token = property_string(&profile.settings, "aws_session_token"),
        .origin = origin,
    };
    return search->keys->access || !command || run_process(search, command);
}
