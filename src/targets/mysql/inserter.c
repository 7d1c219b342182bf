#include "targets/mysql/inserter.h"

#include "base/memory.h"

size_t my_statement_bytes(const struct my_link *link)
{
    return MIN(link->server.longest_packet / 2, MiB);
}

static bool send_rows(struct my_inserter *inserter, struct lade_error *err)
{
    const struct text sql = buffer_text(&inserter->sql);

    inserter->sql.length = 0;
    return !sql.length || my_query_text(inserter->link, sql, NULL, &(struct my_result){ 0 }, err);
}

bool my_inserter_add(struct my_inserter *inserter, struct text values, struct lade_error *err)
{
    struct buffer *sql = &inserter->sql;

    if (sql->length + values.length > my_statement_bytes(inserter->link) &&
        !send_rows(inserter, err))
        return false;
    buffer_add_string(sql, sql->length ? "," : inserter->head);
    buffer_add_char(sql, '(');
    buffer_add(sql, values);
    buffer_add_char(sql, ')');
    return true;
}

bool my_inserter_finish(struct my_inserter *inserter, bool ok, struct lade_error *err)
{
    ok = ok && send_rows(inserter, err);
    buffer_free(&inserter->sql);
    return ok;
}
