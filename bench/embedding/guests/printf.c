// Linked with another guest and never called. Its code uses more of the processor's state, such as
// x87 registers, and a crossing may have to clear whatever a module can reach.
#include <math.h>
#include <stdio.h>

#include "guest.h"

EXPORT int print_wave(double x) {
    return printf("%g\n", sin(x) * exp(x) + pow(x, x) + rint(x));
}
