// Command lines and environments, built up a word at a time.
#ifndef LFI_RUN_WORDS_H
#define LFI_RUN_WORDS_H

#include <stddef.h>

// Starts zeroed. It borrows the strings.
struct words {
    const char **list; // ends with NULL, unless it is NULL
    size_t count;
};

void words_add(struct words *words, const char *word);
// `list` ends with NULL, or is NULL.
void words_add_all(struct words *words, const char *const *list);

#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})

#endif
