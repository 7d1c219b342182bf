#include "query/series.h"

#include "base/files.h"
#include "brokers/glob.h"

#define PENDING_BYTES (256 * 1024)

static bool hint_overwrite(struct lade_error *err)
{
    return err->code == ERROR_EXISTS &&
           error_hint(err, "Choose another name, or set \"overwrite\" = \"true\" to replace it.");
}

bool series_check_names(const struct series *series, struct lade_error *err)
{
    const struct outfile *outfile = series->outfile;
    const char *fixed_name = outfile->suffix ? outfile->success_path : outfile->stem;
    struct file_entries found = { 0 };
    struct broker *broker;

    if (!fixed_name || outfile->overwrite)
        return true;
    if (!broker_open(glob_escape(series->arena, fixed_name), &outfile->storage, &broker, err))
        return false;

    /* A failure decides nothing: whoever may write need not be allowed to read. */
    bool exists = broker_list(broker, series->arena, &found, err);

    broker_close(broker);
    if (!exists)
        return true;
    error_set(err, ERROR_EXISTS, "file \"%s\" already exists", found.items[0].url);
    return hint_overwrite(err);
}

static bool create_file(struct series *series, const char *path, struct lade_error *err)
{
    const struct outfile *outfile = series->outfile;

    return series->rehearse ||
           (broker_open(path, &outfile->storage, &series->broker, err) &&
            broker_create(series->broker, !outfile->overwrite, &series->output, err));
}

static void close_file(struct series *series)
{
    output_close(series->output);
    broker_close(series->broker);
    series->output = NULL;
    series->broker = NULL;
}

static bool write_pending(struct series *series, struct lade_error *err)
{
    struct text bytes = buffer_text(&series->pending);

    series->pending.length = 0;
    return series->rehearse || series->output->methods->write(series->output, bytes, err);
}

static bool commit_file(struct series *series, struct lade_error *err)
{
    bool ok = write_pending(series, err) &&
              (series->rehearse || series->output->methods->commit(series->output, err));

    close_file(series);
    return ok || hint_overwrite(err);
}

static bool begin_part(struct series *series, struct lade_error *err)
{
    const struct outfile *outfile = series->outfile;
    const char *path = outfile->stem;

    if (outfile->suffix)
        path = arena_printf(series->arena, "%s%zu%s", path, series->files, outfile->suffix);
    buffer_add(&series->pending, series->header);
    series->file_bytes = series->header.length;
    return create_file(series, path, err);
}

static bool end_part(struct series *series, struct lade_error *err)
{
    if (!commit_file(series, err))
        return false;
    series->files++;
    series->bytes += series->file_bytes;
    return true;
}

bool series_start(struct series *series, struct text header, struct lade_error *err)
{
    series->header = header;
    return begin_part(series, err);
}

bool series_write(struct series *series, struct text bytes, struct lade_error *err)
{
    buffer_add(&series->pending, bytes);
    series->file_bytes += bytes.length;
    return series->pending.length < PENDING_BYTES || write_pending(series, err);
}

bool series_turn(struct series *series, struct lade_error *err)
{
    return end_part(series, err) && begin_part(series, err);
}

bool series_add(struct series *series, struct text row, struct lade_error *err)
{
    bool has_rows = series->file_bytes > series->header.length;
    bool is_full = has_rows && series->file_bytes + row.length > series->outfile->max_file_bytes;

    return (!is_full || series_turn(series, err)) && series_write(series, row, err);
}

bool series_finish(struct series *series, struct lade_error *err)
{
    const char *success = series->outfile->success_path;

    return end_part(series, err) &&
           (!success || (create_file(series, success, err) && commit_file(series, err)));
}

const char *series_pattern(const struct series *series)
{
    const struct outfile *outfile = series->outfile;
    struct arena *arena = series->arena;
    const char *stem = broker_shown_url(arena, outfile->stem);

    if (broker_is_local(stem, &outfile->storage.properties) && !strstr(stem, "://"))
        stem = path_within(arena, outfile->storage.folder, stem);
    stem = glob_escape(arena, stem);
    if (!outfile->suffix)
        return stem;
    return arena_printf(arena, "%s%s%s", stem, series->files == 1 ? "0" : "*",
                        glob_escape(arena, outfile->suffix));
}

void series_close(struct series *series)
{
    close_file(series);
    buffer_free(&series->pending);
}
