#include "targets/mysql/binlog/followed.h"

#include <wctype.h>

#include "base/utf8.h"

static const struct {
    const char *name;
    size_t length;
} plugins[] = {
    [NO_PLUGIN] = { "", 0 },
    [PLUGIN_UUID] = { "uuid", 16 },
    [PLUGIN_INET4] = { "inet4", 4 },
    [PLUGIN_INET6] = { "inet6", 16 },
};

enum plugin_type plugin_type_of(const struct my_column *column)
{
    for (enum plugin_type type = PLUGIN_UUID; type <= PLUGIN_INET6; type++)
        if (strcmp(column->declared, plugins[type].name) == 0)
            return type;
    return NO_PLUGIN;
}

/* How a scan would get it. Each integer is passed on in eight bytes. */
static struct my_field field_of(const struct my_column *column, struct arena *arena)
{
    struct my_field field = { MYSQL_TYPE_LONGLONG, column->type,
                              my_lade_type(&column->type, arena) };

    if (my_is_bytes(&column->type) || column->type.family == MY_GEOMETRY)
        field.own.family = MY_BLOB;
    else if (column->type.family == MY_OTHER)
        field.own.family = MY_TEXT;
    return field;
}

static bool load_field(struct followed *self, struct my_link *link, struct logged_field *field,
                       struct lade_error *err)
{
    const struct my_type *type = &field->real->type;

    field->plugin = plugin_type_of(field->real);
    field->binary_length = type->family == MY_BINARY ? type->length : plugins[field->plugin].length;
    if (!my_is_text(type) && type->family != MY_ENUM && type->family != MY_SET &&
        !field->real->is_json_text)
        return true;
    return charsets_load(&self->charsets, link, type->charset ? type->charset : "utf8mb4",
                         &self->arena, &field->charset, err);
}

static bool load_table(struct followed *self, struct my_database *database,
                       struct logged_table *table, struct lade_error *err)
{
    const struct scan_request *scan = &table->request->scan;
    struct arena *arena = &self->arena;
    struct my_columns real;

    table->fields = ARENA_ARRAY(arena, struct logged_field, scan->column_count);
    table->shape =
        (struct my_shape){ &table->columns, ARENA_ARRAY(arena, struct my_field, scan->column_count),
                           scan->column_count, scan };
    if (!my_list_columns(database, table->name, arena, &real, err))
        return false;
    for (size_t i = 0; i < scan->column_count; i++) {
        const struct column_def *column = &scan->table->columns.items[scan->columns[i]];
        struct logged_field *field = &table->fields[i];

        /* The next plan will do without it. */
        if (!my_find_column(&real, scan->table, column->name, &field->real, err)) {
            err->code = ERROR_ABORTED;
            return false;
        }
        if (!load_field(self, &database->link, field, err))
            return false;
        field->is_key = names_find(&table->request->traits->keys, column->name) != NOT_FOUND;
        table->shape.fields[i] = field_of(field->real, arena);
        *LIST_PUSH(arena, &table->columns) = (struct field){ column->name, column->type };
    }
    return true;
}

static locale_t new_folding(void)
{
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    return unicode ? unicode : newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
}

bool followed_load(struct my_database *database, const struct log_request *request,
                   struct followed *self, struct lade_error *err)
{
    struct arena *arena = &self->arena;
    struct names names = { 0 };

    self->address = arena_string(arena, database->link.address);
    self->database = arena_string(arena, database->name);
    self->is_mariadb = database->link.server.is_mariadb;
    if (database->link.server.folds_table_names)
        self->folding = new_folding();
    self->tables = ARENA_ARRAY(arena, struct logged_table, request->table_count);
    self->table_count = request->table_count;
    for (size_t i = 0; i < self->table_count; i++) {
        struct logged_table *table = &self->tables[i];

        table->request = &request->tables[i];
        table->name = table->request->scan.table->name;
        *LIST_PUSH(arena, &names) = table->name;
        if (!load_table(self, database, table, err))
            return false;
    }
    return charsets_list(&self->charsets, &database->link, arena, err) &&
           cascades_list(database, &names, arena, &self->cascades, err);
}

void followed_free(struct followed *self)
{
    if (self->folding)
        freelocale(self->folding);
    arena_free(&self->arena);
}

static wint_t take_folded(struct text *text, locale_t folding)
{
    uint32_t code;
    const size_t length = utf8_decode(*text, &code);

    *text = text_slice(*text, MAX(length, 1), text->length);
    return length ? towlower_l(code, folding) : WEOF;
}

bool followed_is_name(const struct followed *self, struct text name, const char *known)
{
    struct text other = text_of(known);

    if (!self->folding)
        return text_equal(name, other);
    while (name.length && other.length)
        if (take_folded(&name, self->folding) != take_folded(&other, self->folding))
            return false;
    return !name.length && !other.length;
}
