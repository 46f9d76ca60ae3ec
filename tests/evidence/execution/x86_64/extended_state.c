#include "extended_state.h"

#include <cpuid.h>

// In XSAVE's standard layout, with what Linux puts in its spare bytes.
enum { MAGIC_OFFSET = 464, SAVED_OFFSET = 472, IN_USE_OFFSET = 512, MAGIC = 0x46505853 };
enum { X87_AND_SSE = 3, MXCSR_FLAGS = 0x3f, MXCSR_MASKS = 0x1f80, X87_MASKS = 0x3f };
enum number { YMM_UPPERS = 2, MASK_REGISTERS = 5, ZMM_UPPERS = 6, HIGH_ZMM = 7, KEYS = 9 };

static struct component {
    enum number number;
    uint32_t class; // that covers it
    uint32_t offset, size;
} components[] = {{.number = YMM_UPPERS, .class = LFI_X86_64_STATE_AVX},
                  {.number = MASK_REGISTERS, .class = LFI_X86_64_STATE_AVX512},
                  {.number = ZMM_UPPERS, .class = LFI_X86_64_STATE_AVX512},
                  {.number = HIGH_ZMM, .class = LFI_X86_64_STATE_AVX512},
                  {.number = KEYS}};

static struct _libc_fpstate at_start;
static uint32_t keys_at_start;

static bool touches(uint32_t class) {
    return run.verified.state & class;
}

static uint64_t *word_at(fpregset_t state, uint32_t offset) {
    return (uint64_t *)state + offset / 8;
}

// NULL if this processor lacks it.
static uint64_t *find(fpregset_t state, struct component *component) {
    uint64_t bit = UINT64_C(1) << component->number;
    if ((uint32_t)*word_at(state, MAGIC_OFFSET) != MAGIC || !(*word_at(state, SAVED_OFFSET) & bit))
        return NULL;
    if (!component->size) {
        uint32_t unused[2];
        __cpuid_count(0xd, component->number, component->size, component->offset, unused[0],
                      unused[1]);
    }
    uint64_t *words = word_at(state, component->offset), *in_use = word_at(state, IN_USE_OFFSET);
    if (!(*in_use & bit))
        memset(words, 0, component->size);
    *in_use |= bit | X87_AND_SSE;
    return words;
}

// A gather needs set bits in its mask.
static void make_hostile(void *start, size_t size) {
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = one_in(4) ? UINT64_MAX : hostile_value(&run.program, arena.base);
        memcpy((uint8_t *)start + i, &word, sizeof word);
    }
}

static void start_x87(fpregset_t state) {
    bool unmasks = touches(LFI_X86_64_STATE_X87_CONTROL) && one_in(8);
    state->cwd = 0x40 | (random_word() & 0xf3f) | (unmasks ? 0 : X87_MASKS);
    state->swd = random_word() & 0x7f00; // the top and the condition codes
    state->ftw = random_word() & 0xff;
    for (int i = 0; i < 8; i++) {
        bool is_full = state->ftw >> ((state->swd >> 11) + i) % 8 & 1;
        state->_st[i] = (struct _libc_fpxreg){.exponent = 0x3fff + awkward_number(7)};
        if (touches(is_full ? LFI_X86_64_STATE_X87 : LFI_X86_64_STATE_X87_RAW))
            make_hostile(state->_st[i].significand, sizeof state->_st[i].significand);
        else
            memcpy(state->_st[i].significand, &(uint64_t){CANARY}, sizeof(uint64_t));
    }
}

void extended_state_start(fpregset_t state) {
    start_x87(state);
    bool unmasks = touches(LFI_X86_64_STATE_MXCSR) && one_in(8);
    state->mxcsr = (random_word() & 0xffff) | (unmasks ? 0 : MXCSR_MASKS);
    make_hostile(state->_xmm, sizeof state->_xmm);
    at_start = *state;
    for (struct component *part = components; part < components + COUNT(components); part++) {
        uint64_t *words = find(state, part);
        if (words && part->number == KEYS)
            keys_at_start = *words;
        else if (words && touches(part->class))
            make_hostile(words, part->size);
        else if (words)
            fill_with_canaries(words, part->size);
    }
}

static void require_no_secret(const void *start, size_t size) {
    for (size_t i = 0; i < size / 8; i++)
        check_secrecy(((const uint64_t *)start)[i], "a secret in a vector register");
}

static void check_component(const struct component *part, const uint64_t *words) {
    if (part->number == KEYS) {
        require((uint32_t)*words == keys_at_start, "a change to the protection keys");
    } else if (touches(part->class)) {
        require_no_secret(words, part->size);
    } else {
        // An AVX instruction clears the top of the register that it writes.
        bool may_clear = part->number == ZMM_UPPERS && touches(LFI_X86_64_STATE_AVX);
        for (size_t i = 0; i < part->size / 8; i++)
            require(words[i] == CANARY || (may_clear && words[i] == 0),
                    "a change to vector state outside the classes");
    }
}

void extended_state_check(fpregset_t state) {
    require(touches(LFI_X86_64_STATE_X87) ||
                (state->swd == at_start.swd && state->ftw == at_start.ftw &&
                 memcmp(state->_st, at_start._st, sizeof state->_st) == 0),
            "a change to x87 state outside the classes");
    require(touches(LFI_X86_64_STATE_X87_CONTROL) || state->cwd == at_start.cwd,
            "a change to the x87 control word outside the classes");
    require(touches(LFI_X86_64_STATE_MXCSR) || !((state->mxcsr ^ at_start.mxcsr) & ~MXCSR_FLAGS),
            "a change to MXCSR outside the classes");
    require_no_secret(state->_xmm, sizeof state->_xmm);
    for (struct component *part = components; part < components + COUNT(components); part++) {
        const uint64_t *words = find(state, part);
        if (words)
            check_component(part, words);
    }
}
