/* Threads that leave signals to the main one. */
#ifndef LADE_THREAD_H
#define LADE_THREAD_H
#include <pthread.h>

#include "base/error.h"

/* On success the caller ends it with pthread_join(). */
bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, struct lade_error *err);
/* Like pthread_cond_wait(), but returns in time for a check of cancellation. */
void thread_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *mutex);
/* The processors that this process may run on. */
unsigned thread_count_processors(void);
/* On waking, this thread will not push aside another, such as the one that it works for. */
void thread_set_batch_priority(void);
#endif
