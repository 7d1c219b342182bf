/* A file of one of the formats, as the helper reads it. */
#ifndef LADE_ARROW_HELPER_TABLE_H
#define LADE_ARROW_HELPER_TABLE_H
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "formats/arrow/helper/arrays.h"
#include "formats/arrow/helper/sideline.h"

/* How many rows to decode at once, if so many of them take so many bytes. */
int64_t rows_at_once(int64_t bytes, int64_t rows);

/* Whether they have the same names and types, be it in dictionaries or not. */
bool are_alike(const arrow::FieldVector &some, const arrow::FieldVector &others);

/* One pass over some columns, which are in rising order. */
struct Scan {
    int64_t most_rows;
    int64_t most_row_bytes, most_row_items;
    int64_t share, shares;
    std::vector<int> columns;
    arrow::FieldVector fields; /* of those, as lade was told */

    /* Whether this share has that one of the file's row groups, stripes or batches. */
    bool takes(int64_t group, int64_t groups) const;
    /* The memory that decoding so many rows at once may take. */
    int64_t allowance(int64_t rows) const;
    /* How many rows to decode next, going by those that were delivered last. */
    int64_t appetite = 64;
    /* `twins` is empty, or has a twin or null for each column. */
    void deliver(int64_t rows_before, const arrow::RecordBatch &rows,
                 const arrow::ArrayDataVector &twins = {});
    Sideline sending = {};
};

struct Table {
    std::shared_ptr<arrow::Schema> schema, twin_schema;

    virtual ~Table() = default;
    virtual void read(Scan &scan) = 0;
};

using File = std::shared_ptr<arrow::io::RandomAccessFile>;

std::unique_ptr<Table> open_parquet(File file);
std::unique_ptr<Table> open_orc(File file);
std::unique_ptr<Table> open_ipc(File file);
#endif
