/* Interactive SQL, with libedit. */
#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/results.h"
#include "cli/signals.h"
#include "grammar/parser.h"
#include "grammar/typing.h"

#define HISTORY_SIZE 1000

struct shell {
    struct invocation *call;
    EditLine *editor;
    History *history, *saved; /* the second lacks the statements that hold a secret */
    const char *history_path;
    struct buffer sql, prompt;
    bool has_failed;
};

static struct shell *shell_of(EditLine *editor)
{
    void *shell = NULL;

    el_get(editor, EL_CLIENTDATA, &shell);
    return shell;
}

static char *make_prompt(EditLine *editor)
{
    struct shell *self = shell_of(editor);
    const char *database = session_database(self->call->session);

    self->prompt.length = 0;
    buffer_add_visible(&self->prompt,
                       text_of(self->sql.length ? "   -"
                               : database       ? database
                                                : "lade"),
                       false);
    buffer_add_string(&self->prompt, "> ");
    buffer_string(&self->prompt);
    return self->prompt.bytes;
}

/* The name that ends at `end`. */
static struct text word_before(const char *start, const char *end)
{
    const char *at = end;

    while (at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_' || at[-1] & 0x80))
        at--;
    return (struct text){ at, (size_t)(end - at) };
}

/* Names come first, and keywords only if no name fits. */
static struct names find_completions(struct shell *self, const char *line, struct text word,
                                     struct arena *arena)
{
    struct session *session = self->call->session;
    bool is_qualified = word.bytes > line && word.bytes[-1] == '.';
    const char *database = is_qualified ? arena_text(arena, word_before(line, word.bytes - 1)).bytes
                                        : session_database(session);
    struct names all = { 0 }, fitting = { 0 };

    if (database)
        session_list_names(session, database, arena, &all);
    if (!is_qualified)
        session_list_names(session, NULL, arena, &all);
    size_t name_count = all.count;

    if (!is_qualified && word.length)
        sql_list_keywords(arena, &all);
    for (size_t i = 0; i < all.count && (i != name_count || !fitting.count); i++)
        if (strncasecmp(all.items[i], word.bytes, word.length) == 0)
            *LIST_PUSH(arena, &fitting) = all.items[i];
    return fitting;
}

static void list_choices(const struct names *choices)
{
    struct buffer out = { 0 };

    for (size_t i = 0; i < choices->count; i++) {
        buffer_add_string(&out, i ? "  " : "\n");
        buffer_add_visible(&out, text_of(choices->items[i]), false);
    }
    puts(buffer_string(&out));
    buffer_free(&out);
}

static unsigned char complete(EditLine *editor, int key)
{
    const LineInfo *line = el_line(editor);
    struct text word = word_before(line->buffer, line->cursor);
    struct arena arena = { 0 };
    struct names choices = find_completions(shell_of(editor), line->buffer, word, &arena);
    size_t common = choices.count ? strlen(choices.items[0]) : 0;
    int typed = 0;

    (void)key;
    for (size_t i = 1; i < choices.count; i++)
        while (strncasecmp(choices.items[0], choices.items[i], common) != 0)
            common--;
    for (size_t i = 0; i < word.length; i++)
        typed += !utf8_is_continuation(word.bytes[i]);
    if (choices.count == 1 || common > word.length) {
        el_deletestr(editor, typed);
        el_insertstr(editor, arena_printf(&arena, "%.*s", (int)common, choices.items[0]));
    } else if (choices.count) {
        list_choices(&choices);
    }
    arena_free(&arena);
    return choices.count ? CC_REDISPLAY : CC_ERROR;
}

static bool has_no_secret(void *context, const struct statement *statement, struct lade_error *err)
{
    (void)context, (void)err;
    return text_equal(statement->shown, statement->expanded) && !statement->global;
}

/* What did not parse may hold a secret too. */
static void remember(struct shell *self, bool may_save, struct arena *arena)
{
    const char *entry = arena_text(arena, text_trim(buffer_text(&self->sql))).bytes;
    HistEvent event;

    history(self->history, &event, H_ENTER, entry);
    if (may_save && isatty(STDIN_FILENO)) {
        history(self->saved, &event, H_ENTER, entry);
        history(self->saved, &event, H_SAVE, self->history_path);
    }
}

static void run(struct shell *self, struct text sql, bool is_vertical)
{
    struct invocation *call = self->call;
    const struct script_variables variables = { call->arguments->variables, clock_now(),
                                                .zone = zone_local() };
    struct script_file file = { .folder = call->folder };
    struct arena arena = { 0 };
    struct lade_error err;
    bool ok = script_check("<shell>", sql, &variables, NULL, &file.script, &err);

    remember(self, ok && script_visit(&file.script, NULL, has_no_secret, NULL, &err), &arena);
    call->terminal.format = is_vertical ? FORMAT_VERTICAL : call->arguments->format;
    if (!ok || !session_run(call->session, &(struct script_files){ &file, 1 }, &err)) {
        print_error(&err);
        self->has_failed = true;
    }
    script_free(&file.script);
    arena_free(&arena);
}

static bool is_farewell(struct text line)
{
    line = text_trim(line);
    line.length -= text_ends_with(line, TEXT(";"));
    return text_is(line, "quit") || text_is(line, "exit") || text_is(line, "\\q");
}

/* Returns whether to go on. Ctrl-C drops what was typed. */
static bool take_line(struct shell *self)
{
    int count = 0;
    const char *line = el_gets(self->editor, &count);

    if (!line && (interruption.requested || (count < 0 && errno == EINTR))) {
        puts("");
        self->sql.length = 0;
        return true;
    }
    if (line && !self->sql.length && is_farewell(text_of(line)))
        return false;
    buffer_add_string(&self->sql, line ? line : "");

    struct text sql = buffer_text(&self->sql);
    enum sql_ending ending = sql_find_ending(&sql);

    /* A script that is piped in need not end in a semicolon. */
    if (ending > SQL_UNFINISHED || (ending == SQL_UNFINISHED && !line && !isatty(STDIN_FILENO)))
        run(self, sql, ending == SQL_ENDED_VERTICALLY);
    if (ending != SQL_UNFINISHED)
        self->sql.length = 0;
    return line;
}

static History *load_history(const char *path)
{
    History *list = history_init();
    HistEvent event;

    history(list, &event, H_SETSIZE, HISTORY_SIZE);
    history(list, &event, H_SETUNIQUE, true);
    history(list, &event, H_LOAD, path);
    return list;
}

bool shell_run(struct invocation *call, struct lade_error *err)
{
    struct shell self = { call, el_init("lade", stdin, stdout, stderr),
                          .history_path =
                              path_within(call->arena, call->settings.home, "shell_history") };

    if (!self.editor)
        return error_errno(err, "cannot use the terminal");
    self.history = load_history(self.history_path);
    self.saved = load_history(self.history_path);
    el_set(self.editor, EL_CLIENTDATA, &self);
    el_set(self.editor, EL_PROMPT, make_prompt);
    el_set(self.editor, EL_EDITOR, "emacs");
    el_set(self.editor, EL_SIGNAL, true);
    el_set(self.editor, EL_HIST, history, self.history);
    el_set(self.editor, EL_ADDFN, "complete", "Completes a keyword or name", complete);
    el_set(self.editor, EL_BIND, "^I", "complete", NULL);
    el_set(self.editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(self.editor, NULL);
    while (forgive_interruption() && take_line(&self))
        fflush(stdout);
    el_end(self.editor);
    history_end(self.history);
    history_end(self.saved);
    buffer_free(&self.sql);
    buffer_free(&self.prompt);
    return !self.has_failed || isatty(STDIN_FILENO) ||
           error_set(err, ERROR_REFUSED, "a statement failed");
}
