#include "verified.h"

bool verify(const struct program *program, struct lfi_host host, struct verified *result) {
    static struct elf_file file;
    wrap_in_elf(program, &file);
    memcpy(result->text, program->text, program->size);
    return lfi_verifier_check_text((const uint8_t *)&file, size_of_file(&file), result->text,
                                   program->map_distance ? result->map : NULL,
                                   page_size_of(program), host, program->is_stores_only,
                                   &result->state, result->message) == LFI_VERDICT_ACCEPTED;
}

bool is_valid_target(const struct program *program, const struct verified *verified,
                     uint32_t offset) {
    return program->map_distance ? verified->map[offset] == (uint8_t)offset : offset % 4 == 0;
}
