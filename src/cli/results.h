/* Rows on standard output, in each format. */
#ifndef LADE_RESULTS_H
#define LADE_RESULTS_H
#include "cli/arguments.h"
#include "session/session.h"

/* The columns outlive the sink. A result that fails early prints nothing. */
struct sink *results_open(enum output_format format, const struct result *result);

/* Writes the buffer to standard output and empties it. */
bool print_buffer(struct buffer *buffer, struct lade_error *err);
/* Appends text with what a terminal would obey spelt out; line breaks too, unless kept. */
void buffer_add_visible(struct buffer *out, struct text text, bool keep_lines);
#endif
