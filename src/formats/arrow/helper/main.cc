/*
 * lade-arrow: Apache Arrow in a process of its own, so that lade builds and runs without it, and
 * outlives whatever a damaged file does to it.
 */
#include <climits>
#include <cstring>
#include <fstream>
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
    rest.append(reinterpret_cast<const char *>(&value), sizeof value);
}

void Outgoing::text(std::string_view value)
{
    word(std::ssize(value));
    rest.append(value).append(-value.size() % 8, '\0');
}

void Outgoing::bytes(std::shared_ptr<arrow::Buffer> buffer)
{
    if (buffer->size() < 1024)
        return text(std::string_view(*buffer));
    word(buffer->size());
    parts.push_back(arrow::Buffer::FromString(std::move(rest)));
    parts.push_back(buffer);
    rest.assign(-size_t(buffer->size()) % 8, '\0');
}

/* The count of bytes that a call has moved. */
static size_t moved(ssize_t result)
{
    if (result <= 0 && !(result < 0 && errno == EINTR))
        _exit(0);
    return size_t(std::max<ssize_t>(result, 0));
}

static void receive_bytes(void *bytes, size_t size)
{
    for (size_t got = 0; got < size;)
        got += moved(recv(STDIN_FILENO, static_cast<char *>(bytes) + got, size - got, MSG_WAITALL));
}

Incoming receive()
{
    arrow_header header;

    receive_bytes(&header, sizeof header);
    std::shared_ptr<arrow::Buffer> body = must(arrow::AllocateBuffer(int64_t(header.size)));

    receive_bytes(body->mutable_data(), header.size);
    return { header.kind, body };
}

static int64_t send_parts(arrow_message_kind kind, const std::vector<std::string_view> &parts)
{
    std::lock_guard turn(link_turn);
    arrow_header header = { kind, 0 };
    std::vector<iovec> runs = { { &header, sizeof header } };

    for (std::string_view part : parts) {
        runs.push_back({ const_cast<char *>(part.data()), part.size() });
        header.size += part.size();
    }
    for (iovec *run = runs.data(), *end = run + runs.size(); run < end;) {
        msghdr message = {};

        message.msg_iov = run;
        message.msg_iovlen = size_t(std::min<ptrdiff_t>(end - run, IOV_MAX));
        size_t sent = moved(sendmsg(STDIN_FILENO, &message, MSG_NOSIGNAL));

        for (; run < end && sent >= run->iov_len; run++)
            sent -= run->iov_len;
        if (sent)
            *run = { static_cast<char *>(run->iov_base) + sent, run->iov_len - sent };
    }
    return int64_t(header.size);
}

void send(arrow_message_kind kind, std::string_view body)
{
    send_parts(kind, { body });
}

int64_t Outgoing::send(arrow_message_kind kind) const
{
    std::vector<std::string_view> all;

    for (const auto &part : parts)
        all.emplace_back(*part);
    all.push_back(rest);
    return send_parts(kind, all);
}

/* Arrow's own allocator hands each batch back to the system, and so pays a fifth in page faults. */
static void keep_freed_memory()
{
    setenv("ARROW_DEFAULT_MEMORY_POOL", "system", true);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_ARENA_MAX, 4);
}

/* When the machine runs short, this process is to go, so that only its load fails. */
static void offer_to_oom_killer()
{
    std::ofstream("/proc/self/oom_score_adj") << 1000;
}

int main()
{
    if (isatty(STDIN_FILENO)) {
        std::fputs("lade-arrow is started by lade, to read and write Parquet, ORC and Arrow\n",
                   stderr);
        return 2;
    }
    keep_freed_memory();
    offer_to_oom_killer();
    try {
        for (;;) {
            Incoming first = receive();

            if (first.word() != ARROW_PROTOCOL_VERSION)
                throw std::runtime_error("lade-arrow belongs to another version of lade");
            (first.kind == ARROW_OPEN ? serve_reading : serve_writing)(first);
        }
    } catch (const RowRefused &row) {
        Outgoing message;

        message.word(row.number);
        message.send(row.why);
    } catch (const std::bad_alloc &) {
        send(ARROW_NO_MEMORY);
    } catch (const std::exception &failure) {
        send(ARROW_FAILURE, failure.what());
    }
    _exit(1);
}
