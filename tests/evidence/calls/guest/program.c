// Usage: program SEED
#include "fuzz.h"

#include <fenv.h>

int main(int count, char **arguments) {
    uint64_t seed = PLAIN(getpid);
    for (int i = 1; i < count; i++)
        for (const char *byte = arguments[i]; *byte; byte++)
            seed = 31 * seed + *byte;
    is_first = PLAIN(getpid) == 1;
    begin(seed);
    fesetround(FE_UPWARD); // so that the runtime takes modes back from a forged frame
    map_arena();
    install_handlers(true);
    live(is_first ? 1500 : below(200));
}
