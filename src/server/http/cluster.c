/* What connectors ask of a cluster before they load. This one has a single node. */
#include "grammar/print.h"
#include "server/http/exchange.h"

void show_health(struct exchange *exchange)
{
    struct lade_error err;

    if (!session_check_home(exchange->session, &err)) {
        reply_error(exchange, &err);
        return;
    }
    reply_start_data(exchange);
    buffer_add_string(&exchange->reply, "{\"online_backend_num\":1,\"total_backend_num\":1}");
    reply_end_data(exchange);
}

/* The address by which the client came is the one that is known to work for it. */
static long split_host(struct exchange *exchange, struct text *name)
{
    const char *host = exchange_host(exchange), *colon = strrchr(host, ':');

    *name = text_of(host);
    if (!colon || strchr(colon, ']'))
        return exchange->server->settings->certificate ? 443 : 80;
    name->length = (size_t)(colon - host);
    return strtol(colon + 1, NULL, 10);
}

void show_backends(struct exchange *exchange)
{
    struct text name;
    long port = split_host(exchange, &name);

    reply_start_data(exchange);
    buffer_add_string(&exchange->reply, "{\"backends\":[{\"ip\":");
    buffer_add_json(&exchange->reply, name);
    buffer_printf(&exchange->reply, ",\"http_port\":%ld,\"is_alive\":true}]}", port);
    reply_end_data(exchange);
}

void show_nodes(struct exchange *exchange)
{
    const char *mysql = exchange->server->settings->mysql,
               *colon = mysql ? strrchr(mysql, ':') : NULL;
    struct text name;
    long port = split_host(exchange, &name);

    reply_start_data(exchange);
    buffer_add_string(
        &exchange->reply,
        "{\"columnNames\":[\"Host\",\"HttpPort\",\"QueryPort\",\"Alive\"],\"rows\":[[");
    buffer_add_json(&exchange->reply, name);
    buffer_printf(&exchange->reply, ",\"%ld\",\"%s\",\"true\"]]}", port,
                  colon   ? colon + 1
                  : mysql ? mysql
                          : "-1");
    reply_end_data(exchange);
}

static bool find_table(struct exchange *exchange, enum privilege privilege,
                       const struct table_def **out)
{
    struct lade_error err;

    if (!session_find_table(exchange->session,
                            &(struct ast_name){ exchange->database, .name = exchange->table },
                            privilege, &exchange->arena, out, &err)) {
        reply_error(exchange, &err);
        return false;
    }
    reply_start_data(exchange);
    return true;
}

/* By the names that Doris has for them inside. */
static const char *inner_name(const struct type *type, struct arena *arena)
{
    const char *name = type_name(arena, type);

    if (type->kind == TYPE_DECIMAL)
        return type->precision <= 9    ? "DECIMAL32"
               : type->precision <= 18 ? "DECIMAL64"
                                       : "DECIMAL128";
    return arena_printf(arena, "%.*s%s", (int)strcspn(name, "(<"), name,
                        type_is_temporal(type) && !type_is_instant(type) ? "V2"
                        : type->kind == TYPE_JSON                        ? "B"
                                                                         : "");
}

void show_schema(struct exchange *exchange)
{
    static const char *const models[] = { [MODEL_DUPLICATE] = "DUP_KEYS",
                                          [MODEL_UNIQUE] = "UNIQUE_KEYS",
                                          [MODEL_AGGREGATE] = "AGG_KEYS" };
    const struct table_def *table;
    const char *lead = "{";

    if (!find_table(exchange, 0, &table))
        return;
    buffer_printf(&exchange->reply, "{\"status\":200,\"keysType\":\"%s\",\"properties\":[",
                  models[table->model]);
    for (const struct column_def *column = table->columns.items;
         column < table->columns.items + table->columns.count; column++) {
        if (column->hidden)
            continue;
        reply_add_member(exchange, lead, "name", column->name);
        reply_add_member(exchange, ",", "type", inner_name(column->type, &exchange->arena));
        reply_add_member(exchange, ",", "comment", column->comment ? column->comment : "");
        reply_add_member(exchange, ",", "aggregation_type", merge_rule_name(column->merge));
        buffer_printf(&exchange->reply, ",\"precision\":%d,\"scale\":%d}", column->type->precision,
                      column->type->scale);
        lead = ",{";
    }
    buffer_add_string(&exchange->reply, "]}");
    reply_end_data(exchange);
}

/* Flink asks before each ALTER TABLE, which here is always done when it returns. */
void allow_schema_change(struct exchange *exchange)
{
    const struct table_def *table;

    if (find_table(exchange, PRIVILEGE_ALTER, &table)) {
        buffer_add_string(&exchange->reply, "true");
        reply_end_data(exchange);
    }
}
