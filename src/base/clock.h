/* Time in microseconds. */
#ifndef LADE_CLOCK_H
#define LADE_CLOCK_H
#include <stdint.h>

#define MICROS_PER_MILLI INT64_C(1000)
#define MICROS_PER_SECOND INT64_C(1000000)

/* Since 1970 in UTC. */
int64_t clock_now(void);
/* For durations: it never steps back. */
int64_t clock_steady(void);
#endif
