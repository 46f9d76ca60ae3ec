// Succeeds if the library's greeting is the word in the file that is named.
#include "greet.h"
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    char word[16];
    FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!file)
        return 2;
    int found = fscanf(file, "%15s", word);
    fclose(file);
    return found != 1 || strcmp(word, greeting()) != 0;
}
