#include "formats/avro/columns.h"

#include <strings.h>

#include "base/limits.h"
#include "formats/arrow/shape.h"

/* Named types that each use the one before twice make a short schema stand for billions of parts.
 */
#define MOST_PARTS 100000
#define MOST_PATH_BYTES (16 * MiB)
#define MOST_DEPTH 100
#define MOST_BRANCHES 256

const struct avro_type *avro_row_type(const struct avro_type *schema, struct arena *arena)
{
    if (schema->kind == AVRO_RECORD)
        return schema;
    struct avro_type *row = ARENA_NEW(arena, struct avro_type);

    row->kind = AVRO_RECORD;
    row->is_empty = schema->is_empty;
    *LIST_PUSH(arena, &row->members) = (struct avro_member){ "value", schema };
    return row;
}

static struct arrow_field field_of(const char *name, const struct avro_type *type,
                                   struct arena *arena);

static struct arrow_field leaf(const char *name, const char *format)
{
    return (struct arrow_field){ name, format, .is_nullable = true };
}

static struct arrow_field refused(const char *reason, struct arena *arena)
{
    return leaf("", arena_printf(arena, ARROW_FORMAT_REFUSED "%s", reason));
}

/*
 * Avro tells branches apart by their types, and a later schema may list them in another order. So
 * a member is named for its type, and not for its place.
 */
static const char *name_of_branch(const struct avro_type *type, size_t index, struct arena *arena)
{
    const struct avro_type *branch = type->members.items[index].type;
    bool is_shared = false;

    for (size_t i = 0; i < type->members.count && !is_shared; i++)
        is_shared = i != index && strcasecmp(type->members.items[i].type->name, branch->name) == 0;
    const char *whole = is_shared && branch->full_name ? branch->full_name : branch->name;
    char *name = arena_copy(arena, whole, strlen(whole) + 1);

    for (char *at = name; (at = strpbrk(at, "-."));)
        *at = '_';
    return name;
}

/* Two branches that the specification forbids, or whose names differ only in case. */
static bool has_namesakes(const struct arrow_fields *members)
{
    for (size_t i = 0; i < members->count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcasecmp(members->items[i].name, members->items[j].name) == 0)
                return true;
    return false;
}

static struct arrow_field field_of_union(const struct avro_type *type, struct arena *arena)
{
    struct arrow_fields members = { 0 };

    for (size_t i = 0; i < type->members.count; i++) {
        if (i == type->null_branch)
            continue;
        const struct arrow_field member =
            field_of(name_of_branch(type, i, arena), type->members.items[i].type, arena);

        *LIST_PUSH(arena, &members) = member;
    }
    if (members.count < 2)
        return members.count ? members.items[0] : leaf("", "n");
    if (has_namesakes(&members))
        return refused("a union has two branches of the same name", arena);
    return arrow_struct_of(members);
}

static struct arrow_field field_of_record(const struct avro_type *type, struct arena *arena)
{
    struct arrow_fields members = { 0 };

    for (size_t i = 0; i < type->members.count; i++) {
        const struct avro_member *field = &type->members.items[i];
        const struct arrow_field member = field_of(field->name, field->type, arena);

        *LIST_PUSH(arena, &members) = member;
    }
    return arrow_struct_of(members);
}

static struct arrow_field field_of_duration(struct arena *arena)
{
    const struct arrow_field members[] = { leaf("months", "I"), leaf("days", "I"),
                                           leaf("milliseconds", "I") };

    return arrow_struct_of(
        (struct arrow_fields){ arena_copy(arena, members, sizeof members), COUNT(members) });
}

static struct arrow_field field_of(const char *name, const struct avro_type *type,
                                   struct arena *arena)
{
    struct arrow_field field = leaf(name, type->format);

    if (type->members.count > (type->kind == AVRO_UNION ? MOST_BRANCHES : MAX_COLUMNS))
        field =
            refused(arena_printf(
                        arena, "a record has more than %d fields, or a union more than %d branches",
                        MAX_COLUMNS, MOST_BRANCHES),
                    arena);
    else if (type->conversion == AVRO_DURATION)
        field = field_of_duration(arena);
    else if (type->kind == AVRO_RECORD)
        field = field_of_record(type, arena);
    else if (type->kind == AVRO_UNION)
        field = field_of_union(type, arena);
    else if (type->kind == AVRO_ARRAY)
        field = arrow_list_of(field_of("", type->members.items->type, arena), arena);
    else if (type->kind == AVRO_MAP)
        field = arrow_map_of(leaf("", "u"), field_of("", type->members.items->type, arena), arena);
    field.name = name;
    return field;
}

/* What the columns so far come to. */
struct tally {
    uint64_t parts, path_bytes;
};

/* Why the field cannot be written out. Else NULL, and it is added to the tally. */
static const char *admit(const struct avro_member *field, struct tally *tally, struct arena *arena)
{
    const struct avro_type *type = field->type;
    const struct tally sum = { tally->parts + type->parts,
                               tally->path_bytes + avro_path_bytes(field) };

    if (type->recursion)
        return arena_printf(arena, "the type \"%s\" is recursive, which no column can hold",
                            text_preview(text_of(type->recursion->full_name)).string);
    if (type->depth > MOST_DEPTH)
        return arena_printf(arena, "the type nests more than %d deep", MOST_DEPTH);
    if (sum.parts > MOST_PARTS || sum.path_bytes > MOST_PATH_BYTES)
        return arena_printf(arena,
                            "the type takes the schema past %d parts, or their names past %zu MiB",
                            MOST_PARTS, MOST_PATH_BYTES / MiB);
    *tally = sum;
    return NULL;
}

struct arrow_field avro_columns(const struct avro_type *row, struct arena *arena)
{
    struct arrow_fields columns = { ARENA_ARRAY(arena, struct arrow_field, row->members.count),
                                    row->members.count };
    struct tally tally = { 0 };

    for (size_t i = 0; i < columns.count; i++) {
        const struct avro_member *field = &row->members.items[i];
        const char *obstacle = admit(field, &tally, arena);

        columns.items[i] = obstacle ? refused(obstacle, arena) : field_of("", field->type, arena);
        columns.items[i].name = field->name;
    }
    return arrow_struct_of(columns);
}
