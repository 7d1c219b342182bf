#include "infer/naming.h"

#include "base/utf8.h"
#include "brokers/options.h"
#include "catalog/label.h"
#include "formats/heading.h"
#include "formats/json/options.h"
#include "infer/fit.h"
#include "targets/name_rules.h"

#define HASH_DIGITS 6
#define MOST_NOTED_NAMES 20

/* The hash keeps cut names apart, in whatever order and company a later file has them. */
static const char *cut(const char *name, size_t longest, struct arena *arena)
{
    size_t length = longest - HASH_DIGITS - 1;

    while (utf8_is_continuation(name[length]))
        length--;
    return arena_printf(arena, "%.*s_%.*s", (int)length, name, HASH_DIGITS,
                        label_hash(arena, name));
}

bool naming_is_reserved(const struct inference *inference, const char *name)
{
    return heading_is_reserved(name) || (json_explodes(&inference->files.request.properties) &&
                                         text_is(text_of(name), INDEX_FIELD));
}

static const char *suit_target(const struct inference *inference, const char *name,
                               struct arena *arena)
{
    const struct name_rules *rules = target_name_rules(inference->target);

    if (naming_is_reserved(inference, name))
        name = arena_printf(arena, "c%s", name);
    if (rules && keys_hold(rules->reserved, name))
        return arena_printf(arena, "%s_", name);
    return rules && strlen(name) > rules->longest ? cut(name, rules->longest, arena) : name;
}

const char *naming_column_of(const struct inference *inference, const char *field,
                             struct arena *arena)
{
    const char *key = heading_key(arena, text_of(field));
    const char *name = suit_target(inference, key, arena);

    /* A table that another program has made may have a name that lade would not give. */
    return name != key && inference->table && fit_find_column(inference, key) ? key : name;
}

void naming_list(struct inference *inference, const char *reason, const struct names *names)
{
    struct buffer note = { 0 };

    if (!names->count)
        return;
    buffer_add_string(&note, reason);
    for (size_t i = 0; i < MIN(names->count, MOST_NOTED_NAMES); i++)
        buffer_printf(&note, "%s\"%s\"", i ? ", " : " ", names->items[i]);
    if (names->count > MOST_NOTED_NAMES)
        buffer_printf(&note, " and %zu more", names->count - MOST_NOTED_NAMES);
    *LIST_PUSH(inference->planner->arena, &inference->notes) =
        buffer_finish(&note, inference->planner->arena).bytes;
}

void naming_note(struct inference *inference, const char *reason, const struct names *names)
{
    if (!inference->table)
        naming_list(inference, reason, names);
}

/* A field that is spelt as its column keeps the name. The others go by their bytes. */
static int compare_claims(const void *left, const void *right)
{
    const struct inferred_column *a = *(struct inferred_column *const *)left,
                                 *b = *(struct inferred_column *const *)right;
    int order = (strcmp(a->field, a->name) != 0) - (strcmp(b->field, b->name) != 0);

    order = order ? order : strcmp(a->field, b->field);
    return order ? order : (a > b) - (a < b);
}

static void part_namesakes(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    const size_t count = inference->columns.count;
    struct inferred_column **claims = ARENA_ARRAY(arena, struct inferred_column *, count);
    struct names names = { 0 };

    for (size_t i = 0; i < count; i++)
        claims[i] = &inference->columns.items[i];
    qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t i = 0; i < count; i++)
        *LIST_PUSH(arena, &names) = claims[i]->name;
    heading_make_unique(&names, arena);
    for (size_t i = 0; i < count; i++)
        if (names.items[i] != claims[i]->name)
            claims[i]->name = suit_target(inference, names.items[i], arena);
}

/* The user may name a key as the files do, or as the table will. */
static void rename_keys(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct inference_request *request =
        arena_copy(arena, inference->request, sizeof *inference->request);

    request->keys = (struct names){ 0 };
    for (size_t i = 0; i < inference->request->keys.count; i++) {
        const char *key = inference->request->keys.items[i];
        const char *name = naming_column_of(inference, key, arena);

        *LIST_PUSH(arena, &request->keys) =
            strcmp(name, heading_key(arena, text_of(key))) ? name : key;
    }
    inference->request = request;
}

void naming_settle(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct names renamed = { 0 };

    part_namesakes(inference);
    rename_keys(inference);
    for (size_t i = 0; i < inference->columns.count; i++) {
        const struct inferred_column *column = &inference->columns.items[i];

        if (!column->is_index &&
            strcmp(column->name, heading_key(arena, text_of(column->field))) != 0)
            *LIST_PUSH(arena, &renamed) = column->name;
    }
    naming_note(inference, "names that the table cannot take became", &renamed);
}

void naming_pin_keys(struct inference *inference)
{
    struct arena *arena = inference->planner->arena;
    struct buffer paths = { 0 }, path = { 0 };
    struct names made = { 0 };

    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        /* The position of a key may differ from row to row, so it is no part of the name. */
        if (!*column->name)
            column->name = "unnamed";
    }
    part_namesakes(inference);
    for (size_t i = 0; i < inference->columns.count; i++) {
        struct inferred_column *column = &inference->columns.items[i];

        path.length = 0;
        buffer_add_string(&path, "$.");
        buffer_add_json(&path, text_of(column->field));
        buffer_add_string(&paths, i ? ", " : "[");
        buffer_add_json(&paths, buffer_text(&path));
        if (strcmp(column->name, heading_key(arena, text_of(column->field))) != 0)
            *LIST_PUSH(arena, &made) = column->name;
        column->field = column->name;
    }
    buffer_add_char(&paths, ']');
    inference_settle(inference, "jsonpaths", buffer_finish(&paths, arena).bytes);
    naming_note(inference, "keys that are empty, doubled or reserved became", &made);
    buffer_free(&path);
}
