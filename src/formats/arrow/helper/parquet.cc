/* A Parquet file, read a row group at a time. */
#include <arrow/type_traits.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include "formats/arrow/helper/table.h"

using parquet::arrow::FileReader;
using Chunk = parquet::ColumnChunkMetaData;

/* A row group up to this size is fetched in a few large reads, and a larger one bit by bit. */
static const int64_t FETCHED_BYTES = 32 << 20;

static void list_leaves(const parquet::arrow::SchemaField &field, std::vector<int> &leaves)
{
    if (field.is_leaf())
        leaves.push_back(field.column_index);
    for (const auto &child : field.children)
        list_leaves(child, leaves);
}

/* Strings that take so little room are a few, over and over. Arrow cannot keep deltas so. */
static bool suits_a_dictionary(const Chunk &strings)
{
    return strings.has_dictionary_page() &&
           strings.total_uncompressed_size() < 2 * strings.num_values() &&
           std::ranges::none_of(strings.encodings(), [](auto encoding) {
               return encoding == parquet::Encoding::DELTA_BYTE_ARRAY ||
                      encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY;
           });
}

class ParquetTable : public Table
{
    File file;
    std::shared_ptr<parquet::FileMetaData> footer;
    std::unique_ptr<FileReader> reader; /* the latest */
    std::vector<int> leaves, twin_leaves;

    std::unique_ptr<FileReader> open(arrow::TimeUnit::type int96_unit, int64_t buffer_bytes = 0,
                                     const std::vector<int> &repetitive = {})
    {
        parquet::ReaderProperties pages;
        parquet::ArrowReaderProperties arrays(true);

        pages.set_page_checksum_verification(true);
        if (buffer_bytes) {
            pages.enable_buffered_stream();
            pages.set_buffer_size(buffer_bytes);
        }
        for (int leaf : repetitive)
            arrays.set_read_dictionary(leaf, true);
        arrays.set_pre_buffer(!buffer_bytes);
        arrays.set_coerce_int96_timestamp_unit(int96_unit);
        arrays.set_arrow_extensions_enabled(true);
        arrays.set_smallest_decimal_enabled(true);
        return must(FileReader::Make(arrow::default_memory_pool(),
                                     parquet::ParquetFileReader::Open(file, pages, footer),
                                     arrays));
    }

    bool has_twin(int column) const
    {
        return !schema->field(column)->type()->Equals(twin_schema->field(column)->type());
    }

    /* Of the columns that are read. */
    int64_t sum(int group, int64_t (Chunk::*size)() const) const
    {
        auto rows = footer->RowGroup(group);
        int64_t bytes = 0;

        for (int leaf : leaves)
            bytes += std::invoke(size, rows->ColumnChunk(leaf));
        return bytes;
    }

    std::vector<int> find_repetitive(int group, const std::vector<int> &columns) const
    {
        auto rows = footer->RowGroup(group);
        std::vector<int> found;

        for (int column : columns) {
            int leaf = reader->manifest().schema_fields[static_cast<size_t>(column)].column_index;

            if (arrow::is_binary_like(schema->field(column)->type()->id()) &&
                suits_a_dictionary(*rows->ColumnChunk(leaf)))
                found.push_back(leaf);
        }
        return found;
    }

    void read_group(Scan &scan, int group, int64_t rows_before)
    {
        int64_t left = footer->RowGroup(group)->num_rows();
        /* Long values may lie ahead, whatever the rows so far were like. */
        int64_t most_rows = rows_at_once(sum(group, &Chunk::total_uncompressed_size), left);
        int64_t buffer_bytes = sum(group, &Chunk::total_compressed_size) <= FETCHED_BYTES
                                   ? 0
                                   : std::min<int64_t>(FETCHED_BYTES / std::ssize(leaves), 4 << 20);
        auto twin = twin_leaves.empty() ? nullptr : open(arrow::TimeUnit::MICRO, 1 << 20);

        reader = open(arrow::TimeUnit::NANO, buffer_bytes, find_repetitive(group, scan.columns));
        auto batches = must(reader->GetRecordBatchReader({ group }, leaves));
        auto twin_batches =
            twin ? must(twin->GetRecordBatchReader({ group }, twin_leaves)) : nullptr;

        while (left > 0) {
            arrow::ArrayDataVector twins;

            reader->set_batch_size(std::min(scan.appetite, most_rows));
            auto rows = must(batches->Next());

            if (!rows)
                throw std::runtime_error("a row group has fewer rows than it says");
            must(rows->Validate());
            if (twin) {
                twin->set_batch_size(rows->num_rows());
                auto micros = must(twin_batches->Next());
                int taken = 0;

                for (int column : scan.columns)
                    twins.push_back(has_twin(column) ? micros->column_data(taken++) : nullptr);
            }
            scan.deliver(rows_before, *rows, twins);
            rows_before += rows->num_rows();
            left -= rows->num_rows();
        }
    }

  public:
    explicit ParquetTable(File source) : file(source)
    {
        reader = open(arrow::TimeUnit::NANO);
        footer = reader->parquet_reader()->metadata();
        must(reader->GetSchema(&schema));
        must(open(arrow::TimeUnit::MICRO)->GetSchema(&twin_schema));
    }

    void read(Scan &scan) override
    {
        int64_t rows = 0;

        for (int column : scan.columns) {
            const auto &field = reader->manifest().schema_fields.at(static_cast<size_t>(column));

            list_leaves(field, leaves);
            if (has_twin(column))
                list_leaves(field, twin_leaves);
        }
        for (int group = 0; group < footer->num_row_groups(); group++) {
            if (scan.takes(group, footer->num_row_groups()))
                read_group(scan, group, rows);
            rows += footer->RowGroup(group)->num_rows();
        }
        if (rows != footer->num_rows())
            throw std::runtime_error("its row groups do not add up to its count of rows");
    }
};

std::unique_ptr<Table> open_parquet(File file)
{
    return std::make_unique<ParquetTable>(file);
}
