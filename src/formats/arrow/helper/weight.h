/* What rows come to once their dictionaries and views are spelt out, as lade and its targets do. */
#ifndef LADE_ARROW_HELPER_WEIGHT_H
#define LADE_ARROW_HELPER_WEIGHT_H
#include <arrow/array/data.h>

/* Real numbers, since dictionaries of lists of dictionaries multiply past any integer. */
struct Weight {
    double text_bytes = 0;
    double items = 0; /* of lists and maps, where each member of a struct is one more */
};

Weight weigh_rows(const arrow::ArrayData &rows, int64_t start, int64_t length);

/* Where a row of a union has its value. */
struct UnionPick {
    size_t member;
    int64_t index;
};

UnionPick union_pick(const arrow::ArrayData &array, int64_t row);
#endif
