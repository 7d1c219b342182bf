/* How one file's columns become the fields that a statement asks for. */
#ifndef LADE_ARROW_LAYOUT_H
#define LADE_ARROW_LAYOUT_H
#include "formats/arrow/shape.h"
#include "formats/format.h"

struct file_layout;

/*
 * Sets wanted[i] for each of the file's columns that has to be read. Appends to the warning if
 * the file lacks a field. `is_table_data` is for parquet_open_rows(). It takes over the arena, in
 * which the columns live.
 */
bool file_layout_make(const struct read_request *request, bool is_table_data,
                      const struct arrow_field *columns, struct arena *arena, bool *wanted,
                      struct buffer *warning, struct file_layout **out, struct lade_error *err);
/* Warns of the members that the table's structs lack, or refuses them, as "extra_columns" says. */
bool file_layout_review_members(const struct file_layout *layout, struct buffer *warning,
                                struct lade_error *err);
/* The shape of one of the file's columns with all its members, which lasts as long as the layout.
 */
bool file_layout_shape_whole(struct file_layout *layout, const struct arrow_field *column,
                             struct shape *out, struct lade_error *err);
/* A source of one batch, from the body of an ARROW_ROWS. It takes over the block. */
struct source *file_layout_piece(struct file_layout *layout, struct block *rows);
/*
 * Fills a new batch from the struct of the wanted columns, whose text must last as long as the
 * batch. The length of its rows is checked only if it has a block.
 */
bool file_layout_decode(const struct file_layout *layout, const struct arrow_array *all,
                        uint64_t rows_before, struct batch *batch, struct lade_error *err);
/* For a row past "max_record_bytes". Returns false. */
bool error_long_row(size_t limit, struct lade_error *err);
/* It then takes one more release, on any thread, to end it. */
struct file_layout *file_layout_hold(struct file_layout *layout);
/* Its pieces and their batches may outlive it. */
void file_layout_release(struct file_layout *layout);
#endif
