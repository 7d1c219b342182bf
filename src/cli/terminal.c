#include "cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/flags.h"
#include "cli/preview.h"
#include "cli/results.h"
#include "cli/summary.h"
#include "load/report.h"

#define PROGRESS_INTERVAL (200 * MICROS_PER_MILLI)
#define ERASE_LINE "\r\033[K"

static bool speaks_of_flags, speaks_of_files;

void print_with_flags(bool of_files)
{
    speaks_of_flags = true;
    speaks_of_files = of_files;
}

static void add_line(struct buffer *out, const char *heading, const char *text, bool keep_lines)
{
    if (!text || !text[0])
        return;
    buffer_add_string(out, heading);
    buffer_add_visible(out, text_of(text), keep_lines);
    if (out->bytes[out->length - 1] != '\n')
        buffer_add_char(out, '\n');
}

static void add_advice(struct buffer *out, const char *heading, const char *text)
{
    struct buffer reworded = { 0 };

    if (speaks_of_flags)
        buffer_add_hint_with_flags(&reworded, text, speaks_of_files);
    else
        buffer_add_string(&reworded, text);
    add_line(out, heading, buffer_string(&reworded), false);
    buffer_free(&reworded);
}

static void print_message(const char *heading, const struct lade_error *message)
{
    struct buffer out = { 0 };

    if (message->code == ERROR_SYNTAX) {
        buffer_add_visible(&out, text_of(message->place), false);
        add_line(&out, message->place[0] ? ": error: " : heading, message->cause, false);
    } else {
        add_line(&out, heading, message->cause, false);
        add_line(&out, "place: ", message->place, false);
    }
    add_line(&out, "", message->excerpt, true);
    add_advice(&out, "hint:  ", message->hint);
    fputs(buffer_string(&out), stderr);
    buffer_free(&out);
}

void print_error(const struct lade_error *err)
{
    print_message("error: ", err);
}

static void erase_progress(struct terminal *self)
{
    if (self->has_progress_line)
        fputs(ERASE_LINE, stderr);
    self->has_progress_line = false;
}

static void show_progress(struct client *client, const struct load_progress *progress)
{
    struct terminal *self = (struct terminal *)client;
    struct buffer line = { 0 };
    struct winsize window = { 0 };

    /* What a load waits for is shown at once, since no call may follow for a while. */
    if (!self->shows_progress ||
        (!progress->activity && clock_steady() - self->progress_shown_at < PROGRESS_INTERVAL &&
         !self->shows_activity))
        return;
    self->progress_shown_at = clock_steady();
    self->has_progress_line = true;
    self->shows_activity = progress->activity != NULL;
    progress_print(&line, progress);
    /* A line that wraps cannot be erased. */
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1)
        line.length = MIN(line.length, window.ws_col - 1u);
    fprintf(stderr, ERASE_LINE "%s", buffer_string(&line));
    buffer_free(&line);
}

void print_warning(const char *warning)
{
    struct buffer reworded = { 0 };
    struct lade_error message;

    (speaks_of_flags ? buffer_add_with_flags : buffer_add_string)(&reworded, warning);
    error_set(&message, ERROR_DATA, "%s", buffer_string(&reworded));
    buffer_free(&reworded);
    print_message("warning: ", &message);
}

static void show_warning(struct client *client, const char *warning)
{
    erase_progress((struct terminal *)client);
    print_warning(warning);
}

static void show_error(struct client *client, const struct lade_error *err)
{
    erase_progress((struct terminal *)client);
    print_error(err);
}

static void warn_of_altered(const struct column_account *column)
{
    const struct alteration *altered = &column->altered;
    struct lade_error message;

    if (altered->is_filter)
        error_set(&message, ERROR_DATA, "%s could not judge %" PRIu64 " row%s; the first: %s",
                  altered->subject, altered->count, plural(altered->count), altered->reason);
    else
        error_set(&message, ERROR_DATA, "%" PRIu64 " value%s altered in %s.%s; the first: %s",
                  altered->count, plural(altered->count), column->table, altered->subject,
                  altered->reason);
    error_add_origin(&message, column->input, altered->line);
    error_hint(&message, "%s",
               altered->hint
                   ? altered->hint
                   : "A LOAD with \"strict_mode\"=\"all\" filters such rows instead, as does "
                     "an INSERT after SET strict_mode = 'all'.");
    print_message("warning: ", &message);
}

static void warn_of_rows(const struct load_summary *summary)
{
    const struct account *account = summary->account;
    const struct lade_error *first = &account->first_reject;
    struct lade_error message = *first;

    for (size_t i = 0; i < account->columns.count; i++)
        warn_of_altered(&account->columns.items[i]);
    if (!account->counts.filtered)
        return;
    error_set(&message, ERROR_DATA, "%" PRIu64 " row%s filtered; the first: %s",
              account->counts.filtered, plural(account->counts.filtered), first->cause);
    error_add_place(&message, "%s", first->place);
    if (summary->report)
        error_hint(&message, "%s%s\"lade rejects %s\" shows the rows.", first->hint,
                   first->hint[0] ? " " : "", summary->plan->label);
    else
        error_hint(&message, "%s", first->hint);
    print_message("warning: ", &message);
}

static void show_load(struct client *client, const struct load_summary *summary)
{
    struct terminal *self = (struct terminal *)client;
    struct buffer out = { 0 };
    struct lade_error err;

    erase_progress(self);
    if (!summary->failure && !summary->skipped)
        warn_of_rows(summary);
    for (size_t i = 0; i < summary->warnings.count; i++)
        show_warning(client, summary->warnings.items[i]);
    /* Its files have been shown one by one. */
    if (summary->is_split)
        return;
    if (self->format == FORMAT_JSON) {
        summary_print_json(&out, summary);
        buffer_add_char(&out, '\n');
    } else if (!self->quiet &&
               (!summary->found_nothing || self->shows_progress || summary->is_dry_run)) {
        summary_print(&out, summary);
    }
    /* CSV on standard output holds nothing but rows. */
    if (self->format == FORMAT_CSV) {
        fputs(buffer_string(&out), stderr);
    } else if (!print_buffer(&out, &err) || !preview_print(summary->account, &err)) {
        self->output_failed = true;
        print_error(&err);
    }
    buffer_free(&out);
}

static struct sink *open_rows(struct client *client, const struct result *result)
{
    return results_open(((struct terminal *)client)->format, result);
}

struct terminal terminal_make(enum output_format format, bool quiet)
{
    static const struct client_methods methods = { open_rows, show_progress, show_load,
                                                   show_warning, .show_error = show_error };
    const char *kind = getenv("TERM");

    return (struct terminal){ .base = { &methods },
                              .format = format,
                              .quiet = quiet,
                              .shows_progress = !quiet && isatty(STDERR_FILENO) &&
                                                !(kind && strcmp(kind, "dumb") == 0) };
}
