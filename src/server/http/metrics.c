/* Prometheus's text format. The loads are the home's, whichever process ran them. */
#include <inttypes.h>

#include "base/clock.h"
#include "server/http/exchange.h"
#include "session/console/reading.h"

static void add_family(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP lade_%s %s\n# TYPE lade_%s %s\n", name, help, name, type);
}

static void add_label_value(struct buffer *out, const char *value)
{
    for (const char *c = value; *c; c++)
        buffer_printf(out, "%s%c", strchr("\\\"\n", *c) ? "\\" : "", *c == '\n' ? 'n' : *c);
}

static void add_total(struct buffer *out, const char *name, const struct total *total,
                      const char *more_labels, uint64_t value)
{
    buffer_printf(out, "lade_%s{database=\"", name);
    add_label_value(out, total->database);
    buffer_printf(out, "\",state=\"%s\"%s} %" PRIu64 "\n", total->state, more_labels, value);
}

static void add_loads(struct buffer *out, const struct totals *all, struct arena *arena)
{
    struct totals ended = { 0 };

    add_family(out, "open_loads", "gauge", "Loads that wait, run or are prepared.");
    for (size_t i = 0; i < all->count; i++) {
        if (!strcmp(all->items[i].state, "FINISHED") || !strcmp(all->items[i].state, "CANCELLED"))
            *LIST_PUSH(arena, &ended) = all->items[i];
        else
            add_total(out, "open_loads", all->items + i, "", all->items[i].loads);
    }
    add_family(out, "loads_total", "counter", "Loads that have ended.");
    for (size_t i = 0; i < ended.count; i++)
        add_total(out, "loads_total", ended.items + i, "", ended.items[i].loads);
    add_family(out, "rows_total", "counter", "Their rows.");
    for (size_t i = 0; i < ended.count; i++) {
        add_total(out, "rows_total", ended.items + i, ",fate=\"loaded\"",
                  ended.items[i].counts.loaded);
        add_total(out, "rows_total", ended.items + i, ",fate=\"filtered\"",
                  ended.items[i].counts.filtered);
        add_total(out, "rows_total", ended.items + i, ",fate=\"unselected\"",
                  ended.items[i].counts.unselected);
    }
    add_family(out, "read_bytes_total", "counter", "The bytes that they read.");
    for (size_t i = 0; i < ended.count; i++)
        add_total(out, "read_bytes_total", ended.items + i, "", ended.items[i].bytes);
}

/* Prometheus has a label "job" of its own. A figure that is not known is left out. */
static void add_figure(struct buffer *out, const char *name, const struct streaming_job *job,
                       const char *more_labels, int64_t value)
{
    if (value < 0)
        return;
    buffer_printf(out, "lade_%s{name=\"", name);
    add_label_value(out, job->job.name);
    buffer_add_string(out, "\",database=\"");
    add_label_value(out, job->database);
    buffer_printf(out, "\"%s} %" PRId64 "\n", more_labels, value);
}

static void add_states(struct buffer *out, const struct streaming_job *job, struct arena *arena)
{
    static const enum runner_state states[] = { RUNNER_PENDING, RUNNER_RUNNING, RUNNER_PAUSED,
                                                RUNNER_FINISHED };

    for (size_t i = 0; i < COUNT(states); i++)
        add_figure(out, "streaming_state", job,
                   arena_printf(arena, ",state=\"%s\"", streaming_state_name(states[i])),
                   job->status.state == states[i]);
}

static void add_streaming_jobs(struct buffer *out, const struct streaming_jobs *all,
                               struct arena *arena)
{
    const struct streaming_job *jobs = all->items;

    add_family(out, "streaming_state", "gauge", "1 for the state that a streaming job is in.");
    for (size_t i = 0; i < all->count; i++)
        add_states(out, &jobs[i], arena);
    add_family(out, "streaming_lag_seconds", "gauge", "How long it is behind its source.");
    for (size_t i = 0; i < all->count; i++)
        add_figure(out, "streaming_lag_seconds", &jobs[i], "", jobs[i].progress.lag.seconds);
    add_family(out, "streaming_lag_bytes", "gauge",
               "The log or the files that it has yet to load.");
    for (size_t i = 0; i < all->count; i++)
        add_figure(out, "streaming_lag_bytes", &jobs[i], "", jobs[i].progress.lag.bytes);
    add_family(out, "streaming_retained_log_bytes", "gauge", "The log that its source keeps.");
    for (size_t i = 0; i < all->count; i++)
        add_figure(out, "streaming_retained_log_bytes", &jobs[i], "",
                   jobs[i].progress.lag.kept_bytes);
    add_family(out, "streaming_rows_total", "counter", "The rows that it has read.");
    for (size_t i = 0; i < all->count; i++)
        add_figure(out, "streaming_rows_total", &jobs[i], "", jobs[i].progress.rows);
}

static void add_job_figure(struct buffer *out, const char *name, const struct job_figures *job,
                           int64_t value)
{
    if (value < 0)
        return;
    buffer_printf(out, "lade_%s{kind=\"%s\",name=\"", name, job->kind);
    add_label_value(out, job->name);
    buffer_add_string(out, "\",database=\"");
    add_label_value(out, job->database);
    buffer_printf(out, "\"} %" PRId64 "\n", value);
}

static void add_jobs(struct buffer *out, const struct job_figures_list *all)
{
    const struct job_figures *jobs = all->items;

    add_family(out, "job_last_success_timestamp_seconds", "gauge",
               "When a job's last run or batch succeeded, or 0.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_last_success_timestamp_seconds", &jobs[i],
                       jobs[i].succeeded_at / MICROS_PER_SECOND);
    add_family(out, "job_failures_in_a_row", "gauge", "Its failures since then.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_failures_in_a_row", &jobs[i], jobs[i].failures_in_a_row);
    add_family(out, "job_paused", "gauge", "1 while it is paused.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_paused", &jobs[i], jobs[i].is_paused);
    add_family(out, "job_lag_seconds", "gauge",
               "How long its run is overdue, or it is behind its source.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_lag_seconds", &jobs[i], jobs[i].lag_seconds);
    add_family(out, "job_lag_messages", "gauge",
               "The messages that a Routine Load has yet to read.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_lag_messages", &jobs[i], jobs[i].lag_messages);
    add_family(out, "job_rejected_rows_total", "counter", "The rows that its loads have filtered.");
    for (size_t i = 0; i < all->count; i++)
        add_job_figure(out, "job_rejected_rows_total", &jobs[i], jobs[i].rejects);
}

static void add_ports(struct buffer *out, const char *name, const char *help, uint64_t http,
                      uint64_t mysql)
{
    add_family(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    buffer_printf(out, "lade_%s{port=\"http\"} %" PRIu64 "\nlade_%s{port=\"mysql\"} %" PRIu64 "\n",
                  name, http, name, mysql);
}

void show_metrics(struct exchange *exchange)
{
    const struct port_counts *http = &exchange->server->http_counts,
                             *mysql = &exchange->server->mysql_counts;
    struct buffer *out = &exchange->reply;
    struct lade_error err;
    struct streaming_jobs jobs;
    struct job_figures_list figures;
    struct totals totals;

    if (!session_list_totals(exchange->session, &exchange->arena, &totals, &err) ||
        !session_list_job_figures(exchange->session, &exchange->arena, &figures, &err) ||
        !session_list_streaming_jobs(exchange->session, &exchange->arena, &jobs, &err)) {
        reply_error(exchange, &err);
        return;
    }
    exchange->status = MHD_HTTP_OK;
    exchange->type = "text/plain; version=0.0.4; charset=utf-8";
    add_loads(out, &totals, &exchange->arena);
    add_jobs(out, &figures);
    add_streaming_jobs(out, &jobs, &exchange->arena);
    add_ports(out, "connections", "Open connections.", http->connections, mysql->connections);
    add_ports(out, "requests_total", "Requests and statements.", http->requests, mysql->requests);
    add_ports(out, "failed_requests_total", "Those that failed.", http->failures, mysql->failures);
    add_ports(out, "failed_logins_total", "Logins that were refused.", http->failed_logins,
              mysql->failed_logins);
}
