#include "targets/delta/protocol.h"

#include "base/memory.h"
#include "targets/delta/members.h"

#define FEATURED_READER 3
#define FEATURED_WRITER 7

/*
 * The features that lade can live with. All but the last two only while the table makes no use of
 * them, which the table's metadata tells.
 */
static const struct {
    const char *name;
    int64_t implied_by; /* the writer version, before features had names */
} features[] = {
    { "appendOnly", 2 },
    { "invariants", 2 },
    { "checkConstraints", 3 },
    { "changeDataFeed", 4 },
    { "generatedColumns", 4 },
    { "columnMapping", 5 },
    { "identityColumns", 6 },
    { "timestampNtz", FEATURED_WRITER },
    { "vacuumProtocolCheck", FEATURED_WRITER },
};

static const struct {
    const char *key;      /* or how it starts */
    const char *harmless; /* the value that switches it off, or NULL */
    enum table_use bars;
    const char *hint;
} properties[] = {
    { "delta.columnMapping.mode", "none", USE_READING, NULL },
    { "delta.constraints.", NULL, USE_APPENDING, NULL },
    { "delta.setTransactionRetentionDuration", NULL, USE_APPENDING,
      "Labels and the ledger would expire, and a file could load twice. Unset the property." },
    { "delta.appendOnly", "false", USE_REMOVING, "The table takes only new rows." },
    { "delta.enableChangeDataFeed", "false", USE_REMOVING, "lade only appends to such a table." },
};

static const char *const column_keys[] = {
    "\"delta.invariants\":", "\"delta.generationExpression\":", "\"delta.identity.start\":"
};

static bool refuse(const char *kind, struct text name, const char *hint, struct lade_error *err)
{
    error_set(err, ERROR_UNSUPPORTED, "the table has the Delta %s %s, which lade does not support",
              kind, text_preview(name).string);
    return error_hint(err, "%s",
                      hint ? hint : "Load into a table without it, and merge from there.");
}

static bool check_features(struct text protocol, const char *version_key, int64_t latest,
                           const char *list_key, struct arena *arena, struct lade_error *err)
{
    struct names listed = member_strings(protocol, list_key, arena);

    if (member_integer(protocol, version_key, INT64_MAX) > latest)
        return refuse("protocol", protocol, NULL, err);
    for (size_t i = 0; i < listed.count; i++) {
        size_t known = 0;

        while (known < COUNT(features) && strcmp(features[known].name, listed.items[i]) != 0)
            known++;
        if (known == COUNT(features))
            return refuse("feature", text_of(listed.items[i]), NULL, err);
    }
    return true;
}

static bool check_properties(struct text metadata, enum table_use use, struct arena *arena,
                             struct lade_error *err)
{
    struct json_members set = members_of(member_of(metadata, "configuration"), arena);

    for (const struct json_member *member = set.items; set.count--; member++)
        for (size_t i = 0; i < COUNT(properties); i++)
            if (use >= properties[i].bars &&
                text_starts_with(member->key, text_of(properties[i].key)) &&
                !(properties[i].harmless &&
                  text_is(json_unquote(arena, member->json), properties[i].harmless)))
                return refuse("property", member->key, properties[i].hint, err);
    return true;
}

static bool check_columns(struct text metadata, struct arena *arena, struct lade_error *err)
{
    struct text schema = member_json(metadata, "schemaString", arena);

    for (size_t i = 0; schema.bytes && i < COUNT(column_keys); i++) {
        struct text key = text_of(column_keys[i]);

        if (memmem(schema.bytes, schema.length, key.bytes, key.length))
            return refuse("column setting", text_slice(key, 1, key.length - 2), NULL, err);
    }
    return true;
}

bool protocol_check(struct text protocol, struct text metadata, enum table_use use,
                    struct lade_error *err)
{
    struct arena arena = { 0 };
    bool ok = check_features(protocol, "minReaderVersion", FEATURED_READER, "readerFeatures",
                             &arena, err) &&
              check_properties(metadata, use, &arena, err) &&
              (use == USE_READING || (check_features(protocol, "minWriterVersion", FEATURED_WRITER,
                                                     "writerFeatures", &arena, err) &&
                                      check_columns(metadata, &arena, err)));

    arena_free(&arena);
    return ok;
}

static struct names with_name(struct names names, const char *name, struct arena *arena)
{
    struct names more = { ARENA_ARRAY(arena, const char *, names.count + 1), names.count + 1 };

    for (size_t i = 0; i < more.count; i++)
        more.items[i] = i < names.count ? names.items[i] : name;
    return more;
}

struct text protocol_for(struct text old, bool has_wall_clock_times, struct arena *arena)
{
    struct names readers = member_strings(old, "readerFeatures", arena);
    struct names writers = member_strings(old, "writerFeatures", arena);
    int64_t writer = member_integer(old, "minWriterVersion", 2);
    struct buffer out = { 0 };

    if (!has_wall_clock_times && !old.bytes)
        return TEXT("{\"minReaderVersion\":1,\"minWriterVersion\":2}");
    if (!has_wall_clock_times || names_find(&readers, "timestampNtz") != NOT_FOUND)
        return (struct text){ 0 };
    for (size_t i = 0; writer < FEATURED_WRITER && i < COUNT(features); i++)
        if (features[i].implied_by <= writer)
            writers = with_name(writers, features[i].name, arena);
    if (member_integer(old, "minReaderVersion", 1) == 2)
        readers = with_name(readers, "columnMapping", arena);
    readers = with_name(readers, "timestampNtz", arena);
    writers = with_name(writers, "timestampNtz", arena);
    buffer_printf(&out, "{\"minReaderVersion\":%d,\"minWriterVersion\":%d", FEATURED_READER,
                  FEATURED_WRITER);
    add_strings_member(&out, "readerFeatures", &readers);
    add_strings_member(&out, "writerFeatures", &writers);
    buffer_add_char(&out, '}');
    return buffer_finish(&out, arena);
}
