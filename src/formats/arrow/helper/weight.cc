#include "formats/arrow/helper/weight.h"

#include <arrow/extension_type.h>
#include <arrow/type_traits.h>

using arrow::ArrayData, arrow::Type;

struct Range {
    int64_t start, length;
};

static void add(Weight &sum, const ArrayData &array, Range range, bool are_items);

static const arrow::DataType &storage_of(const arrow::DataType &type)
{
    return type.id() == Type::EXTENSION
               ? *static_cast<const arrow::ExtensionType &>(type).storage_type()
               : type;
}

template <typename Offset> static Range range_within(const ArrayData &array, Range range)
{
    const Offset *offsets = array.GetValues<Offset>(1) + range.start;

    return { offsets[0], offsets[range.length] - offsets[0] };
}

/* What stands in the place of a NULL may be anything. */
static bool is_valid(const ArrayData &array, int64_t row)
{
    return !array.buffers[0] ||
           arrow::bit_util::GetBit(array.buffers[0]->data(), uint64_t(array.offset + row));
}

template <typename Index> static void add_picked(Weight &sum, const ArrayData &array, Range range)
{
    const ArrayData &entries = *array.dictionary;
    const Index *indexes = array.GetValues<Index>(1);
    /* Strings are by far the most common entries, so they get by without a call for each. */
    const int32_t *offsets =
        arrow::is_binary_like(entries.type->id()) ? entries.GetValues<int32_t>(1) : nullptr;
    int64_t text_bytes = 0;

    for (int64_t row = range.start; row < range.start + range.length; row++) {
        uint64_t index = indexes[row];

        if (!is_valid(array, row))
            continue;
        if (index >= uint64_t(entries.length))
            throw std::runtime_error("an index points outside its dictionary");
        if (offsets)
            text_bytes += offsets[index + 1] - offsets[index];
        else
            add(sum, entries, { int64_t(index), 1 }, false);
    }
    sum.text_bytes += double(text_bytes);
}

static void add_dictionary(Weight &sum, const ArrayData &array, Range range, int index_bytes)
{
    if (index_bytes == 1)
        add_picked<uint8_t>(sum, array, range);
    else if (index_bytes == 2)
        add_picked<uint16_t>(sum, array, range);
    else if (index_bytes == 4)
        add_picked<uint32_t>(sum, array, range);
    else
        add_picked<uint64_t>(sum, array, range);
}

static void add_views(Weight &sum, const ArrayData &array, Range range)
{
    const auto *views = array.GetValues<arrow::BinaryViewType::c_type>(1);

    for (int64_t row = range.start; row < range.start + range.length; row++)
        if (is_valid(array, row))
            sum.text_bytes += views[row].size();
}

UnionPick union_pick(const ArrayData &array, int64_t row)
{
    const auto &type = static_cast<const arrow::UnionType &>(storage_of(*array.type));
    int8_t code = array.GetValues<int8_t>(1)[row];
    int member = code < 0 ? -1 : type.child_ids()[size_t(code)];
    int64_t index =
        type.id() == Type::DENSE_UNION ? array.GetValues<int32_t>(2)[row] : array.offset + row;

    if (member < 0 || index < 0 || index >= array.child_data[size_t(member)]->length)
        throw std::runtime_error("a union points outside its members");
    return { size_t(member), index };
}

static void add_union(Weight &sum, const ArrayData &array, Range range)
{
    for (int64_t row = range.start; row < range.start + range.length; row++) {
        UnionPick pick = union_pick(array, row);

        add(sum, *array.child_data[pick.member], { pick.index, 1 }, false);
    }
}

static void add(Weight &sum, const ArrayData &array, Range range, bool are_items)
{
    const arrow::DataType &type = storage_of(*array.type);

    if (range.length == 0)
        return;
    if (are_items)
        sum.items += double(range.length);
    switch (type.id()) {
    case Type::STRING:
    case Type::BINARY:
        sum.text_bytes += double(range_within<int32_t>(array, range).length);
        break;
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
        sum.text_bytes += double(range_within<int64_t>(array, range).length);
        break;
    case Type::FIXED_SIZE_BINARY:
        sum.text_bytes += double(range.length) * type.byte_width();
        break;
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW:
        add_views(sum, array, range);
        break;
    case Type::DICTIONARY:
        add_dictionary(sum, array, range, type.byte_width());
        break;
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
        add_union(sum, array, range);
        break;
    case Type::LIST:
    case Type::MAP:
        add(sum, *array.child_data[0], range_within<int32_t>(array, range), true);
        break;
    case Type::LARGE_LIST:
        add(sum, *array.child_data[0], range_within<int64_t>(array, range), true);
        break;
    case Type::FIXED_SIZE_LIST: {
        int64_t size = static_cast<const arrow::FixedSizeListType &>(type).list_size();

        add(sum, *array.child_data[0], { (array.offset + range.start) * size, range.length * size },
            true);
        break;
    }
    case Type::STRUCT:
        for (const auto &member : array.child_data)
            add(sum, *member, { array.offset + range.start, range.length }, are_items);
        break;
    default:
        break;
    }
}

Weight weigh_rows(const ArrayData &rows, int64_t start, int64_t length)
{
    Weight sum;

    add(sum, rows, { start, length }, false);
    return sum;
}
