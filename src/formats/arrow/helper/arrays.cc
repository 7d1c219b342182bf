#include "formats/arrow/helper/arrays.h"

#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/c/helpers.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/int_util.h>

#include "formats/arrow/helper/weight.h"

using arrow::DataType, arrow::Type;
using TypePointer = std::shared_ptr<DataType>;

static const int32_t FEW_STRINGS_BYTES = 256 << 10;

/* A union's members need no names, and need not differ in them. */
static TypePointer struct_of_members(const DataType &type)
{
    arrow::FieldVector members;

    for (const auto &member : type.fields())
        members.push_back(arrow::field("member" + std::to_string(members.size()), member->type()));
    return arrow::struct_(members);
}

/* One step towards the kinds that the protocol carries; null for a type that is there. */
static TypePointer plainer(const DataType &type)
{
    switch (type.id()) {
    case Type::DICTIONARY:
        return static_cast<const arrow::DictionaryType &>(type).value_type();
    case Type::EXTENSION:
        return static_cast<const arrow::ExtensionType &>(type).storage_type();
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
    case Type::TIME32:
    case Type::TIME64:
        return arrow::utf8();
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
        return arrow::binary();
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
        return arrow::list(type.field(0));
    case Type::HALF_FLOAT:
        return arrow::float32();
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
        return struct_of_members(type);
    case Type::DATE64:
        return arrow::date32();
    default:
        break;
    }
    if (!arrow::is_decimal(type.id()))
        return nullptr;
    auto &decimal = static_cast<const arrow::DecimalType &>(type);

    if (decimal.precision() > 38 || decimal.scale() < 0 || decimal.scale() > decimal.precision())
        return arrow::utf8();
    return type.id() == Type::DECIMAL256 ? arrow::decimal128(decimal.precision(), decimal.scale())
                                         : nullptr;
}

static bool is_uuid(const DataType &type)
{
    return type.id() == Type::EXTENSION &&
           static_cast<const arrow::ExtensionType &>(type).extension_name() == "arrow.uuid";
}

static bool has_micros(const DataType &type, const DataType *twin)
{
    return type.id() == Type::TIMESTAMP && twin && !twin->Equals(type);
}

static std::string format_of(const DataType &type)
{
    Type::type id = type.id();
    ArrowSchema exported;

    if (is_uuid(type))
        return ARROW_FORMAT_UUID;
    if (arrow::is_interval(id) ||
        (arrow::is_nested(id) && id != Type::LIST && id != Type::MAP && id != Type::STRUCT))
        return ARROW_FORMAT_UNKNOWN + type.name();
    must(arrow::ExportType(type, &exported));
    std::string format = exported.format;

    ArrowSchemaRelease(&exported);
    return format;
}

void put_field(Outgoing &out, const arrow::Field &field, const DataType *twin)
{
    const DataType &type = *field.type();

    if (TypePointer next = plainer(type); next && !is_uuid(type) && !arrow::is_time(type.id()))
        return put_field(out, *field.WithType(next), twin);
    out.text(field.name());
    /* Those who write INT96 mean UTC. */
    out.text(has_micros(type, twin) ? "tsn:UTC" : format_of(type));
    out.word(field.nullable());
    out.word(type.num_fields());
    for (int i = 0; i < type.num_fields(); i++)
        put_field(out, *type.field(i),
                  twin && i < twin->num_fields() ? twin->field(i)->type().get() : nullptr);
}

/* A struct that has each row's value in the member that the union picks, and NULL in the others. */
static std::shared_ptr<arrow::ArrayData> spread_union(const arrow::ArrayData &array,
                                                      const TypePointer &type)
{
    auto spread = arrow::ArrayData::Make(type, array.length, { nullptr }, 0);

    for (size_t member = 0; member < array.child_data.size(); member++) {
        arrow::Int64Builder places;

        for (int64_t row = 0; row < array.length; row++) {
            UnionPick pick = union_pick(array, row);

            must(pick.member == member ? places.Append(pick.index) : places.AppendNull());
        }
        spread->child_data.push_back(
            must(arrow::compute::Take(array.child_data[member], must(places.Finish()))).array());
    }
    return spread;
}

static std::shared_ptr<arrow::ArrayData> convert(const arrow::ArrayData &array, int64_t start,
                                                 int64_t length, const TypePointer &type)
{
    auto slice = array.Slice(start, length);

    if (arrow::is_union(array.type->id()))
        return spread_union(*slice, type);
    if (array.type->id() != Type::EXTENSION)
        return must(arrow::compute::Cast(slice, type)).array();
    slice->type = type;
    return slice;
}

/* Of the buffer's items from `start` on, `bits` each, the bytes that hold `length` of them. */
static void put_range(Outgoing &out, const std::shared_ptr<arrow::Buffer> &buffer, int64_t start,
                      int64_t length, int64_t bits)
{
    if (!buffer || !length)
        return out.word(0);
    int64_t from = start * bits / 8, to = ((start + length) * bits + 7) / 8;

    out.bytes(must(arrow::SliceBufferSafe(buffer, from, to - from)));
}

static void put_head(Outgoing &out, const arrow::ArrayData &array, int64_t start, int64_t length)
{
    out.word(length);
    out.word((array.offset + start) % 8);
    put_range(out, array.MayHaveNulls() ? array.buffers[0] : nullptr, array.offset + start, length,
              1);
}

static bool has_few_strings(const arrow::ArrayData &array, int64_t length)
{
    const auto &strings = array.dictionary;

    if (!strings || !arrow::is_binary_like(strings->type->id()) || !strings->length ||
        strings->length > length || strings->MayHaveNulls() || array.type->bit_width() != 32)
        return false;
    const int32_t *offsets = strings->GetValues<int32_t>(1);

    /* All of them are sent, whichever the rows pick. */
    return offsets[strings->length] - offsets[0] <= FEW_STRINGS_BYTES;
}

static void put_picked_strings(Outgoing &out, const arrow::ArrayData &indexes)
{
    const arrow::ArrayData &strings = *indexes.dictionary;
    const int32_t *offsets = strings.GetValues<int32_t>(1);
    arrow::ArraySpan numbers(indexes);

    numbers.type = arrow::int32().get();
    must(arrow::internal::CheckIndexBounds(numbers, static_cast<uint64_t>(strings.length)));
    put_head(out, indexes, 0, indexes.length);
    put_range(out, strings.buffers[1], strings.offset, strings.length + 1, 32);
    put_range(out, strings.buffers[2], offsets[0], offsets[strings.length] - offsets[0], 8);
    out.word(0);
    put_range(out, indexes.buffers[1], indexes.offset, indexes.length, 32);
}

void put_array(Outgoing &out, const arrow::ArrayData &array, const arrow::ArrayData *twin,
               int64_t start, int64_t length)
{
    const DataType &type = *array.type;

    if (has_few_strings(array, length))
        return put_picked_strings(out, *array.Slice(start, length));
    if (TypePointer next = plainer(type); next && !is_uuid(type)) {
        auto plain_twin = twin ? convert(*twin, start, length, plainer(*twin->type)) : nullptr;

        return put_array(out, *convert(array, start, length, next), plain_twin.get(), 0, length);
    }
    bool has_offsets = arrow::is_binary_like(type.id()) || arrow::is_list_like(type.id());
    int64_t first = array.offset + start, from = first, count = length;
    int bits = is_uuid(type) ? 128 : type.bit_width();

    if (has_offsets && length) {
        from = array.GetValues<int32_t>(1)[start];
        count = array.GetValues<int32_t>(1)[start + length] - from;
    }
    put_head(out, array, start, length);
    put_range(out, has_offsets && length ? array.buffers[1] : nullptr, first, length + 1, 32);
    if (arrow::is_binary_like(type.id()))
        put_range(out, array.buffers[2], from, count, 8);
    else
        put_range(out, bits > 0 ? array.buffers[1] : nullptr, first, length, bits);
    if (twin && has_micros(type, twin->type.get()))
        put_range(out, twin->buffers[1], twin->offset + start, length, 64);
    else
        out.word(0);
    out.word(0);
    for (size_t i = 0; i < array.child_data.size(); i++)
        put_array(out, *array.child_data[i], twin ? twin->child_data[i].get() : nullptr,
                  count ? from : 0, count);
}

static TypePointer type_of(const std::string &format, const arrow::FieldVector &children)
{
    ArrowSchema leaf = {};

    if (format == "+s")
        return arrow::struct_(children);
    if (format == "+l")
        return arrow::list(children[0]);
    if (format == "+m")
        return must(arrow::MapType::Make(children[0]));
    leaf.format = format.c_str();
    leaf.release = [](ArrowSchema *schema) { schema->release = nullptr; };
    return must(arrow::ImportType(&leaf));
}

std::shared_ptr<arrow::Field> take_field(Incoming &in)
{
    std::string name = in.bytes()->ToString(), format = in.bytes()->ToString();
    bool is_nullable = in.word();
    arrow::FieldVector children(static_cast<size_t>(in.word()));

    for (auto &child : children)
        child = take_field(in);
    return arrow::field(name, type_of(format, children), is_nullable);
}

std::shared_ptr<arrow::ArrayData> take_array(Incoming &in, TypePointer type)
{
    int64_t length = in.word();

    in.word();
    auto validity = in.bytes(), offsets = in.bytes(), data = in.bytes();
    auto array = arrow::ArrayData::Make(type, length, { validity->size() ? validity : nullptr });

    in.bytes(), in.bytes();
    if (offsets->size())
        array->buffers.push_back(offsets);
    if (!arrow::is_nested(type->id()))
        array->buffers.push_back(data);
    for (const auto &child : type->fields())
        array->child_data.push_back(take_array(in, child->type()));
    return array;
}
