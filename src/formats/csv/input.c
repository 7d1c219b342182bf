#include "formats/csv/input.h"

#include "formats/csv/footer.h"
#include "formats/encoding.h"

bool csv_input_open(const struct csv_dialect *dialect, struct stream *file, struct csv_input *out,
                    struct lade_error *err)
{
    *out = (struct csv_input){ 0 };
    if (!encoding_open(dialect->encoding, file, &out->decoded, err))
        return false;
    out->text = out->decoded ? out->decoded : file;
    if (!dialect->naming.is_on)
        return true;

    bool ok = csv_head_open(out->text, &out->head, err);

    out->text = &out->head->base;
    return ok;
}

bool csv_input_is_blank(const struct csv_input *input)
{
    return input->head->is_whole && !text_trim(input->head->text).length;
}

void csv_input_cut_footer(struct csv_input *input, const struct csv_dialect *dialect,
                          const struct cancel *cancel)
{
    input->trimmed = csv_footer_open(dialect, input->text, cancel);
    if (input->trimmed)
        input->text = input->trimmed;
}

void csv_input_close(struct csv_input *input)
{
    stream_close(input->trimmed);
    stream_close(input->head ? &input->head->base : NULL);
    stream_close(input->decoded);
}
