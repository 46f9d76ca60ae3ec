// Prints $PREFIX and a line of its input, creates each argument, and exits with how many it could.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    char line[64] = "";
    const char *prefix = getenv("PREFIX");
    fgets(line, sizeof line, stdin);
    printf("%s%s", prefix ? prefix : "", line);
    int created = 0;
    for (int i = 1; i < argc; i++)
        created += open(argv[i], O_WRONLY | O_CREAT, 0666) >= 0;
    return created;
}
