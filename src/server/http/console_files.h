/* The files of src/server/console/, which scripts/embed-files puts into the program. */
#ifndef LADE_CONSOLE_FILES_H
#define LADE_CONSOLE_FILES_H
#include <stddef.h>

struct console_file {
    const char *name;
    const unsigned char *bytes;
    size_t size;
};

/* The last has no name. */
extern const struct console_file console_files[];
#endif
