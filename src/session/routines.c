/* The statements that make and steer Routine Load jobs. */
#include <inttypes.h>
#include <strings.h>

#include "catalog/label.h"
#include "grammar/print.h"
#include "inputs/kafka/offsets.h"
#include "inputs/kafka/routine.h"
#include "jobs/routine/runner.h"
#include "jobs/supervision.h"
#include "session/show/listing.h"

bool session_run_routine(const struct session_settings *settings, int64_t id,
                         struct lade_error *err)
{
    struct load_settings loads = load_settings_for(settings);
    struct home *home = NULL;
    bool ok =
        home_open(settings->home, HOME_EXISTING, &home, err) && routine_run(home, id, &loads, err);

    home_close(home);
    return ok;
}

bool command_find_routines(const struct command *command, bool with_ended, struct routines *out,
                           struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct ast_name *name = &command->statement->name;
    struct routine_search search = { name->database ? name->database : planner->database,
                                     name->name, .with_ended = with_ended };
    struct routines all;

    *out = (struct routines){ 0 };
    if (!home_list_routines(command->session->home, &search, planner->arena, &all, err))
        return false;
    for (const struct routine *routine = all.items; all.count--; routine++) {
        if (!rights_hold(planner->rights, PRIVILEGE_LOAD, routine->database, routine->table))
            continue;
        if (name->name && out->count && strcmp(routine->database, out->items->database) != 0)
            return error_at(err, name->at,
                            "databases \"%s\" and \"%s\" both have such a job, so name one",
                            out->items->database, routine->database);
        *LIST_PUSH(planner->arena, out) = *routine;
    }
    if (out->count || !name->name)
        return true;
    error_set(err, ERROR_NOT_FOUND, "there is no Routine Load job named \"%s\"", name->name);
    return error_hint(
        err, "SHOW ALL ROUTINE LOAD lists those for the tables that you may load, ended ones too.");
}

static bool find_start(struct kafka *kafka, struct kafka_start start, struct kafka_place *place,
                       int64_t *end, struct lade_error *err)
{
    int64_t first;

    if (!kafka_find_bounds(kafka, place->partition, &first, end, err))
        return false;
    place->offset = start.kind == START_AT_BEGINNING ? first
                    : start.kind == START_AT_END     ? *end
                                                     : start.value;
    if (start.kind == START_AT_INSTANT)
        return kafka_find_instant(kafka, start.value, place, err);
    return (place->offset >= first && place->offset <= *end) ||
           error_set(err, ERROR_REFUSED,
                     "partition %d has no offset %" PRId64 ": it can start from %" PRId64
                     " to %" PRId64,
                     place->partition, place->offset, first, *end);
}

static bool find_starts(struct kafka *kafka, const struct kafka_source *source,
                        struct routine *routine, struct arena *arena, struct fingerprints *out,
                        struct lade_error *err)
{
    struct kafka_places all;

    if (!kafka_list_partitions(kafka, arena, &all, err))
        return false;
    const struct kafka_places *places = source->partitions.count ? &source->partitions : &all;

    for (size_t i = 0; i < places->count; i++) {
        const struct kafka_start start =
            source->partitions.count ? source->starts[i] : source->usual_start;
        struct kafka_place place = places->items[i];
        const char *partition = arena_digits(arena, place.partition);
        int64_t end;

        if ((size_t)place.partition >= all.count)
            return error_set(err, ERROR_REFUSED, "topic \"%s\" has no partition %s", source->topic,
                             partition);
        if (!find_start(kafka, start, &place, &end, err))
            return false;
        *LIST_PUSH(arena, out) = (struct fingerprint){ .next = place };
        properties_set(&routine->offsets,
                       (struct property){ partition, .value = arena_digits(arena, place.offset) },
                       arena);
        properties_set(&routine->ends,
                       (struct property){ partition, .value = arena_digits(arena, end) }, arena);
    }
    return fingerprints_take(kafka, out, err);
}

/*
 * Now, and not at the first run, so that nothing sent in between is passed over. A job that has no
 * offsets starts afresh, whatever the target remembers of the topic.
 */
static bool place_offsets(const struct command *command, const struct kafka_source *source,
                          struct routine *routine, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const bool is_afresh = !routine->offsets.count;
    struct fingerprints starts = { 0 };
    struct kafka *kafka;
    struct target *target;

    if (!kafka_open(&source->client, source->topic, planner->cancel, &kafka, err))
        return false;
    const bool is_found = find_starts(kafka, source, routine, planner->arena, &starts, err);

    kafka_close(kafka);
    if (!is_found)
        return false;
    if (!catalog_target(planner->catalog, routine->database, &target, err))
        return false;
    return offsets_place(target, routine, source->topic, &starts, is_afresh, planner->cancel, err);
}

static bool check_job(const struct planner *planner, const struct routine *routine,
                      struct load_plan **plan, struct kafka_source *source, struct lade_error *err)
{
    struct routine_limits limits;

    return routine_read_limits(&routine->properties, &limits, err) &&
           plan_routine_batch(planner, routine, plan, err) &&
           routine_read_source(planner, routine, source, err);
}

static void merge(struct properties *into, const struct properties *changes, struct arena *arena)
{
    for (size_t i = 0; i < changes->count; i++)
        properties_set(into, changes->items[i], arena);
}

static bool define(const struct command *command, struct routine *out, struct lade_error *err)
{
    const struct statement *statement = command->statement;
    const struct planner *planner = command->planner;
    struct ast_load bare = { .data = { statement->load.data.items, 1 },
                             .comment = statement->load.comment };
    struct ast_name name = bare.data.items->table;
    struct buffer sql = { 0 };
    struct table_ref table;

    if (name.database && statement->name.database &&
        strcmp(name.database, statement->name.database) != 0)
        return error_at(err, name.at, "a job and its table must be in one database");
    name.database = name.database ? name.database : statement->name.database;
    if (!planner_find_table(planner, &name, &table, err))
        return false;
    print_routine(&sql, statement->name.name, &bare);
    *out = (struct routine){ .database = table.database,
                             .name = statement->name.name,
                             .table = table.def->name,
                             .user = planner->user,
                             .key = label_generate(planner->arena, ""),
                             .definition = buffer_finish(&sql, planner->arena).bytes,
                             .created_at = planner->environment.now };
    properties_set(&out->properties,
                   (struct property){ "timezone", .value = zone_name(planner->environment.zone) },
                   planner->arena);
    merge(&out->properties, &statement->load.properties, planner->arena);
    merge(&out->source, &statement->load.storage.properties, planner->arena);
    return true;
}

bool run_create_routine(const struct command *command, struct lade_error *err)
{
    struct kafka_source source;
    struct load_plan *plan;
    struct routine routine;

    if (!define(command, &routine, err) ||
        !check_job(command->planner, &routine, &plan, &source, err))
        return false;
    if (command->statement->explain)
        return command_load(command, plan, err);
    for (size_t i = 0; i < plan->warnings.count; i++)
        client_of(command)->methods->show_warning(client_of(command), plan->warnings.items[i]);
    return place_offsets(command, &source, &routine, err) &&
           home_add_routine(command->session->home, &routine, err);
}

static bool refuse_state(const struct routine *routine, enum runner_state wanted,
                         struct lade_error *err)
{
    return error_set(err, ERROR_REFUSED, "Could not transform %s to %s",
                     routine_state_name(routine->status.state), routine_state_name(wanted));
}

/* A job that is paused only until a fault has passed can still be paused for good. */
static bool steer(struct routine *routine, void *context, struct lade_error *err)
{
    const struct command *command = context;
    enum statement_kind kind = command->statement->kind;
    enum runner_state wanted = kind == STATEMENT_PAUSE_ROUTINE  ? RUNNER_PAUSED
                               : kind == STATEMENT_STOP_ROUTINE ? RUNNER_STOPPED
                                                                : RUNNER_PENDING;
    bool is_paused = routine->status.state == RUNNER_PAUSED;

    if (routine->status.state > RUNNER_PAUSED ||
        (wanted == RUNNER_PAUSED && is_paused && !routine->status.resumes_at) ||
        (wanted == RUNNER_PENDING && !is_paused))
        return command->statement->all || refuse_state(routine, wanted, err);
    runner_enter_state(
        &routine->status, wanted,
        wanted == RUNNER_PENDING
            ? NULL
            : arena_printf(command->planner->arena, "User %s %s routine load job",
                           identity_name(command->planner->user, command->planner->arena),
                           wanted == RUNNER_PAUSED ? "pauses" : "stops"));
    routine->status.faults = 0;
    if (wanted == RUNNER_PENDING)
        routine->figures[FIGURE_FILTERED_BEFORE_RESUME] = routine->figures[FIGURE_FILTERED];
    return true;
}

static bool stop_runner(const struct command *command, const struct routine *routine,
                        struct lade_error *err)
{
    return runner_stop(command->session->home, &routine->status, command->planner->cancel, err);
}

bool run_steer_routines(const struct command *command, struct lade_error *err)
{
    struct command context = *command;
    struct routines chosen;
    bool ok = command_find_routines(command, false, &chosen, err);

    for (struct routine *routine = chosen.items; ok && chosen.count--; routine++)
        ok = home_change_routine(command->session->home, routine->id, steer, &context,
                                 command->planner->arena, routine, err) &&
             (routine->status.state < RUNNER_PAUSED || stop_runner(command, routine, err));
    return ok;
}

static bool check_paused(const struct routine *routine, struct lade_error *err)
{
    if (routine->status.state == RUNNER_PAUSED && !routine->status.resumes_at)
        return true;
    error_set(err, ERROR_REFUSED, "Only supports modification of PAUSED jobs");
    return error_hint(
        err, "PAUSE ROUTINE LOAD first, also if the job is paused only until a fault has passed.");
}

static bool store_altered(struct routine *stored, void *context, struct lade_error *err)
{
    const struct routine *altered = context;

    stored->properties = altered->properties;
    stored->source = altered->source;
    stored->offsets = altered->offsets;
    stored->ends = altered->ends;
    return check_paused(stored, err);
}

static bool check_being_read(const struct kafka_source *moved, const struct routine *routine,
                             struct arena *arena, struct lade_error *err)
{
    for (size_t i = 0; i < moved->partitions.count; i++)
        if (!property_find(&routine->offsets,
                           arena_digits(arena, moved->partitions.items[i].partition)))
            return error_set(err, ERROR_REFUSED,
                             "The specified partition %d is not in the consumed partitions",
                             moved->partitions.items[i].partition);
    return true;
}

/* "kafka_offsets"="OFFSET_BEGINNING" without partitions stands for all that the topic has now. */
static bool asks_to_rewind(const struct properties *changes)
{
    const char *offsets = property_string(changes, "kafka_offsets");

    return offsets && text_is(text_of(offsets), "OFFSET_BEGINNING") &&
           !property_find(changes, "kafka_partitions");
}

static void start_at_beginning(struct kafka_source *source)
{
    source->usual_start = (struct kafka_start){ .kind = START_AT_BEGINNING };
    for (size_t i = 0; i < source->partitions.count; i++)
        source->starts[i] = source->usual_start;
}

/* The partitions that it names are those to move; which the job reads does not change. */
static bool alter_source(const struct command *command, struct routine *routine,
                         struct lade_error *err)
{
    const struct properties *changes = &command->statement->load.storage.properties;
    const struct planner *planner = command->planner;
    const char *topic = property_string(&routine->source, "kafka_topic");
    const struct property *listed = property_find(&routine->source, "kafka_partitions");
    struct property kept = { "kafka_partitions", .value = listed ? listed->value : NULL };
    bool moves =
        property_find(changes, "kafka_partitions") || property_find(changes, "kafka_offsets");
    const bool rewinds = asks_to_rewind(changes);
    struct kafka_source source;
    struct load_plan *plan;

    properties_set(&routine->source, (struct property){ .key = "kafka_offsets" }, planner->arena);
    merge(&routine->source, changes, planner->arena);
    if (rewinds)
        properties_set(&routine->source, (struct property){ .key = "kafka_offsets" },
                       planner->arena);
    if (!check_job(planner, routine, &plan, &source, err))
        return false;
    if (rewinds)
        start_at_beginning(&source);
    if (rewinds || strcmp(topic, source.topic) != 0) {
        routine->offsets = routine->ends = (struct properties){ 0 };
        return place_offsets(command, &source, routine, err);
    }
    if (!moves)
        return !property_find(changes, KAFKA_DEFAULT_OFFSETS) ||
               error_set(
                   err, ERROR_REFUSED,
                   "the job has its offsets already; name those to move with \"kafka_partitions\"");
    if (!check_being_read(&source, routine, planner->arena, err) ||
        !place_offsets(command, &source, routine, err))
        return false;
    properties_set(&routine->source, (struct property){ .key = "kafka_offsets" }, planner->arena);
    properties_set(&routine->source, kept, planner->arena);
    return true;
}

bool run_alter_routine(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct routines found;
    struct target *target;

    if (!command_find_routines(command, false, &found, err))
        return false;
    struct routine *routine = found.items;

    merge(&routine->properties, &command->statement->load.properties, planner->arena);
    return (rights_own(planner->rights, routine->user) ||
            rights_check_admin(planner->rights, "alter another user's job", err)) &&
           check_paused(routine, err) && stop_runner(command, routine, err) &&
           catalog_target(planner->catalog, routine->database, &target, err) &&
           offsets_check_known(target, routine, err) && alter_source(command, routine, err) &&
           home_change_routine(command->session->home, routine->id, store_altered, routine,
                               planner->arena, NULL, err);
}
