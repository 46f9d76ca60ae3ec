//! The roles that `docs/abi.md` gives to registers. No other file of the verifier knows the numbers.
//! The build script shares this file.

/// Bit n stands for `xn`, and bit 31 for `sp`.
pub type Registers = u32;

pub const BASE: Registers = 1 << 15;
pub const BASE8: Registers = 1 << 12;
/// Never written, and so safe to add 32 bits to.
pub const BASES: Registers = BASE | BASE8;
pub const THREAD: Registers = 1 << 14;
pub const ADDRESS: Registers = 1 << 13 | 1 << 18 | LINK;
pub const LINK: Registers = 1 << 30;
pub const SP: Registers = 1 << 31;
pub const RESERVED: Registers = BASES | THREAD | ADDRESS | SP;

const _: () = assert!((BASES | THREAD) & (ADDRESS | SP) == 0 && BASES & THREAD == 0);
