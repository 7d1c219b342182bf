/* Serves the rows of a file whose bytes lade fetches. */
#include <arrow/buffer_builder.h>
#include <arrow/util/byte_size.h>
#include <cstring>

#include "formats/arrow/helper/batch_pool.h"
#include "formats/arrow/helper/weight.h"

/* Decoded at once, to keep the threads busy; and sent at once, to stay in the cache. */
static const int64_t DECODED_BYTES = 4 << 20, MOST_DECODED_ROWS = 65536, SENT_BYTES = 1 << 20;
/* The most that the rows of a message may come to in lade, where an item of a list takes so much.
 */
static const double SPELT_OUT_BYTES = 4 << 20, ITEM_BYTES = 48;
/* lade holds the bytes of a request all at once. */
static const int64_t REQUESTED_BYTES = 32 << 20;

class FetchedFile : public arrow::io::RandomAccessFile
{
    int64_t size, position = 0;

    static std::shared_ptr<arrow::Buffer> fetch(int64_t offset, int64_t length)
    {
        std::lock_guard turn(link_turn);
        Outgoing request;

        request.word(offset);
        request.word(length);
        request.send(ARROW_FETCH);
        return receive().body;
    }

    static std::shared_ptr<arrow::Buffer> fetch_in_parts(int64_t offset, int64_t length)
    {
        arrow::BufferBuilder whole;

        must(whole.Reserve(length));
        for (int64_t done = 0; done < length; done += REQUESTED_BYTES) {
            auto part = fetch(offset + done, std::min(REQUESTED_BYTES, length - done));

            must(whole.Append(part->data(), part->size()));
        }
        return must(whole.Finish());
    }

  public:
    explicit FetchedFile(int64_t file_size) : size(file_size)
    {
    }

    arrow::Status Close() override
    {
        return {};
    }
    bool closed() const override
    {
        return false;
    }
    arrow::Result<int64_t> GetSize() override
    {
        return size;
    }
    arrow::Result<int64_t> Tell() const override
    {
        return position;
    }
    arrow::Status Seek(int64_t offset) override
    {
        return position = offset, arrow::Status();
    }

    using RandomAccessFile::ReadAt;
    arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t length) override
    {
        if (offset < 0 || length < 0 || offset > size)
            return arrow::Status::IOError("it points outside itself");
        length = std::min(length, size - offset);
        return length <= REQUESTED_BYTES ? fetch(offset, length) : fetch_in_parts(offset, length);
    }

    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t length) override
    {
        ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position, length));
        position += bytes->size();
        return bytes;
    }

    arrow::Result<int64_t> Read(int64_t length, void *out) override
    {
        ARROW_ASSIGN_OR_RAISE(auto bytes, Read(length));
        std::memcpy(out, bytes->data(), static_cast<size_t>(bytes->size()));
        return bytes->size();
    }
};

static const arrow::DataType &dense(const arrow::DataType &type)
{
    auto *dictionary = dynamic_cast<const arrow::DictionaryType *>(&type);

    return dictionary ? *dictionary->value_type() : type;
}

bool are_alike(const arrow::FieldVector &some, const arrow::FieldVector &others)
{
    return std::ranges::equal(some, others, [](auto &a, auto &b) {
        return a->name() == b->name() && dense(*a->type()).Equals(dense(*b->type()));
    });
}

static int64_t bytes_per_row(int64_t bytes, int64_t rows)
{
    return std::max<int64_t>(bytes / std::max<int64_t>(rows, 1), 1);
}

int64_t rows_at_once(int64_t bytes, int64_t rows)
{
    return std::clamp<int64_t>(DECODED_BYTES / bytes_per_row(bytes, rows), 1, MOST_DECODED_ROWS);
}

bool Scan::takes(int64_t group, int64_t groups) const
{
    return group * shares / groups == share;
}

int64_t Scan::allowance(int64_t rows) const
{
    /* A buffer that grows is doubled, and an item takes up to 16 bytes and its levels. */
    return BatchPool::BATCH_BYTES + (rows == 1 ? 2 * (most_row_bytes + 24 * most_row_items) : 0);
}

/* How many of so many rows to send. Their size in the file says little of their size in lade. */
static int64_t count_fitting(const Scan &scan, int64_t rows_before, const arrow::ArrayData &all,
                             int64_t start, int64_t count)
{
    for (;; count /= 2) {
        Weight weight = weigh_rows(all, start, count);

        if (weight.text_bytes + ITEM_BYTES * weight.items <= SPELT_OUT_BYTES)
            return count;
        if (count > 1)
            continue;
        if (weight.text_bytes > double(scan.most_row_bytes))
            throw RowRefused{ ARROW_LONG_ROW, rows_before + start + 1 };
        if (weight.items > double(scan.most_row_items))
            throw RowRefused{ ARROW_MANY_ITEMS, rows_before + start + 1 };
        return 1;
    }
}

static void send_rows(const Scan &scan, int64_t rows_before, const arrow::ArrayData &all,
                      const arrow::ArrayData *twin, int64_t row_bytes)
{
    for (int64_t start = 0, count; start < all.length; start += count) {
        Outgoing out;

        count = std::clamp<int64_t>(SENT_BYTES / row_bytes, 1,
                                    std::min(scan.most_rows, all.length - start));
        count = count_fitting(scan, rows_before, all, start, count);
        out.word(rows_before + start);
        put_array(out, all, twin, start, count);
        /* Dictionaries swell on the way. */
        row_bytes = bytes_per_row(out.send(ARROW_ROWS), count);
    }
}

void Scan::deliver(int64_t rows_before, const arrow::RecordBatch &rows,
                   const arrow::ArrayDataVector &twins)
{
    auto type = arrow::struct_(rows.schema()->fields());
    const arrow::ArrayData all(type, rows.num_rows(), { nullptr }, rows.column_data());
    const arrow::ArrayData twin(type, rows.num_rows(), { nullptr }, twins);
    int64_t bytes = arrow::util::TotalBufferSize(rows);

    if (!are_alike(type->fields(), fields))
        throw std::runtime_error("its rows do not have the types of its schema");
    appetite = std::min(rows_at_once(bytes, all.length), appetite * 8);
    sending.start([=, this, has_twins = !twins.empty()] {
        send_rows(*this, rows_before, all, has_twins ? &twin : nullptr,
                  bytes_per_row(bytes, all.length));
    });
}

void serve_reading(Incoming &open)
{
    std::string format = open.bytes()->ToString();
    File file = std::make_shared<FetchedFile>(open.word());
    auto table = (format == "parquet" ? open_parquet : format == "orc" ? open_orc : open_ipc)(file);
    auto twin = table->twin_schema ? arrow::struct_(table->twin_schema->fields()) : nullptr;
    Outgoing schema;

    put_field(schema, arrow::Field("", arrow::struct_(table->schema->fields())), twin.get());
    schema.send(ARROW_SCHEMA);

    Incoming request = receive();

    if (request.kind == ARROW_SCAN) {
        Scan scan = {
            request.word(), request.word(), request.word(), request.word(), request.word(), {}, {}
        };

        scan.columns.resize(static_cast<size_t>(request.word()));
        for (int &column : scan.columns) {
            column = static_cast<int>(request.word());
            scan.fields.push_back(table->schema->field(column));
        }
        table->read(scan);
        scan.sending.wait();
    }
    table.reset();
    send(ARROW_END);
}
