/*
 * What a load's report adds to its entry. A report has its outcome on the first line, and then each
 * list and each item on a line of its own, so it is read a line at a time.
 */
#include <stdio.h>

#include "session/console/view.h"
#include "types/json/json.h"

#define MOST_ITEMS_SHOWN 100

struct report {
    FILE *file; /* NULL if the load has none */
    char *line;
    size_t room, length;
};

static bool next_line(struct report *report)
{
    const ssize_t length = report->file ? getline(&report->line, &report->room, report->file) : -1;

    report->length = length > 0 ? (size_t)length : 0;
    return length > 0;
}

static void close_report(struct report *report)
{
    free(report->line);
    if (report->file)
        fclose(report->file);
}

static struct json_members split(struct text text, struct arena *arena)
{
    struct text json;

    if (!json_compact(arena, text, &json) || json_kind_of(json) < JSON_ARRAY)
        return (struct json_members){ 0 };
    return json_split(arena, json);
}

static struct text member_of(const struct json_members *members, const char *key)
{
    for (size_t i = 0; i < members->count; i++)
        if (text_is(members->items[i].key, key) &&
            json_kind_of(members->items[i].json) != JSON_NULL)
            return members->items[i].json;
    return (struct text){ 0 };
}

/* NULL for one that is absent or null. */
static const char *string_of(const struct json_members *members, const char *key,
                             struct arena *arena)
{
    const struct text json = member_of(members, key);

    return json.length ? arena_text(arena, json_unquote(arena, json)).bytes : NULL;
}

static int64_t number_of(const struct json_members *members, const char *key, struct arena *arena)
{
    const char *digits = string_of(members, key, arena);

    return digits ? strtoll(digits, NULL, 10) : -1;
}

/* A name may hold quotes, so it ends at the first that ends a part of the place. */
static const char *file_in(const char *place, struct arena *arena)
{
    static const char lead[] = "file \"";
    const char *start = strstr(place, lead);

    if (!start)
        return NULL;
    start += strlen(lead);
    for (const char *end = start; (end = strchr(end, '"')); end++)
        if (!end[1] || (strchr(",;", end[1]) && end[2] == ' '))
            return arena_text(arena, (struct text){ start, (size_t)(end - start) }).bytes;
    return NULL;
}

/* It reads the first line. The queue may since have ended the load for another reason. */
static struct load_failure open_report(const struct view *view, const struct history_entry *load,
                                       struct report *report)
{
    struct load_failure failure = { .cause = load->error };
    struct arena *arena = view->arena;

    *report = (struct report){ 0 };
    /* While it runs, the report is that of an earlier try. */
    if (load->state != LOAD_LOADING)
        report->file = fopen(history_file(view->home, load, REPORT_SUFFIX, arena), "re");
    if (!next_line(report) || !load->error || load->is_veiled || report->length < 2)
        return failure;
    report->line[report->length - 2] = '}';
    const struct json_members outcome = split((struct text){ report->line, report->length }, arena);
    const struct json_members error = split(member_of(&outcome, "error"), arena);
    const char *cause = string_of(&error, "cause", arena);
    const char *place = string_of(&error, "place", arena), *hint = string_of(&error, "hint", arena);

    if (!cause || (load->task && strcmp(cause, load->error) != 0))
        return failure;
    failure.place = place && *place ? place : NULL;
    failure.hint = hint && *hint ? hint : NULL;
    failure.file = place ? file_in(place, arena) : NULL;
    return failure;
}

struct load_failure view_read_failure(const struct view *view, const struct history_entry *load)
{
    struct report report;
    const struct load_failure failure = open_report(view, load, &report);

    close_report(&report);
    return failure;
}

/* The line that starts a list is in hand. An item's line ends in "," or, for the last, in "],". */
static bool next_item(struct report *report, bool *is_last, struct text *out)
{
    if (*is_last || !next_line(report))
        return false;
    const struct text line = { report->line, report->length };

    *is_last = text_ends_with(line, TEXT("],\n"));
    *out = text_slice(line, 0, line.length - MIN(line.length, *is_last ? 3u : 2u));
    return true;
}

/* Returns whether the next list has no items. */
static bool start_list(struct report *report)
{
    return !next_line(report) ||
           !text_ends_with((struct text){ report->line, report->length }, TEXT("[\n"));
}

/* The report counts the rows that reached the target, also if they were then rolled back. */
static void emit_file(struct view *view, const struct history_entry *load,
                      const struct json_members *file, const char *name, bool has_failed)
{
    struct arena *arena = view->arena;
    const char *table = string_of(file, "table", arena);

    emit_open(view, NULL, '{');
    emit_string(view, "file", name);
    emit_string(view, "table", table || load->tables ? table : load->table);
    emit_number(view, "bytes", number_of(file, "bytes", arena));
    emit_number(view, "read_rows", MAX(number_of(file, "read_rows", arena), 0));
    emit_number(view, "loaded_rows",
                load->state == LOAD_FINISHED ? number_of(file, "loaded_rows", arena) : 0);
    emit_number(view, "filtered_rows", MAX(number_of(file, "filtered_rows", arena), 0));
    emit_number(view, "unselected_rows", MAX(number_of(file, "unselected_rows", arena), 0));
    emit_bool(view, "has_failed", has_failed);
    emit_close(view, '}');
}

static void emit_files(struct view *view, const struct history_entry *load, struct report *report,
                       const char *failed)
{
    bool is_last = start_list(report), has_seen_failed = false;
    struct text item;

    emit_open(view, "file_list", '[');
    for (size_t count = 0; next_item(report, &is_last, &item); count++) {
        if (count >= MOST_ITEMS_SHOWN && (!failed || has_seen_failed))
            continue;
        struct arena scratch = { 0 };
        const struct json_members file = split(item, &scratch);
        const char *name = string_of(&file, "file", &scratch);
        const bool has_failed = failed && name && strcmp(name, failed) == 0;

        if (name && (count < MOST_ITEMS_SHOWN || has_failed))
            emit_file(view, load, &file, name, has_failed);
        has_seen_failed |= has_failed;
        arena_free(&scratch);
    }
    /* One that failed before its first row is not in the report. */
    if (failed && !has_seen_failed)
        emit_file(view, load, &(struct json_members){ 0 }, failed, true);
    emit_close(view, ']');
}

/* Values of a table are for those who may read it. */
static void emit_altered(struct view *view, const struct history_entry *load, struct report *report)
{
    struct arena *arena = view->arena;
    bool is_last = start_list(report);
    struct text item;

    emit_open(view, "altered", '[');
    for (size_t count = 0; next_item(report, &is_last, &item); count++) {
        if (count >= MOST_ITEMS_SHOWN || load->is_veiled)
            continue;
        const struct json_members altered = split(item, arena);
        const char *table = string_of(&altered, "table", arena);
        const char *column = string_of(&altered, "column", arena);

        if (!table || !rights_hold(view->rights, PRIVILEGE_SELECT, load->database, table))
            continue;
        emit_open(view, NULL, '{');
        emit_string(view, "table", table);
        emit_string(view, "column", column ? column : string_of(&altered, "clause", arena));
        emit_number(view, "count", number_of(&altered, "count", arena));
        emit_string(view, "file", string_of(&altered, "file", arena));
        emit_number(view, "line", number_of(&altered, "line", arena));
        emit_string(view, "value", string_of(&altered, "value", arena));
        emit_string(view, "reason", string_of(&altered, "reason", arena));
        emit_close(view, '}');
    }
    emit_close(view, ']');
}

static void emit_warnings(struct view *view, const struct history_entry *load,
                          struct report *report)
{
    bool is_last = load->is_veiled || start_list(report);
    struct text item, json;

    emit_open(view, "warnings", '[');
    for (size_t count = 0; count < MOST_ITEMS_SHOWN && next_item(report, &is_last, &item); count++)
        if (json_compact(view->arena, item, &json))
            emit_string(view, NULL, arena_text(view->arena, json_unquote(view->arena, json)).bytes);
    emit_close(view, ']');
}

void emit_report(struct view *view, const struct history_entry *load)
{
    struct report report;
    const struct load_failure failure = open_report(view, load, &report);

    if (failure.cause) {
        emit_open(view, "failure", '{');
        emit_string(view, "cause", failure.cause);
        emit_string(view, "place", failure.place);
        emit_string(view, "hint", failure.hint);
        emit_string(view, "file", failure.file);
        emit_close(view, '}');
    } else {
        emit_null(view, "failure");
    }
    emit_files(view, load, &report, failure.file);
    emit_altered(view, load, &report);
    emit_warnings(view, load, &report);
    close_report(&report);
}
