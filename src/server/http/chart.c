/* The status page's chart of rows over time, as SVG. */
#include <inttypes.h>

#include "server/http/exchange.h"
#include "types/calendar.h"

/* In the picture's own units. */
enum { LEFT = 80, WIDTH = 1100, TOP = 10, HEIGHT = 120, LABELS = 6 };

/* The least of 2, 4, 10, 20, 40 and so on that is as great, so that its half is round too. */
static uint64_t round_up(uint64_t count)
{
    uint64_t top = 2;

    for (unsigned step = 0; top < count; step++)
        top = step % 3 == 1 ? top / 2 * 5 : top * 2;
    return top;
}

static void print_axis(struct buffer *out, uint64_t top)
{
    for (unsigned half = 0; half <= 2; half++) {
        unsigned y = TOP + HEIGHT - half * HEIGHT / 2;

        buffer_printf(
            out, "<path d='M%d %uh%d'/><text x='%d' y='%u' text-anchor='end'>%" PRIu64 "</text>",
            LEFT, y, WIDTH, LEFT - 8, y + 4, top / 2 * half);
    }
}

void chart_print(struct buffer *out, const struct totals *totals, int64_t start, int64_t period,
                 size_t periods)
{
    struct arena arena = { 0 };
    struct row_counts *sums = ARENA_ARRAY(&arena, struct row_counts, periods);
    double step = (double)WIDTH / (double)periods;
    uint64_t top = 0;

    for (size_t i = 0; i < totals->count; i++) {
        struct row_counts *sum =
            &sums[MIN((size_t)((totals->items[i].hour - start) / period), periods - 1)];

        sum->loaded += totals->items[i].counts.loaded;
        sum->filtered += totals->items[i].counts.filtered;
        top = MAX(top, sum->loaded + sum->filtered);
    }
    top = round_up(top);
    buffer_printf(out, "<svg viewBox='0 0 %d %d' role='img' aria-label='Rows over time'>",
                  LEFT + WIDTH, TOP + HEIGHT + 24);
    print_axis(out, top);
    for (size_t i = 0; i < periods; i++) {
        const char *when = zone_print(zone_local(), start + (int64_t)i * period, &arena);
        /* Few rows are still more than none. */
        double loaded = MAX((double)sums[i].loaded * HEIGHT / (double)top, sums[i].loaded ? 2 : 0);
        double filtered =
            MAX((double)sums[i].filtered * HEIGHT / (double)top, sums[i].filtered ? 2 : 0);
        double x = LEFT + (double)i * step;

        if (i % (periods / LABELS) == 0)
            buffer_printf(out, "<text x='%.1f' y='%d'>%.11s</text>", x, TOP + HEIGHT + 18,
                          when + strlen("2026-"));
        if (sums[i].loaded || sums[i].filtered)
            buffer_printf(
                out,
                "<g><title>from %s: %" PRIu64 " loaded, %" PRIu64 " filtered</title>"
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>"
                "<rect class='filtered' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/></g>",
                when, sums[i].loaded, sums[i].filtered, x, TOP + HEIGHT - loaded, step - 2, loaded,
                x, TOP + HEIGHT - loaded - filtered, step - 2, filtered);
    }
    buffer_add_string(out, "</svg>");
    arena_free(&arena);
}
