/* What the formats share whose columns are described and decoded as Arrow's, such as Avro. */
#ifndef LADE_ARROW_TYPED_FORMAT_H
#define LADE_ARROW_TYPED_FORMAT_H
#include "formats/arrow/layout.h"
#include "formats/extra_columns.h"

struct typed_options {
    const char *format;
    const struct read_request *request;
    bool is_table_data;
    enum extra_columns extra;
};

/* Methods of struct format. The options are a struct typed_options. */
bool typed_configure(const char *format, const struct read_request *request, struct arena *arena,
                     const void **out, struct lade_error *err);
void typed_describe(const void *context, struct buffer *out);
void typed_frame_file(const void *options, struct buffer *head);
void typed_frame_record(const void *options, struct text raw, struct buffer *before,
                        struct buffer *after);

/* file_layout_make(), and what "extra_columns" asks for. Release *out even after a failure. */
bool typed_lay_out(const struct typed_options *options, const struct arrow_field *columns,
                   struct arena *arena, bool *wanted, struct buffer *warning,
                   struct file_layout **out, struct lade_error *err);
/* Appends the columns that lade has a type for, and adds to the request's remarks. */
void typed_list_fields(const struct typed_options *options, const struct arrow_field *columns,
                       struct arena *arena, struct fields *out);
#endif
