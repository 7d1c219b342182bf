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
/* A source of one batch, from the body of an ARROW_ROWS. It takes over the block. */
struct source *file_layout_piece(struct file_layout *layout, struct block *rows);
/* Its pieces and their batches may outlive it. */
void file_layout_release(struct file_layout *layout);
#endif
