#include "session/console/rejects.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "catalog/label.h"
#include "session/console/reject_digest.h"
#include "session/console/view.h"
#include "session/reject_survey.h"

#define WRITE_BYTES (256 * KiB)

/* Only letters, digits, "-", "_" and one dot, so that it is safe in a header and on any disk. */
static const char *name_file(const struct history_entry *load, size_t clause, const char *source,
                             const char *format, struct arena *arena)
{
    const struct text kind = text_of(format);
    struct buffer name = { 0 };

    buffer_printf(&name, "rejects_%s", load->label);
    if (clause > 1)
        buffer_printf(&name, "_clause%zu", clause);
    if (source)
        buffer_printf(&name, "_%.8s", label_hash(arena, source));
    for (size_t i = 0; i < name.length; i++)
        if (!isalnum((unsigned char)name.bytes[i]) && name.bytes[i] != '-')
            name.bytes[i] = '_';
    buffer_add_string(&name, text_starts_with(kind, TEXT("csv")) ? ".csv"
                             : text_is(kind, "json")             ? ".json"
                                                                 : ".txt");
    return buffer_finish(&name, arena).bytes;
}

/* Appends the tries that the user sees. *loaded is the one that has finished, whoever's. */
static bool list_replays(const struct command *command, const struct history_entry *load,
                         const char *kinship, struct history_entries *seen,
                         const struct history_entry **loaded, struct lade_error *err)
{
    struct home *home = command->session->home;
    struct arena *arena = command->planner->arena;
    const char *label = replay_label(load, kinship, arena);
    struct history_search search = { load->database, label, .among = NEWEST_LOADS, .limit = 1,
                                     .state = load_state_name(LOAD_FINISHED) };
    struct history_entries found;

    if (!history_list(home, &search, arena, &found, err))
        return false;
    *loaded = found.count ? found.items : NULL;
    if (!seen)
        return true;
    search.state = NULL;
    search.limit = 5;
    search.rights = command->planner->rights;
    if (!history_list(home, &search, arena, &found, err))
        return false;
    for (size_t i = 0; i < found.count; i++)
        *LIST_PUSH(arena, seen) = found.items[i];
    return true;
}

static bool check_tables(const struct command *command, const struct history_entry *load,
                         const struct names *tables, enum privilege privilege,
                         struct lade_error *err)
{
    const struct rights *rights = command->planner->rights;

    if (!tables->count)
        return rights_check(rights, privilege, load->database, load->table, err);
    for (size_t i = 0; i < tables->count; i++)
        if (!rights_check(rights, privilege, load->database, tables->items[i], err))
            return false;
    return true;
}

/* A target that cannot be asked just now is no reason to refuse. */
static bool check_not_dropped(const struct command *command, const struct history_entry *load,
                              const struct names *tables, struct lade_error *err)
{
    struct stored_table stored = { 0 };
    struct target *target;

    if (!catalog_target(command->planner->catalog, load->database, &target, err))
        return err->code != ERROR_NOT_FOUND;
    for (size_t i = 0; i < tables->count; i++) {
        if (!target->methods->find_table(target, tables->items[i], command->planner->arena, &stored,
                                         err)) {
            if (err->code != ERROR_NOT_FOUND)
                return true;
        } else if (stored.definition || stored.real) {
            return true;
        }
    }
    return !tables->count ||
           error_set(err, ERROR_NOT_FOUND, "table \"%s\" no longer exists", tables->items[0]);
}

/* `loaded` is set if no part is left to replay. */
static bool check_replayable(const struct command *command, const struct history_entry *load,
                             const struct reject_digest *digest, const struct history_entry *loaded,
                             struct lade_error *err)
{
    if (!digest->kept && load->counts.filtered) {
        error_set(err, ERROR_REFUSED, "none of its rejected rows was kept");
        return error_hint(err, "A load keeps as many as its \"max_reject_bytes\" allows.");
    }
    if (!digest->kept)
        return error_set(err, ERROR_REFUSED, "it has no rejected rows");
    if (load->state != LOAD_FINISHED)
        return error_load_unfinished(load, err);
    if (!digest->parts.count)
        return error_rejects_have_no_file(digest->other_source, err);
    if (loaded)
        return error_replayed_already(loaded->label, loaded->counts.filtered, err);
    if (check_tables(command, load, &digest->tables, PRIVILEGE_LOAD, err))
        return check_not_dropped(command, load, &digest->tables, err);
    return error_hint(err, "Download the rows for someone who may load the table.");
}

static void print_part(const struct history_entry *load, const struct reject_part *part,
                       bool is_replayed, struct arena *arena, struct buffer *out)
{
    const char *source = part->shares_clause ? part->source : NULL;

    buffer_printf(out, "{\"clause\":%zu,\"source\":", part->clause);
    if (source)
        buffer_add_json(out, text_of(source));
    else
        buffer_add_string(out, "null");
    buffer_printf(out, ",\"rows\":%" PRIu64 ",\"file_name\":\"%s\",\"is_replayed\":%s}", part->rows,
                  name_file(load, part->clause, source, part->format, arena),
                  is_replayed ? "true" : "false");
}

static void print_refusal(const struct lade_error *refusal, struct arena *arena, struct buffer *out)
{
    buffer_add_json(out, text_of(arena_printf(arena, "%s.%s%s", refusal->cause,
                                              refusal->hint[0] ? " " : "", refusal->hint)));
}

static bool print_rejects(const struct command *command, int64_t id, struct buffer *out,
                          struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    struct history_entries replays = { 0 };
    struct reject_digest digest;
    struct history_entry load;
    struct lade_error refusal;
    const struct history_entry *loaded = NULL;

    if (!command_find_load_by_id(command, id, &load, err))
        return false;
    if (load.is_veiled)
        return error_set(err, ERROR_DENIED,
                         "Access denied: the rejects may quote data that you may not read");
    if (!reject_digest_get(command, &load, &digest, err))
        return false;
    if (!check_tables(command, &load, &digest.tables, PRIVILEGE_SELECT, err))
        return false;
    struct replayed_sources replayed = { 0 };

    if (!find_replayed_sources(command, &load, NULL, &replayed, err))
        return false;
    bool has_part_left = digest.has_more_parts;

    buffer_printf(out,
                  "{\"kept\":%" PRIu64 ",\"filtered_rows\":%" PRIu64
                  ",\"causes\":%s,\"rows\":%s,\"has_more_parts\":%s,\"parts\":[",
                  digest.kept, load.counts.filtered, digest.causes, digest.rows,
                  digest.has_more_parts ? "true" : "false");
    for (size_t i = 0; i < digest.parts.count; i++) {
        if (!list_replays(command, &load, digest.parts.items[i].kinship, &replays, &loaded, err))
            return false;
        has_part_left |= !loaded;
        buffer_add_string(out, i ? "," : "");
        struct reject_part part = digest.parts.items[i];

        for (size_t j = 0; !loaded && j < replayed.count; j++)
            if (strcmp(replayed.items[j].kinship, part.kinship) == 0)
                part.rows -= replayed.items[j].rows;
        print_part(&load, &part, loaded != NULL, arena, out);
    }
    buffer_add_string(out, "],\"replay_refusal\":");
    if (check_replayable(command, &load, &digest, has_part_left ? NULL : loaded, &refusal))
        buffer_add_string(out, "null");
    else
        print_refusal(&refusal, arena, out);
    struct view view = view_start(command, out);

    emit_loads(&view, "replays", &replays);
    buffer_add_string(out, "}\n");
    return true;
}

bool console_print_rejects(struct session *session, int64_t load, struct buffer *out,
                           struct lade_error *err)
{
    struct call call;

    return call_end(&call, call_start(&call, session, NULL, "/", err) &&
                               print_rejects(&call.command, load, out, err));
}

/* A replay loads once for all the rows that can share a file, so a part is all that are left. */
static bool choose_part(const struct command *command, const struct part_choice *choice,
                        enum privilege privilege, struct survey *out, struct lade_error *err)
{
    *out = (struct survey){ .clause = choice->clause, .source = choice->source };
    if (!command_find_load_by_id(command, choice->load, &out->load, err))
        return false;
    if (!survey_take(command, out, NULL, NULL, err))
        return false;
    const char *table = out->first ? out->first->table : out->load.table;

    if (!rights_check(command->planner->rights, privilege, out->load.database, table, err))
        return false;
    if (!survey_check_one_file(out, err))
        return out->unlike &&
               error_hint(err, "Give the \"clause\" and \"source\" of one of the load's parts.");
    *out = (struct survey){ .load = out->load, .kinship = out->first->kinship };
    if (!find_replayed_sources(command, &out->load, NULL, &out->left_out, err))
        return false;
    return survey_take(command, out, NULL, NULL, err) && survey_check_one_file(out, err);
}

struct spool_output {
    struct output base;
    int descriptor;
    struct buffer pending;
    const struct cancel *cancel;
};

static bool flush_spool(struct spool_output *spool, struct lade_error *err)
{
    if (!write_fully(spool->descriptor, buffer_text(&spool->pending)))
        return error_errno(err, "cannot put the rejected rows aside in the home");
    spool->pending.length = 0;
    return cancel_check(spool->cancel, err);
}

static bool write_spool(struct output *output, struct text bytes, struct lade_error *err)
{
    struct spool_output *spool = (struct spool_output *)output;

    buffer_add(&spool->pending, bytes);
    return spool->pending.length < WRITE_BYTES || flush_spool(spool, err);
}

static bool spool_part(const struct command *command, struct survey *survey, int *descriptor,
                       struct lade_error *err)
{
    static const struct output_methods methods = { .write = write_spool };
    struct spool_output spool = { { &methods }, .cancel = command->planner->cancel };

    if (!open_scratch_file(home_path(command->session->home, survey->arena, "spool"),
                           &spool.descriptor, err))
        return false;
    const bool ok = survey_write(survey, &spool.base, err) && flush_spool(&spool, err);

    buffer_free(&spool.pending);
    if (ok)
        *descriptor = spool.descriptor;
    else
        close(spool.descriptor);
    return ok;
}

bool console_export_rejects(struct session *session, const struct part_choice *choice,
                            struct arena *arena, int *descriptor, const char **name,
                            struct lade_error *err)
{
    struct survey survey;
    struct call call;
    const bool ok = call_start(&call, session, NULL, "/", err) &&
                    choose_part(&call.command, choice, PRIVILEGE_SELECT, &survey, err) &&
                    spool_part(&call.command, &survey, descriptor, err);

    if (ok)
        *name = name_file(&survey.load, survey.first->clause + 1, choice->source,
                          survey.first->format, arena);
    return call_end(&call, ok);
}

/* The label that commits with the rows is what makes a replay the only one. This just spares work.
 */
static bool prepare_replay(const struct command *command, const struct part_choice *choice,
                           struct survey *survey, struct lade_error *err)
{
    const struct history_entry *loaded;

    if (!choose_part(command, choice, PRIVILEGE_LOAD, survey, err))
        return false;
    if (!survey_check_finished(command, survey, err))
        return false;
    if (!list_replays(command, &survey->load, survey->first->kinship, NULL, &loaded, err))
        return false;
    return !loaded || error_replayed_already(loaded->label, loaded->counts.filtered, err);
}

bool console_begin_replay(struct session *session, const struct part_choice *choice,
                          uint64_t announced_bytes, struct body *out, struct lade_error *err)
{
    struct survey survey;
    struct call call;

    *out = (struct body){ .descriptor = -1 };
    const bool ok = call_start(&call, session, NULL, "/", err) &&
                    prepare_replay(&call.command, choice, &survey, err) &&
                    body_open(home_path(session->home, &call.arena, "spool"),
                              session->settings->most_body_bytes, out, err) &&
                    body_check_size(out, announced_bytes, err);

    return call_end(&call, ok);
}

static bool replay_upload(struct call *call, const struct part_choice *choice,
                          const struct body *body, struct buffer *out, struct lade_error *err)
{
    const struct command *command = &call->command;
    struct history_entries found;
    struct survey survey;

    /* It would use up the only replay. */
    if (!body->size) {
        error_set(err, ERROR_REFUSED, "the corrected file is empty");
        return error_hint(err, "Send its bytes as the body of the request.");
    }
    /* Rights and loads may have changed during the upload. */
    if (!prepare_replay(command, choice, &survey, err))
        return false;
    call->planner.body = body;
    struct replay_check check = { .needs_rows = true, .needs_same_count = !choice->confirm };

    if (!survey_replay(call, &survey, BODY_NAME, &check, err))
        return false;
    const struct history_search search = { survey.load.database, call->planner.label, .limit = 1,
                                           .among = NEWEST_LOADS,
                                           .state = load_state_name(LOAD_FINISHED) };

    if (!history_list(command->session->home, &search, &call->arena, &found, err))
        return false;
    struct view view = view_start(command, out);

    if (found.count)
        emit_load(&view, "load", found.items);
    else
        emit_null(&view, "load");
    return true;
}

bool console_replay(struct session *session, const struct part_choice *choice,
                    const struct body *body, struct buffer *out, struct lade_error *err)
{
    /* As LOAD DATA LOCAL, it runs while its client waits, and is never queued. */
    static const struct statement statement = { .kind = STATEMENT_LOAD_DATA };
    struct call call;

    return call_end(&call, call_start(&call, session, &statement, "/", err) &&
                               replay_upload(&call, choice, body, out, err));
}
