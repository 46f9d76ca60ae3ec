// Usage: decode LIBRARY FILE.png... >images.pam
//
// Decodes each PNG file with libpng, in a sandbox of its own. A file that takes libpng over can
// choose its own pixels or error, and nothing else. docs/example-png.md walks through this.
#include "png_box.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>

enum {
    MAX_FILE_SIZE = 128 << 20,
    MAX_PIXELS = 64 << 20,
    BYTES_PER_PIXEL = 4,
    MEMORY_LIMIT = 512 << 20,
    SECONDS_PER_CALL = 5,
};

typedef struct {
    uint32_t width, height;
    size_t size;
    void *pixels;
} image;

static void fail(lfi_box *box, const char *message) {
    lfi_box_check(box, lfi_error_new(message));
}

// The guest wrote the message, so it may have no end, or hold a terminal's control codes.
static void fail_as_libpng_says(lfi_box *box, box_png_image_ptr png) {
    char message[sizeof((png_image){0}.message)] = "";
    lfi_box_read(box, message, box_png_image_ptr_to_message(png), sizeof message - 1);
    for (char *c = message; *c; c++)
        *c = isprint((unsigned char)*c) ? *c : '?';
    fail(box, message);
}

// Steps after an error do nothing, so only those that the host acts on need a check.
static void decode(lfi_box *box, const void *file, size_t file_size, image *result) {
    lfi_ptr input = lfi_box_allocate(box, file, file_size);
    box_png_image_ptr png = box_png_image_ptr_new(box, 1);
    box_png_image_ptr_set_version(box, png, PNG_IMAGE_VERSION);
    if (!box_png_image_begin_read_from_memory(box, png, input, file_size))
        fail_as_libpng_says(box, png);

    // Read these once, and check the copies: the guest can change its own.
    result->width = box_png_image_ptr_get_width(box, png);
    result->height = box_png_image_ptr_get_height(box, png);
    uint64_t pixels = (uint64_t)result->width * result->height;
    if (pixels == 0 || pixels > MAX_PIXELS) {
        fail(box, "the image is empty, or has too many pixels");
        return;
    }
    result->size = pixels * BYTES_PER_PIXEL;

    lfi_ptr output = lfi_box_allocate(box, NULL, result->size);
    box_png_color_ptr no_background = {{0}};
    lfi_ptr no_colormap = {0};
    box_png_image_ptr_set_format(box, png, PNG_FORMAT_RGBA);
    if (!box_png_image_finish_read(box, png, no_background, output, 0, no_colormap))
        fail_as_libpng_says(box, png);
    if (box->error)
        return;

    result->pixels = malloc(result->size);
    if (result->pixels)
        lfi_box_read(box, result->pixels, output, result->size);
    else
        fail(box, "out of memory");
}

// The caller frees the pixels, even after an error.
static lfi_error *decode_in_sandbox(lfi_module *module, const lfi_bindings *bindings,
                                    const void *file, size_t file_size, image *result) {
    lfi_sandbox *sandbox;
    lfi_error *error = lfi_sandbox_new(module, &sandbox);
    if (error)
        return error;
    lfi_box box;
    lfi_box_open(&box, bindings, sandbox);
    lfi_box_check(&box, lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, MEMORY_LIMIT));
    lfi_box_check(&box, lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS,
                                              SECONDS_PER_CALL * 1000000000ULL));
    decode(&box, file, file_size, result);
    return lfi_box_close(&box); // which frees all that the guest allocated
}

static lfi_error *read_file(const char *path, const void **bytes, size_t *size) {
    static char buffer[MAX_FILE_SIZE + 1];
    FILE *file = fopen(path, "rb");
    if (!file)
        return lfi_error_new(strerror(errno));
    *bytes = buffer;
    *size = fread(buffer, 1, sizeof buffer, file);
    int cause = *size > MAX_FILE_SIZE ? EFBIG : 0;
    if (ferror(file))
        cause = errno;
    fclose(file);
    return cause ? lfi_error_new(strerror(cause)) : NULL;
}

static lfi_error *write_pam(const image *picture) {
    printf("P7\nWIDTH %u\nHEIGHT %u\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n",
           picture->width, picture->height);
    if (fwrite(picture->pixels, 1, picture->size, stdout) != picture->size || fflush(stdout))
        return lfi_error_new("cannot write the output");
    return NULL;
}

static bool succeeded(const char *path, lfi_error *error) {
    if (!error)
        return true;
    fprintf(stderr, "%s: %s\n%s", path, lfi_error_message(error), lfi_error_backtrace(error));
    lfi_error_free(error);
    return false;
}

static bool convert(lfi_module *module, const lfi_bindings *bindings, const char *path) {
    const void *file = NULL;
    size_t size = 0;
    image picture = {0};
    bool ok = succeeded(path, read_file(path, &file, &size)) &&
              succeeded(path, decode_in_sandbox(module, bindings, file, size, &picture)) &&
              succeeded(path, write_pam(&picture));
    free(picture.pixels);
    return ok;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: decode LIBRARY FILE.png... >images.pam\n");
        return 2;
    }
    lfi_engine *engine = NULL;
    lfi_module *module = NULL;
    lfi_bindings bindings = {0};
    bool loaded = succeeded(argv[0], lfi_engine_new(&engine)) &&
                  succeeded(argv[1], lfi_module_from_file(engine, argv[1], &module)) &&
                  succeeded(argv[1], box_bindings_new(module, &bindings));
    bool ok = loaded;
    for (int i = 2; loaded && i < argc; i++)
        ok &= convert(module, &bindings, argv[i]);
    lfi_bindings_free(&bindings);
    lfi_module_free(module);
    lfi_engine_free(engine);
    return ok ? 0 : 1;
}
