#include "jobs/spark/messages.h"

#include <inttypes.h>
#include <stdio.h>

#include "types/json/json.h"
#include "types/packing.h"

/* The number goes up when a message changes within a version. */
#define GREETING PACKAGE_STRING " task 1\n"

static int128 passed_number(struct channel *channel, int128 number)
{
    if (!channel->out)
        return unpack_integer(&channel->at);
    pack_integer(channel->out, number);
    return number;
}

#define PASS_NUMBER(channel, number) ((number) = (__typeof__(number))passed_number(channel, number))
/* Heads a loop over the list's items, which are made if it is read. */
#define PASS_EACH(channel, list, item)                                                             \
    PASS_NUMBER(channel, (list).count);                                                            \
    if (!(channel)->out)                                                                           \
        (list).items = ARENA_ARRAY((channel)->arena, __typeof__(*(list).items), (list).count);     \
    for (__typeof__((list).items) item = (list).items;                                             \
         (list).count && item < (list).items + (list).count; item++)

/* Text without bytes stays so. What is read ends in a NUL. */
static void pass_text(struct channel *channel, struct text *text)
{
    int128 length = passed_number(channel, text->bytes ? (int128)text->length : -1);

    if (length >= 0 && channel->out) {
        buffer_add(channel->out, *text);
    } else if (length >= 0) {
        *text = arena_text(channel->arena, (struct text){ channel->at, (size_t)length });
        channel->at += length;
    }
}

static void pass_string(struct channel *channel, const char **string)
{
    struct text text = *string ? text_of(*string) : (struct text){ 0 };

    pass_text(channel, &text);
    *string = text.bytes;
}

static void pass_properties(struct channel *channel, struct properties *properties)
{
    PASS_EACH (channel, *properties, property) {
        pass_string(channel, &property->key);
        pass_string(channel, &property->value);
    }
}

bool pass_job(struct channel *channel, struct spark_job *job, struct lade_error *err)
{
    const char **strings[] = { &job->plan.database, &job->plan.folder, &job->user,
                               &job->label,         &job->database,    &job->target_url,
                               &job->file_share,    &job->zone };

    if (channel->out) {
        buffer_add_string(channel->out, GREETING);
    } else if (strncmp(channel->at, GREETING, strlen(GREETING)) == 0) {
        channel->at += strlen(GREETING);
    } else {
        error_set(err, ERROR_UNSUPPORTED,
                  "this is " PACKAGE_STRING ", and the task comes from another version");
        return error_hint(err, "Install the same lade on all of Spark's workers.");
    }
    for (size_t i = 0; i < COUNT(strings); i++)
        pass_string(channel, strings[i]);
    pass_text(channel, &job->plan.statement);
    PASS_NUMBER(channel, job->now);
    PASS_NUMBER(channel, job->most_reject_bytes);
    pass_properties(channel, &job->session);
    PASS_EACH (channel, job->functions, function) {
        pass_string(channel, &function->database);
        pass_string(channel, &function->name);
        pass_string(channel, &function->signature);
        pass_string(channel, &function->definition);
    }
    PASS_EACH (channel, job->resources, resource) {
        pass_string(channel, &resource->name);
        pass_properties(channel, &resource->properties);
    }
    return true;
}

static void pass_fields(struct channel *channel, struct fields *fields)
{
    PASS_EACH (channel, *fields, item) {
        struct field field = *item;
        struct type type = field.type ? *field.type : (struct type){ 0 };

        pass_string(channel, &field.name);
        PASS_NUMBER(channel, type.kind);
        PASS_NUMBER(channel, type.precision);
        PASS_NUMBER(channel, type.scale);
        PASS_NUMBER(channel, type.length);
        PASS_NUMBER(channel, type.text_form);
        pass_fields(channel, &type.members);
        if (!channel->out)
            *item = (struct field){ field.name, arena_copy(channel->arena, &type, sizeof type) };
    }
}

void pass_order(struct channel *channel, struct spark_order *order)
{
    PASS_NUMBER(channel, order->clause);
    pass_fields(channel, &order->fields);
    PASS_NUMBER(channel, order->files.share.index);
    PASS_NUMBER(channel, order->files.share.count);
    PASS_EACH (channel, order->files, file) {
        pass_string(channel, &file->pattern);
        pass_string(channel, &file->entry.url);
        pass_string(channel, &file->entry.version);
        PASS_NUMBER(channel, file->entry.size);
    }
}

static void pass_input(struct channel *channel, struct input_report *input)
{
    PASS_NUMBER(channel, input->file);
    pass_string(channel, &input->name);
    pass_string(channel, &input->format);
    PASS_NUMBER(channel, input->size);
    pass_text(channel, &input->head);
    PASS_NUMBER(channel, input->counts.loaded);
    PASS_NUMBER(channel, input->counts.filtered);
    PASS_NUMBER(channel, input->counts.unselected);
    PASS_NUMBER(channel, input->counts.altered);
    PASS_EACH (channel, input->path_values, value)
        pass_text(channel, value);
}

static void pass_reject(struct channel *channel, struct reject *reject)
{
    PASS_NUMBER(channel, reject->origin.line);
    pass_text(channel, &reject->origin.raw);
    pass_string(channel, &reject->column);
    pass_text(channel, &reject->value);
    pass_string(channel, &reject->reason);
    pass_string(channel, &reject->hint);
}

static void pass_alteration(struct channel *channel, struct alteration *alteration)
{
    pass_string(channel, &alteration->subject);
    PASS_NUMBER(channel, alteration->is_filter);
    PASS_NUMBER(channel, alteration->count);
    PASS_NUMBER(channel, alteration->line);
    pass_text(channel, &alteration->value);
    pass_string(channel, &alteration->reason);
    pass_string(channel, &alteration->hint);
}

void pass_result(struct channel *channel, struct spark_result *result)
{
    pass_text(channel, &result->written);
    PASS_NUMBER(channel, result->share_lines);
    pass_string(channel, &result->warning);
    PASS_EACH (channel, result->warnings, warning)
        pass_string(channel, warning);
    PASS_EACH (channel, result->inputs, input)
        pass_input(channel, input);
    PASS_EACH (channel, result->rejects, item) {
        PASS_NUMBER(channel, item->input);
        pass_reject(channel, &item->reject);
    }
    PASS_EACH (channel, result->alterations, item) {
        PASS_NUMBER(channel, item->input);
        pass_alteration(channel, &item->alteration);
    }
}

void note_print(struct buffer *out, const struct spark_note *note)
{
    const char *const words[] = { note->failure.cause, note->failure.place, note->failure.hint };

    buffer_printf(out, "[%" PRIu64 ",%" PRIu64 ",%d", note->rows, note->bytes,
                  (int)note->failure.code);
    for (size_t i = 0; i < COUNT(words); i++) {
        buffer_add_char(out, ',');
        buffer_add_json(out, text_of(words[i]));
    }
    buffer_add_string(out, "]\n");
}

bool note_take(struct text *text, struct spark_note *out)
{
    const char *end = text->length ? memchr(text->bytes, '\n', text->length) : NULL;
    struct lade_error *failure = &out->failure;
    struct arena arena = { 0 };
    struct json_members parts = { 0 };
    struct text line;

    if (end &&
        json_compact(&arena, (struct text){ text->bytes, (size_t)(end - text->bytes) }, &line) &&
        json_kind_of(line) == JSON_ARRAY)
        parts = json_split(&arena, line);
    if (parts.count == 6) {
        out->rows = strtoull(parts.items[0].json.bytes, NULL, 10);
        out->bytes = strtoull(parts.items[1].json.bytes, NULL, 10);
        struct text cause = json_unquote(&arena, parts.items[3].json);
        struct text place = json_unquote(&arena, parts.items[4].json);
        struct text hint = json_unquote(&arena, parts.items[5].json);

        error_set(failure, (enum lade_code)atoi(parts.items[2].json.bytes), "%.*s",
                  TEXT_ARG(cause));
        snprintf(failure->place, sizeof failure->place, "%.*s", TEXT_ARG(place));
        error_hint(failure, "%.*s", TEXT_ARG(hint));
        *text = text_slice(*text, (size_t)(end - text->bytes) + 1, text->length);
    }
    arena_free(&arena);
    return parts.count == 6;
}
