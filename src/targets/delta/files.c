#include "targets/delta/files.h"

#include <inttypes.h>

#include "base/clock.h"
#include "formats/arrow/encode.h"
#include "formats/format.h"
#include "targets/delta/members.h"

/* Before compression. */
#define ROW_BYTES_PER_FILE (1024 * MiB)
/* The log has the values; the folder's name is only for people and older tools. */
#define LONGEST_FOLDER_NAME 200

bool files_check_writable(const struct metadata *metadata, struct lade_error *err)
{
    if (!schema_holds(&metadata->stored_row, VOID_FORMAT))
        return true;
    error_set(err, ERROR_UNSUPPORTED,
              "the table has the Delta type \"void\" inside a nested column");
    return error_hint(err, "lade only reads such a table.");
}

const struct encoded_rows *file_rows_encode(const struct metadata *metadata,
                                            const struct column *columns, size_t rows,
                                            struct arena *arena)
{
    struct encoded_rows *encoded = ARENA_NEW(arena, struct encoded_rows);

    encoded->rows = arrow_encode_rows(&metadata->stored_shape, columns, rows, arena);
    statistics_take(&encoded->statistics, metadata, columns, rows);
    return encoded;
}

static const char *name_file(const struct file_writer *writer)
{
    struct arena *arena = &writer->txn->arena;
    struct json_members values = members_of(writer->partition_values, arena);
    struct buffer path = { 0 };

    for (const struct json_member *value = values.items; values.count--; value++) {
        size_t start = path.length;

        /* Tools pass over a folder whose name starts with a dot or an underscore. */
        buffer_add_percent_encoded(&path, text_slice(value->key, 0, !!value->key.length), "");
        buffer_add_percent_encoded(
            &path, text_slice(value->key, !!value->key.length, value->key.length), "_-.");
        buffer_add_char(&path, '=');
        buffer_add_percent_encoded(&path,
                                   json_kind_of(value->json) == JSON_NULL
                                       ? TEXT(NULL_IN_PATH)
                                       : json_unquote(arena, value->json),
                                   "_-.");
        path.length = MIN(path.length, start + LONGEST_FOLDER_NAME);
        buffer_add_char(&path, '/');
    }
    buffer_printf(&path, "%s%.12s.parquet", writer->txn->stem, random_name(arena));
    return buffer_finish(&path, arena).bytes;
}

static bool start_file(struct file_writer *writer, struct lade_error *err)
{
    struct delta_txn *txn = writer->txn;

    writer->path = name_file(writer);
    return store_create(&txn->delta->store,
                        arena_printf(&txn->arena, "%s%s", txn->main->table->folder, writer->path),
                        false, &writer->output, err) &&
           parquet_file_start(&writer->file, &writer->metadata->stored_row, writer->metadata->codec,
                              writer->output, txn->cancel, err);
}

bool file_writer_add(struct file_writer *writer, const struct encoded_rows *rows,
                     struct lade_error *err)
{
    if (!rows->statistics.rows)
        return true;
    if ((!writer->output && !start_file(writer, err)) ||
        !parquet_file_add(&writer->file, rows->rows, err))
        return false;
    statistics_merge(&writer->statistics, &rows->statistics, writer->metadata);
    writer->row_bytes += rows->rows.length;
    return writer->row_bytes < ROW_BYTES_PER_FILE || file_writer_finish(writer, err);
}

static void add_to_transaction(const struct file_writer *writer)
{
    struct arena *arena = &writer->txn->arena;
    struct data_file *file = ARENA_NEW(arena, struct data_file);
    struct buffer action = { 0 };

    buffer_add_string(&action, "{\"path\":\"");
    buffer_add_percent_encoded(&action, text_of(writer->path), "/=_-.");
    buffer_printf(&action,
                  "\",\"partitionValues\":%.*s,\"size\":%" PRIu64 ",\"modificationTime\":%" PRId64
                  ",\"dataChange\":true",
                  TEXT_ARG(writer->partition_values), writer->file.size,
                  clock_now() / MICROS_PER_MILLI);
    add_string_member(&action, "stats",
                      statistics_print(&writer->statistics, writer->metadata, arena));
    buffer_add_char(&action, '}');
    *file = (struct data_file){ writer->path, buffer_finish(&action, arena), true };
    *LIST_PUSH(arena, &writer->txn->main->added) = file;
}

bool file_writer_finish(struct file_writer *writer, struct lade_error *err)
{
    if (!writer->output)
        return true;
    if (!parquet_file_finish(&writer->file, err) ||
        !writer->output->methods->commit(writer->output, err))
        return false;
    add_to_transaction(writer);
    file_writer_close(writer);
    return true;
}

void file_writer_close(struct file_writer *writer)
{
    parquet_file_close(&writer->file);
    output_close(writer->output);
    *writer = (struct file_writer){ writer->txn, writer->metadata,
                                    .partition_values = writer->partition_values };
}
