#include "targets/mysql/binlog/binding.h"

#define MOST_BYTES (8 * MiB)

static bool is_integer(enum logged_type type)
{
    return type == LOGGED_TINY || type == LOGGED_SHORT || type == LOGGED_INT24 ||
           type == LOGGED_LONG || type == LOGGED_LONGLONG;
}

static bool has_type(const struct logged_column *logged, const struct logged_field *field)
{
    const struct my_type *own = &field->real->type;
    const enum logged_type type = logged->type;

    switch (own->family) {
    case MY_INTEGER:
        return is_integer(type) && logged->width == own->bytes &&
               logged->is_unsigned == own->is_unsigned;
    case MY_DECIMAL:
        return type == LOGGED_DECIMAL && logged->length == own->length &&
               logged->scale == MAX(own->scale, 0);
    case MY_FLOAT:
        return type == LOGGED_FLOAT;
    case MY_DOUBLE:
        return type == LOGGED_DOUBLE;
    case MY_BIT:
        return type == LOGGED_BIT && logged->length == own->length;
    case MY_YEAR:
        return type == LOGGED_YEAR;
    case MY_DATE:
        return type == LOGGED_DATE;
    case MY_DATETIME:
        return type == LOGGED_DATETIME && logged->scale == own->scale;
    case MY_TIMESTAMP:
        return type == LOGGED_TIMESTAMP && logged->scale == own->scale;
    case MY_TIME:
        return type == LOGGED_TIME && logged->scale == own->scale;
    case MY_CHAR:
        return type == LOGGED_CHAR;
    case MY_BINARY:
    case MY_OTHER:
        return type == LOGGED_CHAR && logged->length == field->binary_length;
    case MY_VARCHAR:
    case MY_VARBINARY:
        return type == LOGGED_VARCHAR || type == LOGGED_VARCHAR_COMPRESSED;
    case MY_TEXT:
    case MY_BLOB:
        return type == LOGGED_BLOB || type == LOGGED_BLOB_COMPRESSED;
    case MY_ENUM:
        return type == LOGGED_ENUM;
    case MY_SET:
        return type == LOGGED_SET;
    case MY_JSON:
        return field->real->is_json_text ? type == LOGGED_BLOB || type == LOGGED_BLOB_COMPRESSED
                                         : type == LOGGED_JSON;
    case MY_GEOMETRY: /* or a vector, which MariaDB logs as VARBINARY */
        return type == LOGGED_GEOMETRY || type == LOGGED_VECTOR || type == LOGGED_VARCHAR;
    }
    return false;
}

static bool has_charset(const struct followed *followed, const struct logged_column *logged,
                        const struct logged_field *field)
{
    if (!logged->collation)
        return !field->charset;
    const char *name = charsets_name_of(&followed->charsets, logged->collation);

    /* MySQL's catalog gives a binary ENUM or SET no character set. */
    if (name && logged->labels.count && !field->real->type.charset)
        return strcmp(name, "binary") == 0;
    return name && strcmp(name, field->charset ? field->charset->name : "binary") == 0;
}

/* Gives the reason if they do not fit. */
static const char *bind_columns(const struct followed *followed, struct binding *binding,
                                struct arena *arena)
{
    const struct logged_table *table = &followed->tables[binding->table];

    if (!binding->is_readable)
        return "the binary log has it with a type of column that lade cannot read";
    if (!binding->map.has_names)
        return "its rows were logged while binlog_row_metadata was not FULL";
    binding->places = ARENA_ARRAY(arena, size_t, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct logged_field *field = &table->fields[i];
        const char *name = field->real->name;

        binding->places[i] = table_map_find_column(&binding->map, name);
        if (binding->places[i] == NOT_FOUND)
            return arena_printf(arena, "the binary log has rows without column \"%s\"", name);
        struct logged_column *logged = &binding->map.columns[binding->places[i]];

        if (!has_type(logged, field) || !has_charset(followed, logged, field))
            return arena_printf(arena, "the binary log has column \"%s\" with another type", name);
        for (size_t j = 0; field->charset && j < logged->labels.count; j++)
            charset_convert(field->charset, logged->labels.items[j], arena,
                            &logged->labels.items[j]);
    }
    return NULL;
}

static bool is_table(const struct followed *followed, const struct table_map *map,
                     struct qualified_name name)
{
    return followed_is_name(followed, map->table, name.table) &&
           followed_is_name(followed, map->database, name.database);
}

static void bind_table(const struct followed *followed, struct binding *binding,
                       struct arena *arena)
{
    const struct cascades *all = &followed->cascades;
    struct table_map *map = &binding->map;

    for (size_t i = 0; i < followed->table_count; i++)
        if (is_table(followed, map,
                     (struct qualified_name){ followed->database, followed->tables[i].name }))
            binding->table = i;
    for (size_t i = 0; i < all->count; i++)
        if (is_table(followed, map, all->items[i].parent))
            LIST_PUSH(arena, &binding->cascades)->cascade = &all->items[i];
    if (binding->table == NOT_FOUND && !binding->cascades.count)
        return;
    binding->is_readable = table_map_parse(binding->bytes, followed->is_mariadb, arena, map);
    if (binding->table != NOT_FOUND)
        binding->misfit = bind_columns(followed, binding, arena);
    for (size_t i = 0; i < binding->cascades.count; i++) {
        struct bound_cascade *bound = &binding->cascades.items[i];
        const char *column = bound->cascade->column;

        bound->column =
            column && binding->is_readable ? table_map_find_column(map, column) : NOT_FOUND;
        bound->reason =
            arena_printf(arena, "%s \"%s\" cascades to it, which the server does not log",
                         column ? "an update of" : "a delete from", bound->cascade->parent.table);
    }
}

const struct binding *bindings_find(const struct bindings *self, uint64_t id)
{
    const struct binding *binding = self->buckets[id % COUNT(self->buckets)];

    while (binding && binding->id != id)
        binding = binding->next;
    return binding;
}

bool bindings_add(struct bindings *self, const struct followed *followed,
                  const struct event *table_map)
{
    const uint64_t id = event_table_id(table_map);
    const struct binding *known = bindings_find(self, id);

    if (known && text_equal(known->bytes, table_map->body))
        return true;
    struct binding **bucket = &self->buckets[id % COUNT(self->buckets)];
    struct binding *binding = ARENA_NEW(&self->arena, struct binding);

    *binding = (struct binding){ id, arena_text(&self->arena, table_map->body), .table = NOT_FOUND,
                                 .next = *bucket };
    if (!table_map_parse_name(binding->bytes, &binding->map))
        return false;
    bind_table(followed, binding, &self->arena);
    *bucket = binding;
    return true;
}

void bindings_trim(struct bindings *self)
{
    if (self->arena.size > MOST_BYTES)
        bindings_free(self);
}

void bindings_free(struct bindings *self)
{
    arena_free(&self->arena);
    *self = (struct bindings){ 0 };
}
