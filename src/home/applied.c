#include "home/applied.h"

#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "home/state.h"

bool home_list_applied(struct home *home, struct arena *arena, struct applied_list *out,
                       struct lade_error *err)
{
    struct names cells = { 0 };

    *out = (struct applied_list){ 0 };
    if (!state_query(home, SQL("SELECT kind, name, file, peers FROM applied ORDER BY 1, 2"), arena,
                     &cells, err))
        return false;
    for (size_t i = 0; i < cells.count; i += 4)
        *LIST_PUSH(arena, out) = (struct applied){ cells.items[i], cells.items[i + 1],
                                                   cells.items[i + 2], cells.items[i + 3] };
    return true;
}

bool home_put_applied(struct home *home, const struct applied_list *all, struct lade_error *err)
{
    bool ok = state_begin(home, err) && state_run(home, SQL("DELETE FROM applied"), err);

    for (size_t i = 0; ok && i < all->count; i++) {
        const struct applied *one = &all->items[i];

        ok = state_run(home,
                       SQL("INSERT INTO applied VALUES (?, ?, ?, ?)", one->kind, one->name,
                           one->file, one->peers),
                       err);
    }
    return state_end(home, ok, err);
}

bool home_digest_definitions(struct home *home, struct arena *arena, const char **out,
                             struct lade_error *err)
{
    static const char *const queries[] = {
        "SELECT * FROM databases ORDER BY 1",
        "SELECT * FROM resources ORDER BY 1, 2",
        "SELECT * FROM functions ORDER BY 1, 2, 3",
        "SELECT * FROM settings WHERE name NOT GLOB 'subscription:*' ORDER BY 1",
        "SELECT * FROM users ORDER BY 1",
        "SELECT * FROM applied ORDER BY 1, 2",
        "SELECT jobs.id, name, every, cron, jobs.zone, ends_at, properties, comment, sql, folder,"
        " database, variables, parameters FROM jobs JOIN scripts ON scripts.id = script ORDER BY 1",
        "SELECT job, parent FROM job_parents ORDER BY 1, 2",
        "SELECT job, source, target, start_after FROM streaming_jobs ORDER BY 1",
    };
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct arena scratch = { 0 };
    struct buffer all = { 0 }, digits = { 0 };
    bool ok = true;

    for (size_t i = 0; ok && i < COUNT(queries); i++) {
        struct names cells = { 0 };

        ok = state_query(home, SQL(queries[i]), &scratch, &cells, err);
        for (size_t cell = 0; cell < cells.count; cell++)
            buffer_add_json(&all, text_of(cells.items[cell] ? cells.items[cell] : ""));
        buffer_add_char(&all, '\n');
    }
    buffer_add_hex(&digits, SHA256((const unsigned char *)all.bytes, all.length, digest),
                   sizeof digest);
    *out = buffer_finish(&digits, arena).bytes;
    buffer_free(&all);
    arena_free(&scratch);
    return ok;
}
