// Echoes bytes. It has no code that sets floating-point modes, so the runtime need not switch them
// for it, but it must never meet another process's.
#include <unistd.h>

int main(void) {
    volatile double one = 1, three = 3, ten = 10, tiny = 0x1p-1070;
    volatile long double long_three = 3, long_ten = 10;
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1; write(STDOUT_FILENO, &byte, 1))
        if (one / three != 1.0 / 3 || one / ten != 0.1 || tiny * one * 0x1p1000 != 0x1p-70 ||
            one / long_three != 1.0L / 3 || one / long_ten != 0.1L)
            return 1;
    return 0;
}
