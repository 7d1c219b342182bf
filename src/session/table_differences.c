/* How a table differs from a CREATE TABLE of its name. */
#include <strings.h>

#include "catalog/table/drift.h"
#include "grammar/parser.h"
#include "grammar/print.h"
#include "session/definitions.h"

struct comparison {
    struct arena *arena;
    const struct target *target;
    const struct table_def *stored, *wanted;
    struct names *differences;
};

static void note(const struct comparison *self, const char *difference)
{
    *LIST_PUSH(self->arena, self->differences) = difference;
}

static void compare_text(const struct comparison *self, const char *what, const char *stored,
                         const char *wanted)
{
    if (strcmp(stored, wanted) != 0)
        note(self, arena_printf(self->arena, "%s: %s -> %s", what, *stored ? stored : "none",
                                *wanted ? wanted : "none"));
}

/* What follows its name in a definition. */
static const char *describe_column(const struct comparison *self, struct column_def column)
{
    struct buffer sql = { 0 };

    /* Of another program's table, lade knows no more than this for certain. */
    if (self->stored->foreign) {
        column_describe_type(&column, &sql);
        return buffer_finish(&sql, self->arena).bytes;
    }
    if (column.default_kind == DEFAULT_NULL)
        column.default_kind = DEFAULT_NONE;
    column.name = "c";
    print_column(&sql, &column);
    return buffer_finish(&sql, self->arena).bytes + strlen("`c` ");
}

/* A time without digits has all six in PostgreSQL and SQLite, and none in lade. */
static bool are_bare_times(const struct type *stored, const struct type *wanted)
{
    if (stored->kind != wanted->kind)
        return false;
    if (stored->kind == TYPE_ARRAY)
        return are_bare_times(type_of_item(stored, 0), type_of_item(wanted, 0));
    return (stored->kind == TYPE_DATETIME || stored->kind == TYPE_TIMESTAMPTZ) && !wanted->scale;
}

/* Whether the file says what another program has declared, though lade reads a wider type. */
static bool is_declared_as(const struct column_def *stored, const struct type *wanted,
                           struct arena *arena)
{
    static const char *const synonyms[][2] = { { "character varying", "VARCHAR" },
                                               { "character", "CHAR" },
                                               { "numeric", "DECIMAL" } };
    const char *declared = stored->declared;
    const char *close = strchr(declared, ')');
    struct lade_error is_no_type_of_lade;
    const struct type *type;

    if (!close && are_bare_times(stored->type, wanted))
        return true;
    if (close && text_starts_with(text_of(close), TEXT(") CHARACTER SET ")))
        declared = arena_printf(arena, "%.*s", (int)(close + 1 - declared), declared);
    for (size_t i = 0; i < COUNT(synonyms); i++) {
        const size_t length = strlen(synonyms[i][0]);

        if (strncasecmp(declared, synonyms[i][0], length) == 0)
            declared = arena_printf(arena, "%s%s", synonyms[i][1], declared + length);
    }
    return parse_type(arena, text_of(declared), &type, &is_no_type_of_lade) &&
           type_equal(type, wanted);
}

static bool has_type(const struct comparison *self, const struct column_def *stored,
                     const struct type *wanted)
{
    if (type_equal(stored->type, wanted))
        return true;
    if (!stored->declared)
        return false;
    if (drift_type_matches(self->target, stored, wanted))
        return true;
    return self->stored->foreign && is_declared_as(stored, wanted, self->arena);
}

static void compare_column(const struct comparison *self, struct column_def stored,
                           const struct column_def *wanted)
{
    if (has_type(self, &stored, wanted->type))
        column_take_type(&stored, wanted);
    compare_text(self, arena_printf(self->arena, "column \"%s\"", wanted->name),
                 describe_column(self, stored), describe_column(self, *wanted));
}

static void compare_columns(const struct comparison *self)
{
    const struct column_defs *stored = &self->stored->columns, *wanted = &self->wanted->columns;
    bool is_in_order = true;

    for (size_t i = 0, last = 0; i < wanted->count; i++) {
        const struct column_def *column = &wanted->items[i];
        const size_t index = table_find_column(self->stored, column->name);

        if (column->hidden)
            continue;
        if (index == NOT_FOUND) {
            note(self, arena_printf(self->arena, "column \"%s\" is %s", column->name,
                                    self->stored->foreign ? "missing from another program's table"
                                                          : "new"));
            continue;
        }
        compare_column(self, stored->items[index], column);
        is_in_order &= index >= last;
        last = index;
    }
    for (size_t i = 0; i < stored->count; i++)
        if (!stored->items[i].hidden &&
            table_find_column(self->wanted, stored->items[i].name) == NOT_FOUND)
            note(self,
                 arena_printf(self->arena, "column \"%s\" is left out", stored->items[i].name));
    if (!is_in_order)
        note(self, "the columns are in another order");
}

static const char *describe_names(const char *kind, const struct names *names, struct arena *arena)
{
    struct buffer out = { 0 };

    buffer_add_string(&out, kind);
    print_names(&out, names);
    return buffer_finish(&out, arena).bytes;
}

static void compare_names(const struct comparison *self, const char *what, const char *stored,
                          const char *wanted)
{
    if (strcasecmp(stored, wanted) != 0)
        compare_text(self, what, stored, wanted);
}

/* The key of a DUPLICATE table decides nothing, and may never have been written. */
static const char *describe_key(const struct table_def *table, struct arena *arena)
{
    if (table->model == MODEL_DUPLICATE)
        return "";
    return describe_names(table->model == MODEL_UNIQUE ? "UNIQUE KEY " : "AGGREGATE KEY ",
                          &table->keys, arena);
}

static const char *describe_partitioning(const struct partitioning *scheme, struct arena *arena)
{
    if (scheme->kind == PARTITION_NONE)
        return "";
    const char *kind = arena_printf(arena, "%s%s %s%s", scheme->automatic ? "AUTO " : "",
                                    scheme->kind == PARTITION_LIST ? "LIST" : "RANGE",
                                    scheme->truncated_to ? scheme->truncated_to : "",
                                    scheme->truncated_to ? " " : "");

    return describe_names(kind, &scheme->columns, arena);
}

static const char *describe_partition(const struct partition_defs *all, const char *name,
                                      struct arena *arena)
{
    struct buffer out = { 0 };

    for (size_t i = 0; i < all->count && !out.length; i++)
        if (all->items[i].name && strcasecmp(all->items[i].name, name) == 0)
            print_partition_values(&out, &all->items[i]);
    return buffer_finish(&out, arena).bytes;
}

/* Partitions that were added since are no difference: tables grow that way. */
static void compare_partitions(const struct comparison *self)
{
    const struct partitioning *stored = &self->stored->partitioning;
    const struct partitioning *wanted = &self->wanted->partitioning;

    compare_names(self, "partitioning", describe_partitioning(stored, self->arena),
                  describe_partitioning(wanted, self->arena));
    for (size_t i = 0; i < wanted->partitions.count; i++) {
        const char *name = wanted->partitions.items[i].name;

        if (name)
            compare_text(self, arena_printf(self->arena, "partition \"%s\"", name),
                         describe_partition(&stored->partitions, name, self->arena),
                         describe_partition(&wanted->partitions, name, self->arena));
    }
}

static const char *describe_comment(const struct table_def *table, struct arena *arena)
{
    if (!table->comment || table_was_inferred(table) || table_was_copied(table))
        return "";
    return arena_printf(arena, "\"%s\"", table->comment);
}

static void compare_clauses(const struct comparison *self)
{
    const struct properties stored = templates_of_stored(&self->stored->properties, self->arena);
    const struct properties wanted = templates_of_stored(&self->wanted->properties, self->arena);

    compare_partitions(self);
    compare_text(self, "comment", describe_comment(self->stored, self->arena),
                 describe_comment(self->wanted, self->arena));
    templates_compare(&stored, &wanted, self->arena, self->differences);
}

bool command_compare_table(const struct command *command, bool *exists, struct names *differences,
                           struct lade_error *err)
{
    const struct planner *planner = command->planner;
    const struct ast_name *name = &command->statement->name;
    struct table_def *wanted;
    struct table_ref table;
    struct target *target;

    if (!planner_find_database(planner, name, &table.database, &target, err))
        return false;
    *exists = planner_find_table(planner, name, &table, err);
    if (!*exists)
        return err->code == ERROR_NOT_FOUND;
    /* The columns of CREATE TABLE AS are known only once its files have been read. */
    if (command->statement->select)
        return true;
    if (!command_define_table(command, &wanted, err))
        return false;

    const struct comparison self = { planner->arena, target, table.def, wanted, differences };

    compare_columns(&self);
    compare_names(&self, "key", describe_key(table.def, self.arena),
                  describe_key(wanted, self.arena));
    if (!table.def->foreign)
        compare_clauses(&self);
    return true;
}

bool command_find_new_columns(const struct command *command, struct table_ref *table,
                              struct ast_alterations *out, struct lade_error *err)
{
    struct table_def *wanted;
    size_t present = 0;

    *out = (struct ast_alterations){ 0 };
    if (!planner_find_table(command->planner, &command->statement->name, table, err) ||
        !command_define_table(command, &wanted, err))
        return false;
    for (size_t i = 0; i < wanted->columns.count; i++)
        present += !wanted->columns.items[i].hidden &&
                   table_find_column(table->def, wanted->columns.items[i].name) != NOT_FOUND;

    for (size_t i = 0; i < wanted->columns.count; i++) {
        struct column_def column = wanted->columns.items[i];

        if (column.hidden)
            continue;
        if (table_find_column(table->def, column.name) != NOT_FOUND) {
            present--;
            continue;
        }
        /* Only a column among the keys of a DUPLICATE table has to become one. */
        if (table->def->model == MODEL_DUPLICATE)
            column.is_key = present && table->def->keys.count > i - out->count;

        struct ast_alteration *step = LIST_PUSH(command->planner->arena, out);

        *step = (struct ast_alteration){ ALTER_ADD_COLUMN, column.at, .column = column };
        /* A load without a list of columns goes by their order, so each gets its place. */
        step->first = present && i == 0;
        step->after = present && i > 0 ? wanted->columns.items[i - 1].name : NULL;
    }
    return true;
}
