/*
 * lade-arrow: Apache Arrow in a process of its own, so that lade builds and runs without it, and
 * outlives whatever a damaged file does to it.
 */
#include <cstring>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "formats/arrow/helper/link.h"

std::recursive_mutex link_turn;

int64_t Incoming::word()
{
    int64_t value;

    std::memcpy(&value, body->data() + at, sizeof value);
    at += 8;
    return value;
}

std::shared_ptr<arrow::Buffer> Incoming::bytes()
{
    int64_t size = word(), start = at;

    at += (size + 7) / 8 * 8;
    return arrow::SliceBuffer(body, start, size);
}

void Outgoing::word(int64_t value)
{
    body.append(reinterpret_cast<const char *>(&value), sizeof value);
}

void Outgoing::bytes(const void *start, int64_t size)
{
    text({ static_cast<const char *>(start), static_cast<size_t>(size) });
}

void Outgoing::text(std::string_view value)
{
    word(static_cast<int64_t>(value.size()));
    body.append(value).append(-value.size() % 8, '\0');
}

template <typename Byte, typename Call> static void transfer(Call call, Byte *bytes, size_t size)
{
    while (size) {
        ssize_t count = call(STDIN_FILENO, bytes, size, MSG_NOSIGNAL);

        if (count <= 0 && !(count < 0 && errno == EINTR))
            _exit(0);
        count = std::max<ssize_t>(count, 0);
        bytes += count;
        size -= static_cast<size_t>(count);
    }
}

Incoming receive()
{
    arrow_header header;

    transfer(::recv, reinterpret_cast<char *>(&header), sizeof header);
    std::shared_ptr<arrow::Buffer> body = must(arrow::AllocateBuffer(int64_t(header.size)));

    transfer(::recv, body->mutable_data(), header.size);
    return { header.kind, body };
}

void send(arrow_message_kind kind, std::string_view body)
{
    std::lock_guard turn(link_turn);
    const arrow_header header = { kind, body.size() };
    auto put = [](auto... arguments) { return ::send(arguments...); };

    transfer(put, reinterpret_cast<const char *>(&header), sizeof header);
    transfer(put, body.data(), body.size());
}

/* Arrow's own allocator hands each batch back to the system, and so pays a fifth in page faults. */
static void keep_freed_memory()
{
    setenv("ARROW_DEFAULT_MEMORY_POOL", "system", true);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_ARENA_MAX, 4);
}

int main()
{
    if (isatty(STDIN_FILENO)) {
        std::fputs("lade-arrow is started by lade, to read and write Parquet, ORC and Arrow\n",
                   stderr);
        return 2;
    }
    keep_freed_memory();
    try {
        for (;;) {
            Incoming first = receive();

            if (first.word() != ARROW_PROTOCOL_VERSION)
                throw std::runtime_error("lade-arrow belongs to another version of lade");
            (first.kind == ARROW_OPEN ? serve_reading : serve_writing)(first);
        }
    } catch (const std::exception &failure) {
        send(ARROW_FAILURE, failure.what());
        _exit(1);
    }
}
