/* An ORC file, read a stripe at a time. */
#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/builder_time.h>
#include <orc/OrcFile.hh>

#include "formats/arrow/helper/batch_pool.h"
#include "formats/arrow/helper/one_file.h"

using Stripe = arrow::adapters::orc::StripeInformation;

static const int64_t MOST_BATCH_ROWS = 1024;

/* Arrow's adapter refuses a year like 9999, so timestamps come from the library beneath it. */
struct OrcInput : orc::InputStream {
    File file;
    std::string name;

    explicit OrcInput(File source) : file(source)
    {
    }
    uint64_t getLength() const override
    {
        return uint64_t(must(file->GetSize()));
    }
    uint64_t getNaturalReadSize() const override
    {
        return 1 << 20;
    }
    const std::string &getName() const override
    {
        return name;
    }

    void read(void *out, uint64_t length, uint64_t offset) override
    {
        if (must(file->ReadAt(int64_t(offset), int64_t(length), out)) != int64_t(length))
            throw std::runtime_error("it points outside itself");
    }
};

static std::shared_ptr<arrow::ArrayData> times_of(const orc::ColumnVectorBatch &batch,
                                                  std::shared_ptr<arrow::DataType> type,
                                                  int64_t nanos_per_unit)
{
    auto &times = dynamic_cast<const orc::TimestampVectorBatch &>(batch);
    arrow::TimestampBuilder builder(type, arrow::default_memory_pool());

    for (uint64_t i = 0; i < times.numElements; i++) {
        auto seconds = uint64_t(std::clamp<int64_t>(times.data[i], -(1L << 42), 1L << 42));
        auto value = seconds * uint64_t(1000000000 / nanos_per_unit) +
                     uint64_t(times.nanoseconds[i] / nanos_per_unit);

        must(times.hasNulls && !times.notNull[i] ? builder.AppendNull()
                                                 : builder.Append(int64_t(value)));
    }
    return must(builder.Finish())->data();
}

static void check_extent(const File &file, const orc::Reader &reader)
{
    const std::string_view magic = "ORC";
    int64_t tail = int64_t(reader.getStripeStatisticsLength() + reader.getFileFooterLength() +
                           reader.getFilePostscriptLength() + 1);
    int64_t tail_start = must(file->GetSize()) - end_of(0, tail), end = std::ssize(magic);

    /* Not every writer sets this, but it covers the footers that Hive leaves as it streams. */
    if (auto content = int64_t(reader.getContentLength()); content <= tail_start)
        end = std::max(end, content);
    for (uint64_t i = 0; i < reader.getNumberOfStripes(); i++) {
        auto stripe = reader.getStripe(i);

        end = std::max(end, end_of(int64_t(stripe->getOffset()), int64_t(stripe->getLength())));
    }
    check_one_file(file, tail_start - end, magic, { magic });
}

class OrcTable : public Table
{
    std::unique_ptr<arrow::adapters::orc::ORCFileReader> adapter;
    std::unique_ptr<orc::Reader> library;
    std::vector<int> adapted;
    std::list<uint64_t> timestamps;

    void deliver(Scan &scan, int64_t rows_before, const orc::ColumnVectorBatch &times,
                 const arrow::RecordBatch *others)
    {
        auto time = dynamic_cast<const orc::StructVectorBatch &>(times).fields.begin();
        arrow::ArrayDataVector columns, twins;
        int other = 0;

        for (const auto &field : scan.fields) {
            bool is_time = field->type()->id() == arrow::Type::TIMESTAMP;

            columns.push_back(is_time ? times_of(**time, field->type(), 1)
                                      : others->column_data(other++));
            twins.push_back(is_time
                                ? times_of(**time++, arrow::timestamp(arrow::TimeUnit::MICRO), 1000)
                                : nullptr);
        }
        auto rows = arrow::RecordBatch::Make(arrow::schema(scan.fields), int64_t(times.numElements),
                                             columns);

        must(rows->Validate());
        scan.deliver(rows_before, *rows, twins);
    }

    /*
     * Goes on from *rows_before to the stripe's end, `size` rows at a time. Returns false at rows
     * that take too much memory.
     */
    bool read_rows(Scan &scan, const Stripe &stripe, int64_t size, int64_t *rows_before)
    {
        orc::RowReaderOptions options;

        options.include(timestamps).range(uint64_t(stripe.offset), uint64_t(stripe.length));
        must(adapter->Seek(*rows_before));
        auto others = adapted.empty() ? nullptr : must(adapter->NextStripeReader(size, adapted));
        auto reader = library->createRowReader(options);
        auto times = reader->createRowBatch(uint64_t(size));

        if (*rows_before != stripe.first_row_id)
            reader->seekToRow(uint64_t(*rows_before));
        for (; reader->next(*times); *rows_before += int64_t(times->numElements)) {
            std::shared_ptr<arrow::RecordBatch> rows;

            if (others && !batch_pool().decode(*others, scan.allowance(size), &rows))
                return false;
            if (others && !rows)
                break;
            deliver(scan, *rows_before, *times, rows.get());
        }
        return true;
    }

    void read_stripe(Scan &scan, const Stripe &stripe, int64_t size)
    {
        int64_t rows_before = stripe.first_row_id;

        while (!read_rows(scan, stripe, size, &rows_before)) {
            if (size == 1)
                throw RowRefused{ ARROW_LONG_ROW, rows_before + 1 };
            size = std::max<int64_t>(size / BatchPool::SHRINKAGE, 1);
        }
        if (rows_before != stripe.first_row_id + stripe.num_rows)
            throw std::runtime_error("a stripe has fewer rows than it says");
    }

    /* The library decodes lists in memory of its own, so only their statistics warn of long ones.
     */
    int64_t choose_batch_size(const Scan &scan) const
    {
        const uint64_t VALUE_BYTES = 8, MOST_VALUES = 1UL << 40;
        std::unique_ptr<orc::Statistics> statistics;
        uint64_t values = 0;

        for (int column : adapted) {
            const orc::Type &type = *library->getType().getSubtype(uint64_t(column));

            if (type.getSubtypeCount() && !statistics)
                statistics = library->getStatistics();
            for (auto id = uint32_t(type.getColumnId()) + 1;
                 id <= type.getMaximumColumnId() && id < statistics->getNumberOfColumns(); id++)
                values +=
                    std::min(statistics->getColumnStatistics(id)->getNumberOfValues(), MOST_VALUES);
        }
        return std::min({ scan.most_rows, MOST_BATCH_ROWS,
                          rows_at_once(int64_t(values * VALUE_BYTES), adapter->NumberOfRows()) });
    }

  public:
    explicit OrcTable(File file)
        : adapter(must(arrow::adapters::orc::ORCFileReader::Open(file, &batch_pool())))
    {
        orc::ReaderOptions options;

        options.setSerializedFileTail(adapter->GetSerializedFileTail());
        library = orc::createReader(std::make_unique<OrcInput>(file), options);
        check_extent(file, *library);
        schema = must(adapter->ReadSchema());
    }

    void read(Scan &scan) override
    {
        int64_t stripes = adapter->NumberOfStripes(), rows = 0;

        for (int column : scan.columns)
            if (schema->field(column)->type()->id() == arrow::Type::TIMESTAMP)
                timestamps.push_back(uint64_t(column));
            else
                adapted.push_back(column);
        int64_t size = choose_batch_size(scan);

        for (int64_t i = 0; i < stripes; i++) {
            auto stripe = adapter->GetStripeInformation(i);

            if (stripe.num_rows && scan.takes(i, stripes))
                read_stripe(scan, stripe, size);
            rows += stripe.num_rows;
        }
        if (rows != adapter->NumberOfRows())
            throw std::runtime_error("its stripes do not add up to its count of rows");
    }
};

std::unique_ptr<Table> open_orc(File file)
{
    return std::make_unique<OrcTable>(file);
}
