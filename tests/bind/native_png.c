// Does what examples/png does, with no sandbox. It skips the files that libpng refuses.
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        png_image png = {.version = PNG_IMAGE_VERSION};
        if (!png_image_begin_read_from_file(&png, argv[i]))
            continue;
        png.format = PNG_FORMAT_RGBA;
        void *pixels = malloc(PNG_IMAGE_SIZE(png));
        if (png_image_finish_read(&png, NULL, pixels, 0, NULL)) {
            printf("P7\nWIDTH %u\nHEIGHT %u\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
                   png.width, png.height);
            fwrite(pixels, 1, PNG_IMAGE_SIZE(png), stdout);
        }
        free(pixels);
    }
}
