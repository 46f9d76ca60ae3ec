//! What a row of the allowlist says about an encoding. The build script shares this file.

/// Processor state that a text can read or change, beyond the general registers and the flags.
/// `lfi_verifier.h` has the same values.
pub mod state {
    /// The vector registers. Their instructions also obey `FPCR`, and set flags in `FPSR`.
    pub const VECTOR: u8 = 1 << 0;
    /// Reads or writes `FPCR` or `FPSR` as a value.
    pub const FP_CONTROL: u8 = 1 << 1;
}

/// Where in a word the register fields start, by the manual's names for loads and stores.
pub mod field {
    pub const RT: u32 = 0;
    pub const RN: u32 = 5;
    pub const RT2: u32 = 10;
    pub const RS: u32 = 16;
    pub const ALL: [u32; 4] = [RT, RN, RT2, RS];
}

/// Two fields that may not hold the same number, or the result is CONSTRAINED UNPREDICTABLE.
pub mod overlap {
    pub const RT_RT2: u8 = 1 << 0;
    pub const RS_RT: u8 = 1 << 1;
    pub const RS_RT2: u8 = 1 << 2;
    pub const BASE_RT: u8 = 1 << 3;
    pub const BASE_RT2: u8 = 1 << 4;
    pub const BASE_RS: u8 = 1 << 5;
}

/// The rule that an instruction goes to. `allowlist/README.md` says what each promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Plain,
    Guard,
    Adjust,
    NearAddress,
    PageAddress,
    Access,
    Probe,
    Indexed,
    ZeroBlock,
    Jump,
    Call,
    IndirectJump,
    IndirectCall,
    Unconfined,
    Scalable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    /// For each of [`field::ALL`], what to multiply `1 << number` by to get the general registers
    /// that it names: 0 for none, 1 for one and 3 for a pair. A memory operand's base is not counted.
    pub names: [u8; 4],
    /// The same for those that may be written.
    pub writes: [u8; 4],
    /// Whether a write to register 31 is a write to `sp`, and not to the zero register.
    pub writes_sp: bool,
    /// It writes no memory, and opens no exclusive monitor.
    pub only_loads: bool,
    pub role: Role,
    /// The bits above a direct branch's offset, and the bits in it.
    pub offset: (u8, u8),
    pub overlaps: u8,
    pub state: u8,
    /// The set of [`crate::Class`]es that the instruction is in.
    pub classes: u8,
}

/// A word has `form` if `word & mask == value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub mask: u32,
    pub value: u32,
    pub form: Form,
}

/// The bits that choose a block of the lookup table, and those that choose a slot in the block.
pub const BLOCK_BITS: std::ops::Range<u32> = 21..32;
pub const SLOT_BITS: std::ops::Range<u32> = 10..16;

/// The other bits of a word are three fields. The shortcut accepts it if each holds a number in its set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shortcut {
    pub rt: u32,
    pub rn: u32,
    pub rs: u32,
    /// To multiply a word by this, then shift it right, gives a direct branch's offset, or else 0.
    pub offset_scale: u16,
    pub offset_shift: u8,
    pub state: u8,
}
