#include "verdicts.h"

#include <stdio.h>

static unsigned long accepted, refused;

#ifdef BLIND
// libFuzzer keeps only inputs that show something new. Without coverage, the first of each kind do.
__attribute__((section("__libfuzzer_extra_counters"), used, retain,
               no_sanitize("address"))) static unsigned char novelty[1024 + 128];
#endif

void count_verdict(bool is_accepted) {
#ifdef BLIND
    novelty[is_accepted ? accepted % 1024 : 1024 + refused % 128] = 1;
#endif
    *(is_accepted ? &accepted : &refused) += 1;
}

__attribute__((destructor)) static void print_verdicts(void) {
    fprintf(stderr, "verdicts: %lu %lu\n", accepted, refused);
}
