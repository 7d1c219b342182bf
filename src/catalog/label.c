#include "catalog/label.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/memory.h"
#include "brokers/broker.h"
#include "grammar/print.h"
#include "types/calendar.h"

#define LONGEST_LABEL 128

static const char allowed[] = "-_:0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

bool label_check(const char *label, struct location at, struct lade_error *err)
{
    size_t length = strlen(label);

    if (length > 0 && length <= LONGEST_LABEL && strspn(label, allowed) == length)
        return true;
    error_at(err, at, "Label format error. regex: ^[-_A-Za-z0-9:]{1,%d}$, label: %s", LONGEST_LABEL,
             text_preview(text_of(label)).string);
    return error_hint(err, "Use up to %d letters, digits, hyphens, underscores and colons.",
                      LONGEST_LABEL);
}

const char *label_generate(struct arena *arena, const char *prefix)
{
    struct buffer label = { 0 };
    unsigned char bits[16];

    /* So few bytes always come whole. */
    if (getrandom(bits, sizeof bits, 0) != sizeof bits)
        abort();
    buffer_add_string(&label, prefix);
    buffer_add_hex(&label, bits, sizeof bits);
    return buffer_finish(&label, arena).bytes;
}

const char *label_hash(struct arena *arena, const char *string)
{
    struct buffer digits = { 0 };
    unsigned char digest[SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)string, strlen(string), digest);
    buffer_add_hex(&digits, digest, 6);
    return buffer_finish(&digits, arena).bytes;
}

const char *label_join(struct arena *arena, const char *stem, const char *suffix)
{
    size_t room = LONGEST_LABEL - strlen(suffix) - 1, fit = strspn(stem, allowed);

    if (!stem[fit] && fit <= room)
        return arena_printf(arena, "%s_%s", stem, suffix);
    const char *hash = label_hash(arena, stem);

    return arena_printf(arena, "%.*s%s_%s", (int)MIN(fit, room - strlen(hash)), stem, hash, suffix);
}

const char *label_stamp(struct arena *arena, int64_t instant)
{
    struct civil utc = civil_of_datetime(instant);

    return arena_printf(arena, "%04d%02d%02dT%02d%02d%02dZ", utc.year, utc.month, utc.day, utc.hour,
                        utc.minute, utc.second);
}

const char *label_for_now(struct arena *arena, const char *stem, int64_t now)
{
    return label_join(
        arena, stem,
        arena_printf(arena, "%s_%.6s", label_stamp(arena, now), label_generate(arena, "")));
}

/* A part that was left out adds nothing, so that a new kind of part leaves old digests alone. */
static void add_text(struct buffer *out, const char *part, struct text text)
{
    if (text.bytes) {
        buffer_printf(out, "%s %zu ", part, text.length);
        buffer_add(out, text);
    }
}

static void add_string(struct buffer *out, const char *part, const char *string)
{
    if (string)
        add_text(out, part, text_of(string));
}

static void add_names(struct buffer *out, const char *part, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        add_string(out, part, names->items[i]);
}

static void add_expression(struct buffer *out, const char *part, const struct ast_expr *expr)
{
    if (expr) {
        buffer_add_string(out, part);
        print_expression(out, expr);
    }
}

static void add_assignments(struct buffer *out, const char *part,
                            const struct ast_assignments *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        add_string(out, part, assignments->items[i].name);
        add_expression(out, "=", assignments->items[i].value);
    }
}

static void add_data(struct buffer *out, const struct ast_data *data, struct arena *arena)
{
    buffer_printf(out, "data %d %d ", data->mode, data->negative);
    for (size_t i = 0; i < data->paths.count; i++)
        add_string(out, "path", broker_shown_url(arena, data->paths.items[i]));
    add_string(out, "table", data->table.name);
    add_names(out, "partition", &data->partitions.names);
    add_text(out, "separator", data->column_separator);
    add_text(out, "delimiter", data->line_delimiter);
    add_string(out, "format", data->format);
    add_assignments(out, "column", &data->columns);
    add_names(out, "path column", &data->path_columns);
    add_assignments(out, "set", &data->set);
    add_expression(out, "preceding", data->preceding_filter);
    add_expression(out, "where", data->where);
    for (size_t i = 0; i < data->checks.count; i++)
        add_expression(out, "check", data->checks.items[i].condition);
    for (size_t i = 0; i < data->assertions.count; i++)
        add_expression(out, "assert", data->assertions.items[i].condition);
    add_expression(out, "delete", data->delete_on);
    add_string(out, "order", data->order_by);
    for (size_t i = 0; i < data->properties.count; i++)
        add_string(out, data->properties.items[i].key, data->properties.items[i].value);
}

const char *statement_digest(struct arena *arena, const struct statement *statement)
{
    struct buffer essence = { 0 };
    unsigned char digest[SHA256_DIGEST_LENGTH];

    if (statement->kind == STATEMENT_LOAD)
        for (size_t i = 0; i < statement->load.data.count; i++)
            add_data(&essence, &statement->load.data.items[i], arena);
    else
        buffer_add(&essence, statement->shown);
    SHA256((const unsigned char *)buffer_string(&essence), essence.length, digest);
    essence.length = 0;
    buffer_add_hex(&essence, digest, sizeof digest);
    return buffer_finish(&essence, arena).bytes;
}
