/* What the lines of JSON text tell about a document whose brackets cannot be trusted. */
#ifndef LADE_JSON_LINES_H
#define LADE_JSON_LINES_H
#include "types/json/scan.h"

/* What may be seen of the input from some point on. */
struct view {
    struct text text;
    bool reaches_end; /* of the input */
    bool is_full;     /* it is cut off by its own limit, so waiting would show no more */
};

#define UNDECIDED SIZE_MAX

/* The length of the broken document that starts the view, or UNDECIDED. */
size_t json_broken_length(struct view view, size_t indent);
/* Whether the first line of the view is one of many that each hold a document like it. */
bool json_is_line_among_others(struct view view, bool follows_line);
/* Whether its two brackets have lines to themselves. */
bool json_is_pretty(struct text document);
size_t count_line_breaks(struct text text);
#endif
