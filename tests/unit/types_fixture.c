#include "tests/unit/types_fixture.h"

struct arena scratch;

struct cast_context test_context(void)
{
    return (struct cast_context){ &scratch, zone_find(TEXT("+02:00")) };
}

static enum type_kind kind_named(struct text name)
{
    enum type_kind kind = TYPE_NULL;

    for (; kind < TYPE_STRUCT; kind++) {
        const char *bare = type_name(&scratch, type_of(kind));

        if (text_equal(name, (struct text){ bare, strcspn(bare, "(") }))
            break;
    }
    return kind;
}

static const struct type *take_type(const char **spelling)
{
    size_t length = strcspn(*spelling, " (");
    enum type_kind kind = kind_named((struct text){ *spelling, length });
    struct type *type = arena_copy(&scratch, type_of(kind), sizeof *type);

    if ((*spelling)[length] == '(') {
        char *rest;
        int size = (int)strtol(*spelling + length + 1, &rest, 10);

        type->precision = size;
        type->length = (size_t)size;
        type->scale = *rest == ',' ? (int)strtol(rest + 1, NULL, 10) : size;
    }
    *spelling += strcspn(*spelling, " ");
    *spelling += strspn(*spelling, " ");
    for (int i = 0; type_is_nested(type) && i < (kind == TYPE_ARRAY ? 1 : 2); i++) {
        struct field member = { i ? "b" : "a", take_type(spelling) };

        *LIST_PUSH(&scratch, &type->members) = member;
    }
    return type;
}

const struct type *type_named(const char *spelling)
{
    return take_type(&spelling);
}

struct text outcome(const struct type *type, const struct value *value, enum fault fault)
{
    static const char *const marks[] = { [FAULT_NONE] = "",
                                         [FAULT_ROUNDED] = " ~",
                                         [FAULT_SYNTAX] = " ?",
                                         [FAULT_RANGE] = " !",
                                         [FAULT_ZERO_DIVISOR] = " /" };
    struct buffer text = { 0 };

    value_print(&text, type, value);
    buffer_add_string(&text, marks[fault]);
    return buffer_finish(&text, &scratch);
}
