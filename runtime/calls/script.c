#include "calls/script.h"

#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Unlike Linux, this takes a byte order mark and a carriage return for what they are.
bool script_line_parse(struct script_line *line) {
    char *start = line->text;
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    if (strncmp(start, "#!", 2) != 0)
        return false;
    start += 2 + strspn(start + 2, BLANKS);
    char *end = strchrnul(start, '\n');
    if (start + strcspn(start, BLANKS "\n") == line->text + MAX_SCRIPT_LINE)
        return false; // the name may be cut short
    while (end > start && strchr(BLANKS "\r", end[-1]))
        end--;
    *end = '\0';
    char *gap = start + strcspn(start, BLANKS);
    line->interpreter = start;
    line->argument = *gap ? gap + strspn(gap, BLANKS) : NULL;
    *gap = '\0';
    return *start;
}
