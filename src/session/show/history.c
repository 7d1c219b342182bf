/* The statements about loads that were, or are. Each chooses them by a query on loads(). */
#include <inttypes.h>
#include <strings.h>

#include "home/registry.h"
#include "inputs/files/undo.h"
#include "jobs/cancelling.h"
#include "load/recovery.h"
#include "load/rejects.h"
#include "query/query.h"
#include "session/show/listing.h"

#define WARNINGS_IN_A_BATCH 1000

static void add_argument(struct arena *arena, struct ast_from *call, const char *key,
                         const char *value)
{
    *LIST_PUSH(arena, &call->arguments) = (struct property){ key, value, call->at };
}

/* So that the search for one label need not read the whole history. */
static const char *label_demanded(const struct ast_expr *condition, struct arena *arena)
{
    if (!condition || condition->kind != AST_CALL || condition->args.count != 2)
        return NULL;
    const struct ast_expr *left = condition->args.items[0], *right = condition->args.items[1];

    if (strcmp(condition->name, "and") == 0) {
        const char *label = label_demanded(left, arena);

        return label ? label : label_demanded(right, arena);
    }
    bool is_demand = strcmp(condition->name, "=") == 0 && left->kind == AST_COLUMN &&
                     strcasecmp(left->name, "label") == 0 && right->kind == AST_STRING;

    return is_demand ? arena_text(arena, right->text).bytes : NULL;
}

/* Without a database, named or current, it is on them all. */
static bool complete_query(const struct command *command, struct ast_select *select,
                           struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct ast_name *name = &command->statement->name;
    const char *database = name->database ? name->database : planner->database, *url;
    struct ast_expr *star = ARENA_NEW(planner->arena, struct ast_expr);

    *select = *command->statement->select;
    *star = (struct ast_expr){ .kind = AST_STAR, .at = select->at };
    LIST_PUSH(planner->arena, &select->results)->value = star;

    struct ast_from *call = LIST_PUSH(planner->arena, &select->from);
    const char *label = label_demanded(select->where, planner->arena);

    *call = (struct ast_from){ .function = command->statement->kind == STATEMENT_SHOW_STREAM_LOAD
                                               ? "stream_loads"
                                               : "loads",
                               .at = select->at };
    if (label)
        add_argument(planner->arena, call, "label", label);
    if (database)
        add_argument(planner->arena, call, "database", database);
    if (database && !rights_check_sight(planner->rights, database, NULL, err))
        return false;
    return !database ||
           home_find_database(command->session->home, database, planner->arena, &url, err);
}

bool run_show_load(const struct command *command, struct lade_error *err)
{
    struct ast_select select;

    return complete_query(command, &select, err) && command_show_query(command, &select, err);
}

/* Those that the statement's condition holds for, with their ids and labels. */
static bool choose_loads(const struct command *command, struct history_entries *out,
                         struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct query_plan *plan;
    struct query_settings settings = { planner->catalog, planner->cancel, .use = QUERY_IS_SHOWN };
    struct source *rows = NULL;
    struct ast_select select;
    struct batch *batch;
    bool ok = complete_query(command, &select, err);

    select.has_limit = false;
    select.offset = 0;
    ok = ok && plan_select(planner, &select, &plan, err) && query_open(plan, &settings, &rows, err);
    while (ok && (ok = rows->methods->next(rows, &batch, err)) && batch) {
        for (size_t row = 0; row < batch->rows; row++)
            *LIST_PUSH(planner->arena, out) = (struct history_entry){
                batch->columns[0].integers[row],
                .label = arena_text(planner->arena, batch->columns[1].texts[row]).bytes
            };
        batch_free(batch);
    }
    source_close(rows);
    return ok;
}

struct reject_listing {
    const struct history_entry *load;
    const struct rights *rights;
    const struct ast_select *limits;
    struct listing listing;
    struct sink *sink;
    struct arena arena;
    uint64_t seen;
};

static bool write_warnings(struct reject_listing *self, struct lade_error *err)
{
    struct batch *batch = batch_of_strings(&self->listing.columns, &self->listing.cells);
    bool ok = self->sink->methods->write(self->sink, batch, err);

    batch_free(batch);
    arena_free(&self->arena);
    self->listing.cells = (struct names){ 0 };
    return ok;
}

static bool add_warning(void *context, const struct kept_reject *kept, struct lade_error *err)
{
    struct reject_listing *self = context;
    const struct reject *reject = &kept->reject;
    uint64_t number = self->seen++;

    if (!rights_check(self->rights, PRIVILEGE_SELECT, self->load->database, kept->input->table,
                      err))
        return false;
    if (self->limits->has_limit &&
        (number < self->limits->offset || number - self->limits->offset >= self->limits->limit))
        return true;
    const char *cells[] = {
        arena_digits(&self->arena, self->load->id), self->load->label,
        arena_printf(&self->arena, "Reason: %s. %s:%" PRIu64 ": src line [%.*s]", reject->reason,
                     kept->input->name, reject->origin.line, (int)reject->origin.raw.length,
                     reject->origin.raw.length ? reject->origin.raw.bytes : "")
    };

    for (size_t i = 0; i < COUNT(cells); i++)
        *LIST_PUSH(&self->arena, &self->listing.cells) = cells[i];
    return self->seen % WARNINGS_IN_A_BATCH || write_warnings(self, err);
}

bool run_show_load_warnings(const struct command *command, struct lade_error *err)
{
    struct client *client = client_of(command);
    struct arena *arena = command->planner->arena;
    struct history_entries loads = { 0 };
    struct reject_listing self = { .rights = command->planner->rights,
                                   .limits = command->statement->select,
                                   .listing = listing_start(
                                       command, CELLS("#JobId", "Label", "ErrorMsgDetail", NULL)) };

    if (!choose_loads(command, &loads, err) ||
        (loads.count &&
         !history_list(command->session->home,
                       &(struct history_search){ .id = loads.items[loads.count - 1].id }, arena,
                       &loads, err)))
        return false;
    if (!loads.count)
        return error_set(err, ERROR_NOT_FOUND, "the history has no such load");
    self.load = loads.items;
    self.sink =
        client->methods->open_rows(client, &(struct result){ .columns = &self.listing.columns });
    bool ok = rejects_read(history_file(command->session->home, self.load, REJECTS_SUFFIX, arena),
                           arena, add_warning, &self, err) &&
              write_warnings(&self, err) && sink_finish(self.sink, err);

    sink_close(self.sink);
    arena_free(&self.arena);
    return ok;
}

static int compare_ids(const void *a, const void *b)
{
    int64_t left = ((const struct history_entry *)a)->id,
            right = ((const struct history_entry *)b)->id;

    return (left > right) - (left < right);
}

bool command_cancel_load(const struct command *command, const struct history_entry *load,
                         struct lade_error *err)
{
    const struct planner *planner = command->planner;

    if (!rights_own(planner->rights, load->user) &&
        !rights_check(planner->rights, PRIVILEGE_LOAD, load->database, NULL, err))
        return false;
    return is_dry_run(command) ||
           load_cancel(planner->catalog, load->id, command->statement->force, planner->cancel, err);
}

bool run_cancel_load(const struct command *command, struct lade_error *err)
{
    const struct planner *planner = command->planner;
    struct history_entries chosen = { 0 }, open;
    size_t count = 0;

    if ((command->statement->force &&
         !rights_check_admin(planner->rights, "kill a process", err)) ||
        !choose_loads(command, &chosen, err) ||
        !history_list(command->session->home, &(struct history_search){ .among = OPEN_LOADS },
                      planner->arena, &open, err))
        return false;
    /* The last first, or each would start as the one before it stops. */
    for (size_t i = open.count; chosen.count && i-- > 0;) {
        if (!bsearch(&open.items[i], chosen.items, chosen.count, sizeof *chosen.items, compare_ids))
            continue;
        count++;
        if (!command_cancel_load(command, &open.items[i], err))
            return false;
    }
    if (count)
        return listing_show_count(command, "cancelled_loads", count, err);
    error_set(err, ERROR_NOT_FOUND,
              chosen.count ? "the load has ended already" : "the history has no such load");
    return error_hint(err, "\"lade status\" lists those that run or wait.");
}

bool run_show_create_load(const struct command *command, struct lade_error *err)
{
    const struct ast_name *label = &command->statement->name;
    struct listing listing = listing_start(command, CELLS("#JobId", "CreateStmt", NULL));
    struct arena *arena = command->planner->arena;
    struct history_entry load;

    if (!command_find_load(command,
                           label->database
                               ? arena_printf(arena, "%s.%s", label->database, label->name)
                               : label->name,
                           &load, err))
        return false;
    listing_add_row(&listing, CELLS(arena_digits(arena, load.id), load.statement));
    return listing_show(&listing, err);
}

bool run_clean_label(const struct command *command, struct lade_error *err)
{
    const struct ast_name *label = &command->statement->name;

    return labels_clean(command->planner, label->database, label->name, err);
}

static bool refuse_label(const struct command *command, const struct history_search *search,
                         struct lade_error *err)
{
    struct history_search latest = { search->database, .among = ENDED_LOADS, .limit = 1000,
                                     .rights = search->rights };
    struct suggestion near = { .typed = search->label };
    struct history_entries loads;

    if (!history_list(command->session->home, &latest, command->planner->arena, &loads, err))
        return false;
    error_set(err, ERROR_NOT_FOUND, "the history has no load under the label \"%s\"",
              search->label);
    error_add_place(err, "home \"%s\"", home_folder(command->session->home));
    for (size_t i = 0; i < loads.count; i++) {
        if (text_starts_with(text_of(loads.items[i].label), text_of(search->label)))
            return error_hint(err, "The last whose label starts so is \"%s\".",
                              loads.items[i].label);
        suggestion_offer(&near, loads.items[i].label);
    }
    return error_suggest(err, &near);
}

bool command_find_load(const struct command *command, const char *label, struct history_entry *out,
                       struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const char *dot = strrchr(label, '.');
    struct history_search search = { planner->database, .label = dot ? dot + 1 : label,
                                     .rights = planner->rights };
    struct history_entries loads;

    if (dot)
        search.database =
            arena_text(planner->arena, (struct text){ label, (size_t)(dot - label) }).bytes;
    recover_orphans_briefly(planner->catalog, search.database, planner->cancel);
    if (!history_list(command->session->home, &search, planner->arena, &loads, err))
        return false;
    if (!loads.count)
        return refuse_label(command, &search, err);
    *out = loads.items[0];
    for (const struct history_entry *load = loads.items; loads.count--; load++) {
        if (strcmp(load->database, out->database) != 0) {
            error_set(err, ERROR_REFUSED, "databases \"%s\" and \"%s\" both have that label",
                      out->database, load->database);
            return error_hint(err, "Write %s.%s.", load->database, load->label);
        }
        if (out->state != LOAD_FINISHED || load->state == LOAD_FINISHED)
            *out = *load;
    }
    return true;
}

bool session_undo(struct session *session, const struct load_request *request,
                  struct lade_error *err)
{
    struct history_entry load;
    struct undone undone;
    struct call call;

    if (!call_start(&call, session, NULL, request->folder, err) ||
        !command_find_load(&call.command, request->label, &load, err) ||
        !load_undo(&call.planner, load.database, load.label, &undone, err))
        return call_end(&call, false);
    struct listing listing =
        listing_start(&call.command, CELLS("undone", "#removed_rows", "#forgotten_files", NULL));

    listing.is_record = true;
    listing_add_row(&listing, CELLS(load.label, arena_digits(&call.arena, (int64_t)undone.rows),
                                    arena_digits(&call.arena, (int64_t)undone.files)));
    return call_end(&call, listing_show(&listing, err));
}
