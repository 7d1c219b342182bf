/* The client of the command line: results on standard output, all else on standard error. */
#ifndef LADE_TERMINAL_H
#define LADE_TERMINAL_H
#include "cli/arguments.h"
#include "session/session.h"

struct terminal {
    struct client base;
    enum output_format format;
    bool quiet;
    bool shows_progress, has_progress_line, shows_activity;
    int64_t progress_shown_at;
    bool output_failed; /* a summary could not be printed, and that was said */
};

struct terminal terminal_make(enum output_format format, bool quiet);
void print_error(const struct lade_error *err);
void print_warning(const char *warning);
/*
 * From now on, messages name the flags of the command, and not the clauses of a statement. With
 * `of_files`, a hint may point to "lade infer".
 */
void print_with_flags(bool of_files);
#endif
