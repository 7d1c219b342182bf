/* Arrow's fields and arrays as the items of protocol.h, and back. */
#ifndef LADE_ARROW_HELPER_ARRAYS_H
#define LADE_ARROW_HELPER_ARRAYS_H
#include <arrow/array/data.h>

#include "formats/arrow/helper/link.h"

/*
 * Nanoseconds wrap around outside the years 1677 to 2262, though INT96 and ORC can say more. So
 * such columns are read twice. A `twin` is null, or the same but with those in microseconds.
 */
void put_field(Outgoing &out, const arrow::Field &field, const arrow::DataType *twin);
void put_array(Outgoing &out, const arrow::ArrayData &array, const arrow::ArrayData *twin,
               int64_t start, int64_t length);

std::shared_ptr<arrow::Field> take_field(Incoming &in);
/* It shares the message's memory. */
std::shared_ptr<arrow::ArrayData> take_array(Incoming &in, std::shared_ptr<arrow::DataType> type);
#endif
