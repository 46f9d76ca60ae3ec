// A library that imports functions, and uses one as it starts.
#include <lfi_guest.h>

LFI_IMPORT long host_first(long);
LFI_IMPORT long host_second(long);
LFI_IMPORT long host_third(long);

long from_constructor;

__attribute__((constructor)) static void start(void) {
    from_constructor = host_first(21);
}

long second(long argument) {
    return host_second(argument) + 1;
}

long third_by_pointer(long argument) {
    long (*volatile pointer)(long) = host_third;
    return pointer(argument) + 1;
}
