#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>

static struct cancel termination;
struct cancel interruption = { .parent = &termination };

static void note_signal(int number)
{
    (number == SIGINT ? &interruption : &termination)->requested = true;
}

void catch_signals(void)
{
    struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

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
