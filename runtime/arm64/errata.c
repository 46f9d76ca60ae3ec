// Refuses a machine on which verified code could get out: see docs/rules-arm64.md.
#include <asm/hwcap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch.h"
#include "error.h"

enum { ARM = 0x41, CORTEX_A53 = 0xd03, BROADCOM = 0x42, BRAHMA_B53 = 0x100 };
enum { LAST_A53_REVISION = 4, REVIDR_843419_FIXED = 1 << 8, LINE_SIZE = 128 };

// The fields of MIDR_EL1.
struct core {
    unsigned long number, implementer, variant, part, revision;
};

// Linux shows REVIDR_EL1 only in sysfs. What cannot be read counts as not fixed.
static bool has_fix(const struct core *core) {
    char path[LINE_SIZE], value[LINE_SIZE];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%lu/regs/identification/revidr_el1",
             core->number);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool was_read = fgets(value, sizeof value, file);
    fclose(file);
    return was_read && (strtoull(value, NULL, 16) & REVIDR_843419_FIXED);
}

// The core's name if it has erratum 843419, and otherwise NULL.
static const char *affected_name(const struct core *core) {
    if (core->variant != 0)
        return NULL;
    if (core->implementer == BROADCOM && core->part == BRAHMA_B53 && core->revision == 0)
        return "Brahma-B53";
    if (core->implementer != ARM || core->part != CORTEX_A53 || core->revision > LAST_A53_REVISION)
        return NULL;
    return core->revision == LAST_A53_REVISION && has_fix(core) ? NULL : "Cortex-A53";
}

static bool read_field(const char *line, const char *name, unsigned long *value) {
    const char *colon = strchr(line, ':');
    if (!colon || strncmp(line, name, strlen(name)) != 0)
        return false;
    *value = strtoul(colon + 1, NULL, 0);
    return true;
}

static lfi_error *cannot_tell(void) {
    return error_new(LFI_ERROR_HOST, "cannot rule out Cortex-A53 erratum 843419: /proc/cpuinfo is "
                                     "unreadable, or does not identify the processors");
}

// A thread can move to any core, so all of them count.
static lfi_error *check_cores(FILE *list) {
    struct core core = {0};
    bool found_any = false;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, list);) {
        read_field(line, "processor", &core.number);
        read_field(line, "CPU implementer", &core.implementer);
        read_field(line, "CPU variant", &core.variant);
        read_field(line, "CPU part", &core.part);
        if (!read_field(line, "CPU revision", &core.revision)) // a core's last line
            continue;
        found_any = true;
        const char *name = affected_name(&core);
        if (name)
            return error_new(LFI_ERROR_HOST,
                             "processor %lu is a %s r0p%lu, whose erratum 843419 could let a guest "
                             "reach memory outside its sandbox",
                             core.number, name, core.revision);
    }
    return found_any && !ferror(list) ? NULL : cannot_tell();
}

lfi_error *arch_set_up(void) {
    // The affected cores have no LSE atomics, and Linux offers only what every core has.
    if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
        return NULL;
    FILE *list = fopen("/proc/cpuinfo", "re");
    if (!list)
        return cannot_tell();
    lfi_error *error = check_cores(list);
    fclose(list);
    return error;
}
