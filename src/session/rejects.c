/* A load's rejected rows: shown by cause, written out, and loaded again once corrected. */
#include "load/rejects.h"

#include <inttypes.h>

#include "catalog/label.h"
#include "inputs/files/replay.h"
#include "pipeline/reasons.h"
#include "session/show/listing.h"

#define MOST_CAUSES 100

struct cause {
    const char *essence;
    const char *column, *reason, *place, *record; /* of the first */
    uint64_t rows;
};

struct survey {
    const struct load_request *request;
    struct arena *arena;
    struct history_entry load;
    const char *path; /* of its reject log */
    int64_t clause;   /* from 1, or 0 for any */
    uint64_t kept, chosen;
    const struct kept_input *first, *unlike; /* the second cannot share a file with the first */
    struct {
        struct cause *items;
        size_t count;
    } causes;
    struct output *output;
};

/* By its name, or the end of that. */
static bool is_chosen(const struct survey *survey, const struct kept_input *input)
{
    const char *source = survey->request->source;
    struct text name = text_of(input->name);

    if (survey->clause && input->clause + 1 != (size_t)survey->clause)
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
        *LIST_PUSH(arena, &survey->causes) = (struct cause){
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
    struct survey *survey = context;

    (void)err;
    survey->kept++;
    if (!is_chosen(survey, kept->input))
        return true;
    if (!survey->chosen++)
        survey->first = kept->input;
    if (strcmp(kept->input->kinship, survey->first->kinship) != 0)
        survey->unlike = kept->input;
    count_cause(survey, kept);
    return true;
}

static bool take_survey(const struct command *command, const struct load_request *request,
                        struct survey *survey, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;

    *survey = (struct survey){ .request = request, .arena = arena };
    if (request->clause &&
        !property_integer(
            &(struct properties){ &(struct property){ "--clause", .value = request->clause }, 1 },
            "--clause", 1, INT32_MAX, &survey->clause, err))
        return false;
    if (!command_find_load(command, request->label, &survey->load, err))
        return false;
    if (survey->load.state <= LOAD_LOADING)
        return error_set(err, ERROR_REFUSED, "load \"%s\" has not ended yet", survey->load.label);
    survey->path = history_file(command->session->home, &survey->load, REJECTS_SUFFIX, arena);
    if (!rejects_read(survey->path, arena, survey_reject, survey, err))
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

static int compare_causes(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;

    return a->rows != b->rows ? (a->rows < b->rows) - (a->rows > b->rows)
                              : strcmp(a->essence, b->essence);
}

static bool show_causes(const struct command *command, struct survey *survey,
                        struct lade_error *err)
{
    struct listing listing = listing_start(
        command, CELLS("#rows", "column", "first_reason", "first_place", "first_record", NULL));

    if (survey->causes.count)
        qsort(survey->causes.items, survey->causes.count, sizeof *survey->causes.items,
              compare_causes);
    for (const struct cause *cause = survey->causes.items; survey->causes.count--; cause++)
        listing_add_row(&listing, CELLS(arena_digits(survey->arena, (int64_t)cause->rows),
                                        cause->column, cause->reason, cause->place, cause->record));
    return listing_show(&listing, err);
}

static bool check_one_file(const struct survey *survey, struct lade_error *err)
{
    if (!survey->chosen)
        return error_set(err, ERROR_NOT_FOUND, "load \"%s\" has no rejected rows%s",
                         survey->load.label,
                         survey->request->source ? " from a file of that name"
                         : survey->clause        ? " from that clause"
                                                 : "");
    if (!survey->first->format)
        return error_set(err, ERROR_REFUSED,
                         "these rows came from %s, and not from a file that could be corrected",
                         survey->first->name);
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

/* It replaces no file, which might hold someone's corrections. */
static bool export(const struct command *command, struct survey *survey, struct lade_error *err)
{
    struct broker_settings settings = { .folder = survey->request->folder,
                                        .cancel = command->planner->cancel };
    struct broker *broker = NULL;
    bool ok = check_one_file(survey, err) &&
              broker_open(survey->request->path, &settings, &broker, err) &&
              broker_create(broker, true, &survey->output, err) &&
              survey->output->methods->write(survey->output, survey->first->head, err) &&
              rejects_read(survey->path, survey->arena, write_reject, survey, err) &&
              survey->output->methods->commit(survey->output, err);

    output_close(survey->output);
    broker_close(broker);
    return ok && listing_show_count(command, "written_rows", survey->chosen, err);
}

bool session_show_rejects(struct session *session, const struct load_request *request,
                          struct lade_error *err)
{
    struct survey survey;
    struct call call;
    bool ok = call_start(&call, session, NULL, request->folder, err) &&
              take_survey(&call.command, request, &survey, err) &&
              (request->path ? export(&call.command, &survey, err)
                             : show_causes(&call.command, &survey, err));

    return call_end(&call, ok);
}

static bool check_finished(const struct planner *planner, const struct history_entry *load,
                           struct lade_error *err)
{
    struct label_record record;
    struct target *target;

    if (!catalog_target(planner->catalog, load->database, &target, err) ||
        !target->records->find_label(target, load->label, planner->arena, &record, err))
        return false;
    if (record.label && load->attempt && strcmp(record.attempt, load->attempt) == 0)
        return true;
    error_set(err, ERROR_REFUSED,
              "load \"%s\" was cancelled, so its good rows are not in the table either",
              load->label);
    return error_hint(err, "Correct the source, and run the load again.");
}

/* The label is the same each time for the same rejects, which is why they load only once. */
static bool replay(struct call *call, const struct survey *survey, struct lade_error *err)
{
    const struct history_entry *load = &survey->load;
    const struct kept_input *input = survey->first;
    const struct replay replay = { load->statement, input->clause, input->format, &input->origin,
                                   survey->request->path };
    const char *hash = label_hash(
        &call->arena, arena_printf(&call->arena, "%s %s", load->attempt, input->kinship));
    const struct zone *zone = zone_find(text_of(load->zone));
    struct load_plan *plan;

    call->planner.label =
        label_join(&call->arena, load->label, arena_printf(&call->arena, "replay_%.8s", hash));
    call->planner.database = load->database;
    call->planner.environment.zone = zone ? zone : call->planner.environment.zone;
    if (plan_replay(&call->planner, &replay, &plan, err) && command_load(&call->command, plan, err))
        return true;
    return err->code == ERROR_LABEL_USED &&
           error_hint(err,
                      "These rejects have been replayed, and a second time would double them.");
}

bool session_replay(struct session *session, const struct load_request *request,
                    struct lade_error *err)
{
    struct survey survey;
    struct call call;
    bool ok = call_start(&call, session, NULL, request->folder, err) &&
              take_survey(&call.command, request, &survey, err) &&
              check_finished(&call.planner, &survey.load, err) && check_one_file(&survey, err) &&
              replay(&call, &survey, err);

    return call_end(&call, ok);
}
