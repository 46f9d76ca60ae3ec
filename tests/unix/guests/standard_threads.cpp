// The C++ library's threads, with exceptions thrown on several at once.
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace {

std::atomic<int> destroyed;

struct Counted {
    int caught = 0;
    ~Counted() {
        destroyed += caught;
    }
};

int next_number() {
    static std::atomic<int> next = (std::this_thread::yield(), 1);
    return next++;
}

} // namespace

int main() {
    std::mutex mutex;
    std::condition_variable changed;
    int sum = 0;
    std::thread threads[4];
    for (auto &thread : threads) {
        thread = std::thread([&] {
            thread_local Counted counted;
            for (int i = 0; i < 50; i++) {
                try {
                    throw std::runtime_error("thrown");
                } catch (const std::exception &) {
                    std::this_thread::yield();
                    counted.caught++;
                }
            }
            std::lock_guard lock(mutex);
            sum += next_number();
            changed.notify_one();
        });
    }
    {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return sum == 10; });
    }
    for (auto &thread : threads)
        thread.join();
    try {
        std::async(std::launch::async, [] { throw std::runtime_error("carried"); }).get();
    } catch (const std::exception &error) {
        std::printf("%s %d\n", error.what(), destroyed.load());
    }
}
