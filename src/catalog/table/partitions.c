#include "catalog/table/partitions.h"

#include "catalog/table/partitioning.h"
#include "catalog/table/series.h"

struct partition_set {
    struct partition_key key;
    struct extents extents; /* in rising order, and apart */
};

static bool refuse_name(const struct table_def *table, const char *name, struct location at,
                        struct lade_error *err)
{
    const struct partition_defs *partitions = &table->partitioning.partitions;
    struct suggestion suggestion = { .typed = name };

    for (size_t i = 0; i < partitions->count; i++)
        suggestion_offer(&suggestion, partitions->items[i].name);
    error_at(err, at, "table \"%s\" has no partition \"%s\"", table->name, name);
    err->code = ERROR_NOT_FOUND;
    return error_suggest(err, &suggestion);
}

static bool add_named(const struct planner *planner, struct partition_set *set, const char *name,
                      struct location at, struct lade_error *err)
{
    const struct partition_defs *partitions = &set->key.table->partitioning.partitions;
    size_t index = partitions_find(partitions, name);
    const struct partition_def *partition =
        index != NOT_FOUND ? &partitions->items[index]
                           : series_find_automatic(&set->key, name, planner->arena);

    return partition ? extents_add(planner, &set->key, partition, &set->extents, err)
                     : refuse_name(set->key.table, name, at, err);
}

/* Most tables end up with one range. */
static void join_neighbours(struct partition_set *set)
{
    struct extents *extents = &set->extents;
    size_t kept = 0;

    for (size_t i = 0; i < extents->count; i++) {
        const struct extent *next = &extents->items[i];
        struct extent *last = kept ? &extents->items[kept - 1] : NULL;

        if (!last || !last->upper || edges_compare(&set->key, last->upper, next->lower) < 0)
            extents->items[kept++] = *next;
        else if (edges_compare(&set->key, last->upper, next->upper) < 0)
            last->upper = next->upper;
    }
    extents->count = kept;
}

/* To Doris, a table without partitions is one partition of its own name. */
static bool check_unpartitioned(const struct table_def *table, const struct names *names,
                                struct location at, struct lade_error *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (!text_is(text_of(names->items[i]), table->name))
            return refuse_name(table, names->items[i], at, err);
    return true;
}

bool partition_set_make(const struct planner *planner, const struct table_def *table,
                        const struct ast_partitions *clause, struct location at,
                        const struct partition_set **out, struct lade_error *err)
{
    const struct partitioning *partitioning = &table->partitioning;
    const struct names *names = &clause->names;

    *out = NULL;
    if (clause->temporary) {
        error_set(err, ERROR_UNSUPPORTED, "temporary partitions are not supported");
        error_hint(err, "To replace rows at one stroke, use INSERT OVERWRITE.");
        return error_locate(err, at);
    }
    if (partitioning->kind == PARTITION_NONE)
        return check_unpartitioned(table, names, at, err);
    if (partitioning->automatic && !names->count)
        return true;

    struct partition_set *set = ARENA_NEW(planner->arena, struct partition_set);

    set->key = partition_key_of(table, planner->arena);
    for (size_t i = 0; i < names->count; i++)
        if (!add_named(planner, set, names->items[i], at, err))
            return false;
    for (size_t i = 0; !names->count && i < partitioning->partitions.count; i++)
        if (!extents_add(planner, &set->key, &partitioning->partitions.items[i], &set->extents,
                         err))
            return false;
    extents_sort(&set->key, &set->extents);
    join_neighbours(set);
    *out = set;
    return true;
}

void partition_set_test(const struct partition_set *set, const struct column *columns, size_t rows,
                        bool *inside)
{
    struct edge key[MAX_PARTITION_COLUMNS] = { 0 };

    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < set->key.count; i++)
            key[i].value = column_get(&columns[set->key.columns[i]], row);
        inside[row] = extents_find(&set->key, &set->extents, key) != NULL;
    }
}

struct writer {
    const struct partition_key *key;
    const char *qualifier;
    struct arena *arena;
};

typedef const struct ast_expr *node;

/* With up to two arguments. */
static node make(const struct writer *writer, struct ast_expr expr, node first, node second)
{
    if (first)
        *LIST_PUSH(writer->arena, &expr.args) = first;
    if (second)
        *LIST_PUSH(writer->arena, &expr.args) = second;
    for (size_t i = 0; i < expr.args.count; i++)
        expr.depth = MAX(expr.depth, expr.args.items[i]->depth + 1);
    return arena_copy(writer->arena, &expr, sizeof expr);
}

static node call(const struct writer *writer, const char *name, node first, node second)
{
    return make(writer, (struct ast_expr){ .kind = AST_CALL, .name = name }, first, second);
}

static node leaf(const struct writer *writer, enum ast_kind kind, struct text text)
{
    return make(writer, (struct ast_expr){ .kind = kind, .text = text }, NULL, NULL);
}

/* The key's column `i`, `comparison` the value. */
static node compare(const struct writer *writer, size_t i, const char *comparison,
                    const struct value *value)
{
    const struct column_def *def = key_column(writer->key, i);
    const struct ast_expr name = { .kind = AST_COLUMN,
                                   .table = writer->qualifier,
                                   .name = def->name };
    node constant = leaf(writer, AST_NULL, TEXT(""));
    struct buffer text = { 0 };

    if (value->valid) {
        value_print(&text, def->type, value);
        constant = make(writer, (struct ast_expr){ .kind = AST_CAST, .type = def->type },
                        leaf(writer, AST_STRING, buffer_finish(&text, writer->arena)), NULL);
    }
    return call(writer, comparison, make(writer, name, NULL, NULL), constant);
}

/* Whether the row's key, from column `i` on, is no less than the edges. It is never NULL. */
static node reaches(const struct writer *writer, const struct edge *edges, size_t i)
{
    if (i == writer->key->count || edges[i].is_greatest)
        return leaf(writer, AST_BOOLEAN, i == writer->key->count ? TEXT("1") : TEXT("0"));

    const struct value *value = &edges[i].value;
    node equal = compare(writer, i, "<=>", value);
    node greater = value->valid ? call(writer, "istrue", compare(writer, i, ">", value), NULL)
                                : call(writer, "not", equal, NULL);

    return call(writer, "or", greater, call(writer, "and", equal, reaches(writer, edges, i + 1)));
}

static node within(const struct writer *writer, const struct extent *extent)
{
    if (extent->upper)
        return call(writer, "and", reaches(writer, extent->lower, 0),
                    call(writer, "not", reaches(writer, extent->upper, 0), NULL));

    node all = compare(writer, 0, "<=>", &extent->lower[0].value);

    for (size_t i = 1; i < writer->key->count; i++)
        all = call(writer, "and", all, compare(writer, i, "<=>", &extent->lower[i].value));
    return all;
}

/* By halves, so that thousands of extents stay within the limit of nesting. */
static node within_any(const struct writer *writer, const struct extent *extents, size_t count)
{
    if (count < 2)
        return count ? within(writer, extents) : leaf(writer, AST_BOOLEAN, TEXT("0"));
    return call(writer, "or", within_any(writer, extents, count / 2),
                within_any(writer, extents + count / 2, count - count / 2));
}

const struct ast_expr *partition_set_condition(const struct partition_set *set,
                                               const char *qualifier, struct arena *arena)
{
    const struct writer writer = { &set->key, qualifier, arena };

    return within_any(&writer, set->extents.items, set->extents.count);
}
