// Values whose only later use is in code that no branch leads to: a landing pad, or a callee.
#include <cstdint>
#include <cstdio>
#include <new>

int step = 1;

__attribute__((noinline)) void fail(int code) {
    if (code != 0) {
        throw code;
    }
}

// The page of `step` waits in a callee-saved register for the handler.
__attribute__((noinline)) void recover(int *totals, int count) {
    try {
        fail(step);
    } catch (...) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (int i = 0; i < count; i++) {
            totals[i] += step;
        }
    }
}

struct Row {
    unsigned char cells[32];
};

__attribute__((noinline)) Row filled(int value) {
    Row row;
    for (auto &cell : row.cells) {
        cell = value + 1;
    }
    return row;
}

// The untagged pointer is both the base of an access and the address for the callee's result.
__attribute__((noinline)) int refill(uintptr_t tagged, long index) {
    Row *row = reinterpret_cast<Row *>(tagged >> 2); // NOLINT(performance-no-int-to-ptr)
    new (row) Row(filled(row->cells[index]));
    return 1;
}

int main() {
    static int totals[3];
    static Row rows[2];
    volatile int count = 3;
    recover(totals, count);
    refill(reinterpret_cast<uintptr_t>(rows) << 2 | 1, count);
    std::printf("%d %d %d\n", totals[2], rows[0].cells[0], rows[1].cells[0]);
}
