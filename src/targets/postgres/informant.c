#include "targets/postgres/informant.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

/* How long the server may be silent before it is asked why. */
#define INQUIRY_MICROS (MICROS_PER_SECOND / 2)

/* The next inquiry starts afresh. */
static void give_up(struct informant *self)
{
    informant_close(self);
    self->heard_at = clock_steady();
    self->blocker[0] = '\0';
}

static bool ask(struct informant *self)
{
    static const char sql[] =
        "SELECT concat('PostgreSQL session ', pid, ' (', concat_ws(', ', 'user ' || usename,"
        " nullif(application_name, ''), state), ')') FROM pg_stat_activity"
        " WHERE pid = ANY (pg_blocking_pids($1)) ORDER BY xact_start LIMIT 1";
    char process[24];

    snprintf(process, sizeof process, "%" PRId64, self->process);
    return PQsendQueryParams(self->server, sql, 1, NULL, (const char *[]){ process }, NULL, NULL,
                             false);
}

static bool hear(struct informant *self)
{
    if (PQflush(self->server) < 0 || !PQconsumeInput(self->server))
        return false;
    for (PGresult *result; !PQisBusy(self->server) && (result = PQgetResult(self->server));) {
        if (!self->blocker[0])
            self->blocked_since = self->heard_at;
        snprintf(self->blocker, sizeof self->blocker, "%s",
                 PQntuples(result) ? PQgetvalue(result, 0, 0) : "");
        PQclear(result);
        self->heard_at = clock_steady();
    }
    return true;
}

static bool take_step(struct informant *self)
{
    struct lade_error ignored;

    if (PQtransactionStatus(self->server) == PQTRANS_ACTIVE)
        return hear(self);
    if (clock_steady() - self->heard_at < INQUIRY_MICROS)
        return true;
    if (self->server)
        return ask(self);
    if (!self->dial.call)
        return dial_start(&self->dial, self->url, false, &ignored);
    if (!blocking_call_is_done(self->dial.call))
        return true;
    return dial_finish(&self->dial, NULL, &self->server, &ignored) && ask(self);
}

void informant_poll(struct informant *self)
{
    if (!take_step(self))
        give_up(self);
}

void informant_close(struct informant *self)
{
    dial_abandon(&self->dial);
    PQfinish(self->server);
    self->server = NULL;
}
