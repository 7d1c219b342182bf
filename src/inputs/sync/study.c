/* What a SYNC carries from where to where, and what its destination recalls of the last one. */
#include <strings.h>

#include "grammar/print.h"
#include "inputs/sync/renames.h"

/*
 * The lines of the columns are followed by this one, and then by "#name TYPE" for each that is
 * carried as another type than the source's. Without it, a DATETIME may have been an instant.
 */
#define SOURCE_TYPES "\n#source types"

const char *const sync_property_names[] = { "overlap", "keys", NULL };

const struct ast_expr *sync_column(const struct sync *sync, const char *table, const char *name)
{
    const struct ast_expr node = { AST_COLUMN, sync->statement->at, .table = table, .name = name };

    return arena_copy(sync->planner->arena, &node, sizeof node);
}

const struct ast_expr *sync_call(const struct sync *sync, const char *name,
                                 const struct ast_expr *a, const struct ast_expr *b)
{
    const struct ast_expr *args[] = { a, b };
    const struct ast_expr node = { AST_CALL, sync->statement->at, .name = name,
                                   .args = { arena_copy(sync->planner->arena, args, sizeof args),
                                             b ? 2 : 1 } };

    return arena_copy(sync->planner->arena, &node, sizeof node);
}

const struct ast_expr *sync_both(const struct sync *sync, const struct ast_expr *a,
                                 const struct ast_expr *b)
{
    return a && b ? sync_call(sync, "and", a, b) : a ? a : b;
}

const struct column_def *sync_origin(const struct sync *sync, size_t index)
{
    const struct ast_expr *value = sync->query.results.items[index].value;
    size_t found =
        value->kind == AST_COLUMN ? table_find_column(sync->source.def, value->name) : NOT_FOUND;

    return found == NOT_FOUND ? NULL : &sync->source.def->columns.items[found];
}

const char *sync_recall(const struct sync *sync, const char *name)
{
    const struct ledger_entry *entry = sync_state_find(&sync->state, name);

    return entry ? entry->version : NULL;
}

/* A SYNC gives all its positions one time, and always writes that of the source. */
bool sync_is_current(const struct sync *sync, const char *name)
{
    const struct ledger_entry *entry = sync_state_find(&sync->state, name);
    const struct ledger_entry *source = sync_state_find(&sync->state, sync->source_url);

    return entry && (!source || entry->loaded_at >= source->loaded_at);
}

static const char *start_of_line(struct arena *arena, const char *sign, const char *name)
{
    struct buffer line = { 0 };

    buffer_printf(&line, "\n%s", sign);
    print_name(&line, name);
    buffer_add_char(&line, ' ');
    return buffer_finish(&line, arena).bytes;
}

void sync_add_note(struct sync *sync, const char *sign, const char *name, const char *note)
{
    struct arena *arena = sync->planner->arena;

    *LIST_PUSH(arena, &sync->notes) =
        arena_printf(arena, "%s%s", start_of_line(arena, sign, name), note);
}

const char *sync_find_note(const struct sync *sync, const char *sign, const char *name)
{
    struct arena *arena = sync->planner->arena;
    const char *former = property_string(&sync->former_names, name);
    const char *start = start_of_line(arena, sign, former ? former : name);
    const char *lines = sync->earlier_columns;
    const size_t length = strlen(start);

    if (!lines)
        return NULL;
    const bool is_first = strncasecmp(lines, start + 1, length - 1) == 0;
    const char *line = is_first ? lines : strcasestr(lines, start);

    if (!line)
        return NULL;
    line += length - is_first;
    return arena_text(arena, (struct text){ line, strcspn(line, "\n") }).bytes;
}

const char *sync_earlier_type(const struct sync *sync, const char *column)
{
    return sync_find_note(sync, "", column);
}

/* A later one of the same name takes the place of the earlier. */
static void carry(struct sync *sync, const char *name, const struct ast_expr *value)
{
    struct ast_select *query = &sync->query;
    size_t at = 0;

    while (at < query->results.count && strcasecmp(query->results.items[at].alias, name) != 0)
        at++;
    if (at == query->results.count)
        LIST_PUSH(sync->planner->arena, &query->results);
    query->results.items[at] = (struct ast_result){ value, name, text_of(name) };
}

static const struct column_def *find_in_destination(const struct sync *sync, const char *name)
{
    const struct table_def *table = sync->destination.def;
    size_t index = table ? table_find_column(table, name) : NOT_FOUND;

    return index == NOT_FOUND ? NULL : &table->columns.items[index];
}

static bool is_carried_unasked(const struct sync *sync, const struct column_def *column)
{
    const struct column_def *copy = find_in_destination(sync, column->name);

    if (column->hidden || names_find(&sync->wishes.omitted_columns, column->name) != NOT_FOUND)
        return false;
    return copy ? !copy->generated : !(sync->wishes.omits_new_columns && sync->destination.def);
}

/* A destination that keeps instants as DATETIME, or bytes as STRING, goes on doing so. */
static const struct type *carried_into(struct arena *arena, const struct type *type,
                                       const struct type *kept)
{
    if (type_is_instant(type) && !type_is_instant(kept))
        return type_datetime(type->scale);
    if (type_is_binary(type) && !type_is_binary(kept))
        return type_of(TYPE_STRING);
    if (!type_is_nested(type) || type->kind != kept->kind ||
        type->members.count != kept->members.count)
        return type;

    struct type *nested = ARENA_NEW(arena, struct type);

    nested->kind = type->kind;
    for (size_t i = 0; i < type->members.count; i++) {
        struct field member = type->members.items[i];

        member.type = carried_into(arena, member.type, kept->members.items[i].type);
        *LIST_PUSH(arena, &nested->members) = member;
    }
    return nested;
}

/* Whether the last SYNC is known to have found neither instants nor bytes in that column. */
static bool was_plain(const struct sync *sync, const char *column)
{
    const char *was = sync_earlier_type(sync, column);
    const char *rest = was ? strstr(sync->earlier_columns, SOURCE_TYPES) : NULL;

    if (!rest || strstr(was, "TIMESTAMPTZ") || strstr(was, "VARBINARY"))
        return false;
    return !sync_find_note(sync, "#", column);
}

/* Only the source knows what became of the values that the destination has had. */
static bool refuse_new_meaning(const struct sync *sync, const struct field *field,
                               struct lade_error *err)
{
    error_set(err, ERROR_REFUSED,
              "column \"%s\" has changed from %s to %s in the source, and new rows of \"%s\" would "
              "not mean the same as its old ones",
              field->name, sync_earlier_type(sync, field->name),
              type_name(sync->planner->arena, field->type), sync->destination.def->name);
    return error_hint(err, AFRESH_HINT);
}

/* Gives the field the type that it is carried as, and notes the source's if that is another. */
static bool choose_type(struct sync *sync, struct field *field, struct lade_error *err)
{
    struct arena *arena = sync->planner->arena;
    const struct column_def *kept = find_in_destination(sync, field->name);
    const struct type *type = kept ? carried_into(arena, field->type, kept->type) : field->type;

    if (type_equal(type, field->type))
        return true;
    if (was_plain(sync, field->name))
        return !sync->statement->sync.by.name || refuse_new_meaning(sync, field, err);
    sync_add_note(sync, "#", field->name, type_name(arena, field->type));
    field->type = type;
    return true;
}

static bool describe_columns(struct sync *sync, struct lade_error *err)
{
    const struct ast_sync *written = &sync->statement->sync;
    const struct column_defs *all = &sync->source.def->columns;
    struct arena *arena = sync->planner->arena;
    const struct query_plan *plan;
    struct buffer lines = { 0 };

    sync->query = (struct ast_select){ sync->statement->at, .where = written->where };
    *LIST_PUSH(arena, &sync->query.from) =
        (struct ast_from){ written->source, .at = written->source.at, .read_as = sync->source.def };
    for (size_t i = 0; i < written->columns.count; i++)
        carry(sync, written->columns.items[i], sync_column(sync, NULL, written->columns.items[i]));
    for (size_t i = 0; !written->columns.count && i < all->count; i++)
        if (is_carried_unasked(sync, &all->items[i]))
            carry(sync, all->items[i].name, sync_column(sync, NULL, all->items[i].name));
    for (size_t i = 0; i < written->set.count; i++)
        carry(sync, written->set.items[i].name, written->set.items[i].value);
    if (!plan_select(sync->planner, &sync->query, &plan, err))
        return false;
    for (size_t i = 0; i < sync->query.results.count; i++) {
        struct field field = query_plan_columns(plan)->items[i];

        field.type = storable_type(arena, field.type);
        if (!choose_type(sync, &field, err)) {
            buffer_free(&lines);
            return false;
        }
        *LIST_PUSH(arena, &sync->carried) = field;
        buffer_printf(&lines, "%s%s", start_of_line(arena, "", field.name) + !i,
                      type_name(arena, field.type));
    }
    buffer_add_string(&lines, SOURCE_TYPES);
    sync->columns = buffer_finish(&lines, arena).bytes;
    return true;
}

bool sync_list_tables(struct target *target, struct arena *arena, struct names *tables,
                      struct names *views, struct lade_error *err)
{
    struct names all = { 0 }, derived = { 0 };

    *tables = *views = (struct names){ 0 };
    if (!target->methods->list_tables(target, arena, &all, err))
        return false;
    if (target->methods->list_views && !target->methods->list_views(target, arena, &derived, err))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        bool is_view = false;

        for (size_t k = 0; k < derived.count; k++)
            is_view |= strcmp(derived.items[k], all.items[i]) == 0;
        *LIST_PUSH(arena, is_view ? views : tables) = all.items[i];
    }
    return true;
}

/*
 * A whole database has each heir as a table of its own. Between two databases of one kind, a column
 * takes whatever its origin holds, so only a copy in another needs to know the values.
 */
static bool study_source(struct sync *sync, struct lade_error *err)
{
    const struct planner *planner = sync->planner;
    struct table_def *table = table_with_own_columns(sync->source.def, planner->arena);
    struct target *source;

    if (!catalog_target(planner->catalog, sync->source.database, &source, err))
        return false;
    sync->source.def = table;
    sync->source_kind = source->kind;
    sync->is_same_kind = strcmp(source->kind, sync->target->kind) == 0;
    table->without_heirs = sync->statement->sync.is_database;
    if (sync->is_same_kind && source->methods->widen_own_types && table->foreign)
        return source->methods->widen_own_types(source, table, planner->cancel, err);
    if (!source->methods->survey || !table->foreign)
        return true;
    sync->is_surveyed = !sync->is_same_kind;
    return source->methods->survey(source, table, sync->is_surveyed, planner->cancel, err);
}

bool sync_study(const struct planner *planner, const struct statement *statement, struct sync *out,
                struct lade_error *err)
{
    return sync_study_with(planner, statement, (struct sync_wishes){ 0 }, out, err);
}

bool sync_study_with(const struct planner *planner, const struct statement *statement,
                     struct sync_wishes wishes, struct sync *out, struct lade_error *err)
{
    *out = (struct sync){ planner, statement, .wishes = wishes };
    if (!planner_find_table(planner, &statement->sync.source, &out->source, err) ||
        !rights_check(planner->rights, PRIVILEGE_SELECT, out->source.database,
                      out->source.def->name, err) ||
        !planner_find_database(planner, &statement->name, &out->database, &out->target, err))
        return false;
    if (!planner_find_table(planner, &statement->name, &out->destination, err) &&
        err->code != ERROR_NOT_FOUND)
        return false;
    const struct table_def *destination = out->destination.def;

    if (destination && !strcmp(out->database, out->source.database) &&
        !strcmp(destination->name, out->source.def->name))
        return error_at(err, statement->name.at, "a table cannot be kept in step with itself");
    if (destination && destination->model == MODEL_AGGREGATE)
        return error_at(err, statement->name.at,
                        "an AGGREGATE table would count a row again each time that it is synced");
    out->source_url = arena_printf(planner->arena, SYNC_POSITIONS "%s.%s", out->source.database,
                                   out->source.def->name);
    if (destination &&
        !sync_state_read(out->target, destination->name, planner->arena, &out->state, err))
        return false;
    out->earlier_columns = sync_recall(out, out->source_url);
    renames_recall(out);
    if (!study_source(out, err) || !describe_columns(out, err))
        return false;
    renames_note_ids(out);
    return true;
}
