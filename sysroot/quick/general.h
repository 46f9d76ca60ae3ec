// musl's own versions of the functions in this directory, which libraries.mk renames. Ours take the
// common cases, on which musl is several times slower than glibc, and leave the rest to these.
#ifndef LFI_QUICK_GENERAL_H
#define LFI_QUICK_GENERAL_H

#include <stddef.h>

double __general_fmod(double x, double y);
void __general_qsort_r(void *elements, size_t count, size_t width,
                       int (*compare)(const void *, const void *, void *), void *context);
size_t __general_strcspn(const char *string, const char *set);
size_t __general_strspn(const char *string, const char *set);
char *__general_strstr(const char *haystack, const char *needle);
double __general_strtod(const char *text, char **end);

#endif
