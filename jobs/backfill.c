#include "jobs/backfill.h"

#include "base/limits.h"
#include "jobs/schedule.h"

struct known_job {
    const char *name;
    struct instants times;
};

struct search {
    struct home *home;
    int64_t from, to;
    struct arena *arena;
    /* Many ways may lead to one ancestor. */
    struct {
        struct known_job *items;
        size_t count;
    } known;
};

static bool list_due_times(struct search *search, const struct job *job, struct instants *out,
                           struct lade_error *err);

static bool list_beats(const struct search *search, const struct schedule *schedule,
                       struct instants *out, struct lade_error *err)
{
    for (int64_t due = search->from - 1;
         (due = schedule_next_beat(schedule, due)) && due <= search->to;) {
        if (out->count == MAX_BACKFILL_RUNS) {
            error_set(err, ERROR_LIMIT, "the range holds more than the limit of %d runs",
                      MAX_BACKFILL_RUNS);
            return error_hint(err, "Run it in shorter ranges.");
        }
        *LIST_PUSH(search->arena, out) = due;
    }
    return true;
}

static bool list_times_of_parent(struct search *search, const char *name, struct instants *out,
                                 struct lade_error *err)
{
    struct job parent;

    for (size_t i = 0; i < search->known.count; i++) {
        if (strcmp(search->known.items[i].name, name) == 0) {
            *out = search->known.items[i].times;
            return true;
        }
    }
    if (!home_find_job(search->home, name, search->arena, &parent, err))
        return false;
    if (!list_due_times(search, &parent, out, err))
        return false;
    *LIST_PUSH(search->arena, &search->known) = (struct known_job){ name, *out };
    return true;
}

/* The latest of the first times of the lists, which lose all up to that; or 0 if one is empty. */
static int64_t take_next_meeting(struct instants *lists, size_t count)
{
    int64_t latest = 0;

    for (const struct instants *list = lists; list < lists + count; list++) {
        if (!list->count)
            return 0;
        latest = MAX(latest, list->items[0]);
    }
    for (struct instants *list = lists; list < lists + count; list++)
        for (; list->count && list->items[0] <= latest; list->count--)
            list->items++;
    return latest;
}

static bool list_due_times(struct search *search, const struct job *job, struct instants *out,
                           struct lade_error *err)
{
    const size_t count = job->parents.count;

    if (!count)
        return list_beats(search, &job->schedule, out, err);
    struct instants *lists = ARENA_ARRAY(search->arena, struct instants, count);

    for (size_t i = 0; i < count; i++)
        if (!list_times_of_parent(search, job->parents.items[i], &lists[i], err))
            return false;
    for (int64_t due; (due = take_next_meeting(lists, count));)
        *LIST_PUSH(search->arena, out) = due;
    return true;
}

static void insert_in_order(struct instants *times, int64_t time, struct arena *arena)
{
    size_t place = times->count;

    while (place && times->items[place - 1] > time)
        place--;
    if (place && times->items[place - 1] == time)
        return;
    LIST_PUSH(arena, times);
    memmove(times->items + place + 1, times->items + place,
            (times->count - 1 - place) * sizeof time);
    times->items[place] = time;
}

static bool holds(const struct instants *times, int64_t time)
{
    for (size_t i = 0; i < times->count; i++)
        if (times->items[i] == time)
            return true;
    return false;
}

/* The present schedule would give such a day a second run, under labels that are free. */
static bool check_same_schedule(const struct search *search, const struct job *job,
                                const struct tasks *tasks, const struct instants *beats,
                                struct lade_error *err)
{
    for (size_t i = 0; search->from < search->to && beats->count && i < tasks->count; i++) {
        const struct task *task = &tasks->items[i];

        if (task->created_at > job->rescheduled_at || task->due_at < search->from ||
            task->due_at > search->to || holds(beats, task->due_at))
            continue;
        const char *due = zone_print(schedule_zone(&job->schedule), task->due_at, search->arena);

        error_set(err, ERROR_REFUSED,
                  "job \"%s\" has had a run for %s by an earlier schedule, so the present one "
                  "might load the same rows again",
                  job->name, due);
        return error_hint(err,
                          "Leave that time out of the range. FROM '%s' TO '%s' names that run "
                          "alone.",
                          due, due);
    }
    return true;
}

bool backfill_list_times(struct home *home, const struct job *job, int64_t from, int64_t to,
                         struct arena *arena, struct instants *out, struct lade_error *err)
{
    struct search search = { home, from, to, .arena = arena };
    struct tasks tasks;

    if (!list_due_times(&search, job, out, err))
        return false;
    if (!queue_list(home, &(struct task_search){ .job = job->id }, arena, &tasks, err))
        return false;
    if (!check_same_schedule(&search, job, &tasks, out, err))
        return false;
    /* A run that was started by hand is off the beat. One time alone names any run that is known.
     */
    for (const struct task *task = tasks.items; tasks.count--; task++)
        if (task->due_at >= from && task->due_at <= to &&
            (task->state != TASK_SUCCESS || from == to))
            insert_in_order(out, task->due_at, arena);
    return out->count ||
           error_set(err, ERROR_REFUSED, "job \"%s\" was never due in that range", job->name);
}
