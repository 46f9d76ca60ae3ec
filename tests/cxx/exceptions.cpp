// Throws through every kind of frame, and checks what each handler finds.
#include <alloca.h>
#include <cassert>
#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <typeinfo>

#define NOINLINE __attribute__((noinline))

namespace {

volatile long one = 1;
char trail[32];

// Notes its name when it is destroyed.
struct Mark {
    char name;
    ~Mark() {
        trail[strlen(trail)] = name;
    }
};

void expect_trail(const char *expected) {
    assert(strcmp(trail, expected) == 0);
    memset(trail, 0, sizeof trail);
}

NOINLINE void throw_if(long value) {
    if (value) {
        throw value;
    }
}

template <typename Thrown, typename Action> Thrown thrown_by(Action action) {
    try {
        action();
    } catch (const Thrown &thrown) {
        return thrown;
    }
    abort();
}

// Saves every callee-saved register and fills it with something else, so that only the unwinder can
// give the caller its values back.
NOINLINE void clobber_and_throw() {
#ifdef __aarch64__
    asm volatile(".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n mov x\\n, #-1\n .endr\n"
                 ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n movi d\\n, #0\n .endr" ::
                     : "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8",
                       "d9", "d10", "d11", "d12", "d13", "d14", "d15");
#else
    asm volatile(".irp name, rbx, r12, r13, r14, r15\n movq $-1, %%\\name\n .endr" ::
                     : "rbx", "r12", "r13", "r14", "r15");
#endif
    throw_if(one);
}

// The arguments are used only by the handler.
template <typename... Values> NOINLINE void keeps(Values... values) {
    try {
        clobber_and_throw();
        abort();
    } catch (long) {
        long expected = 0;
        assert(((values == Values(++expected << 40)) && ...));
    }
}

void registers() {
    long n = one << 40;
    auto x = static_cast<double>(n);
    keeps(n, 2 * n, 3 * n, 4 * n, 5 * n, 6 * n, 7 * n, 8 * n, 9 * n, 10 * n, 11 * x, 12 * x, 13 * x,
          14 * x, 15 * x, 16 * x, 17 * x, 18 * x);
}

struct Node {
    long fields[4];
    Node *next;
};

// Before the call, guards hold `other`. The handler reads through other pointers first.
NOINLINE long sum_in_handlers(const Node *node, Node *other, const long *cursor) {
    long sum = 0;
    for (; node; node = node->next, cursor += 2) {
        try {
            other->fields[2] += other->fields[3] + node->fields[2];
            throw_if(node->fields[3]);
        } catch (long value) {
            sum += value + node->fields[2] + cursor[1] + other->fields[2];
        }
    }
    return sum;
}

void pointers_in_a_loop() {
    Node third{{0, 0, 30, one}, nullptr}, second{{0, 0, 20, 0}, &third};
    Node first{{0, 0, 10, 2}, &second}, other{{0, 0, 0, 100}, nullptr};
    const long steps[] = {0, 1000, 0, 2000, 0, 4000};
    assert(sum_in_handlers(&first, &other, steps) == (2 + 10 + 1000 + 110) + (1 + 30 + 4000 + 360));
}

NOINLINE void fill(void *bytes, size_t size) {
    memset(bytes, 7, size);
    asm volatile("" : : "r"(bytes) : "memory");
}

NOINLINE void throw_with_stack_arguments(long a, long b, long c, long d, long e, long f, long g,
                                         long h, long i, long j) {
    asm volatile("" : : "g"(a), "g"(b), "g"(c), "g"(d), "g"(e), "g"(f), "g"(g), "g"(h));
    throw_if(i + j);
}

// Catches in a frame of an unusual shape, then throws out of it.
template <size_t size, size_t alignment, bool grows> NOINLINE void odd_frame() {
    Mark mark{'f'};
    alignas(alignment) char fixed[size];
    auto *grown = grows ? static_cast<char *>(alloca(one * 1000)) : fixed;
    fill(fixed, size);
    fill(grown, 1000);
    for (int round = 0; round < 3; round++) {
        try {
            long n = one;
            throw_with_stack_arguments(n, n, n, n, n, n, n, n, n, n + round);
        } catch (long value) {
            assert(value == 2 + round && fixed[0] == 7 && fixed[size - 1] == 7 && grown[999] == 7);
        }
    }
    throw_if(one);
}

void frames() {
    for (auto *frame : {odd_frame<1024, 16, false>, odd_frame<1024, 16, true>,
                        odd_frame<1024, 512, false>, odd_frame<1024, 4096, true>,
                        odd_frame<100'000, 16, false>, odd_frame<1'000'000, 16, false>}) {
        assert(thrown_by<long>(frame) == 1);
        expect_trail("f");
    }
}

NOINLINE void descend(int depth, int &destroyed) {
    struct Counter {
        int &count;
        ~Counter() {
            count++;
        }
    } counter{destroyed};
    depth ? descend(depth - 1, destroyed) : throw_if(one);
}

void depth() {
    int destroyed = 0;
    thrown_by<long>([&] { descend(2000, destroyed); });
    assert(destroyed == 2001);
}

// The unwinder does not cache a frame with a rule such as this.
NOINLINE void uncommon_frame() {
    Mark mark{'u'};
    asm volatile(".cfi_undefined 9");
    throw_if(one);
}

#define SIX_TIMES(code) code code code code code code

constexpr long PLACES = 6 * 6 * 6 * 6;

NOINLINE void throw_at(long place) {
    auto count_down = [&]() NOINLINE { throw_if(place-- == 0); };
    SIX_TIMES(SIX_TIMES(SIX_TIMES(SIX_TIMES(count_down();))))
}

void frames_that_are_not_cached() {
    assert(thrown_by<long>(uncommon_frame) == 1);
    expect_trail("u");
    // More places than the cache holds. Later tests then find it full.
    for (long place = 0; place < PLACES; place++) {
        assert(thrown_by<long>([&] { throw_at(place); }) == 1);
    }
}

void through_the_c_library() {
    int numbers[] = {3, 1, 2};
    auto compare = [](const void *, const void *) -> int { throw std::range_error("compared"); };
    auto error = thrown_by<std::runtime_error>([&] { qsort(numbers, 3, sizeof(int), compare); });
    assert(strcmp(error.what(), "compared") == 0);
}

void rethrowing() {
    std::exception_ptr kept;
    try {
        Mark outer{'b'};
        try {
            Mark inner{'a'};
            throw std::logic_error("first");
        } catch (...) {
            kept = std::current_exception();
            throw;
        }
    } catch (const std::exception &) {
        expect_trail("ab");
        auto nested = thrown_by<std::nested_exception>([] { std::throw_with_nested(Node{}); });
        assert(nested.nested_ptr() == kept);
    }
    auto error = thrown_by<std::logic_error>([&] { std::rethrow_exception(kept); });
    assert(strcmp(error.what(), "first") == 0);
}

void throwing_while_unwinding() {
    struct Busy {
        ~Busy() {
            Mark mark{static_cast<char>('0' + std::uncaught_exceptions())};
            assert(thrown_by<long>([] { throw_if(5); }) == 5);
        }
    };
    auto leave_busy_scope = [] {
        Busy busy;
        throw_if(6);
    };
    assert(thrown_by<long>(leave_busy_scope) == 6);
    expect_trail("1");
}

struct Base {
    virtual ~Base() = default;
    int value = 9;
};
struct Left : virtual Base {};
struct Right : virtual Base {};
struct Both : Left, Right {};

NOINLINE Right &to_right(Left &left) {
    return dynamic_cast<Right &>(left);
}

void types() {
    Both both;
    Left left;
    Right &right = to_right(both);
    assert(&right == &both && typeid(right) == typeid(Both));
    thrown_by<std::bad_cast>([&] { to_right(left); });
    assert(thrown_by<Base>([] { throw Both(); }).value == 9);
    assert(thrown_by<Right *>([&] { throw &both; }) == &both);
}

void allocation() {
    thrown_by<std::bad_alloc>([] { fill(operator new(one << 60), 1); });
    assert(!operator new(one << 60, std::nothrow));
    void *aligned = operator new(100, std::align_val_t{8192});
    assert(reinterpret_cast<uintptr_t>(aligned) % 8192 == 0);
    operator delete(aligned, std::align_val_t{8192});
}

void long_jumps() {
    static jmp_buf place;
    if (setjmp(place) == 0) {
        thrown_by<long>([] { longjmp(place, 1); });
        abort();
    }
    assert(thrown_by<long>([] { throw_if(8); }) == 8);
}

} // namespace

int main() {
    for (auto *test :
         {registers, pointers_in_a_loop, frames, depth, through_the_c_library, rethrowing,
          throwing_while_unwinding, types, frames_that_are_not_cached, allocation, long_jumps}) {
        test();
    }
    puts("all caught");
}
