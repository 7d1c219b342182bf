/* Arrow's own format: the file, which Feather also is, and streams, of which there may be several.
 */
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/ubsan.h>

#include "formats/arrow/helper/one_file.h"

using namespace std::literals;
using arrow::ipc::Message, arrow::ipc::MessageType;

static const auto MAGIC = "ARROW1"sv;

static arrow::ipc::IpcReadOptions options_for(const std::vector<int> &columns)
{
    auto options = arrow::ipc::IpcReadOptions::Defaults();

    options.included_fields = columns;
    options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
    return options;
}

static void deliver(Scan &scan, int64_t &rows_before, const arrow::RecordBatch &rows)
{
    /* These are the file's own bytes, which no decoder has looked at. */
    must(rows.ValidateFull());
    scan.deliver(rows_before, scan.columns.empty() ? *must(rows.SelectColumns({})) : rows);
    rows_before += rows.num_rows();
}

template <typename Number> static Number number_at(const arrow::Buffer &bytes, int64_t offset)
{
    if (end_of(offset, sizeof(Number)) > bytes.size())
        throw std::runtime_error("its footer is damaged");
    return arrow::util::SafeLoadAs<Number>(bytes.data() + offset);
}

/* Arrow does not tell where the blocks lie, so this reads the FlatBuffers table Footer itself. */
static int64_t find_end_of_blocks(const arrow::Buffer &footer)
{
    const int64_t DICTIONARIES_SLOT = 8, BATCHES_SLOT = 10, BLOCK_BYTES = 24;
    int64_t table = number_at<uint32_t>(footer, 0), end = std::ssize(MAGIC);
    int64_t slots = table - number_at<int32_t>(footer, table);

    for (int64_t slot : { DICTIONARIES_SLOT, BATCHES_SLOT }) {
        if (slot >= number_at<uint16_t>(footer, slots) ||
            !number_at<uint16_t>(footer, slots + slot))
            continue;
        int64_t field = table + number_at<uint16_t>(footer, slots + slot);
        int64_t list = field + number_at<uint32_t>(footer, field);

        for (int64_t i = 0; i < number_at<uint32_t>(footer, list); i++) {
            int64_t block = list + 4 + i * BLOCK_BYTES;
            int64_t head =
                end_of(number_at<int64_t>(footer, block), number_at<int32_t>(footer, block + 8));

            end = std::max(end, end_of(head, number_at<int64_t>(footer, block + 16)));
        }
    }
    return end;
}

class IpcFile : public Table
{
    File file;

    void check_extent() const
    {
        int64_t length_at = must(file->GetSize()) - std::ssize(MAGIC) - 4;
        int64_t length = number_at<int32_t>(*must(file->ReadAt(length_at, 4)), 0);
        int64_t end = find_end_of_blocks(*must(file->ReadAt(length_at - length, length)));

        check_one_file(file, length_at - length - end, MAGIC, { "ARROW1\0\0"sv });
    }

  public:
    explicit IpcFile(File source) : file(source)
    {
        schema = must(arrow::ipc::RecordBatchFileReader::Open(file, options_for({})))->schema();
        check_extent();
    }

    void read(Scan &scan) override
    {
        auto reader =
            must(arrow::ipc::RecordBatchFileReader::Open(file, options_for(scan.columns)));
        int64_t rows_before = 0;

        for (int i = 0; scan.takes(0, 1) && i < reader->num_record_batches(); i++)
            deliver(scan, rows_before, *must(reader->ReadRecordBatch(i)));
    }
};

/* The messages of one stream. It ends with its end marker, the file, or the next one's schema. */
class StreamMessages : public arrow::ipc::MessageReader
{
    File file;
    std::unique_ptr<Message> schema; /* until it is taken */
    std::unique_ptr<Message> &next_schema;

  public:
    /* Takes the schema, and leaves in its place that of the next stream if it comes upon one. */
    StreamMessages(File source, std::unique_ptr<Message> &pending)
        : file(source), schema(std::move(pending)), next_schema(pending)
    {
    }

    arrow::Result<std::unique_ptr<Message>> ReadNextMessage() override
    {
        if (schema)
            return std::move(schema);
        ARROW_ASSIGN_OR_RAISE(auto message, arrow::ipc::ReadMessage(file.get()));
        if (!message || message->type() != MessageType::SCHEMA)
            return message;
        next_schema = std::move(message);
        return nullptr;
    }
};

class IpcStreams : public Table
{
    File file;
    std::unique_ptr<Message> pending; /* the schema of the next stream, once it has been read */

    void read_schema()
    {
        int64_t offset = must(file->Tell());
        auto message = arrow::ipc::ReadMessage(file.get());

        if (message.ok() && *message && (*message)->type() == MessageType::SCHEMA)
            pending = std::move(*message);
        else if (offset == 0)
            throw std::runtime_error("it does not start with a schema");
        else
            throw std::runtime_error("what follows the end of a stream, at offset " +
                                     std::to_string(offset) + ", is not another stream");
    }

    /* Each stream has dictionaries of its own, and so a reader of its own. */
    auto open_stream(const std::vector<int> &columns)
    {
        return must(arrow::ipc::RecordBatchStreamReader::Open(
            std::make_unique<StreamMessages>(file, pending), options_for(columns)));
    }

    std::shared_ptr<arrow::Schema> pending_schema() const
    {
        arrow::ipc::DictionaryMemo dictionaries;

        return must(arrow::ipc::ReadSchema(*pending, &dictionaries));
    }

  public:
    explicit IpcStreams(File source) : file(source)
    {
        read_schema();
        schema = pending_schema();
    }

    void read(Scan &scan) override
    {
        int64_t rows_before = 0;

        for (int64_t number = 1; scan.takes(0, 1) && pending; number++) {
            if (!are_alike(pending_schema()->fields(), schema->fields()))
                throw std::runtime_error("its stream " + std::to_string(number) +
                                         " has other columns than its first; load them apart");
            auto batches = open_stream(scan.columns);

            while (auto rows = must(batches->Next()))
                deliver(scan, rows_before, *rows);
            if (!pending && must(file->Tell()) < must(file->GetSize()))
                read_schema();
        }
    }
};

std::unique_ptr<Table> open_ipc(File file)
{
    if (must(file->ReadAt(0, std::ssize(MAGIC)))->ToString() == MAGIC)
        return std::make_unique<IpcFile>(file);
    return std::make_unique<IpcStreams>(file);
}
