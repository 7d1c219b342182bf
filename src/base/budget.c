#include "base/budget.h"

#include <assert.h>

#include "base/limits.h"
#include "base/thread.h"

#define STEPS_BETWEEN_CHECKS 65536
/* So that many loads in one server cannot add up to more than a few large rows. */
#define MAX_ROW_BUDGETS 4

static _Thread_local struct budget *current;
/* Only its changes mean something, since another thread may free what this one took. */
static _Thread_local int64_t held;

static atomic_size_t row_memory = DEFAULT_MAX_ROW_MEMORY;
static pthread_mutex_t rows_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t row_ended = PTHREAD_COND_INITIALIZER;
static unsigned row_budgets;

void budget_set_row_memory(size_t bytes)
{
    row_memory = bytes;
}

void budget_open(struct budget *budget)
{
    assert(budget->state == BUDGET_HOLDS);
    budget->held_before = held;
    budget->next_check = STEPS_BETWEEN_CHECKS;
    budget->outer = current;
    current = budget;
}

bool budget_open_for_row(struct budget *budget, struct lade_error *err)
{
    bool ok = true;

    pthread_mutex_lock(&rows_lock);
    while (ok && row_budgets == MAX_ROW_BUDGETS) {
        thread_wait_briefly(&row_ended, &rows_lock);
        ok = cancel_check(budget->cancel, err);
    }
    row_budgets += ok;
    pthread_mutex_unlock(&rows_lock);
    if (!ok)
        return error_add_place(err, "waiting for the large rows of other statements");
    budget->is_for_row = true;
    budget->bytes += row_memory;
    budget_open(budget);
    return true;
}

bool budget_close(struct budget *budget, struct lade_error *err)
{
    assert(current == budget);
    current = budget->outer;
    if (budget->is_for_row) {
        pthread_mutex_lock(&rows_lock);
        row_budgets--;
        pthread_cond_signal(&row_ended);
        pthread_mutex_unlock(&rows_lock);
    }
    if (budget->state == BUDGET_HOLDS)
        return true;
    if (budget->state == BUDGET_CANCELLED)
        return cancel_check(budget->cancel, err) && error_set(err, ERROR_CANCELLED, "interrupted");
    error_set(err, ERROR_LIMIT, "a row needs more than %zu MiB of memory", budget->bytes / MiB);
    return error_hint(err,
                      "Its computed values count, and each item of an ARRAY or MAP takes 32 bytes. "
                      "An administrator can raise the limit with SET GLOBAL max_row_memory = %zu.",
                      2 * (size_t)row_memory);
}

bool budget_allows(size_t bytes)
{
    struct budget *budget = current;

    if (!budget)
        return true;
    size_t used = (size_t)MAX(held - budget->held_before, 0);

    if (budget->state == BUDGET_HOLDS && (used > budget->bytes || bytes > budget->bytes - used))
        budget->state = BUDGET_SPENT;
    return budget->state == BUDGET_HOLDS;
}

void budget_count(int64_t bytes)
{
    held += bytes;
    budget_allows(0);
}

bool budget_holds(void)
{
    struct budget *budget = current;
    struct lade_error asked_again_on_closing;

    if (!budget)
        return true;
    if (budget->state == BUDGET_HOLDS && !cancel_check(budget->cancel, &asked_again_on_closing))
        budget->state = BUDGET_CANCELLED;
    return budget->state == BUDGET_HOLDS;
}

bool budget_step(size_t steps)
{
    struct budget *budget = current;

    if (!budget)
        return true;
    budget->steps += steps;
    if (budget->steps < budget->next_check)
        return budget->state == BUDGET_HOLDS;
    budget->next_check = budget->steps + STEPS_BETWEEN_CHECKS;
    if (budget->most_steps && budget->steps > budget->most_steps)
        budget->state = BUDGET_SPENT;
    return budget_holds();
}
