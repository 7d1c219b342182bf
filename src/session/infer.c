/* The commands that go from files to a table without a script: infer, and load. */
#include "catalog/label.h"
#include "grammar/print.h"
#include "infer/job.h"
#include "infer/misfits.h"
#include "infer/naming.h"
#include "inputs/files/ledger.h"
#include "inputs/files/sheets.h"
#include "session/statements.h"

struct files_command {
    struct call call;
    const struct files_request *request;
    struct inference_request asked;
    struct inference inference;
    struct job_form form;
    struct target *target; /* NULL while there is no such database */
    struct table_ref table;
};

static bool start(struct files_command *self, struct session *session,
                  const struct files_request *request, struct lade_error *err)
{
    const char *into = request->into, *dot = into ? strchr(into, '.') : NULL;
    struct ast_name *table = &self->form.table;

    *self =
        (struct files_command){ .request = request,
                                .asked = { request->paths, request->properties, request->keys } };
    if (!call_start(&self->call, session, NULL, request->folder, err) ||
        !inference_open(&self->call.planner, &self->asked, &self->inference, err))
        return false;
    table->database =
        dot ? arena_text(&self->call.arena, (struct text){ into, (size_t)(dot - into) }).bytes
            : session->database;
    table->name = dot ? dot + 1 : into ? into : job_table_name(&self->inference);
    self->form.label = job_label(&self->inference, table->name);
    return true;
}

static bool end(struct files_command *self, bool ok)
{
    inference_close(&self->inference);
    return call_end(&self->call, ok);
}

/* A database that is not there yet is no error. */
static bool find_target(struct files_command *self, struct lade_error *err)
{
    if (!self->form.table.database)
        return true;
    if (!planner_find_database(&self->call.planner, &self->form.table, &self->table.database,
                               &self->target, err)) {
        self->target = NULL;
        return err->code == ERROR_NOT_FOUND;
    }
    self->inference.target = self->target;
    return true;
}

bool session_infer(struct session *session, const struct files_request *request,
                   struct buffer *script, struct lade_error *err)
{
    struct files_command self;
    bool ok = start(&self, session, request, err) && find_target(&self, err) &&
              inference_run(&self.inference, NULL, err);

    if (ok)
        job_write(script, &self.inference, &self.form);
    return end(&self, ok);
}

static bool check_keys(struct files_command *self, struct lade_error *err)
{
    const struct names *keys = &self->request->keys;
    const struct table_def *table = self->table.def;
    bool is_same = table->model == MODEL_UNIQUE && keys->count == table->keys.count;

    for (size_t i = 0; is_same && i < keys->count; i++)
        is_same = names_find(&table->keys, naming_column_of(&self->inference, keys->items[i],
                                                            &self->call.arena)) != NOT_FOUND ||
                  names_find(&table->keys, keys->items[i]) != NOT_FOUND;
    if (is_same || !keys->count)
        return true;
    error_set(err, ERROR_REFUSED, "table \"%s\" exists, and does not have that key", table->name);
    return error_hint(err, "Leave out --key, or name a new table.");
}

static bool find_table(struct files_command *self, struct lade_error *err)
{
    const struct planner *planner = &self->call.planner;
    const struct ast_name *name = &self->form.table;

    if (!name->database) {
        error_set(err, ERROR_REFUSED, "no database is chosen");
        return error_hint(err, "Write --into DATABASE.%s.", name->name);
    }
    if (!find_target(self, err))
        return false;
    if (self->target && planner_find_table(planner, name, &self->table, err))
        return check_keys(self, err);
    if (err->code != ERROR_NOT_FOUND)
        return false;
    if (self->request->creates)
        return true;
    return strncmp(err->hint, "Did you mean", strlen("Did you mean")) != 0 &&
           error_hint(err, "Add --create to make it from the files.");
}

static bool find_label(struct files_command *self, const char *label, struct label_record *out,
                       struct lade_error *err)
{
    *out = (struct label_record){ 0 };
    return !self->target ||
           self->target->records->find_label(self->target, label, &self->call.arena, out, err);
}

/* What the table's ledger says of the files. */
struct precedent {
    size_t known, unchanged;
    size_t other_sheets,
        unclear_sheets; /* of the unchanged: workbooks of which it has had another part */
    size_t unfinished;  /* of those: "after_load" has yet to take them away */
    const char *label;  /* of a load that took one of them as it is */
};

static bool find_precedent(struct files_command *self, struct precedent *out,
                           struct lade_error *err)
{
    const struct file_list *list = self->inference.list;

    *out = (struct precedent){ 0 };
    for (size_t i = 0; self->table.def && i < list->count; i++) {
        const struct file_entry *file = &list->items[i].entry;
        struct ledger_entry entry;

        if (!ledger_find(self->target, self->table.def->name, file->url, &self->call.arena, &entry,
                         err))
            return false;
        out->known += entry.url != NULL;
        if (entry.url && ledger_has_version(&entry, file->version)) {
            enum sheet_history sheet;

            if (!sheets_recall(self->target, self->table.def->name, &self->inference.files,
                               file->url, &sheet, err))
                return false;
            out->unchanged++;
            out->other_sheets += sheet == SHEET_OTHER;
            out->unclear_sheets += sheet == SHEET_UNCLEAR;
            out->unfinished += ledger_fate_of(&entry) != FILE_STAYS;
            out->label = entry.label ? entry.label : out->label;
        }
    }
    return true;
}

static void show_skipped(const struct files_command *self, const struct label_record *record)
{
    struct client *client = client_of(&self->call.command);
    struct load_plan plan = { .database = self->table.database, .label = record->label };
    struct account account = { .counts = record->counts };

    client->methods->show_load(
        client, &(struct load_summary){ &plan, &account, .skipped = true, .read_all = true });
}

/* Labels outlive DROP and TRUNCATE, after which the same files are due again. */
static bool choose_free_label(struct files_command *self, struct lade_error *err)
{
    const char *stem = self->form.label;
    struct label_record record;

    for (int64_t run = 2; find_label(self, self->form.label, &record, err); run++) {
        if (!record.label)
            return true;
        self->form.label =
            label_join(&self->call.arena, stem, arena_digits(&self->call.arena, run));
    }
    return false;
}

static const char *print_table_name(struct files_command *self)
{
    struct buffer name = { 0 };

    print_word(&name, self->form.table.database);
    buffer_add_char(&name, '.');
    print_word(&name, self->form.table.name);
    return buffer_finish(&name, &self->call.arena).bytes;
}

static void warn_of_decisions(struct files_command *self)
{
    const struct inference *inference = &self->inference;
    struct decisions decisions = { .summary = inference_summary(inference) };

    if (!decisions.summary)
        return;
    if (!inference->table && inference->offered.count) {
        decisions.offered = inference->offered;
        decisions.assumptions = inference->assumptions;
        decisions.statement =
            arena_printf(&self->call.arena, "DROP TABLE %s", print_table_name(self));
    }
    self->request->show_decisions(self->request->context, &decisions);
}

/* `answer` is the hint of a question, to which the remedy is the other answer; or NULL. */
static bool hint_at_remedy(struct files_command *self, const char *answer, struct lade_error *err)
{
    const struct remedy remedy = misfits_remedy(&self->inference, print_table_name(self), err);
    struct decisions way = { remedy.caveat ? remedy.caveat : "the files do not fit the table",
                             remedy.offered, remedy.assumptions, remedy.alter };
    struct buffer hint = { 0 };

    if (answer && !remedy.alter)
        return false;
    if (answer) {
        way.offered = (struct properties){ 0 };
        way.assumptions = (struct names){ 0 };
        *LIST_PUSH(&self->call.arena, &way.assumptions) = "it is text";
    }
    if (remedy.caveat)
        buffer_printf(&hint, "%s. ", remedy.caveat);
    self->request->describe_way(self->request->context, &way, &hint);
    if (answer)
        buffer_printf(&hint, " %s", answer);
    /* A command that is cut short cannot be pasted, and a warning has no limit. */
    if (hint.length >= sizeof err->hint) {
        self->request->show_decisions(self->request->context, &way);
        hint.length = 0;
        buffer_add_string(&hint, answer ? answer : "The hint above says what to run.");
    }
    error_hint(err, "%s", buffer_string(&hint));
    buffer_free(&hint);
    return false;
}

static bool run_script(struct files_command *self, struct lade_error *err)
{
    const struct inference *inference = &self->inference;
    struct script script;

    if (inference->questions.count) {
        *err = inference->questions.items[0];
        return hint_at_remedy(self, inference->questions.items[0].hint, err);
    }
    if (misfits_refuse(inference, err))
        return hint_at_remedy(self, NULL, err);
    warn_of_decisions(self);
    if (!job_build(inference, &self->form, &script, err))
        return false;
    for (size_t i = 0; i < script.count; i++) {
        if (session_run_statement(self->call.command.session, &script.items[i],
                                  self->request->folder, err))
            continue;
        /* It is not dropped: its rejected rows can be replayed, and another load may use it. */
        if (!inference->table && script.items[i].kind == STATEMENT_LOAD)
            buffer_add_string(self->request->left_table, print_table_name(self));
        return misfits_explain(inference, err) && hint_at_remedy(self, NULL, err);
    }
    return true;
}

static bool load_once(struct files_command *self, struct lade_error *err)
{
    struct inference *inference = &self->inference;
    bool has_members = inference->list->items[0].members.count > 0;
    struct precedent precedent;
    struct label_record record;

    /* The ledger knows an archive, and not which of its members were taken. */
    if (!find_precedent(self, &precedent, err) ||
        !find_label(self, precedent.label && !has_members ? precedent.label : self->form.label,
                    &record, err))
        return false;
    const bool is_other_sheet =
        precedent.other_sheets && precedent.other_sheets == precedent.unchanged;
    /* The load itself takes such files away, or says why it skips them. */
    const bool needs_load = precedent.other_sheets || (precedent.unclear_sheets && !has_members) ||
                            (precedent.unfinished && inference_states(inference, "after_load"));

    if (precedent.unchanged == inference->list->count && record.label && !needs_load) {
        show_skipped(self, &record);
        return true;
    }
    if (is_other_sheet && !inference_states(inference, "overwrite"))
        client_of(&self->call.command)
            ->methods->show_warning(
                client_of(&self->call.command),
                "the table has had another sheet or range of the same workbook, whose rows stay");
    else if (precedent.known && !has_members && !inference_states(inference, "overwrite"))
        inference_take_new_files(inference);
    return choose_free_label(self, err) && inference_run(inference, self->table.def, err) &&
           run_script(self, err);
}

bool session_load_files(struct session *session, const struct files_request *request,
                        struct lade_error *err)
{
    const struct client *client = session->settings->client;
    const uint64_t failures_shown = client->failures_shown;
    struct files_command self;
    const bool ok =
        start(&self, session, request, err) && find_table(&self, err) && load_once(&self, err);

    if (!ok && client->failures_shown == failures_shown)
        session_record_failed_command(session, "load", self.form.table.database, err);
    return end(&self, ok);
}
