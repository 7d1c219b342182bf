/*
 * A footer gives offsets from the start of its own file. If something else precedes that file, the
 * offsets point into the wrong bytes, which may well decode: two files that were joined load as one
 * of them. The sign of it is room between the data that the footer lists and the footer itself.
 */
#ifndef LADE_ARROW_HELPER_ONE_FILE_H
#define LADE_ARROW_HELPER_ONE_FILE_H
#include "formats/arrow/helper/table.h"

/*
 * Throws unless the footer's own file starts at the first byte. `unlisted` is the size of that
 * room, where writers may also keep things of their own. `starts` are the ways in which a file can
 * start, spelt out far enough not to turn up among its values.
 */
void check_one_file(const File &file, int64_t unlisted, std::string_view magic,
                    std::initializer_list<std::string_view> starts);
/* Of a range that a footer lists. Throws if no file could hold it. */
int64_t end_of(int64_t offset, int64_t length);
#endif
