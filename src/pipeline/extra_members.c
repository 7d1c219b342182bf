#include "pipeline/extra_members.h"

#include "base/warnings.h"
#include "types/json/json.h"

bool type_holds_struct(const struct type *type)
{
    if (type->kind == TYPE_STRUCT)
        return true;
    return type_is_nested(type) && type_holds_struct(type_of_item(type, type->kind == TYPE_MAP));
}

static const struct field *find_member(const struct type *type, struct text key)
{
    for (size_t i = 0; i < type->members.count; i++)
        if (text_is(key, type->members.items[i].name))
            return &type->members.items[i];
    return NULL;
}

void extra_members_find(struct arena *arena, struct text json, const struct type *type,
                        const char *path, struct names *out)
{
    if (json_kind_of(json) != (type->kind == TYPE_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return;
    const struct json_members parts = json_split(arena, json);

    for (size_t i = 0; i < parts.count && out->count <= MOST_DISTINCT_WARNINGS; i++) {
        const struct json_member *part = &parts.items[i];

        if (type->kind != TYPE_STRUCT) {
            extra_members_find(arena, part->json, type_of_item(type, type->kind == TYPE_MAP), path,
                               out);
            continue;
        }
        const struct field *member = find_member(type, part->key);

        if (member && !type_holds_struct(member->type))
            continue;
        const char *name = arena_printf(arena, "%s.%s", path, text_preview(part->key).string);

        if (member)
            extra_members_find(arena, part->json, member->type, name, out);
        else if (names_find(out, name) == NOT_FOUND)
            *LIST_PUSH(arena, out) = name;
    }
}
