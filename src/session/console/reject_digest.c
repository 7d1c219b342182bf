#include "session/console/reject_digest.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/utf8.h"
#include "session/reject_survey.h"

#define FIRST_ROWS 20
#define LONGEST_VALUE (2 * KiB)
#define KEPT_DIGESTS 16

struct digesting {
    struct reject_digest *digest;
    struct arena *arena;
    struct buffer rows;
    uint64_t seen;
    const struct kept_input *input; /* of the last row */
    size_t part;                    /* that input's, or NOT_FOUND */
};

/* A page asks again every few seconds, and the rejects of a load that has ended never change. */
static struct kept_digest {
    struct arena arena;
    const char *key;
    struct reject_digest digest;
    uint64_t last_use;
} kept_digests[KEPT_DIGESTS];
static uint64_t uses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void add_text(struct buffer *out, const char *key, struct text text)
{
    size_t length = MIN(text.length, LONGEST_VALUE);
    struct buffer shown = { 0 };

    buffer_printf(out, ",\"%s\":", key);
    if (!text.bytes) {
        buffer_add_string(out, "null");
        return;
    }
    while (length && length < text.length && utf8_is_continuation(text.bytes[length]))
        length--;
    buffer_add(&shown, text_slice(text, 0, length));
    buffer_add_string(&shown, length < text.length ? "…" : "");
    buffer_add_json(out, buffer_text(&shown));
    buffer_free(&shown);
}

static void add_string(struct buffer *out, const char *key, const char *string)
{
    add_text(out, key, string ? text_of(string) : (struct text){ 0 });
}

static void add_row(struct buffer *out, const struct kept_reject *kept)
{
    const struct reject *reject = &kept->reject;

    buffer_printf(out, "%s{\"line\":%" PRIu64, out->length ? "," : "", reject->origin.line);
    add_string(out, "file", kept->input->name);
    add_string(out, "column", reject->column);
    add_text(out, "value", reject->value);
    add_string(out, "reason", reject->reason);
    add_text(out, "record", reject->origin.raw);
    buffer_add_char(out, '}');
}

static const char *print_causes(const struct survey *survey)
{
    struct buffer out = { 0 };

    buffer_add_char(&out, '[');
    for (size_t i = 0; i < survey->causes.count; i++) {
        const struct reject_cause *cause = &survey->causes.items[i];

        buffer_printf(&out, "%s{\"rows\":%" PRIu64, i ? "," : "", cause->rows);
        add_string(&out, "column", cause->column);
        add_string(&out, "reason", cause->reason);
        add_string(&out, "place", cause->place);
        add_string(&out, "record", cause->record);
        buffer_add_char(&out, '}');
    }
    buffer_add_char(&out, ']');
    return buffer_finish(&out, survey->arena).bytes;
}

static size_t find_part(struct digesting *self, const struct kept_input *input)
{
    struct reject_digest *digest = self->digest;
    bool shares_clause = false;

    if (!input->format) {
        digest->other_source = input->name;
        return NOT_FOUND;
    }
    for (size_t i = 0; i < digest->parts.count; i++)
        if (strcmp(digest->parts.items[i].kinship, input->kinship) == 0)
            return i;
    for (size_t i = 0; i < digest->parts.count; i++)
        if (digest->parts.items[i].clause == input->clause + 1)
            shares_clause = digest->parts.items[i].shares_clause = true;
    if (digest->parts.count == MOST_REJECT_PARTS) {
        digest->has_more_parts = true;
        return NOT_FOUND;
    }
    *LIST_PUSH(self->arena, &digest->parts) =
        (struct reject_part){ .clause = input->clause + 1,
                              .source = input->name,
                              .format = input->format,
                              .kinship = input->kinship,
                              .shares_clause = shares_clause };
    return digest->parts.count - 1;
}

static void note_table(struct digesting *self, const char *table)
{
    struct names *tables = &self->digest->tables;

    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i], table) == 0)
            return;
    *LIST_PUSH(self->arena, tables) = table;
}

static void digest_row(void *context, const struct kept_reject *kept)
{
    struct digesting *self = context;

    if (kept->input != self->input) {
        self->input = kept->input;
        self->part = find_part(self, kept->input);
        note_table(self, kept->input->table);
    }
    if (self->part != NOT_FOUND)
        self->digest->parts.items[self->part].rows++;
    if (self->seen++ < FIRST_ROWS)
        add_row(&self->rows, kept);
}

static bool make_digest(const struct command *command, const struct history_entry *load,
                        struct reject_digest *out, struct lade_error *err)
{
    struct digesting digesting = { .digest = out, .arena = command->planner->arena };
    struct survey survey = { .load = *load };

    *out = (struct reject_digest){ 0 };
    const bool ok = survey_take(command, &survey, digest_row, &digesting, err);

    if (ok) {
        out->kept = survey.kept;
        out->causes = print_causes(&survey);
        out->rows = arena_printf(digesting.arena, "[%s]", buffer_string(&digesting.rows));
    }
    buffer_free(&digesting.rows);
    return ok;
}

static struct reject_digest copy_digest(const struct reject_digest *digest, struct arena *arena)
{
    struct reject_digest copy = { .kept = digest->kept,
                                  .causes = arena_string(arena, digest->causes),
                                  .rows = arena_string(arena, digest->rows),
                                  .has_more_parts = digest->has_more_parts,
                                  .other_source = arena_string(arena, digest->other_source) };

    for (size_t i = 0; i < digest->tables.count; i++) {
        const char *table = arena_string(arena, digest->tables.items[i]);

        *LIST_PUSH(arena, &copy.tables) = table;
    }
    for (size_t i = 0; i < digest->parts.count; i++) {
        struct reject_part part = digest->parts.items[i];

        part.source = arena_string(arena, part.source);
        part.format = arena_string(arena, part.format);
        part.kinship = arena_string(arena, part.kinship);
        *LIST_PUSH(arena, &copy.parts) = part;
    }
    return copy;
}

static bool recall(const char *key, struct arena *arena, struct reject_digest *out)
{
    bool is_found = false;

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < KEPT_DIGESTS && !is_found; i++) {
        struct kept_digest *kept = &kept_digests[i];

        is_found = kept->key && strcmp(kept->key, key) == 0;
        if (is_found) {
            kept->last_use = ++uses;
            *out = copy_digest(&kept->digest, arena);
        }
    }
    pthread_mutex_unlock(&lock);
    return is_found;
}

static void keep(const char *key, const struct reject_digest *digest)
{
    struct kept_digest *oldest = kept_digests;

    pthread_mutex_lock(&lock);
    for (size_t i = 1; i < KEPT_DIGESTS; i++)
        if (kept_digests[i].last_use < oldest->last_use)
            oldest = &kept_digests[i];
    arena_free(&oldest->arena);
    oldest->key = arena_string(&oldest->arena, key);
    oldest->digest = copy_digest(digest, &oldest->arena);
    oldest->last_use = ++uses;
    pthread_mutex_unlock(&lock);
}

bool reject_digest_get(const struct command *command, const struct history_entry *load,
                       struct reject_digest *out, struct lade_error *err)
{
    struct arena *arena = command->planner->arena;
    /* An id alone may come again, in a home that has been replaced. */
    const char *key = arena_printf(arena, "%" PRId64 " %" PRId64 " %" PRId64, load->id,
                                   load->started_at, load->ended_at);

    if (load->state > LOAD_LOADING && recall(key, arena, out))
        return true;
    if (!make_digest(command, load, out, err))
        return false;
    keep(key, out);
    return true;
}
