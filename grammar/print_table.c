/* CREATE TABLE, laid out as Doris shows it. */
#include "grammar/print.h"

#include <inttypes.h>

const char *merge_rule_name(enum merge_rule rule)
{
    static const char *const names[] = {
        [MERGE_KEEP] = "",
        [MERGE_REPLACE] = "REPLACE",
        [MERGE_REPLACE_IF_NOT_NULL] = "REPLACE_IF_NOT_NULL",
        [MERGE_SUM] = "SUM",
        [MERGE_MIN] = "MIN",
        [MERGE_MAX] = "MAX",
    };

    return names[rule];
}

/* The `string` clause after its `opening`, unless it was left out. */
static void print_optional_string(struct buffer *out, const char *opening, const char *string)
{
    if (string) {
        buffer_add_string(out, opening);
        print_string(out, text_of(string));
    }
}

static void print_optional_names(struct buffer *out, const char *opening, const struct names *names)
{
    if (names->count) {
        buffer_add_string(out, opening);
        print_names(out, names);
    }
}

/* `gap` stands around and between the pairs. */
static void print_pairs(struct buffer *out, const char *opening, const struct properties *pairs,
                        const char *gap)
{
    if (!pairs->count)
        return;
    buffer_printf(out, "%s(%s", opening, gap);
    for (size_t i = 0; i < pairs->count; i++) {
        if (i)
            buffer_printf(out, ",%s", *gap ? gap : " ");
        print_string(out, text_of(pairs->items[i].key));
        print_optional_string(out, " = ", pairs->items[i].value);
    }
    buffer_printf(out, "%s)", gap);
}

static void print_now(struct buffer *out, const char *opening, int scale)
{
    buffer_printf(out, "%s CURRENT_TIMESTAMP", opening);
    if (scale)
        buffer_printf(out, "(%d)", scale);
}

static void print_default(struct buffer *out, const struct column_def *column)
{
    if (column->default_kind == DEFAULT_NULL)
        buffer_add_string(out, " DEFAULT NULL");
    if (column->default_kind == DEFAULT_CURRENT_DATE)
        buffer_add_string(out, " DEFAULT CURRENT_DATE");
    if (column->default_kind == DEFAULT_CURRENT_TIMESTAMP)
        print_now(out, " DEFAULT", column->default_scale);
    if (column->default_kind == DEFAULT_TEXT) {
        buffer_add_string(out, " DEFAULT ");
        print_string(out, column->default_text);
    }
}

void print_column(struct buffer *out, const struct column_def *column)
{
    print_name(out, column->name);
    buffer_add_char(out, ' ');
    type_print(out, column->type);
    if (column->merge != MERGE_KEEP)
        buffer_printf(out, " %s", merge_rule_name(column->merge));
    if (column->generated)
        buffer_printf(out, " AS (%s)", column->generated);
    buffer_add_string(out, column->not_null ? " NOT NULL" : " NULL");
    if (column->auto_increment)
        buffer_printf(out, " AUTO_INCREMENT(%" PRId64 ")", column->auto_increment_start);
    print_default(out, column);
    if (column->on_update_now)
        print_now(out, " ON UPDATE", column->on_update_scale);
    print_optional_string(out, " COMMENT ", column->comment);
}

static void print_index(struct buffer *out, const struct index_def *index)
{
    print_name(out, index->name);
    print_optional_names(out, " ", &index->columns);
    if (index->method) {
        buffer_add_string(out, " USING ");
        print_word(out, index->method);
    }
    print_pairs(out, " PROPERTIES", &index->properties, "");
    print_optional_string(out, " COMMENT ", index->comment);
}

static void print_bounds(struct buffer *out, const struct bounds *bounds, bool encloses)
{
    buffer_add_string(out, encloses ? "(" : "");
    for (size_t i = 0; i < bounds->count; i++) {
        buffer_add_string(out, i ? ", " : "");
        if (bounds->items[i].kind == BOUND_TEXT)
            print_string(out, bounds->items[i].text);
        else
            buffer_add_string(out, bounds->items[i].kind == BOUND_NULL ? "NULL" : "MAXVALUE");
    }
    buffer_add_string(out, encloses ? ")" : "");
}

static bool is_lowest(const struct bounds *bounds)
{
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->items[i].kind != BOUND_NULL)
            return false;
    return true;
}

void print_partition_values(struct buffer *out, const struct partition_def *partition)
{
    if (partition->values.count) {
        for (size_t i = 0; i < partition->values.count; i++) {
            buffer_add_string(out, i ? ", " : "IN (");
            print_bounds(out, &partition->values.items[i], partition->values.items[i].count > 1);
        }
        buffer_add_char(out, ')');
    } else if (is_lowest(&partition->lower)) {
        buffer_add_string(out, "LESS THAN ");
        print_bounds(out, &partition->upper, true);
    } else {
        buffer_add_char(out, '[');
        print_bounds(out, &partition->lower, true);
        buffer_add_string(out, ", ");
        print_bounds(out, &partition->upper, true);
        buffer_add_char(out, ')');
    }
}

static void print_partition(struct buffer *out, const struct partition_def *partition)
{
    if (partition->name) {
        buffer_add_string(out, "PARTITION ");
        print_name(out, partition->name);
        buffer_add_string(out, " VALUES ");
        print_partition_values(out, partition);
    } else {
        buffer_add_string(out, "FROM ");
        print_bounds(out, &partition->lower, true);
        buffer_add_string(out, " TO ");
        print_bounds(out, &partition->upper, true);
        buffer_printf(out, " INTERVAL %" PRId64, partition->interval);
        if (partition->interval_unit)
            buffer_printf(out, " %s", partition->interval_unit);
    }
    print_pairs(out, " ", &partition->properties, "");
}

static void print_partitioning(struct buffer *out, const struct partitioning *partitioning)
{
    const bool is_list = partitioning->kind == PARTITION_LIST;
    /* Any other table is automatic by its property dynamic_partition.enable. */
    const bool says_auto = partitioning->automatic && (is_list || partitioning->truncated_to);

    buffer_printf(out, "\n%sPARTITION BY %s", says_auto ? "AUTO " : "", is_list ? "LIST" : "RANGE");
    if (partitioning->truncated_to) {
        buffer_add_string(out, "(date_trunc(");
        print_name(out, partitioning->columns.items[0]);
        print_optional_string(out, ", ", partitioning->truncated_to);
        buffer_add_string(out, "))");
    } else {
        print_names(out, &partitioning->columns);
    }
    buffer_add_string(out, "\n(");
    for (size_t i = 0; i < partitioning->partitions.count; i++) {
        buffer_add_string(out, i ? ",\n" : "");
        print_partition(out, &partitioning->partitions.items[i]);
    }
    buffer_add_char(out, ')');
}

static void print_layout(struct buffer *out, const struct storage_clauses *storage)
{
    if (storage->distributed) {
        buffer_add_string(out, storage->hash_columns.count ? "\nDISTRIBUTED BY HASH"
                                                           : "\nDISTRIBUTED BY RANDOM");
        print_optional_names(out, "", &storage->hash_columns);
        if (storage->buckets)
            buffer_printf(out, " BUCKETS %s", storage->buckets);
    }
    for (size_t i = 0; i < storage->rollups.count; i++) {
        buffer_add_string(out, i ? ", " : "\nROLLUP (");
        print_index(out, &storage->rollups.items[i]);
    }
    buffer_add_string(out, storage->rollups.count ? ")" : "");
}

void print_table(struct buffer *out, const struct table_def *table)
{
    static const char *const models[] = { [MODEL_DUPLICATE] = "\nDUPLICATE KEY",
                                          [MODEL_UNIQUE] = "\nUNIQUE KEY",
                                          [MODEL_AGGREGATE] = "\nAGGREGATE KEY" };
    const char *separator = " (\n  ";
    struct arena arena = { 0 };

    buffer_add_string(out, "CREATE TABLE ");
    print_name(out, table->name);
    for (size_t i = 0; i < table->columns.count; i++) {
        struct column_def column = table->columns.items[i];

        if (column.hidden)
            continue;
        /* A definition must read back, and a declared type may have no name in it. */
        if (column.declared && !table->foreign)
            column.type = storable_type(&arena, column.type);
        buffer_add_string(out, separator);
        print_column(out, &column);
        separator = ",\n  ";
    }
    arena_free(&arena);
    for (size_t i = 0; i < table->storage.indexes.count; i++) {
        buffer_add_string(out, ",\n  INDEX ");
        print_index(out, &table->storage.indexes.items[i]);
    }
    buffer_add_string(out, "\n)");
    if (table->storage.engine)
        buffer_printf(out, " ENGINE=%s", table->storage.engine);
    print_optional_names(out, models[table->model], &table->keys);
    print_optional_names(out, "\nCLUSTER BY ", &table->storage.cluster_by);
    print_optional_string(out, "\nCOMMENT ", table->comment);
    if (table->partitioning.kind != PARTITION_NONE)
        print_partitioning(out, &table->partitioning);
    print_layout(out, &table->storage);
    print_pairs(out, "\nPROPERTIES ", &table->properties, "\n");
}
