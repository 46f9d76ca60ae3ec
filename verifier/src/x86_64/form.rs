//! What the allowlist says about one encoding. The build script shares this file with the decoder.

/// Everything around an opcode that can change its meaning, as one set of bits. An instruction
/// that has a modifier which its form does not allow is refused.
pub mod modifier {
    pub const OPERAND_SIZE: u32 = 1 << 0;
    pub const REP: u32 = 1 << 1;
    pub const REPNE: u32 = 1 << 2;
    pub const ADDRESS_SIZE: u32 = 1 << 3;
    pub const GS: u32 = 1 << 4;
    pub const FS: u32 = 1 << 5;
    pub const CS: u32 = 1 << 6;
    pub const LOCK: u32 = 1 << 7;
    /// A legacy prefix's bit, shifted by this much, says that it came more than once.
    pub const REPEATED_SHIFT: u32 = 8;

    /// The place of the low four bits of a REX prefix.
    pub const REX_SHIFT: u32 = 16;
    pub const B: u32 = 1 << REX_SHIFT;
    pub const X: u32 = 2 << REX_SHIFT;
    pub const R: u32 = 4 << REX_SHIFT;
    pub const W: u32 = 8 << REX_SHIFT;
    pub const REX: u32 = 1 << 20;
    pub const R_HIGH: u32 = 1 << 21;

    /// `vvvv` names a register from 1 to 7, from 8 to 15, or (with EVEX) from 16 up.
    pub const V_LOW: u32 = 1 << 22;
    pub const V_MIDDLE: u32 = 1 << 23;
    pub const V_HIGH: u32 = 1 << 24;
    /// `EVEX.b`: a broadcast from memory, or rounding control between registers.
    pub const EVEX_B: u32 = 1 << 25;
    pub const ZEROING: u32 = 1 << 26;
    pub const MASKED: u32 = 1 << 27;
    /// Shifted left once for 256 bits, and twice for 512.
    pub const LENGTH_128: u32 = 1 << 28;
}

/// The fields of an encoding that can name a general register to write.
pub mod field {
    pub const REG: u8 = 1 << 0;
    pub const RM: u8 = 1 << 1;
    pub const VVVV: u8 = 1 << 2;
}

/// `enum lfi_x86_64_state` in `lfi_verifier.h`.
pub mod state {
    pub const X87: u8 = 1 << 0;
    pub const MXCSR: u8 = 1 << 1;
    pub const AVX: u8 = 1 << 2;
    pub const AVX512: u8 = 1 << 3;
    pub const DIRECTION: u8 = 1 << 4;
    pub const X87_RAW: u8 = 1 << 5;
    pub const X87_CONTROL: u8 = 1 << 6;
}

/// The first opcode map of each encoding. A map's number in the manuals is added to it.
pub const LEGACY_MAPS: usize = 0;
pub const VEX_MAPS: usize = 4;
pub const EVEX_MAPS: usize = 8;
pub const OPCODE_KEYS: usize = 16 << 12;

/// Where an opcode is in the first lookup table. `66`, `f3`, `f2` and `W` select among opcodes.
pub fn opcode_key(map: usize, modifiers: u32, opcode: u8) -> usize {
    let selectors = modifiers & (modifier::OPERAND_SIZE | modifier::REP | modifier::REPNE);
    let wide = usize::from(modifiers & modifier::W != 0);
    map << 12 | (selectors as usize) << 9 | wide << 8 | usize::from(opcode)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// No operand in memory, or only an address that is not followed.
    None,
    Scalar,
    /// A gather or scatter, which has an index whatever its SIB byte says.
    Vector,
    /// A bare address in the place of the immediate (`moffs`).
    Absolute,
}

/// Which rules apply besides those for memory operands and written registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Plain,
    /// `mov` or `testb`.
    Probe,
    /// `add` or `sub` of an immediate.
    Adjust,
    /// `and` with an immediate.
    Align,
    Lea,
    Xor,
    /// `push` or `pop`.
    Stack,
    BitOffset,
    Jump,
    Call,
    IndirectJump,
    IndirectCall,
    String {
        rsi: bool,
        rdi: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub allowed_modifiers: u32,
    pub has_modrm: bool,
    pub immediate_size: u8,
    pub access: Access,
    /// It never writes to its memory operand.
    pub only_loads: bool,
    pub written_fields: u8,
    /// The written registers are bytes, so number 4 is `%ah` unless there is a REX prefix.
    pub writes_bytes: bool,
    pub state: u8,
    /// The set of [`crate::Class`]es that the instruction is in.
    pub classes: u8,
    pub role: Role,
}
