/* The keys that a profile of AWS's holds, or leads to. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/local_file.h"
#include "brokers/s3/config.h"
#include "brokers/s3/credentials.h"

#define MAX_PROCESS_OUTPUT (64 * KiB)
#define MAX_SOURCE_PROFILES 8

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

static bool from_credential_source(const struct key_search *search, const char *source,
                                   const char *origin)
{
    if (text_is(text_of(source), "Environment"))
        return s3_keys_from_environment(search);
    if (text_is(text_of(source), "EcsContainer"))
        return s3_keys_from_container(search);
    if (text_is(text_of(source), "Ec2InstanceMetadata"))
        return s3_keys_from_instance(search);
    error_set(search->err, ERROR_REFUSED, "%s has the unknown credential_source \"%s\"", origin,
              text_preview(text_of(source)).string);
    return error_hint(search->err, "Write Environment, EcsContainer or Ec2InstanceMetadata.");
}

static bool from_profile(const struct key_search *search, const char *name, unsigned depth);

static bool assume_role(const struct key_search *search, const struct properties *settings,
                        unsigned depth)
{
    const char *origin = search->keys->origin;
    const char *token_path = property_string(settings, "web_identity_token_file");
    const char *profile = property_string(settings, "source_profile");
    const char *source = property_string(settings, "credential_source");
    struct s3_role role = {
        .arn = property_string(settings, "role_arn"),
        .external_id = property_string(settings, "external_id"),
        .session_name = property_string(settings, "role_session_name"),
        .seconds = property_string(settings, "duration_seconds"),
    };

    if (token_path)
        return s3_assume_web_identity(search, &role, token_path);
    if (!profile == !source)
        return error_set(search->err, ERROR_REFUSED,
                         "%s has a role_arn, and so needs one of source_profile, "
                         "credential_source and web_identity_token_file",
                         origin);
    if (depth == MAX_SOURCE_PROFILES)
        return error_set(search->err, ERROR_REFUSED,
                         "the source_profile of %s leads in a circle, or through more than %d",
                         origin, MAX_SOURCE_PROFILES);
    *search->keys = (struct s3_keys){ 0 };
    bool ok = profile ? from_profile(search, profile, depth + 1)
                      : from_credential_source(search, source, origin);

    return ok && s3_assume_role(search, &role);
}

static bool check_supported(const struct key_search *search, const struct properties *settings,
                            const char *name)
{
    static const char *const unsupported[] = { "sso_session", "sso_start_url", "mfa_serial" };
    /* Only a role asks for a code. */
    size_t count = COUNT(unsupported) - !property_find(settings, "role_arn");

    for (size_t i = 0; i < count; i++) {
        if (property_find(settings, unsupported[i])) {
            error_set(search->err, ERROR_UNSUPPORTED, "%s uses %s, which is not supported",
                      search->keys->origin, unsupported[i]);
            return error_hint(search->err,
                              "Use a second profile with: credential_process = aws "
                              "configure export-credentials --profile %s",
                              name);
        }
    }
    return true;
}

/* `depth` counts the profiles that have led to this one. */
static bool from_profile(const struct key_search *search, const char *name, unsigned depth)
{
    const char *shown = name ? name : "default";
    struct s3_keys *keys = search->keys;
    struct aws_section profile = { 0 };

    if (!aws_read_profile(name, search->arena, &profile, search->err))
        return false;
    const char *command = property_string(&profile.settings, "credential_process");

    *keys = (struct s3_keys){
        .access = property_string(&profile.settings, "aws_access_key_id"),
        .secret = property_string(&profile.settings, "aws_secret_access_key"),
        .token = property_string(&profile.settings, "aws_session_token"),
        .origin = arena_printf(search->arena, "the AWS profile \"%s\"", shown),
    };
    if (name && !profile.is_found)
        return error_set(search->err, ERROR_REFUSED, "%s does not exist", keys->origin);
    /* The keys of a source come before its role, so a profile can be its own source. */
    if (depth && keys->access)
        return true;
    if (!check_supported(search, &profile.settings, shown))
        return false;
    if (property_find(&profile.settings, "role_arn"))
        return assume_role(search, &profile.settings, depth);
    return keys->access || !command || run_process(search, command);
}

bool s3_keys_from_profile(const struct key_search *search)
{
    return from_profile(search, aws_profile_name(search->credentials->profile), 0);
}
