/* The types of the columns of a copy. */
#include <mysqld_error.h>
#include <stdio.h>

#include "targets/mysql/types.h"

#define MOST_MYSQL_SCALE 30
#define LONGEST_CARRIED_VARCHAR 1024

static void declare(const char *declared, const struct my_server *server, struct arena *arena,
                    struct column_def *copy)
{
    struct my_column column = { copy->name, declared, my_parse_type(declared, arena), .extra = "" };

    column.is_json_text = server->is_mariadb && column.type.family == MY_JSON;
    my_describe_type(arena_copy(arena, &column, sizeof column), arena, copy);
}

static void use_own_type(const struct type *type, struct column_def *copy)
{
    copy->type = type;
    copy->declared = NULL;
    copy->storable = NULL;
    copy->native = NULL;
    copy->as_stored = false;
}

static bool has_collation(struct my_database *database, const struct my_type *type, bool *out,
                          struct arena *arena, struct lade_error *err)
{
    const char *probe =
        arena_printf(arena, "DO CONVERT('' USING %s) COLLATE %s", my_name(arena, type->charset),
                     my_name(arena, type->collation));

    *out = names_find(&database->collations, type->collation) != NOT_FOUND;
    if (*out)
        return true;
    *out = my_run(&database->link, probe, err);
    if (*out) {
        const char *name = arena_string(&database->arena, type->collation);

        *LIST_PUSH(&database->arena, &database->collations) = name;
    }
    return *out || database->link.code == ER_UNKNOWN_COLLATION ||
           database->link.code == ER_UNKNOWN_CHARACTER_SET;
}

/* A collation that is only like the source's could make two of its keys equal. */
static bool check_collation(struct my_database *database, const struct column_origin *origin,
                            struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    const struct my_server *server = &database->link.server;
    const struct my_type type = my_parse_type(copy->declared, arena);
    bool is_known = true;

    if (type.collation && !has_collation(database, &type, &is_known, arena, err))
        return false;
    if (is_known && !(type.collation && strcmp(type.collation, my_collation(server)) == 0)) {
        declare(copy->declared, server, arena, copy);
        return true;
    }
    const char *end =
        strstr(strrchr(copy->declared, ')') ? strrchr(copy->declared, ')') : copy->declared,
               " CHARACTER SET ");

    /* Text of a narrower character set may take more bytes now. */
    declare(type.family == MY_TEXT
                ? "longtext"
                : arena_printf(arena, "%.*s", (int)(end - copy->declared), copy->declared),
            server, arena, copy);
    const char *warning =
        arena_printf(arena, "this server lacks the collation %s, so its columns get %s",
                     type.collation, my_collation(server));

    if (!is_known && names_find(origin->warnings, warning) == NOT_FOUND)
        *LIST_PUSH(arena, origin->warnings) = warning;
    return true;
}

static bool choose_own_kind(struct my_database *database, const struct column_origin *origin,
                            struct arena *arena, struct column_def *copy, struct lade_error *err)
{
    const struct my_server *server = &database->link.server;
    const struct my_column *real = copy->native->details;
    const enum my_family family = real->type.family;

    /* A zero date reads as NULL, but goes into a column of its own type as it is. */
    copy->not_null |= my_is_date(&real->type) && real->not_null;
    /* The catalog shows a member's character past U+FFFF as a question mark. */
    if ((family == MY_ENUM || family == MY_SET) && strchr(copy->declared, '?'))
        use_own_type(copy->type, copy);
    else if (!server->is_mariadb && real->is_json_text)
        use_own_type(copy->type, copy);
    else if (!server->is_mariadb && family == MY_DECIMAL && real->type.scale > MOST_MYSQL_SCALE)
        use_own_type(type_of(TYPE_STRING), copy);
    else if (!server->is_mariadb && family == MY_OTHER)
        declare("varchar(45)", server, arena, copy); /* for a UUID or an address */
    else
        return check_collation(database, origin, arena, copy, err);
    return true;
}

/* Lengths that the source enforces keep keys and indexes short. SQLite enforces none. */
static void choose_length(const struct my_server *server, const struct column_origin *origin,
                          struct arena *arena, struct column_def *copy)
{
    const char *declared = origin->column->declared;
    size_t length = 0;

    if (!declared || strcmp(origin->kind, "PostgreSQL") != 0 || copy->type->kind != TYPE_STRING ||
        !type_is_string(origin->column->type))
        return;
    if (strcmp(declared, "uuid") == 0)
        length = strlen("123e4567-e89b-12d3-a456-426614174000");
    else if (sscanf(declared, "character varying(%zu)", &length) != 1)
        sscanf(declared, "character(%zu)", &length);
    if (length && length <= LONGEST_CARRIED_VARCHAR)
        declare(arena_printf(arena, "varchar(%zu)", length), server, arena, copy);
}

bool my_choose_type(struct target *target, const struct column_origin *origin, struct arena *arena,
                    struct column_def *copy, struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    const struct my_server *server = &database->link.server;

    if (copy->declared && copy->native)
        return choose_own_kind(database, origin, arena, copy, err);
    if (!server->is_mariadb && copy->type->kind == TYPE_DECIMAL &&
        copy->type->scale > MOST_MYSQL_SCALE)
        use_own_type(type_of(TYPE_STRING), copy);
    else
        choose_length(server, origin, arena, copy);
    return true;
}

static void add_empty_member(struct column_def *column, struct arena *arena)
{
    const char *end = strrchr(column->declared, ')');

    column->declared =
        arena_printf(arena, "%.*s,''%s", (int)(end - column->declared), column->declared, end);
}

/*
 * Outside strict mode, a value that an ENUM lacks is stored as ''. A copy of the same type would
 * refuse that, so it gets one more member.
 */
bool my_widen_own_types(struct target *target, struct table_def *table, const struct cancel *cancel,
                        struct lade_error *err)
{
    struct my_database *database = (struct my_database *)target;
    struct my_link link = { database->link.address, .standing = cancel };
    struct arena scratch = { 0 }, *arena = &scratch;
    struct names tests = { 0 };
    struct my_result found;
    struct {
        struct column_def **items;
        size_t count;
    } enums = { 0 };

    for (size_t i = 0; i < table->columns.count; i++) {
        struct column_def *column = &table->columns.items[i];
        const struct my_column *real = column->native->details;

        if (real->type.family != MY_ENUM || my_is_member(real->declared, TEXT("")))
            continue;
        const char *test = arena_printf(arena, "MAX(%s = 0)", my_name(arena, column->name));

        *LIST_PUSH(arena, &tests) = test;
        *LIST_PUSH(arena, &enums) = column;
    }
    const char *sql = arena_printf(arena, "SELECT %s FROM %s", sql_join(&tests, ", ", arena),
                                   my_name(arena, table->name));
    const bool ok = !enums.count || my_query(&link, sql, arena, &found, err);

    for (size_t i = 0; ok && i < enums.count; i++)
        if (my_cell_number(&found, 0, i))
            add_empty_member(enums.items[i], &database->arena);
    my_close(&link);
    arena_free(arena);
    return ok;
}
