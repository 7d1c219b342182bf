/* Builds the tree from JSON, with simdjson. */
#include <algorithm>
#include <simdjson.h>

extern "C" {
#include "brokers/web/document.h"
}

using simdjson::dom::element;

static const char *copy(arena *memory, std::string_view view)
{
    return arena_text(memory, text{ view.data(), view.size() }).bytes;
}

static node *convert(arena *memory, std::string_view name, element value)
{
    auto *converted = static_cast<node *>(arena_zeroed(memory, sizeof(node)));
    node **link = &converted->first;
    auto append = [&](std::string_view key, element member) {
        *link = convert(memory, key, member);
        link = &(*link)->next;
    };

    converted->name = copy(memory, name);
    if (value.is_object()) {
        for (auto field : simdjson::dom::object(value))
            append(field.key, field.value);
    } else if (value.is_array()) {
        for (element member : simdjson::dom::array(value))
            append("", member);
    } else if (value.is_string()) {
        converted->text = copy(memory, std::string_view(value));
    } else if (!value.is_null()) {
        converted->text = copy(memory, simdjson::minify(value));
    }
    return converted;
}

const node *document_from_json(arena *memory, text json)
{
    simdjson::dom::parser parser;
    element root;
    auto may_start_node = [](char c) { return c == ',' || c == '[' || c == '{'; };

    if (std::count_if(json.bytes, json.bytes + json.length, may_start_node) > MAX_DOCUMENT_NODES)
        return nullptr;
    return parser.parse(json.bytes, json.length).get(root) ? nullptr : convert(memory, "", root);
}
