#include <arrow/adapters/orc/adapter.h>
#include <orc/OrcFile.hh>

#include "formats/arrow/helper/table.h"

/* Arrow's adapter gives nanoseconds alone, so the twins come from the library beneath it. */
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

static bool has_timestamps(const arrow::DataType &type)
{
    return type.id() == arrow::Type::TIMESTAMP ||
           std::ranges::any_of(type.fields(), [](auto &f) { return has_timestamps(*f->type()); });
}

static std::shared_ptr<arrow::ArrayData> twin_of(const arrow::ArrayData &array,
                                                 const orc::ColumnVectorBatch &batch)
{
    auto twin = array.Copy();
    auto &children = twin->child_data;

    if (auto *times = dynamic_cast<const orc::TimestampVectorBatch *>(&batch)) {
        std::vector<int64_t> micros(static_cast<size_t>(array.length));

        for (size_t i = 0; i < micros.size() && i < times->numElements; i++)
            if (!times->hasNulls || times->notNull[i])
                micros[i] = std::clamp<int64_t>(times->data[i], -(1L << 42), 1L << 42) * 1000000 +
                            times->nanoseconds[i] / 1000;
        twin->type = arrow::timestamp(arrow::TimeUnit::MICRO);
        twin->buffers[1] = arrow::Buffer::FromVector(std::move(micros));
    } else if (auto *list = dynamic_cast<const orc::ListVectorBatch *>(&batch)) {
        children[0] = twin_of(*children[0], *list->elements);
    } else if (auto *map = dynamic_cast<const orc::MapVectorBatch *>(&batch)) {
        children[0] = children[0]->Copy();
        auto &pair = children[0]->child_data;

        pair = { twin_of(*pair[0], *map->keys), twin_of(*pair[1], *map->elements) };
    } else if (auto *members = dynamic_cast<const orc::StructVectorBatch *>(&batch)) {
        for (size_t i = 0; i < children.size(); i++)
            children[i] = twin_of(*children[i], *members->fields[i]);
    }
    return twin;
}

class OrcTable : public Table
{
    std::unique_ptr<arrow::adapters::orc::ORCFileReader> adapter;
    std::unique_ptr<orc::Reader> library;
    std::vector<int> type_ids;
    std::list<uint64_t> twinned;

    void read_stripe(Scan &scan, const arrow::adapters::orc::StripeInformation &stripe)
    {
        int64_t rows_before = stripe.first_row_id, size = std::min<int64_t>(scan.most_rows, 1024);
        orc::RowReaderOptions options;

        options.include(twinned).range(uint64_t(stripe.offset), uint64_t(stripe.length));
        must(adapter->Seek(rows_before));
        auto batches = must(adapter->NextStripeReader(size, type_ids));
        auto twin_reader = twinned.empty() ? nullptr : library->createRowReader(options);
        auto twin_batch = twin_reader ? twin_reader->createRowBatch(uint64_t(size)) : nullptr;

        while (auto rows = must(batches->Next())) {
            arrow::ArrayDataVector twins;

            must(rows->Validate());
            if (twin_reader && twin_reader->next(*twin_batch)) {
                auto field = static_cast<orc::StructVectorBatch &>(*twin_batch).fields.begin();

                for (const auto &column : rows->column_data())
                    twins.push_back(has_timestamps(*column->type) ? twin_of(*column, **field++)
                                                                  : nullptr);
            }
            scan.deliver(rows_before, scan.columns.empty() ? *must(rows->SelectColumns({})) : *rows,
                         twins);
            rows_before += rows->num_rows();
        }
    }

  public:
    explicit OrcTable(File file)
        : adapter(
              must(arrow::adapters::orc::ORCFileReader::Open(file, arrow::default_memory_pool())))
    {
        orc::ReaderOptions options;

        options.setSerializedFileTail(adapter->GetSerializedFileTail());
        library = orc::createReader(std::make_unique<OrcInput>(file), options);
        schema = must(adapter->ReadSchema());
    }

    void read(Scan &scan) override
    {
        int64_t stripes = adapter->NumberOfStripes(), rows = 0;

        for (int column : scan.columns) {
            type_ids.push_back(int(library->getType().getSubtype(uint64_t(column))->getColumnId()));
            if (has_timestamps(*schema->field(column)->type()))
                twinned.push_back(uint64_t(column));
        }
        for (int64_t i = 0; i < stripes; i++) {
            auto stripe = adapter->GetStripeInformation(i);

            if (stripe.num_rows && scan.takes(i, stripes))
                read_stripe(scan, stripe);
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
