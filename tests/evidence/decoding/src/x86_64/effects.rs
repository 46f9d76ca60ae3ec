//! All that matters about an instruction, in a form that both decoders can give.

use lfi_verifier::Class;

pub const RSP: u8 = 4;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
pub const R11: u8 = 11;
/// As a base.
pub const RIP: u8 = 16;
/// As an index, the first vector register.
pub const VECTORS: u8 = 32;

/// The reason that no context makes an instruction safe.
pub type Fault = &'static str;

pub fn require(condition: bool, fault: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(fault) }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub operation: Operation,
    /// The operand size in bytes, for an operation that [has one](Operation::is_sized).
    pub width: u8,
    /// The general registers that are operands. Bit n is register n, or any part of it.
    pub named: u16,
    /// Those of them that may be written.
    pub written: u16,
    pub memory: Option<Memory>,
    /// Whether that may be written.
    pub stores: bool,
    /// The immediate of `Adjust` or `And`, or how far from its own end a direct branch leads.
    pub number: Option<i64>,
    /// The [`lfi_verifier::x86_64::state`] that it can touch.
    pub state: u8,
    pub classes: &'static [Class],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operation {
    /// It goes on or faults, and reaches `%rsp` and memory only through its operands.
    #[default]
    Other,
    Move,
    Test,
    /// `add` or `sub`.
    Adjust,
    And,
    Xor,
    BitTest,
    Lea,
    Push,
    Pop,
    /// `nop` or `ud1`, which follow no address.
    Idle,
    Jump,
    Call,
    /// A push, and a `ret` after it.
    Return,
    String {
        rsi: bool,
        rdi: bool,
    },
}

impl Operation {
    pub fn is_sized(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Move | Test | Adjust | And | Xor | BitTest | Lea | Push | Pop
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Any whose base is 0.
    Flat,
    Fs,
    Gs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub segment: Segment,
    pub is_32_bit: bool,
    pub base: Option<u8>,
    /// With its scale.
    pub index: Option<(u8, u8)>,
    pub displacement: i64,
}

/// Takes the low `width` bytes as a signed number.
pub fn signed(number: i64, width: u8) -> i64 {
    let unused = 64 - 8 * u32::from(width);
    number << unused >> unused
}
