/* What a table's `metaData` action says. */
#ifndef LADE_DELTA_METADATA_H
#define LADE_DELTA_METADATA_H
#include "targets/delta/schema.h"

/* Of its `configuration`. */
#define DEFINITION_KEY "lade.definition"
#define COLUMNS_KEY "lade.columns" /* a digest of those that the definition stands for */
#define DROPPED_KEY "lade.dropped"
#define CODEC_KEY "delta.parquet.compression.codec"

struct metadata {
    struct arrow_field row; /* the struct of all columns */
    struct shape shape;
    struct {
        size_t *items; /* columns, in the order of their folders */
        size_t count;
    } partitions;
    /* The other columns, which are in the files. */
    size_t *stored;
    struct arrow_field stored_row;
    struct shape stored_shape;
    const char *codec;
    /* The CREATE TABLE; NULL unless lade made the table, and nobody has changed its columns. */
    const char *definition;
};

bool metadata_read(struct text json, struct arena *arena, struct metadata *out,
                   struct lade_error *err);
/* As lade sees a table without a definition. */
struct table_def *metadata_foreign_table(const struct metadata *metadata, const char *name,
                                         struct arena *arena);
/* A property of the table, or NULL. */
const char *metadata_property(struct text json, const char *key, struct arena *arena);
bool metadata_says_dropped(struct text json);

/* 32 hexadecimal digits. */
const char *random_name(struct arena *arena);
const char *digest_name(struct text text, struct arena *arena);
#endif
