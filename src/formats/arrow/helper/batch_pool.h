/*
 * The memory that batches are decoded into. A few bytes of a dictionary or a run can stand for
 * gigabytes, and only decoding shows it. So a batch gets an allowance, and its reader tries again
 * with fewer rows if that runs out.
 */
#ifndef LADE_ARROW_HELPER_BATCH_POOL_H
#define LADE_ARROW_HELPER_BATCH_POOL_H
#include <arrow/memory_pool.h>

#include "formats/arrow/helper/table.h"

class BatchPool : public arrow::ProxyMemoryPool
{
    std::atomic<int64_t> limit = INT64_MAX;
    std::atomic<bool> has_refused = false;

    arrow::Status admit(int64_t more)
    {
        if (more <= 0 || more <= limit - bytes_allocated())
            return {};
        has_refused = true;
        return arrow::Status::OutOfMemory("the batch is too large");
    }

  public:
    static constexpr int64_t BATCH_BYTES = 64 << 20;
    /* By how much a batch that was too large shrinks. */
    static constexpr int64_t SHRINKAGE = 8;

    BatchPool() : ProxyMemoryPool(arrow::default_memory_pool())
    {
    }

    using MemoryPool::Allocate, MemoryPool::Reallocate;
    arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override
    {
        ARROW_RETURN_NOT_OK(admit(size));
        return ProxyMemoryPool::Allocate(size, alignment, out);
    }

    arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                             uint8_t **memory) override
    {
        ARROW_RETURN_NOT_OK(admit(new_size - old_size));
        return ProxyMemoryPool::Reallocate(old_size, new_size, alignment, memory);
    }

    /* False if the allowance ran out, after which the reader is of no more use. */
    bool decode(arrow::RecordBatchReader &reader, int64_t allowance,
                std::shared_ptr<arrow::RecordBatch> *out)
    {
        limit = bytes_allocated() + allowance;
        arrow::Status status = reader.ReadNext(out);

        limit = INT64_MAX;
        if (has_refused.exchange(false))
            return false;
        must(status);
        return true;
    }
};

/* It lasts as long as the process, since batches outlive their readers. */
inline BatchPool &batch_pool()
{
    static BatchPool pool;

    return pool;
}
#endif
