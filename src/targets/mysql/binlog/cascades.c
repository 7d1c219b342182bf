#include "targets/mysql/binlog/cascades.h"

#include <mysqld_error.h>

#include "targets/mysql/table_text.h"

enum action { NO_ACTION, ACTION_CASCADE, ACTION_SET };

struct foreign_key {
    struct qualified_name parent;
    struct names columns, parent_columns;
    enum action on_delete, on_update;
};

struct keyed_table {
    struct qualified_name name;
    struct foreign_key *items;
    size_t count;
};

struct walk {
    struct my_link *link;
    struct arena *arena;
    struct {
        struct keyed_table *items;
        size_t count;
    } tables; /* those that have been read */
    struct cascades *cascades;
    size_t child, first_of_child;
};

static bool is_same_table(struct qualified_name a, struct qualified_name b)
{
    return strcmp(a.database, b.database) == 0 && strcmp(a.table, b.table) == 0;
}

static struct names take_columns(struct sql_lexer *lexer, struct arena *arena)
{
    struct names columns = { 0 };

    sql_seek(lexer, "(");
    for (const char *name; (name = sql_take_name(lexer, arena)); sql_accept(lexer, ","))
        *LIST_PUSH(arena, &columns) = name;
    return columns;
}

static bool parse_key(const char *sql, const char *database, struct arena *arena,
                      struct foreign_key *out)
{
    struct sql_lexer lexer = { .rest = text_of(sql) };

    sql_advance(&lexer);
    out->columns = take_columns(&lexer, arena);
    if (!sql_seek(&lexer, "REFERENCES") || !sql_take_table(&lexer, database, arena, &out->parent))
        return false;
    out->parent_columns = take_columns(&lexer, arena);
    while (sql_seek(&lexer, "ON")) {
        enum action *action = sql_is_at(&lexer, "DELETE") ? &out->on_delete : &out->on_update;

        sql_advance(&lexer);
        *action = sql_is_at(&lexer, "CASCADE") ? ACTION_CASCADE
                  : sql_is_at(&lexer, "SET")   ? ACTION_SET
                                               : NO_ACTION;
    }
    return out->columns.count == out->parent_columns.count;
}

/* MariaDB's catalog hides the actions from a user who may only SELECT, but not the table's text. */
static bool read_keys(struct walk *self, struct keyed_table *table, struct lade_error *err)
{
    struct arena *arena = self->arena;
    const char *name = arena_printf(arena, "%s.%s", my_name(arena, table->name.database),
                                    my_name(arena, table->name.table));
    struct my_parts parts;

    if (!my_read_parts(self->link, name, arena, &parts, err))
        return my_is_denied(self->link) || self->link->code == ER_NO_SUCH_TABLE ||
               self->link->code == ER_BAD_DB_ERROR;
    for (const struct my_part *part = parts.items; part < parts.items + parts.count; part++)
        if (part->kind == PART_FOREIGN_KEY &&
            !parse_key(part->rest, table->name.database, arena, LIST_PUSH(arena, table)))
            return error_set(err, ERROR_UNSUPPORTED, "cannot understand %s of \"%s\"",
                             my_part_title(part, arena), table->name.table);
    return true;
}

static bool find_keys(struct walk *self, struct qualified_name name, struct keyed_table *out,
                      struct lade_error *err)
{
    for (size_t i = 0; i < self->tables.count; i++) {
        *out = self->tables.items[i];
        if (is_same_table(out->name, name))
            return true;
    }
    *out = (struct keyed_table){ .name = name };
    if (!read_keys(self, out, err))
        return false;
    *LIST_PUSH(self->arena, &self->tables) = *out;
    return true;
}

static void add_cascade(struct walk *self, struct qualified_name parent, const char *column)
{
    for (size_t i = self->first_of_child; i < self->cascades->count; i++) {
        const struct cascade *known = &self->cascades->items[i];

        if (is_same_table(known->parent, parent) && !known->column == !column &&
            (!column || strcmp(known->column, column) == 0))
            return;
    }
    *LIST_PUSH(self->arena, self->cascades) = (struct cascade){ parent, column, self->child };
}

/* Adds the changes of the key's parent that update a column of its own table. */
static void add_causes_of_update(struct walk *self, const struct foreign_key *key,
                                 const char *column)
{
    if (names_find(&key->columns, column) == NOT_FOUND)
        return;
    if (key->on_delete == ACTION_SET)
        add_cascade(self, key->parent, NULL);
    for (size_t i = 0; key->on_update != NO_ACTION && i < key->parent_columns.count; i++)
        add_cascade(self, key->parent, key->parent_columns.items[i]);
}

static void add_causes_of_delete(struct walk *self, const struct foreign_key *key)
{
    if (key->on_delete == ACTION_CASCADE)
        add_cascade(self, key->parent, NULL);
}

static bool add_child(struct walk *self, struct qualified_name child, struct lade_error *err)
{
    struct keyed_table keys;

    self->first_of_child = self->cascades->count;
    if (!find_keys(self, child, &keys, err))
        return false;
    for (size_t i = 0; i < keys.count; i++) {
        add_causes_of_delete(self, &keys.items[i]);
        for (size_t j = 0; j < keys.items[i].columns.count; j++)
            add_causes_of_update(self, &keys.items[i], keys.items[i].columns.items[j]);
    }
    /* The list grows meanwhile: each change may have causes of its own. */
    for (size_t next = self->first_of_child; next < self->cascades->count; next++) {
        const struct cascade change = self->cascades->items[next];

        if (!find_keys(self, change.parent, &keys, err))
            return false;
        for (size_t i = 0; i < keys.count; i++) {
            if (change.column)
                add_causes_of_update(self, &keys.items[i], change.column);
            else
                add_causes_of_delete(self, &keys.items[i]);
        }
    }
    return true;
}

bool cascades_list(struct my_database *database, const struct names *children, struct arena *arena,
                   struct cascades *out, struct lade_error *err)
{
    struct walk self = { &database->link, arena, .cascades = out };
    const char *schema = arena_string(arena, database->name);

    *out = (struct cascades){ 0 };
    for (; self.child < children->count; self.child++)
        if (!add_child(&self, (struct qualified_name){ schema, children->items[self.child] }, err))
            return false;
    return true;
}
