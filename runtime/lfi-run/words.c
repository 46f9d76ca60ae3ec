#include "words.h"

#include <stdlib.h>

#include "report.h"

void words_add(struct words *words, const char *word) {
    if ((words->count & (words->count - 1)) == 0) // room doubles at each power of two
        words->list = (const char **)must_allocate(
            reallocarray((void *)words->list, 2 * (words->count + 1), sizeof *words->list));
    words->list[words->count++] = word;
    words->list[words->count] = NULL;
}

void words_add_all(struct words *words, const char *const *list) {
    while (list && *list)
        words_add(words, *list++);
}
