#include "infer/heads.h"

#include "base/limits.h"
#include "feed/opening.h"
#include "formats/content.h"
#include "types/json/scan.h"

struct walk {
    _Atomic uint64_t bytes_read;
    struct file_list *list;
    struct inputs *inputs;
    struct open_input current;
};

/* The list is its own, since reading marks which patterns of members have matched. */
static bool walk_open(const struct inference *inference, const struct file_set *files,
                      struct walk *out, struct lade_error *err)
{
    *out = (struct walk){ 0 };
    if (!file_list_open(files, inference->planner->cancel, &out->list, err))
        return false;
    out->inputs = inputs_open(files, out->list, &out->bytes_read);
    return true;
}

/* After the last file, `current.input` is NULL. */
static bool walk_next(struct walk *walk, char *room, size_t most, struct text *head,
                      struct lade_error *err)
{
    *head = (struct text){ room, 0 };
    if (!inputs_next(walk->inputs, &walk->current, err))
        return false;
    return !walk->current.input ||
           stream_fill(walk->current.stream, room, most, &head->length, err);
}

static bool walk_close(struct walk *walk, bool ok, struct lade_error *err)
{
    if (!ok && walk->current.input)
        error_add_origin(err, walk->current.input, 0);
    inputs_close(walk->inputs);
    file_list_close(walk->list);
    return ok;
}

static bool refuse_format(const struct inference *inference, const char *name, const char *format,
                          struct lade_error *err)
{
    error_set(err, ERROR_DATA, "the file is %s, but is read as %s", name,
              inference->files.format->name);
    if (inference->list->count > 1)
        return error_hint(err,
                          "One load reads one format. Leave the file out or, if all are like it, "
                          "add the property \"format\"=\"%s\".",
                          format);
    return error_hint(err, "Add the property \"format\"=\"%s\".", format);
}

static bool refuse_content(const struct inference *inference, const struct content *content,
                           bool is_unpacked, struct lade_error *err)
{
    if (content->format)
        return refuse_format(inference, content->name, content->format, err);
    if (content->codec && is_unpacked) {
        error_set(err, ERROR_DATA, "the file is still %s once it is decompressed", content->name);
        return error_hint(err, "Unpack it once yourself.");
    }
    if (content->codec) {
        error_set(err, ERROR_DATA, "the file is %s, which its name does not say", content->name);
        return error_hint(err, "Add the property \"compress_type\"=\"%s\".", content->codec);
    }
    error_set(err, ERROR_UNSUPPORTED, "the file is %s, which lade does not read as rows",
              content->name);
    return error_hint(err, "%s", content->advice);
}

static bool looks_like_csv(struct text head)
{
    const char *end = memchr(head.bytes, '\n', head.length);
    const size_t start = json_skip_blanks(head, 0);

    if (!end || start == head.length || json_is_opener(head.bytes[start]) || !content_is_text(head))
        return false;
    for (const char *at = head.bytes; at < end; at++)
        if (*at == '{')
            return false;
        else if (strchr(",;|\t", *at))
            return true;
    return false;
}

static const struct codec *codec_used(const struct inference *inference, const struct input *input)
{
    struct text stem;

    return inference->files.codec_named ? inference->files.codec
                                        : codec_for_path(text_of(input->name), &stem);
}

/* A guess yields to a format that the user has named, unless reading it so has failed. */
static bool check_head(const struct inference *inference, const struct open_input *file,
                       struct text head, bool has_failed, struct lade_error *err)
{
    const struct format *format = inference->files.format;
    const struct content *content = content_identify(head);
    const bool is_named = property_find(&inference->request->properties, "format");

    if (!content && has_failed && (format->is_typed || format->has_json_records) &&
        looks_like_csv(head))
        return refuse_format(inference, "CSV", format_to_infer(TEXT(".csv"))->name, err);
    if (!content || (content->format && strcmp(content->format, format->name) == 0))
        return true;
    if (content->is_guess && is_named && !has_failed)
        return true;
    return refuse_content(inference, content, codec_used(inference, file->input) != NULL, err);
}

/* The "compress_type" that the file's bytes call for, or NULL if they do not tell. */
static const char *find_true_codec(const struct inference *inference, const char *name)
{
    struct file_set files = inference->files;
    struct lade_error less_telling;
    char room[CONTENT_HEAD_BYTES];
    const char *codec = NULL;
    struct text head;
    struct walk walk;

    files.codec_named = true;
    files.codec = NULL;
    bool ok = walk_open(inference, &files, &walk, &less_telling);

    do
        ok = ok && walk_next(&walk, room, sizeof room, &head, &less_telling) && walk.current.input;
    while (ok && strcmp(walk.current.input->name, name) != 0);
    if (ok && head.length) {
        const struct content *content = content_identify(head);

        if (content && content->codec)
            codec = content->codec;
        else if (content || content_is_text(head))
            codec = "plain";
    }
    walk_close(&walk, true, &less_telling);
    return codec;
}

/* For a file that cannot be decompressed: whether that is since it was done in the wrong way. */
static bool blame_codec(const struct inference *inference, const struct input *input,
                        struct lade_error *err)
{
    const struct codec *used = codec_used(inference, input);
    const char *right = used ? find_true_codec(inference, input->name) : NULL;

    if (!right || strcmp(right, codec_name(used)) == 0)
        return false;
    error_set(err, ERROR_DATA, "the file is not compressed with %s", codec_name(used));
    error_hint(err, "Add the property \"compress_type\"=\"%s\".", right);
    return true;
}

static bool check_heads(const struct inference *inference, bool has_failed, bool *is_refused,
                        struct lade_error *err)
{
    char room[CONTENT_HEAD_BYTES];
    struct text head;
    struct walk walk;
    bool ok = walk_open(inference, &inference->files, &walk, err);

    while (ok) {
        ok = cancel_check(inference->planner->cancel, err) &&
             walk_next(&walk, room, sizeof room, &head, err);
        if (!ok && err->code == ERROR_DATA && walk.current.input)
            *is_refused = blame_codec(inference, walk.current.input, err);
        if (!ok || !walk.current.input)
            break;
        *is_refused = !check_head(inference, &walk.current, head, has_failed, err);
        ok = !*is_refused;
    }
    return walk_close(&walk, ok, err);
}

bool heads_check(const struct inference *inference, struct lade_error *err)
{
    const struct format *format = inference->files.format;
    bool is_refused;

    /* The reader of a typed format, or of sheets, takes nothing else for its own. */
    return format->is_typed || format->open_sheet ||
           check_heads(inference, false, &is_refused, err);
}

void heads_explain(const struct inference *inference, struct lade_error *err)
{
    struct lade_error better;
    bool is_refused = false;

    if (err->code == ERROR_DATA && !inference->files.format->open_sheet &&
        !check_heads(inference, true, &is_refused, &better) && is_refused)
        *err = better;
}

bool heads_read_first(const struct inference *inference, size_t most, struct arena *arena,
                      struct text *out, struct lade_error *err)
{
    char *room = arena_alloc(arena, most);
    struct walk walk;
    bool ok = walk_open(inference, &inference->files, &walk, err);

    do
        ok = ok && walk_next(&walk, room, most, out, err);
    while (ok && walk.current.input && !out->length);
    return walk_close(&walk, ok, err);
}
