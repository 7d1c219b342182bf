/* The status page: what `lade status` shows, as HTML. It has no script, and loads nothing else. */
#include <inttypes.h>

#include "server/http/exchange.h"
#include "types/calendar.h"

#define HISTORY_ROWS 50
#define LONGEST_CELL (2 * KiB)

static const char head[] =
    "<!doctype html><html lang='en'><meta charset='utf-8'>"
    "<meta name='viewport' content='width=device-width'><title>lade</title><style>"
    ":root{color-scheme:light dark;--line:#8884;--good:#2a8a4a;--bad:#d2443a;--busy:#3478d0}"
    "body{font:14px/1.4 system-ui,sans-serif;margin:0 auto;padding:0 20px 40px;max-width:1280px}"
    "header{display:flex;justify-content:space-between;align-items:baseline}"
    "h1{font-size:22px}h1 a{color:inherit}a{color:var(--busy);text-decoration:none}"
    "h2{font-size:16px;margin:24px 0 8px}h2::first-letter{text-transform:uppercase}"
    "h2 small{font-weight:400;margin-left:12px}.wide{overflow-x:auto}"
    "table{border-collapse:collapse;width:100%}th{font-weight:500;opacity:.7;white-space:nowrap}"
    "th,td{text-align:left;vertical-align:top;padding:4px 14px 4px 0;border-bottom:1px solid "
    "var(--line)}"
    "td{white-space:nowrap}td.long{white-space:pre-wrap;overflow-wrap:anywhere;min-width:14em}"
    ".record th{width:10em}.number{text-align:right;font-variant-numeric:tabular-nums}"
    ".FINISHED,.SUCCESS{color:var(--good)}.CANCELLED,.FAILED,.PAUSED,.error{color:var(--bad)}"
    ".LOADING,.PREPARED,.RUNNING{color:var(--busy)}form{display:flex;flex-wrap:wrap;gap:8px;margin-"
    "bottom:8px}"
    "svg{width:100%;font-size:12px;fill:currentColor}path{stroke:var(--line)}"
    "rect{fill:var(--busy)}rect.filtered{fill:var(--bad)}"
    "</style>";

struct table {
    struct sink base;
    struct exchange *exchange;
    struct result result;
};

static void add_escaped(struct buffer *out, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("<>&'\"", text.bytes[i]))
            buffer_printf(out, "&#%d;", text.bytes[i]);
        else
            buffer_add_char(out, text.bytes[i]);
    }
}

static void add_heading(struct buffer *out, const struct field *column, bool is_record)
{
    buffer_add_string(out,
                      !is_record && type_is_integer(column->type) ? "<th class='number'>" : "<th>");
    for (const char *c = column->name; *c; c++)
        buffer_add_char(out, *c == '_' ? ' ' : *c);
}

static const struct column *column_named(const struct table *table, const struct batch *batch,
                                         const char *name)
{
    for (size_t i = 0; i < batch->column_count; i++)
        if (strcmp(table->result.columns->items[i].name, name) == 0)
            return &batch->columns[i];
    return NULL;
}

static void start_link_to_load(const struct table *table, const struct batch *batch, size_t row,
                               struct text label)
{
    const struct column *id = column_named(table, batch, "id"),
                        *database = column_named(table, batch, "database");
    struct buffer *out = &table->exchange->reply;

    if (id) {
        buffer_printf(out, "<a href='load?id=%" PRId64 "'>", id->integers[row]);
        return;
    }
    buffer_add_string(out, "<a href='load?label=");
    if (database) {
        buffer_add_percent_encoded(out, database->texts[row], "");
        buffer_add_char(out, '.');
    }
    buffer_add_percent_encoded(out, label, "-_");
    buffer_add_string(out, "'>");
}

static void add_cell(const struct table *table, const struct batch *batch, size_t column,
                     size_t row)
{
    struct text name = text_of(table->result.columns->items[column].name);
    struct value value = column_get(&batch->columns[column], row);
    bool is_link = text_is(name, "label") && !table->result.is_record;
    struct buffer *out = &table->exchange->reply;

    if (!value.valid) {
        buffer_add_string(out, "<td>");
        return;
    }
    if (type_is_integer(batch->columns[column].type)) {
        buffer_printf(out, "<td%s>%" PRId64, table->result.is_record ? "" : " class='number'",
                      value.integer);
        return;
    }
    buffer_add_string(out, "<td class='");
    if (text_is(name, "state") || text_is(name, "status") || text_is(name, "result"))
        add_escaped(out, value.text);
    buffer_add_string(out, value.text.length > 36 ? " long'>" : "'>");
    if (text_is(name, "progress") && value.text.length && is_digit(value.text.bytes[0]) &&
        text_ends_with(value.text, TEXT("%")))
        buffer_printf(out, "<progress max='100' value='%ld'></progress> ",
                      strtol(value.text.bytes, NULL, 10));
    if (is_link)
        start_link_to_load(table, batch, row, value.text);
    add_escaped(out, text_slice(value.text, 0, MIN(value.text.length, LONGEST_CELL)));
    buffer_printf(out, "%s%s", value.text.length > LONGEST_CELL ? "&hellip;" : "",
                  is_link ? "</a>" : "");
}

static void add_link_to_older(struct exchange *exchange, int64_t before)
{
    static const char *const kept[] = { "database", "label", "state" };

    buffer_printf(&exchange->reply, "<tr><td colspan='2'><a href='?before=%" PRId64, before);
    for (size_t i = 0; i < COUNT(kept); i++) {
        if (exchange_parameter(exchange, kept[i])) {
            buffer_printf(&exchange->reply, "&amp;%s=", kept[i]);
            buffer_add_percent_encoded(&exchange->reply,
                                       text_of(exchange_parameter(exchange, kept[i])), "");
        }
    }
    buffer_add_string(&exchange->reply, "#history'>Older loads</a>");
}

static bool write_rows(struct sink *sink, const struct batch *batch, struct lade_error *err)
{
    const struct table *table = (struct table *)sink;
    const struct column *ids = column_named(table, batch, "id");
    struct buffer *out = &table->exchange->reply;

    (void)err;
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->column_count; i++) {
            buffer_add_string(out, !i || table->result.is_record ? "<tr>" : "");
            if (table->result.is_record)
                add_heading(out, &table->result.columns->items[i], true);
            add_cell(table, batch, i, row);
        }
    }
    if (ids && batch->rows == HISTORY_ROWS)
        add_link_to_older(table->exchange, ids->integers[batch->rows - 1]);
    if (!batch->rows)
        buffer_printf(out, "<tr><td colspan='%zu'>None.", batch->column_count);
    return true;
}

static void close_table(struct sink *sink)
{
    buffer_add_string(&((struct table *)sink)->exchange->reply, "</table></div>");
}

static struct sink *open_table(struct client *client, const struct result *result)
{
    static const struct sink_methods methods = { .write = write_rows, .close = close_table };
    struct exchange *exchange = (struct exchange *)client;
    struct table *table = ARENA_NEW(&exchange->arena, struct table);
    struct buffer *out = &exchange->reply;

    *table = (struct table){ { &methods }, exchange, *result };
    if (result->title)
        buffer_printf(out, "<h2>%s</h2>", result->title);
    /* It would take away what is being typed, so only while there is progress to see. */
    if (result->title && strcmp(result->title, "running") == 0)
        buffer_add_string(out, "<meta http-equiv='refresh' content='5'>");
    buffer_add_string(out, result->is_record ? "<div><table class='record'>"
                                             : "<div class='wide'><table><tr>");
    for (size_t i = 0; !result->is_record && i < result->columns->count; i++)
        add_heading(out, &result->columns->items[i], false);
    return &table->base;
}

static void start_page(struct exchange *exchange)
{
    static const struct client_methods methods = { .open_rows = open_table };

    exchange->client.methods = &methods;
    exchange->status = MHD_HTTP_OK;
    exchange->type = "text/html; charset=utf-8";
    buffer_printf(&exchange->reply, "%s<header><h1><a href='.'>lade</a></h1><span>", head);
    add_escaped(&exchange->reply,
                text_of(identity_name(exchange->settings.user, &exchange->arena)));
    buffer_printf(&exchange->reply, " &middot; %s %s</span></header>",
                  zone_print(zone_local(), clock_now(), &exchange->arena), zone_name(zone_local()));
}

static void show_failure(struct exchange *exchange, const struct lade_error *err)
{
    exchange->status = status_for(err);
    note_failure(exchange, err);
    buffer_add_string(&exchange->reply, "<p class='error'>");
    add_escaped(&exchange->reply, text_of(err->cause));
}

static bool show_chart(struct exchange *exchange, struct lade_error *err)
{
    const int64_t hour = 3600 * MICROS_PER_SECOND;
    bool is_by_day = exchange_parameter(exchange, "month");
    int64_t period = is_by_day ? MICROS_PER_DAY : hour, periods = is_by_day ? 30 : 48;
    int64_t start = (clock_now() / hour + 1) * hour - periods * period;
    struct totals totals;

    if (!session_list_totals(exchange->session, start, &exchange->arena, &totals, err))
        return false;
    buffer_printf(&exchange->reply,
                  "<h2>rows by the %s<small><span class='LOADING'>&#9632;</span> loaded <span "
                  "class='error'>&#9632;</span> filtered</small>"
                  "<small><a href='?%s</a></small></h2>",
                  is_by_day ? "day" : "hour",
                  is_by_day ? "'>Last 48 hours" : "month=1'>Last 30 days");
    chart_print(&exchange->reply, &totals, start, period, (size_t)periods);
    return true;
}

static void add_input(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, "<input name='%s' placeholder='%s' aria-label='%s' value='", name, name,
                  name);
    add_escaped(out, text_of(value ? value : ""));
    buffer_add_string(out, "'>");
}

static int64_t number_parameter(const struct exchange *exchange, const char *name)
{
    const char *digits = exchange_parameter(exchange, name);

    return digits ? strtoll(digits, NULL, 10) : 0;
}

static bool show_history(struct exchange *exchange, struct lade_error *err)
{
    struct history_filter filter = { exchange_parameter(exchange, "database"),
                                     exchange_parameter(exchange, "label"),
                                     exchange_parameter(exchange, "state"),
                                     number_parameter(exchange, "before"), HISTORY_ROWS };
    struct buffer *out = &exchange->reply;

    buffer_add_string(out, "<h2 id='history'>history</h2><form action='#history'>");
    add_input(out, "database", filter.database);
    add_input(out, "label", filter.label_part);
    buffer_add_string(out, "<select name='state' aria-label='state'><option value=''>any state");
    for (enum load_state state = LOAD_PENDING; state <= LOAD_CANCELLED; state++)
        buffer_printf(out, "<option%s>%s",
                      filter.state && !strcmp(filter.state, load_state_name(state)) ? " selected"
                                                                                    : "",
                      load_state_name(state));
    buffer_add_string(out, "</select><button>Filter</button></form>");
    return session_show_history(exchange->session, &filter, err);
}

void show_overview_page(struct exchange *exchange)
{
    struct lade_error err;
    bool is_open;

    start_page(exchange);
    if (!show_chart(exchange, &err) ||
        !session_show_status(exchange->session, NULL, &is_open, &err) ||
        !show_history(exchange, &err))
        show_failure(exchange, &err);
}

void show_report_page(struct exchange *exchange)
{
    const char *label = exchange_parameter(exchange, "label");
    struct lade_error err;

    start_page(exchange);
    if (!session_show_report(exchange->session, number_parameter(exchange, "id"),
                             label ? label : "", &err))
        show_failure(exchange, &err);
}
