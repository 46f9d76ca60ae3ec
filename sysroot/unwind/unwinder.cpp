// LLVM's libunwind, with a cursor that knows about guards and remembers the frames it has met.
#include <libunwind.h>

#include "AddressSpace.hpp"
#include "DwarfParser.hpp"

#pragma push_macro("__aarch64__")
#ifdef GUARDED
// These macros select instructions for memory tags and signed return addresses. No sandbox has
// either, and the verifier refuses both.
#undef __aarch64__
#undef _LIBUNWIND_IS_NATIVE_ONLY
#define UNW_ECROSSRASIGNING UNW_EBADFRAME
#endif
#include "DwarfInstructions.hpp"
#pragma pop_macro("__aarch64__")

#include "UnwindCursor.hpp"
#include "frames.h"

namespace libunwind {

template <typename Space, typename Registers>
class Cursor final : public UnwindCursor<Space, Registers> {
    using Base = UnwindCursor<Space, Registers>;

  public:
    Cursor(unw_context_t *context, Space &space) : Base(context, space) {
        static_assert(sizeof(Cursor) <= sizeof(unw_cursor_t));
    }

#if defined(GUARDED) && !defined(STORES_ONLY)
    // A return address carries the slot's base in its upper half, but unwind tables hold offsets.
    // Every use of a frame's address goes through here.
    unw_word_t getReg(int number) override {
        unw_word_t value = Base::getReg(number);
        return number == UNW_REG_IP ? static_cast<uint32_t>(value) : value;
    }
#endif

    void setInfoBasedOnIPRegister(bool is_return_address) override {
        unw_word_t address = this->getReg(UNW_REG_IP);
        uint64_t key = address << 1 | is_return_address;
        bool is_ordinary = address != 0 && !this->_isSignalFrame;
        known = is_ordinary ? frames.find(key) : FrameCache::NONE;
        if (known != FrameCache::NONE) {
            this->_info = frames[known].info;
#ifdef _LIBUNWIND_CHECK_LINUX_SIGRETURN
            this->_isSigReturn = false;
#endif
            return;
        }
        Base::setInfoBasedOnIPRegister(is_return_address);
        // `extra` is zero for a table that was registered at run time, and so may go away.
        if (is_ordinary && !this->_unwindInfoMissing && this->_info.extra != 0) {
            known = frames.add(key, [&](Frame &frame) {
                frame.describe(this->_addressSpace, this->_registers, this->_info, address);
            });
        }
    }

    int step(bool is_second_phase) override {
        if (known == FrameCache::NONE || !frames[known].is_simple || this->_unwindInfoMissing) {
            return Base::step(is_second_phase);
        }
        frames[known].leave(this->_addressSpace, this->_registers);
        setInfoBasedOnIPRegister(true);
        return this->_unwindInfoMissing ? UNW_STEP_END : UNW_STEP_SUCCESS;
    }

  private:
    static inline FrameCache frames;
    FrameCache::Index known = FrameCache::NONE;
};

} // namespace libunwind

#define UnwindCursor Cursor
#include "libunwind.cpp" // NOLINT(bugprone-suspicious-include): it must see the lines above
