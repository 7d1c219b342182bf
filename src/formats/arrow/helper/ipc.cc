/* Arrow's own format: the file, which Feather also is, and the stream. */
#include <arrow/ipc/reader.h>

#include "formats/arrow/helper/table.h"

class IpcTable : public Table
{
    File file;
    bool has_footer;

    std::shared_ptr<arrow::RecordBatchReader> open(const std::vector<int> &columns)
    {
        auto options = arrow::ipc::IpcReadOptions::Defaults();

        options.included_fields = columns;
        options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
        if (!has_footer) {
            must(file->Seek(0));
            return must(arrow::ipc::RecordBatchStreamReader::Open(file, options));
        }
        auto reader = must(arrow::ipc::RecordBatchFileReader::Open(file, options));
        auto next = [reader,
                     i = 0]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
            return i < reader->num_record_batches() ? reader->ReadRecordBatch(i++) : nullptr;
        };

        return must(arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next),
                                                               reader->schema()));
    }

  public:
    explicit IpcTable(File source)
        : file(source), has_footer(must(source->ReadAt(0, 6))->ToString() == "ARROW1")
    {
        schema = open({})->schema();
    }

    void read(Scan &scan) override
    {
        auto batches = open(scan.columns);
        int64_t rows_before = 0;

        while (auto rows = scan.takes(0, 1) ? must(batches->Next()) : nullptr) {
            /* These are the file's own bytes, which no decoder has looked at. */
            must(rows->ValidateFull());
            scan.deliver(rows_before,
                         scan.columns.empty() ? *must(rows->SelectColumns({})) : *rows);
            rows_before += rows->num_rows();
        }
    }
};

std::unique_ptr<Table> open_ipc(File file)
{
    return std::make_unique<IpcTable>(file);
}
