/* The helper's end of the socket. When lade is gone, the process exits. */
#ifndef LADE_ARROW_HELPER_LINK_H
#define LADE_ARROW_HELPER_LINK_H
#include <arrow/buffer.h>
#include <arrow/result.h>
#include <mutex>
#include <stdexcept>

#include "formats/arrow/protocol.h"

inline void must(const arrow::Status &status)
{
    if (status.IsOutOfMemory())
        throw std::bad_alloc();
    if (!status.ok())
        throw std::runtime_error(status.message());
}

template <typename T> T must(arrow::Result<T> result)
{
    must(result.status());
    return std::move(result).ValueUnsafe();
}

/* Thrown for a row that is past a limit of the scan. */
struct RowRefused {
    arrow_message_kind why;
    int64_t number;
};

struct Incoming {
    uint64_t kind;
    std::shared_ptr<arrow::Buffer> body;
    int64_t at = 0;

    int64_t word();
    std::shared_ptr<arrow::Buffer> bytes();
};

/* It refers to large buffers, so that only the socket copies them. */
class Outgoing
{
    arrow::BufferVector parts;
    std::string rest; /* which follows them */

  public:
    void word(int64_t value);
    void bytes(std::shared_ptr<arrow::Buffer> buffer);
    void text(std::string_view value);
    /* Returns its size. */
    int64_t send(arrow_message_kind kind) const;
};

/* Arrow's threads share the socket. One that expects an answer holds this until it has come. */
extern std::recursive_mutex link_turn;

Incoming receive();
void send(arrow_message_kind kind, std::string_view body = {});

/* Each serves one file, from its first message on. */
void serve_reading(Incoming &open);
void serve_writing(Incoming &create);
#endif
