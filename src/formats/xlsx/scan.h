/*
 * Cuts a sheet's XML into chunks, which threads parse at once. Each begins on the guess that it
 * starts between two rows, and is parsed again if the chunk before it ended elsewhere.
 */
#ifndef LADE_XLSX_SCAN_H
#define LADE_XLSX_SCAN_H
#include "base/buffer.h"
#include "formats/chunks.h"
#include "formats/xlsx/cells.h"
#include "formats/xlsx/package.h"

/* The chunks of one reading share it. The first two members are the caller's to set. */
struct sheet_scan {
    const char *part;
    size_t longest_row;
    struct text guess; /* optional: the tags that are open between two rows */
    /* These belong to the chunk whose turn it is. */
    struct buffer open_tags;
    uint32_t last_row;
};

/* The chunker lasts until the package's next part is read. */
bool sheet_scan_open(struct package *package, const char *part, size_t chunk_bytes,
                     struct chunker **out, struct lade_error *err);
/*
 * Parses a chunk, waits for its turn, and numbers its rows. The turn lasts until chunk_pass_on().
 * A chunk that only adds to a long row gets none. The caller frees out->arena in any case.
 */
bool sheet_scan_take_turn(struct sheet_scan *scan, struct chunk *chunk, struct stretch *out,
                          bool *has_turn, struct lade_error *err);

/* Returns whether to go on. It may take the stretch's arena, and leave it zeroed. */
typedef bool stretch_visitor(void *context, struct stretch *stretch);
/* Reads from the start of the sheet, on the caller's thread. */
bool sheet_scan_visit(struct package *package, const char *part, size_t longest_row,
                      stretch_visitor *visit, void *context, struct lade_error *err);
#endif
