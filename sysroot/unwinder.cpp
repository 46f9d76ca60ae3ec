// LLVM's libunwind, adapted to guards. The baseline builds libunwind.cpp itself.
#include <libunwind.h>

#include "AddressSpace.hpp"
#include "DwarfParser.hpp"

// These macros select instructions for memory tags and signed return addresses. No sandbox has
// either, and the verifier refuses both.
#pragma push_macro("__aarch64__")
#undef __aarch64__
#undef _LIBUNWIND_IS_NATIVE_ONLY
#define UNW_ECROSSRASIGNING UNW_EBADFRAME
#include "DwarfInstructions.hpp"
#pragma pop_macro("__aarch64__")

#include "UnwindCursor.hpp"

#ifdef __aarch64__
using Cursor = libunwind::UnwindCursor<libunwind::LocalAddressSpace, libunwind::Registers_arm64>;
#else
using Cursor = libunwind::UnwindCursor<libunwind::LocalAddressSpace, libunwind::Registers_x86_64>;
#endif

// A return address carries the slot's base in its upper half, but unwind tables hold offsets. Every
// use of a frame's address goes through here.
template <> unw_word_t Cursor::getReg(int regNum) {
    unw_word_t value = _registers.getRegister(regNum);
    return regNum == UNW_REG_IP ? static_cast<uint32_t>(value) : value;
}

#include "libunwind.cpp" // NOLINT(bugprone-suspicious-include): it must see the lines above
