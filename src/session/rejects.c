/* A load's rejected rows: shown by cause, written out, and loaded again once corrected. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "catalog/label.h"
#include "inputs/files/replay.h"
#include "pipeline/reasons.h"
#include "session/reject_survey.h"
#include "session/show/listing.h"

#define MOST_CAUSES 100

struct survey_pass {
    struct survey *survey;
    const struct cancel *cancel;
    void (*visit)(void *context, const struct kept_reject *kept);
    void *context;
};

static struct replayed_source *find_source(const struct replayed_sources *sources,
                                           const struct kept_input *input)
{
    for (size_t i = 0; i < sources->count; i++)
        if (strcmp(sources->items[i].name, input->name) == 0 &&
            strcmp(sources->items[i].kinship, input->kinship) == 0)
            return &sources->items[i];
    return NULL;
}

/* By its name, or the end of that. */
static bool is_chosen(const struct survey *survey, const struct kept_input *input)
{
    const char *source = survey->source;
    struct text name = text_of(input->name);

    if (survey->clause && input->clause + 1 != (size_t)survey->clause)
        return false;
    if (survey->kinship && strcmp(input->kinship, survey->kinship) != 0)
        return false;
    if (find_source(&survey->left_out, input))
        return false;
    return !source ||
           (text_ends_with(name, text_of(source)) &&
            (name.length == strlen(source) || name.bytes[name.length - strlen(source) - 1] == '/'));
}

/* The reason without its value and numbers, which differ from row to row. */
static void add_essence(struct buffer *out, const struct reject *reject)
{
    struct preview value = text_preview(reject->value.bytes ? reject->value : TEXT(""));
    const size_t check_length = reason_check_length(reject->reason);
    struct buffer quoted = { 0 };

    if (check_length) {
        buffer_add(out, (struct text){ reject->reason, check_length });
        return;
    }
    buffer_printf(&quoted, "\"%s\"", value.string);
    const char *found = strstr(reject->reason, buffer_string(&quoted));

    buffer_printf(out, "%s:", reject->column ? reject->column : "");
    for (const char *at = reject->reason; *at; at += at == found ? quoted.length : 1)
        if (at != found && !is_digit(*at))
            buffer_add_char(out, *at);
    buffer_free(&quoted);
}

static void count_cause(struct survey *survey, const struct kept_reject *kept)
{
    const struct reject *reject = &kept->reject;
    struct arena *arena = survey->arena;
    struct buffer essence = { 0 };
    size_t index = 0;

    add_essence(&essence, reject);
    while (index < MIN(survey->causes.count, MOST_CAUSES) &&
           strcmp(survey->causes.items[index].essence, buffer_string(&essence)) != 0)
        index++;
    if (index == survey->causes.count)
        *LIST_PUSH(arena, &survey->causes) = (struct reject_cause){
            .essence = arena_string(arena, buffer_string(&essence)),
            .column = index < MOST_CAUSES ? arena_string(arena, reject->column) : NULL,
            .reason = index < MOST_CAUSES ? arena_string(arena, reject->reason) : "(other causes)",
            .place = arena_printf(arena, "%s:%" PRIu64, kept->input->name, reject->origin.line),
            .record = arena_string(arena, text_preview(reject->origin.raw).string),
        };
    survey->causes.items[index].rows++;
    buffer_free(&essence);
}

static bool survey_reject(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    const struct survey_pass *pass = context;
    struct survey *survey = pass->survey;

    survey->kept++;
    if (!is_chosen(survey, kept->input))
        return true;
    if (!survey->chosen++)
        survey->first = kept->input;
    if (strcmp(kept->input->kinship, survey->first->kinship) != 0)
        survey->unlike = kept->input;
    count_cause(survey, kept);
    if (pass->visit)
        pass->visit(pass->context, kept);
    return cancel_check(pass->cancel, err);
}

static int compare_causes(const void *left, const void *right)
{
    const struct reject_cause *a = left, *b = right;

    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : strcmp(a->essence, b->essence);
}

bool survey_take(const struct command *command, struct survey *survey,
                 void (*visit)(void *context, const struct kept_reject *kept), void *context,
                 struct lade_error *err)
{
    struct survey_pass pass = { survey, command->planner->cancel, visit, context };
    struct arena *arena = survey->arena = command->planner->arena;

    if (survey->load.state <= LOAD_LOADING)
        return error_set(err, ERROR_REFUSED, "load \"%s\" has not ended yet", survey->load.label);
    survey->path = history_file(command->session->home, &survey->load, REJECTS_SUFFIX, arena);
    if (!rejects_read(survey->path, arena, survey_reject, &pass, err))
        return false;
    if (survey->causes.count)
        qsort(survey->causes.items, survey->causes.count, sizeof *survey->causes.items,
              compare_causes);
    return true;
}

static bool survey_by_label(const struct command *command, const struct load_request *request,
                            struct survey *survey, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;

    *survey = (struct survey){ .source = request->source };
    if (request->clause &&
        !property_integer(
            &(struct properties){ &(struct property){ "--clause", .value = request->clause }, 1 },
            "--clause", 1, INT32_MAX, &survey->clause, err))
        return false;
    if (!command_find_load(command, request->label, &survey->load, err))
        return false;
    if (!survey_take(command, survey, NULL, NULL, err))
        return false;
    if (survey->kept < survey->load.counts.filtered)
        client_of(command)->methods->show_warning(
            client_of(command),
            arena_printf(arena,
                         "only %" PRIu64 " of its %" PRIu64
                         " filtered rows were kept; \"max_reject_bytes\" sets how many are",
                         survey->kept, survey->load.counts.filtered));
    return true;
}

static bool show_causes(const struct command *command, struct survey *survey,
                        struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("#rows", "column", "first_reason", "first_place", "first_record", NULL));

    for (const struct reject_cause *cause = survey->causes.items; survey->causes.count--; cause++)
        listing_add_row(&listing, CELLS(arena_digits(survey->arena, (int64_t)cause->rows),
                                        cause->column, cause->reason, cause->place, cause->record));
    return listing_show(&listing, err);
}

bool error_rejects_have_no_file(const char *source, struct lade_error *err)
{
    error_set(err, ERROR_REFUSED,
              "these rows came from %s, and not from a file that could be corrected", source);
    return error_hint(err, "Correct them where they came from, and load those rows alone.");
}

bool survey_check_one_file(const struct survey *survey, struct lade_error *err)
{
    if (!survey->chosen)
        return error_set(err, ERROR_NOT_FOUND, "load \"%s\" has no rejected rows%s",
                         survey->load.label,
                         survey->source   ? " from a file of that name"
                         : survey->clause ? " from that clause"
                                          : "");
    if (!survey->first->format)
        return error_rejects_have_no_file(survey->first->name, err);
    if (!survey->unlike)
        return true;
    if (survey->first->clause != survey->unlike->clause) {
        error_set(err, ERROR_REFUSED,
                  "the rejects of data clause %zu (\"%s\") and of clause %zu (\"%s\") cannot share "
                  "a file",
                  survey->first->clause + 1, survey->first->name, survey->unlike->clause + 1,
                  survey->unlike->name);
        return error_hint(err,
                          "Take one at a time, as with --clause %zu, here and in \"lade replay\".",
                          survey->first->clause + 1);
    }
    error_set(err, ERROR_REFUSED,
              "the rejects of \"%s\" and \"%s\" cannot share a file, since the load takes values "
              "from their paths, or reads them differently",
              survey->first->name, survey->unlike->name);
    return error_hint(err, "Take one file at a time with --source, here and in \"lade replay\".");
}

static bool write_reject(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    const struct survey *survey = context;
    const struct text parts[] = { kept->before, kept->reject.origin.raw, kept->after };

    for (size_t i = 0; is_chosen(survey, kept->input) && i < COUNT(parts); i++)
        if (parts[i].length && !survey->output->methods->write(survey->output, parts[i], err))
            return false;
    return true;
}

bool survey_write(struct survey *survey, struct output *output, struct lade_error *err)
{
    survey->output = output;
    return output->methods->write(output, survey->first->head, err) &&
           rejects_read(survey->path, survey->arena, write_reject, survey, err);
}

/* It replaces no file, which might hold someone's corrections. */
static bool export(const struct command *command, struct survey *survey, const char *path,
                   struct lade_error *err)
{
    struct broker_settings settings = { .folder = command->planner->folder,
                                        .cancel = command->planner->cancel };
    struct broker *broker = NULL;
    struct output *output = NULL;
    bool ok = survey_check_one_file(survey, err) && broker_open(path, &settings, &broker, err) &&
              broker_create(broker, true, &output, err) && survey_write(survey, output, err) &&
              output->methods->commit(output, err);

    output_close(output);
    broker_close(broker);
    return ok && listing_show_count(command, "written_rows", survey->chosen, err);
}

bool session_show_rejects(struct session *session, const struct load_request *request,
                          struct lade_error *err)
{
    struct survey survey;
    struct call call;
    bool ok = call_start(&call, session, NULL, request->folder, err) &&
              survey_by_label(&call.command, request, &survey, err) &&
              (request->path ? export(&call.command, &survey, request->path, err)
                             : show_causes(&call.command, &survey, err));

    return call_end(&call, ok);
}

bool error_load_unfinished(const struct history_entry *load, struct lade_error *err)
{
    if (load->state == LOAD_PREPARED) {
        error_set(err, ERROR_REFUSED, "load \"%s\" is prepared, but not committed yet",
                  load->label);
        return error_hint(err, "Replay its rejects once its client has committed it.");
    }
    error_set(err, ERROR_REFUSED,
              "load \"%s\" was cancelled, so its good rows are not in the table either",
              load->label);
    return error_hint(err, "Correct the source, and run the load again.");
}

bool survey_check_finished(const struct command *command, const struct survey *survey,
                           struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct history_entry *load = &survey->load;
    struct label_record record;
    struct target *target;

    if (!catalog_target(planner->catalog, load->database, &target, err) ||
        !target->records->find_label(target, load->label, planner->arena, &record, err))
        return false;
    if (record.label && load->attempt && strcmp(record.attempt, load->attempt) == 0)
        return true;
    return error_load_unfinished(load, err);
}

const char *replay_label(const struct history_entry *load, const char *kinship, struct arena *arena)
{
    const char *hash = label_hash(arena, arena_printf(arena, "%s %s", load->attempt, kinship));

    return label_join(arena, load->label, arena_printf(arena, "replay_%.8s", hash));
}

static const char *source_label(const struct history_entry *load, const struct kept_input *input,
                                struct arena *arena)
{
    return replay_label(load, arena_printf(arena, "%s of %s", input->kinship, input->name), arena);
}

static bool hint_replayed(struct lade_error *err)
{
    return error_hint(err,
                      "These rejects have been replayed, and a second time would double them.");
}

bool error_replayed_already(const char *label, uint64_t filtered, struct lade_error *err)
{
    error_set(err, ERROR_LABEL_USED, "load \"%s\" has loaded the corrected rows already", label);
    if (!filtered)
        return hint_replayed(err);
    return error_hint(err,
                      "These rejects have been replayed, and a second time would double them. That "
                      "load rejected %" PRIu64 " row%s itself: replay the rejects of \"%s\".",
                      filtered, plural(filtered), label);
}

struct source_pass {
    const struct command *command;
    const struct history_entry *load;
    struct target *target;
    struct replayed_sources *found;
    const struct kept_input *last;
};

static bool has_committed(const struct source_pass *pass, const char *label, bool *out,
                          struct lade_error *err)
{
    const struct history_search search = { pass->load->database, label, .among = NEWEST_LOADS,
                                           .limit = 1, .state = load_state_name(LOAD_FINISHED) };
    struct arena *arena = pass->command->planner->arena;
    struct history_entries entries = { 0 };
    struct label_record record = { 0 };
    const bool ok =
        pass->target ? pass->target->records->find_label(pass->target, label, arena, &record, err)
                     : history_list(pass->command->session->home, &search, arena, &entries, err);

    *out = record.label || entries.count;
    return ok;
}

static bool note_source(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    struct source_pass *pass = context;
    const struct kept_input *input = kept->input;
    struct replayed_source *known = find_source(pass->found, input);
    struct arena *arena = pass->command->planner->arena;
    bool is_replayed;

    if (known)
        known->rows++;
    if (known || input == pass->last || !input->format)
        return true;
    pass->last = input;
    const char *label = source_label(pass->load, input, arena);

    if (!has_committed(pass, label, &is_replayed, err))
        return false;
    if (is_replayed)
        *LIST_PUSH(arena, pass->found) =
            (struct replayed_source){ input->name, input->kinship, label, 1 };
    return cancel_check(pass->command->planner->cancel, err);
}

bool find_replayed_sources(const struct command *command, const struct history_entry *load,
                           struct target *target, struct replayed_sources *out,
                           struct lade_error *err)
{
    struct source_pass pass = { command, load, target, out, NULL };
    struct arena *arena = command->planner->arena;

    *out = (struct replayed_sources){ 0 };
    return rejects_read(history_file(command->session->home, load, REJECTS_SUFFIX, arena), arena,
                        note_source, &pass, err);
}

/* How the chosen rows lie in their part. */
struct overlap {
    const struct survey *survey;
    struct replayed_sources replayed;
    const struct replayed_source *repeated;
    bool has_several_files, leaves_rows;
};

static void note_overlap(void *context, const struct kept_reject *kept)
{
    struct overlap *overlap = context;
    const struct replayed_source *replayed = find_source(&overlap->replayed, kept->input);

    if (!is_chosen(overlap->survey, kept->input)) {
        overlap->leaves_rows |= !replayed;
        return;
    }
    overlap->has_several_files |= strcmp(kept->input->name, overlap->survey->first->name) != 0;
    if (replayed)
        overlap->repeated = replayed;
}

static bool check_unused(struct target *target, const char *label, struct arena *arena,
                         struct lade_error *err)
{
    struct label_record record;

    if (!target->records->find_label(target, label, arena, &record, err))
        return false;
    return !record.label || error_replayed_already(label, record.counts.filtered, err);
}

/* The label of a part closes all of it. One file that is taken from it has a label of its own. */
static bool choose_label(const struct command *command, const struct survey *survey,
                         const char **out, struct lade_error *err)
{
    const struct history_entry *load = &survey->load;
    struct arena *arena = command->planner->arena;
    struct survey part = { .load = *load, .kinship = survey->first->kinship };
    struct overlap overlap = { .survey = survey };
    struct target *target;

    *out = replay_label(load, part.kinship, arena);
    if (!catalog_target(command->planner->catalog, load->database, &target, err) ||
        !check_unused(target, *out, arena, err) ||
        !find_replayed_sources(command, load, target, &overlap.replayed, err) ||
        !survey_take(command, &part, note_overlap, &overlap, err))
        return false;
    if (overlap.repeated && overlap.has_several_files) {
        error_set(err, ERROR_LABEL_USED, "the rejects of \"%s\" have been replayed",
                  overlap.repeated->name);
        return error_hint(err, "Take each of the other files with --source.");
    }
    if (overlap.repeated)
        return check_unused(target, overlap.repeated->label, arena, err) &&
               error_replayed_already(overlap.repeated->label, 0, err);
    if (overlap.leaves_rows && overlap.has_several_files)
        client_of(command)->methods->show_warning(
            client_of(command), "--source matches several files, so this uses up the replay of "
                                "the load's other files too");
    else if (overlap.leaves_rows)
        *out = source_label(load, survey->first, arena);
    return true;
}

static void warn_of_count(const struct command *command, const struct replay_check *check)
{
    struct client *client = client_of(command);

    if (!check->loaded_rows)
        client->methods->show_warning(
            client,
            "no row was loaded, so nothing was committed and the rejects can still be replayed");
    else if (check->read_rows != check->rejects)
        client->methods->show_warning(client, arena_printf(command->planner->arena,
                                                           "the corrected file has %" PRIu64
                                                           " row%s, but %" PRIu64 " %s rejected",
                                                           check->read_rows,
                                                           plural(check->read_rows), check->rejects,
                                                           check->rejects == 1 ? "was" : "were"));
}

static bool replay_in_turn(struct call *call, const struct survey *survey, const char *path,
                           struct replay_check *check, struct lade_error *err)
{
    const struct history_entry *load = &survey->load;
    const struct kept_input *input = survey->first;
    const struct replay replay = { load->statement, input->clause, input->format, &input->origin,
                                   path };
    const struct zone *zone = zone_find(text_of(load->zone));
    struct load_plan *plan;

    if (!choose_label(&call->command, survey, &call->planner.label, err))
        return false;
    call->planner.database = load->database;
    call->planner.environment.zone = zone ? zone : call->planner.environment.zone;
    if (!plan_replay(&call->planner, &replay, &plan, err))
        return false;
    check->rejects = survey->chosen;
    plan->replay = check;
    if (command_load(&call->command, plan, err)) {
        if (!is_dry_run(&call->command))
            warn_of_count(&call->command, check);
        return true;
    }
    /* A replay takes no such property. */
    if (strstr(err->hint, "\"encoding\""))
        return error_hint(err, "Save the corrected file in the encoding of the download, UTF-8.");
    return err->code == ERROR_LABEL_USED && hint_replayed(err);
}

/* A part and one of its files have different labels, so a load's replays take turns. */
static bool await_turn(int descriptor, const struct cancel *cancel, struct lade_error *err)
{
    const int64_t since = clock_steady();

    while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock the rejected rows");
        if (!cancel_check_wait(cancel, since, "another replay of this load", err) ||
            !cancel_sleep(cancel, CANCEL_POLL_MILLIS * MICROS_PER_MILLI, err))
            return false;
    }
    return true;
}

bool survey_replay(struct call *call, const struct survey *survey, const char *path,
                   struct replay_check *check, struct lade_error *err)
{
    const int descriptor = open(survey->path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return error_errno(err, "cannot read \"%s\"", survey->path);
    const bool ok = await_turn(descriptor, call->planner.cancel, err) &&
                    replay_in_turn(call, survey, path, check, err);

    close(descriptor);
    return ok;
}

bool session_replay(struct session *session, const struct load_request *request,
                    struct lade_error *err)
{
    struct survey survey;
    struct call call;
    bool ok = call_start(&call, session, NULL, request->folder, err) &&
              survey_by_label(&call.command, request, &survey, err) &&
              survey_check_finished(&call.command, &survey, err) &&
              survey_check_one_file(&survey, err) &&
              survey_replay(&call, &survey, request->path, &(struct replay_check){ 0 }, err);

    return call_end(&call, ok);
}
