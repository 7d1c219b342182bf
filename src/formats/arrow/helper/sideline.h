/* Runs one piece of work at a time, in order, while the caller prepares the next. */
#ifndef LADE_ARROW_HELPER_SIDELINE_H
#define LADE_ARROW_HELPER_SIDELINE_H
#include <future>

class Sideline
{
    std::future<void> running;

  public:
    /* Both throw what the work before has thrown. */
    void wait()
    {
        if (running.valid())
            running.get();
    }

    template <typename Work> void start(Work work)
    {
        wait();
        running = std::async(std::launch::async, std::move(work));
    }
};
#endif
