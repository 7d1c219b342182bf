/* Tells from a file's first bytes what it is, whatever its name says. */
#ifndef LADE_CONTENT_H
#define LADE_CONTENT_H
#include "base/error.h"
#include "base/text.h"

/* So many bytes are enough. */
#define CONTENT_HEAD_BYTES 4096

#define SAVE_AS_XLSX "Open it in a spreadsheet, and save it as xlsx."

struct content {
    const char *name;   /* as in "the file is ..." */
    const char *format; /* that reads it, or NULL */
    const char *codec;  /* that unpacks it, or NULL */
    const char *advice; /* where there is neither */
    bool is_guess;      /* some CSV file might start so */
    bool is_workbook;
};

/* NULL for anything else, CSV among it. */
const struct content *content_identify(struct text head);
/* For a reader of text, which would only filter its rows. Fails for any kind of workbook. */
bool content_check_no_workbook(struct text head, struct lade_error *err);
/* Sets the hint for a file with that content. Returns false. */
bool content_hint(const struct content *content, struct lade_error *err);
/* Whether it has no control character that text would lack. */
bool content_is_text(struct text head);
#endif
