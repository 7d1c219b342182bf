/* A Parquet file, read a row group at a time. */
#include <arrow/type_traits.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/page_index.h>

#include "formats/arrow/helper/batch_pool.h"
#include "formats/arrow/helper/one_file.h"

using namespace std::literals;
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

/* Of its pages, its indexes and its Bloom filter. */
static int64_t find_end(const Chunk &chunk)
{
    int64_t start = chunk.data_page_offset();

    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
        start = std::min(start, chunk.dictionary_page_offset());
    int64_t end = end_of(start, chunk.total_compressed_size());

    for (const auto &index : { chunk.GetColumnIndexLocation(), chunk.GetOffsetIndexLocation() })
        if (index)
            end = std::max(end, end_of(index->offset, index->length));
    if (auto filter = chunk.bloom_filter_offset(); filter > 0)
        end = std::max(end, end_of(*filter, chunk.bloom_filter_length().value_or(0)));
    return end;
}

static void check_extent(const File &file, const parquet::FileMetaData &footer)
{
    const auto magic = "PAR1"sv;
    int64_t end = std::ssize(magic);
    int64_t footer_start = must(file->GetSize()) - std::ssize(magic) - 4 - footer.size();

    /* Arrow does not tell where an encrypted column lies, so then all of the file is searched. */
    for (int i = 0; !footer.is_encryption_algorithm_set() && i < footer.num_row_groups(); i++) {
        auto group = footer.RowGroup(i);

        for (int leaf = 0; leaf < group->num_columns(); leaf++)
            end = std::max(end, find_end(*group->ColumnChunk(leaf)));
    }
    /* Thrift's first bytes of each kind of page, and of either version of footer, follow it. */
    check_one_file(file, footer_start - end, magic,
                   { "PAR1\x15\x00\x15"sv, "PAR1\x15\x04\x15"sv, "PAR1\x15\x06\x15"sv,
                     "PAR1\x15\x02\x19"sv, "PAR1\x15\x04\x19"sv, "PAR1PAR1"sv });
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
        return must(FileReader::Make(
            &batch_pool(), parquet::ParquetFileReader::Open(file, pages, footer), arrays));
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

    /* Arrow stops at the group's count of rows, whatever its columns hold. */
    void check_counts(int group) const
    {
        auto rows = footer->RowGroup(group);

        for (int leaf : leaves)
            if (footer->schema()->Column(leaf)->max_repetition_level() == 0 &&
                rows->ColumnChunk(leaf)->num_values() > rows->num_rows())
                throw std::runtime_error("a row group has more rows than it says");
    }

    /* Arrow cannot seek within a group, so it decodes again the batches that were delivered. */
    auto open_group(const Scan &scan, int group, const std::vector<int64_t> &delivered)
    {
        int64_t buffer_bytes = sum(group, &Chunk::total_compressed_size) <= FETCHED_BYTES
                                   ? 0
                                   : std::min<int64_t>(FETCHED_BYTES / std::ssize(leaves), 4 << 20);

        reader = open(arrow::TimeUnit::NANO, buffer_bytes, find_repetitive(group, scan.columns));
        auto batches = must(reader->GetRecordBatchReader({ group }, leaves));

        for (int64_t size : delivered) {
            reader->set_batch_size(size);
            must(batches->Next());
        }
        return batches;
    }

    void read_group(Scan &scan, int group, int64_t rows_before)
    {
        int64_t left = footer->RowGroup(group)->num_rows();
        int64_t page_bytes = sum(group, &Chunk::total_uncompressed_size);
        /* Long values may lie ahead, whatever the rows so far were like. */
        int64_t most_rows = rows_at_once(page_bytes, left);
        std::vector<int64_t> delivered;
        auto twin = twin_leaves.empty() ? nullptr : open(arrow::TimeUnit::MICRO, 1 << 20);
        auto twin_batches =
            twin ? must(twin->GetRecordBatchReader({ group }, twin_leaves)) : nullptr;
        auto batches = open_group(scan, group, delivered);

        check_counts(group);
        while (left > 0) {
            int64_t size = std::min({ scan.appetite, most_rows, left });
            /* Dictionaries are decoded with the first rows, and may be as large as the group. */
            int64_t dictionary_bytes = size == 1 ? 8 * std::min<int64_t>(page_bytes, 1L << 40) : 0;
            std::shared_ptr<arrow::RecordBatch> rows;
            arrow::ArrayDataVector twins;

            reader->set_batch_size(size);
            if (!batch_pool().decode(*batches, scan.allowance(size) + dictionary_bytes, &rows)) {
                if (size == 1)
                    throw RowRefused{ ARROW_LONG_ROW, rows_before + 1 };
                /* The limit stays for the rest of the group, so that it is reopened only a few
                 * times. */
                if (!delivered.empty())
                    most_rows = std::max<int64_t>(size / BatchPool::SHRINKAGE, 1);
                scan.appetite = 1;
                batches.reset();
                batches = open_group(scan, group, delivered);
                continue;
            }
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
            delivered.push_back(rows->num_rows());
        }
    }

  public:
    explicit ParquetTable(File source) : file(source)
    {
        reader = open(arrow::TimeUnit::NANO);
        footer = reader->parquet_reader()->metadata();
        check_extent(file, *footer);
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
        /* Some writers leave the count at 0. Each group is still held to its own. */
        if (footer->num_rows() != 0 && rows != footer->num_rows())
            throw std::runtime_error("its row groups do not add up to its count of rows");
    }
};

std::unique_ptr<Table> open_parquet(File file)
{
    return std::make_unique<ParquetTable>(file);
}
