#include "inputs/changes/options.h"

#include <strings.h>

#define TABLE_PREFIX "table."
#define CREATE_PREFIX "table.create.properties."

/* All but the first steer Doris's own snapshots, and never change the rows. */
static const char *const common_names[] = { "offset", "snapshot_split_size", "snapshot_parallelism",
                                            NULL };
static const char *const mirror_names[] = { "include_tables",
                                            "exclude_tables",
                                            TABLE_PREFIX "*",
                                            "schema_change_behavior",
                                            "load.strict_mode",
                                            "load.max_filter_ratio",
                                            NULL };
static const char *const sync_names[] = { "max_delete_ratio", "timeout", "timezone", NULL };
static const char *const stream_names[] = { "table", "include_delete_sign",
                                            "skip_snapshot_backfill", "snapshot_split_key", NULL };

enum offset_kind offset_kind_of(const char *offset)
{
    if (strcasecmp(offset, "initial") == 0)
        return OFFSET_INITIAL;
    return strcasecmp(offset, "snapshot") == 0 ? OFFSET_SNAPSHOT : OFFSET_IN_LOG;
}

static bool read_offset(const struct capture_spec *spec, struct arena *arena,
                        struct capture_options *out, struct lade_error *err)
{
    const struct property *offset = property_find(&spec->properties, "offset");

    if (!offset && spec->insert) {
        error_set(err, ERROR_REFUSED, STREAM_FUNCTION "() needs an \"offset\"");
        return error_hint(
            err, "\"initial\" reads the table and then its log, and \"latest\" only the log.");
    }
    out->offset = offset ? offset->value : "latest";
    if (!offset)
        *LIST_PUSH(arena, &out->warnings) =
            "without \"offset\" = \"initial\", the rows that the source has now are not copied";
    const struct text text = text_trim(text_of(out->offset));

    if (offset_kind_of(out->offset) != OFFSET_IN_LOG || text_starts_with(text, TEXT("{")))
        return true;
    if (!text_is(text, "latest") && !text_is(text, "earliest"))
        return property_refuse(offset, "initial, snapshot, latest, earliest or a position in JSON",
                               err);
    out->offset = text_is(text, "latest") ? "latest" : "earliest";
    return true;
}

static size_t find_table(const struct capture_options *self, const char *table)
{
    for (size_t i = 0; i < self->tables.count; i++)
        if (strcasecmp(self->tables.items[i].table, table) == 0)
            return i;
    return NOT_FOUND;
}

const struct table_options *capture_options_of_table(const struct capture_options *self,
                                                     const char *table)
{
    static const struct table_options none;
    const size_t index = find_table(self, table);

    return index == NOT_FOUND ? &none : &self->tables.items[index];
}

static bool has_prefix(const struct property *property, const char *prefix)
{
    return strncasecmp(property->key, prefix, strlen(prefix)) == 0;
}

static bool read_table_option(const struct property *property, struct arena *arena,
                              struct capture_options *out, struct lade_error *err)
{
    const char *start = property->key + strlen(TABLE_PREFIX), *dot = strrchr(start, '.');
    const bool renames = dot && strcasecmp(dot, ".target_table") == 0;

    if (!renames && !(dot && strcasecmp(dot, ".exclude_columns") == 0)) {
        error_at(err, property->at, "unknown property \"%s\"", property->key);
        return error_hint(err,
                          "Write \"table.NAME.target_table\" or \"table.NAME.exclude_columns\".");
    }
    if (renames && !*property->value)
        return property_refuse(property, "the name of a table", err);
    const char *name = arena_text(arena, (struct text){ start, (size_t)(dot - start) }).bytes;

    if (find_table(out, name) == NOT_FOUND)
        *LIST_PUSH(arena, &out->tables) = (struct table_options){ property, .table = name };
    struct table_options *table = &out->tables.items[find_table(out, name)];

    if (renames)
        table->target_table = property->value;
    else
        table->excluded_columns = names_split(property->value, arena);
    return true;
}

static bool read_load_options(const struct properties *all, struct arena *arena,
                              struct capture_options *out, struct lade_error *err)
{
    struct number ratio = { 0 };
    bool is_strict = true;

    if (!property_ratio(all, "load.max_filter_ratio", &ratio, err))
        return false;
    if (ratio.digits) {
        property_refuse(property_find(all, "load.max_filter_ratio"), "0 in a mirror", err);
        return error_hint(err, "An update that was skipped would leave a stale row in the copy.");
    }
    if (!property_bool(all, "load.strict_mode", &is_strict, err))
        return false;
    properties_pick(&out->of_sync, all, sync_names, arena);
    if (!is_strict)
        *LIST_PUSH(arena, &out->of_sync) = (struct property){ "strict_mode", .value = "false" };
    return true;
}

static bool read_mirror(const struct properties *all, struct arena *arena,
                        struct capture_options *out, struct lade_error *err)
{
    static const char *const behaviors[] = { "evolve", "ignore", NULL };
    int ignores = false;

    for (const struct property *property = all->items; property < all->items + all->count;
         property++) {
        if (has_prefix(property, CREATE_PREFIX)) {
            const char *warning =
                arena_printf(arena, "\"%s\" has no effect outside Doris", property->key);

            *LIST_PUSH(arena, &out->warnings) = warning;
        } else if (has_prefix(property, TABLE_PREFIX) &&
                   !read_table_option(property, arena, out, err)) {
            return false;
        }
    }
    if (!property_choice(all, "schema_change_behavior", behaviors, &ignores, err))
        return false;
    out->ignores_new_columns = ignores;
    out->choice = choice_of_properties(all, arena);
    out->choice.names_win = true;
    return read_load_options(all, arena, out, err);
}

static bool read_stream(const struct properties *all, struct capture_options *out,
                        struct lade_error *err)
{
    out->table = property_string(all, "table");
    if (!out->table)
        return error_set(err, ERROR_REFUSED, STREAM_FUNCTION "() needs a \"table\"");
    return property_bool(all, "include_delete_sign", &out->has_delete_sign, err);
}

bool capture_options_read(const struct capture_spec *spec, const char *const *of_log,
                          struct arena *arena, struct capture_options *out, struct lade_error *err)
{
    const char *const *of_mirror[] = { common_names, of_log, mirror_names, sync_names, NULL };
    const char *const *of_stream[] = { common_names, of_log, stream_names, NULL };

    *out = (struct capture_options){ 0 };
    if (!properties_check_known(&spec->properties, spec->insert ? of_stream : of_mirror, err))
        return false;
    if (!read_offset(spec, arena, out, err))
        return false;
    if (spec->insert)
        return read_stream(&spec->properties, out, err);
    return read_mirror(&spec->properties, arena, out, err);
}
