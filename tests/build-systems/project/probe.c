// A check that must be run for its answer. It needs a temporary file, and only a guest is
// process 1.
#include <stdio.h>
#include <unistd.h>

int main(void) {
    FILE *file = tmpfile();
    return file && fclose(file) == 0 && getpid() == 1 ? 0 : 1;
}
