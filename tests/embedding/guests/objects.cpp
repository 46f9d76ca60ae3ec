// A C++ library, with static objects and exceptions.
#include <stdexcept>
#include <string>
#include <vector>

namespace {
std::vector<std::string> names{"zero", "one"}; // NOLINT(cert-err58-cpp)
} // namespace

extern "C" long remember(const char *name) {
    names.emplace_back(name);
    return static_cast<long>(names.size());
}

extern "C" long length_at(long index) {
    return static_cast<long>(names.at(index).size());
}

extern "C" long length_or_minus_one(long index) {
    try {
        return length_at(index);
    } catch (const std::out_of_range &) {
        return -1;
    }
}

extern "C" long catch_around(long (*function)(long), long argument) {
    try {
        return function(argument);
    } catch (...) {
        return -2;
    }
}

namespace shapes {
long area(long side) {
    return side * side;
}
} // namespace shapes
