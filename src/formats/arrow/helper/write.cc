/* Makes a Parquet file of the rows that lade sends, and sends its bytes back. */
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "formats/arrow/helper/arrays.h"
#include "formats/arrow/helper/sideline.h"

/* The threads take a column each, which pays only for so many rows at once. */
static const int64_t GATHERED_BYTES = 4 << 20;
/* Of Arrow's arrays. A row group waits in memory, encoded, until it is whole. */
static const int64_t GROUP_BYTES = 128 << 20;

/* A column with more values than fit the first gains little from a dictionary, and loses time. */
static const int64_t DICTIONARY_BYTES = 128 << 10, ALL_DICTIONARY_BYTES = 8 << 20;

class SentFile : public arrow::io::OutputStream
{
    int64_t position = 0;

  public:
    arrow::Status Close() override
    {
        return {};
    }
    bool closed() const override
    {
        return false;
    }
    arrow::Result<int64_t> Tell() const override
    {
        return position;
    }

    using OutputStream::Write;
    arrow::Status Write(const void *bytes, int64_t size) override
    {
        send(ARROW_BYTES, { static_cast<const char *>(bytes), static_cast<size_t>(size) });
        position += size;
        return {};
    }
};

static auto open_writer(const std::string &codec, const arrow::Schema &schema)
{
    parquet::WriterProperties::Builder pages;
    parquet::ArrowWriterProperties::Builder arrays;

    pages.compression(must(arrow::util::Codec::GetCompressionType(codec)));
    pages.enable_store_decimal_as_integer()->enable_page_checksum();
    pages.dictionary_pagesize_limit(
        std::min(DICTIONARY_BYTES, ALL_DICTIONARY_BYTES / schema.num_fields()));
    arrays.set_use_threads(true);
    return must(parquet::arrow::FileWriter::Open(schema, arrow::default_memory_pool(),
                                                 std::make_shared<SentFile>(), pages.build(),
                                                 arrays.build()));
}

void serve_writing(Incoming &create)
{
    std::string codec = create.bytes()->ToString();
    auto type = take_field(create)->type();
    auto schema = arrow::schema(type->fields());
    auto writer = open_writer(codec, *schema);
    arrow::RecordBatchVector gathered;
    int64_t gathered_bytes = 0, group_bytes = 0;
    Sideline writing;

    for (bool goes_on = true; goes_on;) {
        Incoming message = receive();

        if ((goes_on = message.kind == ARROW_ROWS)) {
            message.word();
            auto rows = take_array(message, type);

            gathered.push_back(arrow::RecordBatch::Make(schema, rows->length, rows->child_data));
            gathered_bytes += message.body->size();
        }
        if (gathered.empty() || (goes_on && gathered_bytes < GATHERED_BYTES))
            continue;
        bool starts_group = group_bytes >= GROUP_BYTES;

        writing.start(
            [&writer, starts_group, rows = must(arrow::ConcatenateRecordBatches(gathered))] {
                if (starts_group)
                    must(writer->NewBufferedRowGroup());
                must(writer->WriteRecordBatch(*rows));
            });
        group_bytes = (starts_group ? 0 : group_bytes) + std::exchange(gathered_bytes, 0);
        gathered.clear();
    }
    writing.wait();
    must(writer->Close());
    send(ARROW_END);
}
