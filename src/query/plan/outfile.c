#include "query/plan/outfile.h"

#include "catalog/label.h"
#include "feed/storage.h"

#define GiB (UINT64_C(1024) * MiB)

static const char *const own_keys[] = {
    "max_file_size", "file_suffix", "success_file_name", "delete_existing_files",
    "overwrite",     "resource",    "compress_type",     NULL,
};

/* As Doris has it: bytes, or a unit in powers of 1,024. */
static bool read_size(const struct property *property, uint64_t *out, struct lade_error *err)
{
    static const char *const units[][2] = {
        { "", "b" }, { "k", "kb" }, { "m", "mb" }, { "g", "gb" }
    };
    char *end;
    uint64_t count = strtoull(property->value, &end, 10);
    struct text unit = text_trim(text_of(end));

    for (size_t i = 0; i < COUNT(units) && count <= 2 * GiB; i++) {
        *out = count << 10 * i;
        if ((text_is(unit, units[i][0]) || text_is(unit, units[i][1])) && *out >= 5 * MiB &&
            *out <= 2 * GiB)
            return true;
    }
    return property_refuse(property, "a size from 5MB to 2GB", err);
}

/* A name that promises what is not inside would mislead LOAD, and everyone else. */
static bool check_plain(const char *path, const struct writer *writer, struct lade_error *err)
{
    const struct format *promised = format_for_path(text_of(path));
    struct text stem;

    if (!codec_for_path(text_of(path), &stem) &&
        (!promised->is_typed || strcmp(promised->name, writer->name) == 0))
        return true;
    error_set(err, ERROR_UNSUPPORTED, "writing a \"%s\" file as %s is not supported",
              text_preview(text_of(strrchr(path, '.'))).string, writer->name);
    return error_hint(err, "INTO OUTFILE writes CSV or JSON, uncompressed, or Parquet.");
}

static bool refuse_unsupported(const struct writer *writer, const struct properties *properties,
                               struct lade_error *err)
{
    static const char *const only_plain[] = { "plain", NULL };
    bool deletes = false;
    int compression;

    if ((!writer->open_file &&
         !property_choice(properties, "compress_type", only_plain, &compression, err)) ||
        !property_bool(properties, "delete_existing_files", &deletes, err))
        return false;
    if (!deletes)
        return true;
    error_set(err, ERROR_UNSUPPORTED, "\"delete_existing_files\" is not supported");
    return error_hint(err, "lade never empties a folder. To replace one file, name it in full and "
                           "set \"overwrite\" = \"true\".");
}

static bool read_name_part(const struct property *property, const char **out,
                           struct lade_error *err)
{
    if (!property)
        return true;
    *out = property->value;
    return (**out && !strchr(*out, '/')) || property_refuse(property, "a name without \"/\"", err);
}

static bool name_one_file(struct arena *arena, const char *path,
                          const struct properties *properties, struct outfile *outfile,
                          struct lade_error *err)
{
    static const char *const for_series[] = { "max_file_size", "file_suffix", "success_file_name" };

    for (size_t i = 0; i < COUNT(for_series); i++) {
        if (property_find(properties, for_series[i])) {
            error_set(err, ERROR_REFUSED, "\"%s\" needs a prefix, but \"%s\" names one file",
                      for_series[i], broker_shown_url(arena, path));
            return error_hint(err, "Leave the suffix out of the path, as in \"out/orders_\".");
        }
    }
    outfile->stem = path;
    outfile->max_file_bytes = UINT64_MAX;
    return true;
}

static bool name_series(struct arena *arena, const char *prefix,
                        const struct properties *properties, struct outfile *outfile,
                        struct lade_error *err)
{
    const struct property *size = property_find(properties, "max_file_size");
    const char *suffix = outfile->writer->suffixes[0], *success = NULL;

    outfile->max_file_bytes = GiB;
    if ((size && !read_size(size, &outfile->max_file_bytes, err)) ||
        !read_name_part(property_find(properties, "file_suffix"), &suffix, err) ||
        !read_name_part(property_find(properties, "success_file_name"), &success, err))
        return false;
    if (outfile->overwrite && !success) {
        error_set(err, ERROR_REFUSED, "there is nothing to overwrite: the files get new names");
        return error_hint(err, "Name one file in full, as in \"out/orders%s\".",
                          outfile->writer->suffixes[0]);
    }
    outfile->stem = arena_printf(arena, "%s_", label_generate(arena, prefix));
    outfile->suffix = arena_printf(arena, ".%s", suffix + (*suffix == '.'));
    outfile->success_path = success ? arena_printf(arena, "%s%s", prefix, success) : NULL;
    return check_plain(outfile->suffix, outfile->writer, err);
}

static bool check_broker(const struct ast_outfile *clause, const struct outfile *outfile,
                         struct lade_error *err)
{
    struct broker *broker;

    if (strcmp(clause->path, "-") == 0 || strcmp(clause->path, "/dev/stdout") == 0) {
        error_set(err, ERROR_REFUSED, "INTO OUTFILE cannot write to standard output");
        return error_hint(err, "Leave it out, and choose --format csv or --format json.");
    }
    if (!broker_open(clause->path, &outfile->storage, &broker, err))
        return false;
    const bool ok = broker_check_writable(broker, err);

    broker_close(broker);
    return ok;
}

bool plan_outfile(const struct planner *planner, const struct ast_outfile *clause,
                  const struct fields *columns, const struct outfile **out, struct lade_error *err)
{
    struct arena *arena = planner->arena;
    struct outfile *outfile = ARENA_NEW(arena, struct outfile);
    const struct writer *by_suffix = writer_for_path(text_of(clause->path));
    struct properties properties = { 0 };
    struct file_set files = { 0 };

    *out = outfile;
    *LIST_PUSH(arena, &files.patterns) = clause->path;
    outfile->columns = columns;
    outfile->writer = by_suffix ? by_suffix : &csv_writer;
    if (clause->format && !writer_find(clause->format, &outfile->writer, err))
        return false;

    const char *const *const known[] = { own_keys, outfile->writer->property_names, NULL };

    if (!storage_set_apart(planner, &clause->properties, known, &files, &properties, err))
        return false;
    outfile->zone = planner->environment.zone;
    outfile->storage = (struct broker_settings){ files.storage, files.folder, planner->cancel };
    return check_broker(clause, outfile, err) && check_plain(clause->path, outfile->writer, err) &&
           refuse_unsupported(outfile->writer, &properties, err) &&
           property_bool(&properties, "overwrite", &outfile->overwrite, err) &&
           (by_suffix ? name_one_file : name_series)(arena, clause->path, &properties, outfile,
                                                     err) &&
           outfile->writer->configure(columns, &properties, arena, &outfile->options, err);
}
