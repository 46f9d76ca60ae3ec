// Prints what each function of an assembly file's `checks` returns.
#include <stdio.h>

extern long (*checks[])(void), (*checks_end[])(void);

int main(void) {
    for (long (**check)(void) = checks; check != checks_end; check++)
        printf("%lx ", (*check)());
}
