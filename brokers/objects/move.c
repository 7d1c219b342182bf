/* Moves one version of an object: it is copied, the copy is checked, and then it is removed. */
#include <assert.h>
#include <openssl/sha.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "brokers/objects/upload.h"

#define POLL_MICROS (MICROS_PER_SECOND / 4)

struct move {
    struct broker *broker;
    const struct file_entry *file;
    const char *to, *key;
    char mark[2 * MARK_BYTES + 1];
    struct object source, copy;
    struct arena source_arena, copy_arena;
};

static bool find_version(struct broker *broker, const struct file_entry *file, struct arena *arena,
                         struct object *out, struct lade_error *err)
{
    if (!broker->methods->objects->find(broker, broker_key(broker, file->url), arena, out, err))
        return false;
    if (out->state == OBJECT_ABSENT)
        return error_file_gone(err, file->url);
    if (!file->version || !out->version)
        return error_set(err, ERROR_UNSUPPORTED,
                         "the store gives \"%s\" no ETag, so it may have changed", file->url);
    if (out->state != OBJECT_WHOLE || strcasecmp(out->version, file->version) != 0)
        return error_file_changed(err, file->url);
    return true;
}

bool objects_check_version(struct broker *broker, const struct file_entry *file,
                           struct lade_error *err)
{
    struct arena arena = { 0 };
    struct object object;
    bool ok = find_version(broker, file, &arena, &object, err);

    arena_free(&arena);
    return ok;
}

bool objects_copy_through(struct broker *broker, const struct object *source, struct output *output,
                          struct lade_error *err)
{
    struct arena arena = { 0 };
    struct file_entry file = { object_url(broker, source->key, &arena), source->size,
                               .version = source->version };
    struct stream *stream = NULL;
    char bytes[32 * KiB];
    bool ok = broker->methods->read(broker, &file, &stream, err);

    for (size_t got = 1; ok && got;)
        ok = stream_fill(stream, bytes, sizeof bytes, &got, err) &&
             output->methods->write(output, (struct text){ bytes, got }, err);
    stream_close(stream);
    arena_free(&arena);
    return ok && output->methods->commit(output, err);
}

/* The same move always has the same mark, and so knows the copy that an earlier try has left. */
static void set_mark(struct move *move)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct buffer text = { 0 };

    buffer_printf(&text, "%s%c%s%c%s", move->source.key, 0, move->source.version, 0, move->key);
    SHA256((const unsigned char *)text.bytes, text.length, digest);
    text.length = 0;
    buffer_add_hex(&text, digest, MARK_BYTES);
    memcpy(move->mark, text.bytes, text.length);
    buffer_free(&text);
}

/* Fails if what is there is not this move's own. */
static bool find_copy(struct move *move, struct lade_error *err)
{
    struct broker *broker = move->broker;
    struct object *copy = &move->copy;

    arena_free(&move->copy_arena);
    if (!broker->methods->objects->find(broker, move->key, &move->copy_arena, copy, err))
        return false;
    if (copy->state == OBJECT_ABSENT || (copy->mark && !strcmp(copy->mark, move->mark)))
        return true;
    return error_file_exists(err, move->to);
}

/* A bad copy is removed, or it would be in the way of the next try. */
static bool check_copy(struct move *move, struct lade_error *err)
{
    const struct object *copy = &move->copy;
    struct file_entry bad = { move->to, copy->size, .version = copy->version };
    struct lade_error ignored;

    if (copy->state == OBJECT_WHOLE && copy->size == move->source.size)
        return true;
    if (copy->state != OBJECT_ABSENT)
        move->broker->methods->remove_version(move->broker, &bad, &ignored);
    return error_set(err, ERROR_IO, "the store did not copy all of \"%s\" to \"%s\"",
                     move->file->url, move->to);
}

static bool run_move(struct move *move, struct lade_error *err)
{
    struct broker *broker = move->broker;

    if (!find_version(broker, move->file, &move->source_arena, &move->source, err))
        return false;
    set_mark(move);
    if (!find_copy(move, err))
        return false;
    if (move->copy.state == OBJECT_ABSENT) {
        if (!broker->methods->objects->copy(broker, &move->source, move->key, move->mark, err))
            return false;
        if (!find_copy(move, err))
            return false;
    }
    while (move->copy.state == OBJECT_ARRIVING)
        if (!cancel_sleep(broker->settings->cancel, POLL_MICROS, err) || !find_copy(move, err))
            return false;
    if (!check_copy(move, err))
        return false;
    /* If another process has removed it meanwhile, the move is complete all the same. */
    return broker->methods->remove_version(broker, move->file, err) || err->code == ERROR_NOT_FOUND;
}

bool objects_move_version(struct broker *broker, const struct file_entry *file, const char *to,
                          struct lade_error *err)
{
    struct move move = { broker, file, to, .key = broker_key(broker, to) };

    assert(text_starts_with(text_of(to), text_of(broker->root)));
    bool ok = run_move(&move, err);

    arena_free(&move.source_arena);
    arena_free(&move.copy_arena);
    return ok;
}
