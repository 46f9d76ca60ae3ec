// Stands in for a libpng that has gone wrong. The first byte of the file says how.
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile block;

int png_image_begin_read_from_memory(png_imagep png, png_const_voidp memory, size_t size) {
    (void)size;
    png->width = png->height = 1;
    switch (*(const char *)memory) {
    case 'w': // 1 pixel, if the product wraps
        png->width = png->height = 0xffffffff;
        return 1;
    case 'e':
        memset(png->message, '\033', sizeof png->message);
        return 0;
    case 'c':
        abort();
    case 's':
        return (int)sleep(1000);
    case 'm':
        block = malloc(1 << 30);
        strcpy(png->message, "refused"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
        return block != NULL;
    default:
        return 1;
    }
}

int png_image_finish_read(png_imagep png, png_const_colorp background, void *buffer,
                          png_int_32 stride, void *colormap) {
    (void)background, (void)stride, (void)colormap;
    png->width = png->height = 1000; // too late to count
    memset(buffer, 'x', 4);
    return 1;
}
