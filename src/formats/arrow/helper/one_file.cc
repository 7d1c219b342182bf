#include "formats/arrow/helper/one_file.h"

static const int64_t SEARCHED_BYTES = 1 << 20;

int64_t end_of(int64_t offset, int64_t length)
{
    if (offset < 0 || length < 0 || length > INT64_MAX - offset)
        throw std::runtime_error("it points outside itself");
    return offset + length;
}

void check_one_file(const File &file, int64_t unlisted, std::string_view magic,
                    std::initializer_list<std::string_view> starts)
{
    const int64_t overlap = std::ssize(std::ranges::max(starts, {}, &std::string_view::size));

    if (unlisted < 0)
        throw std::runtime_error("it has fewer bytes than its footer lists");
    /* What precedes a file can be no longer than the room that it opens up. */
    for (int64_t offset = 0; offset < unlisted; offset += SEARCHED_BYTES) {
        int64_t length = std::min(SEARCHED_BYTES, unlisted - offset) + overlap;
        auto buffer = must(file->ReadAt(offset, length));
        std::string_view bytes(*buffer);

        if (offset == 0 && !bytes.starts_with(magic))
            throw std::runtime_error("other bytes precede its data");
        for (std::string_view start : starts)
            if (bytes.find(start, 1) != bytes.npos)
                throw std::runtime_error("it is several files joined; load them as separate files");
    }
}
