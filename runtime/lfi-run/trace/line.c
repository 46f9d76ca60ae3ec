#include "line.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void line_add(struct line *line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int added = vsnprintf(line->text + line->length, LINE_SIZE - line->length, format, values);
    va_end(values);
    line->length += added > 0 ? added : 0;
    if (line->length >= LINE_SIZE) {
        line->length = LINE_SIZE - 1;
        memcpy(line->text + LINE_SIZE - sizeof "...", "...", sizeof "...");
    }
}

void line_add_quoted(struct line *line, const char *bytes, size_t size) {
    static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    line_add(line, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i];
        const char *found = byte ? strchr(special, byte) : NULL;
        if (found)
            line_add(line, "\\%c", letters[found - special]);
        else if (byte >= ' ' && byte <= '~')
            line_add(line, "%c", byte);
        else if (i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '9')
            line_add(line, "\\%03o", byte);
        else
            line_add(line, "\\%o", byte);
    }
    line_add(line, "\"");
}
