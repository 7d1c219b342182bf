/* A workbook's file: a zip of parts, which find each other by their relationships. */
#ifndef LADE_XLSX_PACKAGE_H
#define LADE_XLSX_PACKAGE_H
#include "formats/format.h"
#include "formats/xlsx/xml.h"

/* What a list of parts, sheets or formats may take in memory. */
#define MOST_LISTED_BYTES (16 * MiB)

struct package;

struct relationships {
    struct relationship {
        const char *id;
        const char *type; /* its last word, such as "worksheet" */
        const char *part;
    } * items;
    size_t count;
};

/* The file must seek, and outlive the package. Any other kind of file is refused by name. */
bool package_open(const struct stored_file *file, struct package **out, struct lade_error *err);
bool package_has(const struct package *package, const char *part);
/* The stream is the package's, and lasts until the next part is read. */
bool package_read(struct package *package, const char *part, struct stream **out,
                  struct lade_error *err);
/* Parses all of the part that `xml` names. */
bool package_parse(struct package *package, struct xml *xml);
/* Those that start at a part, or with "" at the package itself. */
bool package_list_relationships(struct package *package, const char *part, struct arena *arena,
                                struct relationships *out, struct lade_error *err);
/* The part that the first of that type leads to, or NULL. */
const char *relationships_find_part(const struct relationships *relationships, const char *type);
void package_close(struct package *package);
#endif
