#include "jobs/spark/submit.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

#define STOP_MICROS (700 * MICROS_PER_MILLI)

static const char driver[] = ""
#include "jobs/spark/driver.inc"
    ;

static const char *path_of(struct submission *submission, const char *name)
{
    return path_within(&submission->arena, submission->folder, name);
}

bool submission_open(struct submission *submission, const char *folder, const char *log,
                     struct lade_error *err)
{
    *submission = (struct submission){ .folder = folder, .log = log, .lock = -1 };
    if (!make_folders(folder, err))
        return false;
    submission->lock = open(path_of(submission, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (submission->lock >= 0 && flock(submission->lock, LOCK_EX) == 0) ||
           error_errno(err, "cannot write in \"%s\"", folder);
}

bool submission_put(struct submission *submission, const char *name, struct text content,
                    struct lade_error *err)
{
    int file = open(path_of(submission, name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool ok = (file >= 0 && write_fully(file, content)) ||
              error_errno(err, "cannot write in \"%s\"", submission->folder);

    if (file >= 0)
        close(file);
    return ok;
}

bool submission_get(struct submission *submission, const char *name, struct buffer *out,
                    struct lade_error *err)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", submission->folder, name);
    FILE *file = fopen(path, "re");

    out->length = 0;
    if (!file)
        return errno == ENOENT || error_errno(err, "cannot read \"%s\"", path);
    bool ok = read_to_end(file, SIZE_MAX, out) || error_errno(err, "cannot read \"%s\"", path);

    fclose(file);
    return ok;
}

/* As Java's properties files have it. */
static void add_escaped(struct buffer *out, const char *string)
{
    for (; *string; string++) {
        if (strchr("\\=:#! \t\n\r\f", *string))
            buffer_printf(out, "\\u%04x", *string);
        else
            buffer_add_char(out, *string);
    }
}

static void add_setting(struct buffer *out, const char *key, const char *value)
{
    add_escaped(out, key);
    buffer_add_char(out, '=');
    add_escaped(out, value);
    buffer_add_char(out, '\n');
}

/* In a file, since anyone on the machine can read a command line. */
static struct text print_settings(const struct spark_plan *plan, const char *label,
                                  struct arena *arena)
{
    struct buffer out = { 0 };

    add_setting(&out, "spark.app.name", arena_printf(arena, "lade %s", label));
    add_setting(&out, "spark.submit.deployMode", "client");
    for (size_t i = 0; i < plan->settings.count; i++)
        add_setting(&out, plan->settings.items[i].key, plan->settings.items[i].value);
    return buffer_finish(&out, arena);
}

/* In a group of its own, so that all that it starts can be ended. */
static int spawn(struct submission *submission, const char *const *command, size_t count)
{
    char **words = ARENA_ARRAY(&submission->arena, char *, count + 1);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;

    memcpy(words, command, count * sizeof *words);
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, submission->log,
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int failure =
        posix_spawnp(&submission->process, words[0], &actions, &attributes, words, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

bool submission_start(struct submission *submission, const struct spark_plan *plan,
                      const char *label, size_t tasks, struct lade_error *err)
{
    struct arena *arena = &submission->arena;
    const char *home = getenv("SPARK_HOME");
    char self[PATH_MAX] = "";

    if (!plan->program && readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return error_errno(err, "cannot tell where lade is");
    const char *command[] = {
        plan->submit    ? plan->submit
        : home && *home ? path_within(arena, home, "bin/spark-submit")
                        : "spark-submit",
        "--properties-file",
        path_of(submission, "spark.conf"),
        "--load-spark-defaults",
        path_of(submission, "lade_driver.py"),
        submission->folder,
        plan->program ? plan->program : self,
        arena_digits(arena, (int64_t)tasks),
    };

    if (!submission_put(submission, "spark.conf", print_settings(plan, label, arena), err) ||
        !submission_put(submission, "lade_driver.py", text_of(driver), err))
        return false;
    if (!(errno = spawn(submission, command, COUNT(command))))
        return true;
    submission->process = 0;
    error_errno(err, "cannot start \"%s\"", command[0]);
    return error_hint(
        err, "Install Spark 4, and set SPARK_HOME or the resource's \"lade.spark_submit\".");
}

bool submission_poll(struct submission *submission, struct lade_error *err)
{
    struct buffer said = { 0 };
    int status = 0;

    if (waitpid(submission->process, &status, WNOHANG) == 0)
        return true;
    submission->process = 0;
    if (!status || !submission_get(submission, "failure", &said, err))
        return !status;
    if (said.length)
        error_set(err, ERROR_UNAVAILABLE, "the Spark job failed: %s", buffer_string(&said));
    else
        error_set(err, ERROR_UNAVAILABLE, "spark-submit ended with status %d",
                  WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    buffer_free(&said);
    return error_hint(err, "Spark's log is in \"%s\".", submission->log);
}

/*
 * On the first signal Spark has its executors stopped, and they their tasks. A cluster does the
 * same once it has lost the driver.
 */
static void stop(pid_t process)
{
    struct cancel patience = { .deadline = clock_steady() + STOP_MICROS };
    struct lade_error out_of_patience;

    kill(-process, SIGTERM);
    while (waitpid(process, NULL, WNOHANG) == 0) {
        if (!cancel_sleep(&patience, 20 * MICROS_PER_MILLI, &out_of_patience)) {
            kill(-process, SIGKILL);
            waitpid(process, NULL, 0);
            return;
        }
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void submission_close(struct submission *submission)
{
    if (submission->process)
        stop(submission->process);
    nftw(submission->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (submission->lock >= 0)
        close(submission->lock);
    arena_free(&submission->arena);
}
