// What the unwind tables say about a frame, and a cache of that. Without it, libunwind searches and
// interprets the tables four times for each frame that an exception passes.
#pragma once

#include "DwarfParser.hpp"

namespace libunwind {

struct Frame {
    unw_proc_info_t info;
    // Whether the rest is valid: the frame lies at a distance from a register, and holds the return
    // address and all that it saves. Compilers seldom make any other kind.
    bool is_simple;
    uint8_t base_register, saved_count;
    int32_t base_offset, return_address_offset;
    struct Saved {
        uint8_t number;
        int16_t offset;
    } saved[20];

    template <typename Space, typename Registers>
    void describe(Space &space, const Registers &registers, const unw_proc_info_t &procedure,
                  unw_word_t address) {
        using Parser = CFI_Parser<Space>;
        info = procedure;
        typename Parser::FDE_Info fde;
        typename Parser::CIE_Info cie;
        typename Parser::PrologInfo rules;
        if (Parser::decodeFDE(space, info.unwind_info, &fde, &cie) != nullptr ||
            !Parser::parseFDEInstructions(space, fde, cie, address, Registers::getArch(), &rules) ||
            cie.isSignalFrame || rules.cfaRegister == 0 ||
            rules.savedRegisters[cie.returnAddressRegister].location != Parser::kRegisterInCFA) {
            return;
        }
#ifdef __aarch64__
        if (cie.mteTaggedFrame || rules.savedRegisters[UNW_AARCH64_RA_SIGN_STATE].value != 0) {
            return;
        }
#endif
        base_register = rules.cfaRegister;
        base_offset = rules.cfaRegisterOffset;
        for (int number = 0; number <= Registers::lastDwarfRegNum(); number++) {
            auto rule = rules.savedRegisters[number];
            if (rule.location == Parser::kRegisterUnused) {
                continue;
            }
            auto offset = static_cast<int16_t>(rule.value);
            if (rule.location != Parser::kRegisterInCFA || offset != rule.value) {
                return;
            }
            if (number == cie.returnAddressRegister) {
                return_address_offset = offset;
            } else if (saved_count < sizeof saved / sizeof *saved &&
                       (registers.validFloatRegister(number) || registers.validRegister(number))) {
                saved[saved_count++] = {static_cast<uint8_t>(number), offset};
            } else {
                return;
            }
        }
        is_simple = true;
    }

    // Turns a simple frame's registers into its caller's.
    template <typename Space, typename Registers>
    void leave(Space &space, Registers &registers) const {
        uint64_t top = registers.getRegister(base_register) + base_offset;
        registers.setSP(top);
        registers.setIP(space.getRegister(top + return_address_offset));
        for (const Saved *it = saved; it < saved + saved_count; it++) {
            if (registers.validFloatRegister(it->number)) {
                registers.setFloatRegister(it->number, space.getDouble(top + it->offset));
            } else {
                registers.setRegister(it->number, space.getRegister(top + it->offset));
            }
        }
    }
};

// A hash table whose entries are written once and never removed, so that threads and signal
// handlers can share it without a lock. A frame that finds no room stays uncached.
class FrameCache {
  public:
    using Index = int16_t;
    static constexpr Index NONE = -1;

    const Frame &operator[](Index index) const {
        return frames[index];
    }

    // A key is at least 2.
    Index find(uint64_t key) const {
        for (int probe = 0; probe < PROBES; probe++) {
            Index index = place(key, probe);
            if (__atomic_load_n(&keys[index], __ATOMIC_ACQUIRE) == key) {
                return index;
            }
        }
        return NONE;
    }

    // `fill` gets a frame of zeros.
    template <typename Fill> Index add(uint64_t key, Fill fill) {
        for (int probe = 0; probe < PROBES; probe++) {
            Index index = place(key, probe);
            uint64_t expected = EMPTY;
            if (__atomic_compare_exchange_n(&keys[index], &expected, CLAIMED, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
                fill(frames[index]);
                __atomic_store_n(&keys[index], key, __ATOMIC_RELEASE);
                return index;
            }
        }
        return NONE;
    }

  private:
    static constexpr int SIZE_BITS = 10, SIZE = 1 << SIZE_BITS, PROBES = 8;
    static constexpr uint64_t EMPTY = 0, CLAIMED = 1;

    static Index place(uint64_t key, int probe) {
        constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
        return static_cast<Index>(((key * GOLDEN_RATIO >> (64 - SIZE_BITS)) + probe) % SIZE);
    }

    uint64_t keys[SIZE];
    Frame frames[SIZE];
};

} // namespace libunwind
