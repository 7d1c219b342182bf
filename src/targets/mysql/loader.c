#include "targets/mysql/loader.h"

#include <mysqld_error.h>

#include "targets/mysql/bulk.h"
#include "targets/mysql/inserter.h"
#include "targets/mysql/refusal.h"

#define UPLOAD_BYTES (2 * MiB)
/* With the rows' records, which may be much longer than their values. */
#define MOST_HELD_BYTES (8 * MiB)

bool my_takes_uploads(struct my_link *link, bool *out, struct lade_error *err)
{
    struct arena arena = { 0 };
    struct my_result row;
    const bool ok = my_query(link, "SELECT @@local_infile", &arena, &row, err);

    *out = ok && my_cell_number(&row, 0, 0);
    arena_free(&arena);
    return ok;
}

/* Whichever file the server names, it gets the rows. */
static int start_upload(void **state, const char *name, void *rest)
{
    (void)name;
    *state = rest;
    return 0;
}

static int read_upload(void *state, char *bytes, unsigned capacity)
{
    struct text *rest = state;
    const size_t size = MIN(rest->length, capacity);

    memcpy(bytes, rest->bytes, size);
    *rest = text_slice(*rest, size, rest->length);
    return (int)size;
}

static void end_upload(void *state)
{
    (void)state;
}

/* Reading cannot fail. */
static int explain_upload(void *state, char *message, unsigned capacity)
{
    (void)state, (void)capacity;
    *message = '\0';
    return 0;
}

static bool upload(const struct my_loader *loader, struct text rows, struct my_result *out,
                   struct lade_error *err)
{
    struct my_link *link = loader->link;

    if (!my_connect(link, err))
        return false;
    mysql_set_local_infile_handler(link->session, start_upload, read_upload, end_upload,
                                   explain_upload, &rows);
    const bool ok = my_query(link, loader->statement, NULL, out, err);

    if (link->session)
        my_refuse_uploads(link->session);
    return ok && my_check_warnings(link, out->warnings, err);
}

/* The server would hang up on a longer statement. Refused here, the range is tried in halves. */
static bool insert(const struct my_loader *loader, struct text rows, struct my_result *out,
                   struct lade_error *err)
{
    const char *tail = loader->upsert ? loader->upsert : "";
    struct my_link *link = loader->link;
    struct buffer sql = { 0 };

    if (strlen(loader->statement) + rows.length + strlen(tail) + 1 >= link->server.longest_packet)
        return my_blame_row(link, ER_NET_PACKET_TOO_LARGE, "it is longer than a statement may be",
                            err);
    buffer_add_string(&sql, loader->statement);
    if (!loader->form->is_bulk)
        buffer_add(&sql, text_slice(rows, 0, rows.length - strlen(",")));
    buffer_add_string(&sql, tail);
    const bool ok = loader->form->is_bulk
                        ? my_bulk_insert(link, loader->form, buffer_string(&sql), rows, out, err) &&
                              my_check_warnings(link, out->warnings, err)
                        : my_change_rows(link, buffer_text(&sql), out, err);

    buffer_free(&sql);
    return ok;
}

static bool send_range(void *context, uint64_t first, uint64_t end, struct effect *effect,
                       struct lade_error *err)
{
    const struct my_loader *loader = context;
    const struct text rows = held_rows_range(&loader->held, first, end);
    struct my_result result = { 0 };
    const bool ok = (loader->form->is_upload ? upload : insert)(loader, rows, &result, err);

    /* An upsert counts a row twice if it has changed it, and not at all if it was equal. */
    *effect = (struct effect){ .expected = end - first,
                               .counted = loader->upsert ? end - first : result.affected };
    return ok;
}

static bool refuse_row(void *context, uint64_t number, const struct row_fault *fault,
                       struct lade_error *err)
{
    const struct my_loader *loader = context;
    const struct staged_row row = held_rows_origin(&loader->held, number);

    return my_reject(loader->form->request, &row, fault, loader->form->has_extras, err);
}

bool my_loader_flush(struct my_loader *loader, struct lade_error *err)
{
    struct my_bisection bisection = my_bisection_new(loader->link);

    bisection.base.apply = send_range;
    bisection.base.refuse = refuse_row;
    bisection.base.context = loader;
    if (!bisect_apply(&bisection.base, 0, held_rows_count(&loader->held), err))
        return false;
    held_rows_clear(&loader->held);
    return true;
}

bool my_loader_send(struct my_loader *loader, struct lade_error *err)
{
    const size_t enough = loader->form->is_upload ? UPLOAD_BYTES : my_statement_bytes(loader->link);

    if (loader->held.bytes.length < enough && held_rows_size(&loader->held) < MOST_HELD_BYTES)
        return true;
    return my_loader_flush(loader, err);
}
