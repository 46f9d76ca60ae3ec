// Prints its process id, its name and $GREETING, then each file that is named.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments) {
    const char *greeting = getenv("GREETING");
    printf("%d %s%s%s\n", getpid(), arguments[0], greeting ? " " : "", greeting ? greeting : "");
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(arguments[i], "r");
        if (!file)
            return 1;
        char text[64];
        fwrite(text, 1, fread(text, 1, sizeof text, file), stdout);
        fclose(file);
    }
}
