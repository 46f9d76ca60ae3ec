// The parts of the standard library that are compiled code, or that make runtime calls.
#include <atomic>
#include <cassert>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cxxabi.h>
#include <filesystem>
#include <format>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <locale>
#include <mutex>
#include <random>
#include <regex>
#include <shared_mutex>
#include <sstream>
#include <thread>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

template <typename Action> std::error_code error_from(Action action) {
    try {
        action();
    } catch (const std::system_error &error) {
        return error.code();
    }
    return {};
}

void streams() {
    int number = 0;
    double fraction = 0;
    std::string word;
    std::cin >> std::hex >> number >> fraction >> word;
    std::cout << std::setw(5) << number << ' ' << std::scientific << fraction << ' ' << word
              << '\n';
    std::cin.exceptions(std::ios::failbit);
    assert(error_from([&] { std::cin >> number; }) == std::io_errc::stream);
}

void locales() {
    struct Thousands : std::numpunct<char> {
        std::string do_grouping() const override {
            return "\3";
        }
    };
    std::ostringstream text;
    text.imbue(std::locale(std::locale::classic(), new Thousands));
    text << 1234567;
    assert(text.str() == "1,234,567");
    assert(std::toupper(L'é', std::locale("C.UTF-8")) == L'É');
}

void text() {
    assert(std::format("{:*^7}|{:#x}|{}", "mid", 255, 0.1 + 0.2) ==
           "**mid**|0xff|0.30000000000000004");
    assert(std::regex_replace("2024-05", std::regex(R"((\d+)-(\d+))"), "$2/$1") == "05/2024");
    std::unique_ptr<char, decltype(&free)> name(
        abi::__cxa_demangle(typeid(std::errc).name(), nullptr, nullptr, nullptr), free);
    assert(std::string(name.get()) == "std::__1::errc");
}

void strings_of_other_types() {
    using Bytes = std::basic_string<unsigned char>;
    const unsigned char raw[] = {1, 200, 3, 0};
    Bytes bytes(raw);
    bytes.insert(1, 2, 9);
    assert((bytes == Bytes{1, 9, 9, 200, 3}) && bytes < raw && bytes.find(200) == 3);
}

// /work is a writable grant, and /fixed a read-only one.
void files() {
    fs::create_directories("/work/a b/c");
    fs::current_path("/work");
    std::ofstream("a b/c/é.txt") << "twelve bytes";
    fs::create_symlink("c/é.txt", "a b/link");
    fs::copy("a b", "copy", fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    assert(fs::canonical("copy/link") == "/work/copy/c/é.txt" && fs::file_size("copy/link") == 12);
    assert(std::distance(fs::recursive_directory_iterator("copy"), {}) == 3);
    auto earlier = fs::last_write_time("copy/link") - 24h;
    fs::last_write_time("copy/link", earlier);
    assert(fs::last_write_time("copy/c/é.txt") == earlier);
    fs::rename("copy", "kept");
    assert(fs::remove_all("a b") == 4);

    assert(fs::copy_file("/fixed/given", "taken"));
    assert(error_from([] { fs::remove("/fixed/given"); }) == std::errc::read_only_file_system);
    assert(!fs::exists("/etc"));
}

void one_thread() {
    std::once_flag once;
    std::atomic<int> calls;
    auto refuse = [] { throw std::system_error(std::make_error_code(std::errc::io_error)); };
    assert(error_from([&] { std::call_once(once, refuse); }) == std::errc::io_error);
    std::call_once(once, [&] { calls++; });
    std::call_once(once, [&] { calls++; });
    calls.notify_all();
    assert(calls == 1);

    std::shared_mutex shared;
    std::shared_lock reader(shared);
    assert(!shared.try_lock() && shared.try_lock_shared());
    shared.unlock_shared();

    std::mutex mutex;
    std::unique_lock lock(mutex);
    auto start = std::chrono::steady_clock::now();
    assert(!std::condition_variable().wait_for(lock, 2ms, [] { return false; }));
    std::this_thread::sleep_for(2ms);
    assert(std::chrono::steady_clock::now() - start >= 4ms);

    assert(error_from([] { std::thread([] {}).join(); }));
    assert(error_from([] { std::async(std::launch::async, [] {}).get(); }));
    // With no thread to be had, this runs when it is waited for.
    assert(std::async([] { return 42; }).get() == 42);
}

void randomness() {
    std::random_device device;
    assert(device() != device() || device() != device());
}

} // namespace

int main() {
    for (auto *test :
         {streams, locales, text, strings_of_other_types, files, one_thread, randomness}) {
        test();
    }
}
