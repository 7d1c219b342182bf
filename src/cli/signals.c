#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

/* Longer than a scheduler takes to kill its workers. */
#define EXIT_AFTER_SECONDS 3

static struct cancel termination;
struct cancel interruption = { .parent = &termination };

/* Nothing can stop a thread in a native function. To die loses nothing. */
static void exit_at_once(int number)
{
    (void)number;
    /* The next one kills, should nobody read the message. */
    alarm(1);
    write_fully(STDERR_FILENO,
                TEXT("error: some work did not stop at SIGTERM, so lade ends without it\n"
                     "hint: \"lade status\" tells how its loads ended.\n"));
    _exit(EXIT_FAILURE);
}

static void note_signal(int number)
{
    if (number == SIGINT)
        interruption.requested = true;
    else if (!atomic_exchange(&termination.requested, true))
        alarm(EXIT_AFTER_SECONDS);
}

void catch_signals(void)
{
    struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
    const struct sigaction last = { .sa_handler = exit_at_once,
                                    .sa_flags = (int)(SA_RESETHAND | SA_NODEFER) };

    sigaction(SIGALRM, &last, NULL);
    /* A worker may get this one twice: from its scheduler, and from systemd. */
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    /* Both then come as errors of the write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool forgive_interruption(void)
{
    interruption.requested = false;
    catch_signals();
    return !termination.requested;
}
