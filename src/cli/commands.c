#include "cli/commands.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/decisions.h"
#include "cli/results.h"
#include "cli/scripts.h"
#include "cli/signals.h"
#include "jobs/scheduler.h"
#include "jobs/spark/spark.h"
#include "server/server.h"

#define CLEAR_SCREEN "\033[H\033[2J"

static bool open_session(struct invocation *call, enum home_mode mode, struct lade_error *err)
{
    catch_signals();
    call->settings.mode = mode;
    return session_open(&call->settings, &call->session, err);
}

static const char *operand(const struct invocation *call, size_t index)
{
    return index < call->arguments->operands.count ? call->arguments->operands.items[index].text
                                                   : NULL;
}

static bool run_scripts(struct invocation *call, struct lade_error *err)
{
    enum command_name command = call->arguments->command;
    struct script_files scripts = { 0 };

    call->settings.queues = command == COMMAND_SUBMIT ? QUEUES_EVERY_LOAD : QUEUES_NOTHING;
    call->settings.previews_loads = command == COMMAND_CHECK &&
                                    call->arguments->format == FORMAT_TABLE &&
                                    !call->arguments->quiet;
    bool ok = scripts_read(call->arguments, call->folder, call->arena, &scripts, err) &&
              open_session(call, command == COMMAND_CHECK ? HOME_DRY_RUN : HOME_CREATE, err) &&
              session_run(call->session, &scripts, err);

    scripts_free(&scripts);
    return ok;
}

static bool apply_scripts(struct invocation *call, struct lade_error *err)
{
    const struct arguments *arguments = call->arguments;
    struct script_files scripts = { 0 };
    const struct apply_request request = { &scripts, arguments->prune,
                                           .shows_empty_result =
                                               arguments->format != FORMAT_TABLE };
    size_t differences = 0;
    bool ok = scripts_read(arguments, call->folder, call->arena, &scripts, err);

    catch_signals();
    call->settings.mode = arguments->dry_run ? HOME_DRY_RUN : HOME_CREATE;
    ok = ok && session_apply(&call->settings, &request, &differences, err);
    scripts_free(&scripts);
    if (!ok || arguments->quiet || arguments->format != FORMAT_TABLE)
        return ok;
    if (!differences)
        puts("no differences: the home matches the files");
    else if (arguments->dry_run)
        puts("dry run: nothing was changed");
    return true;
}

static bool take_files(struct invocation *call, struct lade_error *err)
{
    const struct arguments *arguments = call->arguments;
    struct files_request request = { call->folder,
                                     .keys = arguments->keys,
                                     .properties = arguments->properties,
                                     .into = arguments->into,
                                     .creates = arguments->create,
                                     .left_table = &call->left_table,
                                     .show_decisions = print_decisions,
                                     .describe_way = describe_way,
                                     .context = arguments->home };
    struct buffer script = { 0 };

    print_with_flags(true);
    for (size_t i = 0; i < arguments->operands.count; i++)
        *LIST_PUSH(call->arena, &request.paths) = operand(call, i);
    if (arguments->command == COMMAND_LOAD)
        return open_session(call, HOME_CREATE, err) &&
               session_load_files(call->session, &request, err);

    bool ok = open_session(call, HOME_DRY_RUN, err) &&
              session_infer(call->session, &request, &script, err) && print_buffer(&script, err);

    buffer_free(&script);
    return ok;
}

static bool sync_databases(struct invocation *call, struct lade_error *err)
{
    const struct arguments *arguments = call->arguments;
    const struct sync_request request = { call->folder,
                                          operand(call, 0),
                                          operand(call, 1),
                                          arguments->properties,
                                          arguments->follow,
                                          arguments->drop,
                                          names_split(arguments->recopy, call->arena) };

    print_with_flags(false);
    return open_session(call, arguments->dry_run ? HOME_DRY_RUN : HOME_CREATE, err) &&
           session_sync(call->session, &request, err);
}

static bool schedule(struct invocation *call, struct lade_error *err)
{
    const struct arguments *arguments = call->arguments;
    const char *worker[] = { "lade",      "work",
                             "--home",    call->settings.home,
                             "--format",  format_names[arguments->format],
                             "--threads", arena_digits(call->arena, arguments->threads),
                             "--quiet" };
    struct scheduler_settings settings = { .home = call->settings.home,
                                           .worker = { worker, COUNT(worker) - !arguments->quiet },
                                           .stays = arguments->command == COMMAND_SERVE,
                                           .cancel = &interruption,
                                           .on_trouble = print_error,
                                           .on_warning = print_warning };
    unsigned failures = 0;

    catch_signals();
    if (settings.stays && !arguments->quiet)
        fprintf(stderr, "serving the home \"%s\"\n", settings.home);
    if (!scheduler_run(&settings, &failures, err))
        return false;
    if (settings.stays || !failures)
        return true;
    error_set(err, ERROR_REFUSED, "%u task%s failed", failures, plural(failures));
    return error_hint(err, "See \"lade status\".");
}

static bool serve(struct invocation *call, struct lade_error *err)
{
    const struct arguments *arguments = call->arguments;
    struct server_settings settings = { arguments->http,
                                        arguments->mysql,
                                        arguments->certificate,
                                        arguments->key,
                                        (unsigned)arguments->most_connections,
                                        call->settings,
                                        arguments->quiet };
    struct server *server = NULL;

    settings.session.idle_seconds = arguments->idle_seconds;
    settings.session.most_body_bytes = (uint64_t)arguments->most_body_bytes;
    bool ok = open_session(call, HOME_CREATE, err) && server_start(&settings, &server, err) &&
              schedule(call, err);

    server_stop(server);
    return ok;
}

static bool work(struct invocation *call, struct lade_error *err)
{
    const char *job = operand(call, 0);
    const bool is_routine = text_starts_with(text_of(job), TEXT(ROUTINE_WORK));

    catch_signals();
    /* Several workers share the terminal. */
    call->terminal.shows_progress = false;
    if (!is_routine && !text_starts_with(text_of(job), TEXT(STREAMING_WORK)))
        return session_work(&call->settings, strtoll(job, NULL, 10), err);

    const int64_t id = strtoll(strchr(job, ':') + 1, NULL, 10);

    /* It would never end by itself. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return (is_routine ? session_run_routine : session_run_streaming_job)(&call->settings, id, err);
}

static bool show_status(struct invocation *call, struct lade_error *err)
{
    bool redraws =
        call->arguments->watch && call->arguments->format == FORMAT_TABLE && isatty(STDOUT_FILENO);

    for (bool is_open = true; is_open;) {
        /* A home may come into being while it is watched. */
        session_close(call->session);
        call->session = NULL;
        fputs(redraws ? CLEAR_SCREEN : "", stdout);
        if (!open_session(call, HOME_EXISTING, err) ||
            !session_show_status(call->session, operand(call, 0), &is_open, err))
            return err->code == ERROR_CANCELLED && call->arguments->watch;
        is_open = is_open && call->arguments->watch &&
                  cancel_sleep(&interruption, MICROS_PER_SECOND, err);
    }
    return true;
}

bool invoke(struct invocation *call, struct lade_error *err)
{
    struct load_request request = { operand(call, 0), call->folder,
                                    call->arguments->output ? call->arguments->output
                                                            : operand(call, 1),
                                    call->arguments->source, call->arguments->clause };

    switch (call->arguments->command) {
    case COMMAND_LOAD:
    case COMMAND_INFER:
        return take_files(call, err);
    case COMMAND_APPLY:
        return apply_scripts(call, err);
    case COMMAND_SYNC:
        return sync_databases(call, err);
    case COMMAND_SERVE:
        return serve(call, err);
    case COMMAND_TICK:
        return schedule(call, err);
    case COMMAND_SPARK_TASK:
        catch_signals();
        return spark_serve_task(call->arguments->threads, &interruption, err);
    case COMMAND_WORK:
        return work(call, err);
    case COMMAND_STATUS:
        return show_status(call, err);
    case COMMAND_REJECTS:
        return open_session(call, HOME_EXISTING, err) &&
               session_show_rejects(call->session, &request, err);
    case COMMAND_REPLAY:
        return open_session(call, HOME_EXISTING, err) &&
               session_replay(call->session, &request, err);
    case COMMAND_UNDO:
        return open_session(call, HOME_EXISTING, err) && session_undo(call->session, &request, err);
    case COMMAND_SHELL:
        return open_session(call, HOME_CREATE, err) && shell_run(call, err);
    default:
        return run_scripts(call, err);
    }
}
