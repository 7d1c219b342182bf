#include "tests/fuzz/fuzz.h"

#include <locale.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    setlocale(LC_CTYPE, "C.UTF-8");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = { 0 };

    fuzz((struct text){ (const char *)bytes, size }, &arena);
    arena_free(&arena);
    return 0;
}

struct text take_line(struct text *input, struct arena *arena)
{
    const char *end = memchr(input->bytes, '\n', input->length);
    struct text line = text_slice(*input, 0, end ? (size_t)(end - input->bytes) : input->length);

    *input = text_slice(*input, line.length + (end != NULL), input->length);
    return arena_text(arena, line);
}
