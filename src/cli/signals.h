/* Ctrl-C and SIGTERM, as a cancellation. */
#ifndef LADE_SIGNALS_H
#define LADE_SIGNALS_H
#include "base/cancel.h"

extern struct cancel interruption;

/*
 * The first Ctrl-C cancels. A second one kills, which loses nothing either. SIGTERM cancels,
 * and ends the process if it is still there some seconds later.
 */
void catch_signals(void);
/* Makes the next Ctrl-C a first one again. False after SIGTERM, which is final. */
bool forgive_interruption(void);
#endif
