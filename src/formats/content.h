/* Tells from a file's first bytes what it is, whatever its name says. */
#ifndef LADE_CONTENT_H
#define LADE_CONTENT_H
#include "base/text.h"

/* So many bytes are enough. */
#define CONTENT_HEAD_BYTES 4096

struct content {
    const char *name;   /* as in "the file is ..." */
    const char *format; /* that reads it, or NULL */
    const char *codec;  /* that unpacks it, or NULL */
    const char *advice; /* where there is neither */
    bool is_guess;      /* some CSV file might start so */
};

/* NULL for anything else, CSV among it. */
const struct content *content_identify(struct text head);
/* Whether it has no control character that text would lack. */
bool content_is_text(struct text head);
#endif
