#include "formats/arrow/helper.h"
#include "formats/arrow/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM_NAME "lade-arrow"
#define MOST_IDLE 2
#define SOCKET_BYTES (4 << 20)
#define MEMORY_HINT "Smaller batches, stripes or pages in the file need less."

struct helper {
    pid_t process; /* 0 once it has been waited for */
    int socket;
    const struct cancel *cancel;
    bool is_idle;
};

/* Loading Arrow's libraries takes longer than reading a small file. */
static struct {
    pthread_mutex_t lock;
    struct helper *items[MOST_IDLE];
    size_t count;
} idle = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void locate_program(char path[PATH_MAX])
{
    const char *named = getenv("LADE_ARROW");
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof PROGRAM_NAME);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;

    if (named && *named)
        snprintf(path, PATH_MAX, "%s", named);
    else
        strcpy(slash ? slash + 1 : path, PROGRAM_NAME);
}

bool helper_check_installed(const char *purpose, struct lade_error *err)
{
    char path[PATH_MAX];

    locate_program(path);
    if (access(path, X_OK) == 0)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "%s needs Apache Arrow, and there is no \"%s\"", purpose,
              path);
    return error_hint(err, "In lade's source, run scripts/install-arrow and scripts/build, and put "
                           "the program " PROGRAM_NAME " beside lade, or name it in LADE_ARROW.");
}

/* Returns how it ended, as waitpid() has it. */
static int end_process(struct helper *helper)
{
    int status = 0;

    if (helper->process) {
        kill(helper->process, SIGKILL);
        while (waitpid(helper->process, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    helper->process = 0;
    return status;
}

static void end_helper(struct helper *helper)
{
    end_process(helper);
    close(helper->socket);
    free(helper);
}

static struct helper *take_idle(void)
{
    pthread_mutex_lock(&idle.lock);
    struct helper *helper = idle.count ? idle.items[--idle.count] : NULL;

    pthread_mutex_unlock(&idle.lock);
    return helper;
}

__attribute__((destructor)) static void end_idle_helpers(void)
{
    for (struct helper *helper; (helper = take_idle());)
        end_helper(helper);
}

/* In a group of its own, since it is for lade to answer Ctrl-C; and without lade's locks. */
static int spawn(int socket, pid_t *process)
{
    char path[PATH_MAX];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    locate_program(path);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int failure =
        posix_spawn(process, path, &actions, &attributes, (char *[]){ path, NULL }, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static bool start_helper(struct helper **out, struct lade_error *err)
{
    int ends[2];
    pid_t process;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(err, "cannot start " PROGRAM_NAME);
    for (size_t i = 0; i < COUNT(ends); i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BYTES }, sizeof(int));
    int failure = spawn(ends[1], &process);

    close(ends[1]);
    if (failure) {
        close(ends[0]);
        errno = failure;
        return error_errno(err, "cannot start " PROGRAM_NAME);
    }
    *out = memory_new(sizeof **out);
    **out = (struct helper){ process, .socket = ends[0] };
    return true;
}

bool helper_hire(const struct cancel *cancel, struct helper **out, struct lade_error *err)
{
    /* One that is idle has nothing to say, unless it was killed. */
    while ((*out = take_idle()) && poll(&(struct pollfd){ (*out)->socket, POLLIN, 0 }, 1, 0))
        end_helper(*out);
    if (!*out && !start_helper(out, err))
        return false;
    (*out)->cancel = cancel;
    (*out)->is_idle = false;
    return true;
}

void helper_dismiss(struct helper *helper)
{
    if (!helper)
        return;
    pthread_mutex_lock(&idle.lock);
    bool stays = helper->is_idle && idle.count < MOST_IDLE;

    if (stays)
        idle.items[idle.count++] = helper;
    pthread_mutex_unlock(&idle.lock);
    if (!stays)
        end_helper(helper);
}

static bool error_died(struct helper *helper, struct lade_error *err)
{
    int status = end_process(helper);

    if (WIFSIGNALED(status)) {
        bool was_killed = WTERMSIG(status) == SIGKILL;

        error_set(err, was_killed ? ERROR_IO : ERROR_DATA,
                  PROGRAM_NAME " ended on the signal \"%s\"", strsignal(WTERMSIG(status)));
        return was_killed && error_hint(err, "The system may have run out of memory. " MEMORY_HINT);
    }
    error_set(err, ERROR_IO, PROGRAM_NAME " ended with status %d", WEXITSTATUS(status));
    return error_hint(err, "If Arrow's libraries have moved, run scripts/build again.");
}

/* *happened holds those of the events that came, and perhaps POLLHUP. */
static bool await(const struct helper *helper, short events, short *happened,
                  struct lade_error *err)
{
    struct pollfd watched = { helper->socket, events, 0 };

    while (poll(&watched, 1, CANCEL_POLL_MILLIS) <= 0)
        if (!cancel_check(helper->cancel, err))
            return false;
    *happened = watched.revents;
    return true;
}

bool helper_offer(struct helper *helper, enum arrow_message_kind kind, struct text body,
                  size_t *sent, bool *is_whole, struct lade_error *err)
{
    const struct arrow_header header = { kind, body.length };
    short happened = POLLOUT;

    while (!(*is_whole = *sent == sizeof header + body.length) && happened == POLLOUT) {
        struct text rest =
            *sent < sizeof header
                ? (struct text){ (const char *)&header + *sent, sizeof header - *sent }
                : text_slice(body, *sent - sizeof header, body.length);
        ssize_t count = send(helper->socket, rest.bytes, rest.length, MSG_NOSIGNAL | MSG_DONTWAIT);

        if (count > 0)
            *sent += (size_t)count;
        else if (!await(helper, POLLOUT | POLLIN, &happened, err))
            return false;
    }
    return true;
}

bool helper_send(struct helper *helper, enum arrow_message_kind kind, struct text body,
                 struct lade_error *err)
{
    struct helper_message last_words;
    size_t sent = 0;
    bool is_whole;

    if (!helper_offer(helper, kind, body, &sent, &is_whole, err))
        return false;
    if (is_whole || !helper_receive(helper, &last_words, err))
        return is_whole;
    block_release(last_words.body);
    return error_set(err, ERROR_IO, PROGRAM_NAME " spoke out of turn");
}

static bool receive_bytes(struct helper *helper, void *bytes, size_t size, struct lade_error *err)
{
    short happened;

    for (size_t got = 0; got < size;) {
        ssize_t count = recv(helper->socket, (char *)bytes + got, size - got, MSG_DONTWAIT);

        if (count > 0)
            got += (size_t)count;
        else if (count == 0 || errno != EAGAIN)
            return error_died(helper, err);
        else if (!await(helper, POLLIN, &happened, err))
            return false;
    }
    return true;
}

/* Its first line: the rest tells where in Arrow it arose. */
static bool error_of_helper(const struct block *said, struct lade_error *err)
{
    struct text text = { said->bytes, strcspn(said->bytes, "\n") };
    size_t half = MIN(text.length, sizeof(struct preview) - 8);

    return error_set(err, ERROR_DATA, "%s%s", text_preview(text_slice(text, 0, half)).string,
                     text_preview(text_slice(text, half, text.length)).string);
}

static bool error_of_row(const struct helper_message *message, struct lade_error *err)
{
    error_set(err, ERROR_LIMIT, "a row %s",
              message->kind == ARROW_LONG_ROW ? "is longer than the limit for a record"
                                              : "has more items than fit the limit for a record");
    error_add_place(err, "row %" PRIu64, wire_take_word(&(const char *){ message->body->bytes }));
    return error_hint(err, "The property \"max_record_bytes\" raises it.");
}

static bool check_no_failure(const struct helper_message *message, struct lade_error *err)
{
    switch (message->kind) {
    case ARROW_FAILURE:
        return error_of_helper(message->body, err);
    case ARROW_NO_MEMORY:
        error_set(err, ERROR_LIMIT, PROGRAM_NAME " needs more memory than the system gives it");
        return error_hint(err, MEMORY_HINT " Or the file is damaged.");
    case ARROW_LONG_ROW:
    case ARROW_MANY_ITEMS:
        return error_of_row(message, err);
    default:
        return true;
    }
}

bool helper_receive(struct helper *helper, struct helper_message *out, struct lade_error *err)
{
    struct arrow_header header;

    /* A helper that always has more to say is never waited for. */
    if (!cancel_check(helper->cancel, err))
        return false;
    if (!receive_bytes(helper, &header, sizeof header, err))
        return false;
    *out = (struct helper_message){ (enum arrow_message_kind)header.kind, block_new(header.size) };
    helper->is_idle = out->kind == ARROW_END;
    if (receive_bytes(helper, out->body->bytes, header.size, err) && check_no_failure(out, err))
        return true;
    block_release(out->body);
    return false;
}
