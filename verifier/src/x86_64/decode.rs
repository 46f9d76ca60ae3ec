//! Finds an instruction's form in the allowlist, and its length and operands.

use super::form::modifier::*;
use super::form::{self, Access, Form, OPCODE_KEYS, Role, field};
use super::returns::Return;
use crate::Rule;

include!(concat!(env!("OUT_DIR"), "/x86_64_allowlist.rs"));

pub const RSP: u8 = 4;
const MAX_LENGTH: usize = 15;
/// Enough for the longest `nop`.
const MAX_PREFIXES: usize = 12;
/// More than decoding can consume before it finds an instruction too long.
const WINDOW: usize = 32;
const LEGACY_PREFIXES: u32 = (1 << REX_SHIFT) - 1;

/// The other segment prefixes are missing, so they are read as opcodes, and refused.
static PREFIXES: [u8; 256] = {
    let mut table = [0; 256];
    table[0x66] = OPERAND_SIZE as u8;
    table[0xf3] = REP as u8;
    table[0xf2] = REPNE as u8;
    table[0x67] = ADDRESS_SIZE as u8;
    table[0x65] = GS as u8;
    table[0x64] = FS as u8;
    table[0x2e] = CS as u8;
    table[0xf0] = LOCK as u8;
    table
};

/// The shape of a memory operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// `disp(%rsp)`
    Stack,
    /// `disp(%rip)`
    Relative,
    /// A SIB byte with no base and no index.
    Absolute,
    Other,
}

pub struct Instruction {
    pub form: &'static Form,
    pub length: usize,
    pub opcode: u8,
    /// Set for a push that makes a return with the `ret` after it. The length then covers both.
    pub returns: Option<Return>,
    modifiers: u32,
    vvvv: u8,
    /// Without a ModRM byte, the register in the opcode takes the place of r/m.
    modrm: u8,
    sib: u8,
    displacement_size: u8,
}

/// Decodes the instruction at the start of `code`.
#[inline(always)]
pub fn decode(code: &[u8]) -> Result<Instruction, Rule> {
    let mut padded = [0; WINDOW];
    let window = code.first_chunk().unwrap_or_else(|| {
        padded[..code.len()].copy_from_slice(code);
        &padded
    });
    let mut instruction = decode_window(window)?;
    if instruction.form.role == Role::Stack {
        instruction.returns = Return::recognize(window);
        instruction.length += usize::from(instruction.returns.is_some());
    }
    if instruction.length > code.len() {
        return Err(Rule::TextEnd);
    }
    Ok(instruction)
}

#[inline(always)]
fn decode_window(bytes: &[u8; WINDOW]) -> Result<Instruction, Rule> {
    let mut at = 0;
    let mut modifiers = 0;
    while at < MAX_PREFIXES && PREFIXES[usize::from(bytes[at])] != 0 {
        let prefix = u32::from(PREFIXES[usize::from(bytes[at])]);
        modifiers |= prefix | (modifiers & prefix) << REPEATED_SHIFT;
        at += 1;
    }
    // A prefix after the REX is read as an opcode, and refused.
    let has_rex = bytes[at] & 0xf0 == 0x40;
    modifiers |= bits_if(has_rex, REX | u32::from(bytes[at] & 0xf) << REX_SHIFT);
    at += usize::from(has_rex);

    let escape = match (bytes[at], bytes[at + 1]) {
        (0x0f, 0x38) => Escape::legacy(2, 2),
        (0x0f, 0x3a) => Escape::legacy(3, 2),
        (0x0f, _) => Escape::legacy(1, 1),
        (0xc4 | 0xc5 | 0x62, _) if modifiers & !(ADDRESS_SIZE | GS | FS) != 0 => {
            return Err(Rule::Prefix);
        }
        // The short VEX is the long one with no X, B or W, in map 1.
        (0xc5, byte) => Escape::vex(byte & 0x80 | 0x61, byte & 0x7f, 2)?,
        (0xc4, byte) => Escape::vex(byte, bytes[at + 2], 3)?,
        (0x62, byte) => Escape::evex(byte, bytes[at + 2], bytes[at + 3], bytes[at + 5])?,
        _ => Escape::legacy(0, 0),
    };
    modifiers |= escape.modifiers;
    at += escape.size;

    let (opcode, next, sib) = (bytes[at], bytes[at + 1], bytes[at + 2]);
    let block = BLOCK_BY_OPCODE[form::opcode_key(escape.map, modifiers, opcode)];
    let number = FORM_BY_MODRM[usize::from(block)][usize::from(next)];
    let form = FORMS[usize::from(number)]
        .as_ref()
        .ok_or(Rule::Instruction)?;
    match modifiers & !form.allowed_modifiers {
        0 => {}
        extra if extra & (LEGACY_PREFIXES | REX) != 0 => return Err(Rule::Prefix),
        _ => return Err(Rule::Instruction),
    }

    // The allowlist has only the four-byte `moffs`. The eight-byte one is never confined.
    if form.access == Access::Absolute && modifiers & ADDRESS_SIZE == 0 {
        return Err(Rule::Memory);
    }

    // REX.B plays no part in the special meanings of r/m 4 and 5, or of base 5.
    let modrm = if form.has_modrm {
        next
    } else {
        0xc0 | opcode & 7
    };
    let has_sib = modrm < 0xc0 && modrm & 7 == 4;
    let base = if has_sib { sib & 7 } else { modrm & 7 };
    let displacement_size = [if base == 5 { 4 } else { 0 }, 1, 4, 0][usize::from(modrm >> 6)];
    let length = at
        + 1
        + usize::from(
            u8::from(form.has_modrm) + u8::from(has_sib) + displacement_size + form.immediate_size,
        );
    if length > MAX_LENGTH {
        return Err(Rule::Instruction);
    }
    Ok(Instruction {
        form,
        length,
        opcode,
        returns: None,
        modifiers,
        vvvv: escape.vvvv,
        modrm,
        sib,
        displacement_size,
    })
}

fn bits_if(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}

/// The bytes between the prefixes and the opcode.
struct Escape {
    size: usize,
    map: usize,
    modifiers: u32,
    vvvv: u8,
}

impl Escape {
    fn legacy(map: usize, size: usize) -> Self {
        Self {
            size,
            map: form::LEGACY_MAPS + map,
            modifiers: 0,
            vvvv: 0,
        }
    }

    /// What VEX and EVEX share: `RXB.....` and `Wvvvv.pp`, with R, X, B and vvvv inverted.
    fn extended(first: u8, second: u8, map: usize, size: usize) -> Self {
        let vvvv = !second >> 3 & 0xf;
        let modifiers = u32::from(!first >> 5) << REX_SHIFT
            | bits_if(second & 0x80 != 0, W)
            | bits_if(vvvv & 7 != 0, V_LOW)
            | bits_if(vvvv & 8 != 0, V_MIDDLE)
            | [0, OPERAND_SIZE, REP, REPNE][usize::from(second & 3)];
        Self {
            size,
            map,
            modifiers,
            vvvv,
        }
    }

    /// `RXBmmmmm`, `WvvvvLpp`.
    fn vex(first: u8, second: u8, size: usize) -> Result<Self, Rule> {
        let map = usize::from(first & 0x1f);
        if map > 3 {
            return Err(Rule::Instruction);
        }
        let mut escape = Self::extended(first, second, form::VEX_MAPS + map, size);
        escape.modifiers |= LENGTH_128 << (second >> 2 & 1);
        Ok(escape)
    }

    /// `RXBR'0mmm`, `Wvvvv1pp`, `zLLbV'aaa`. APX uses the two fixed bits to reach more registers.
    fn evex(first: u8, second: u8, third: u8, modrm: u8) -> Result<Self, Rule> {
        let (zeroing, b, masked) = (third & 0x80 != 0, third & 0x10 != 0, third & 7 != 0);
        if first & 8 != 0 || second & 4 == 0 || (zeroing && !masked) {
            return Err(Rule::Instruction);
        }
        let map = form::EVEX_MAPS + usize::from(first & 7);
        let mut escape = Self::extended(first, second, map, 4);
        let length_is_rounding = b && modrm >= 0xc0;
        escape.modifiers |= bits_if(first & 0x10 == 0, R_HIGH)
            | bits_if(third & 8 == 0, V_HIGH)
            | bits_if(zeroing, ZEROING)
            | bits_if(b, EVEX_B)
            | bits_if(masked, MASKED)
            | bits_if(!length_is_rounding, LENGTH_128 << (third >> 5 & 3));
        Ok(escape)
    }
}

impl Instruction {
    pub fn has(&self, modifier: u32) -> bool {
        self.modifiers & modifier != 0
    }

    /// The prefixes that bear on an address.
    pub fn address_prefixes(&self) -> u32 {
        self.modifiers & (ADDRESS_SIZE | GS | FS)
    }

    pub fn reg(&self) -> u8 {
        self.modrm >> 3 & 7 | u8::from(self.has(R)) << 3
    }

    /// The r/m operand, if it is a register.
    pub fn rm(&self) -> u8 {
        self.modrm & 7 | u8::from(self.has(B)) << 3
    }

    /// Whether an operand that the instruction writes is `%rsp` or a part of it.
    pub fn writes_stack_pointer(&self) -> bool {
        let naming_rsp = (u8::from(self.reg() == RSP) * field::REG)
            | (u8::from(self.rm() == RSP) * field::RM)
            | (u8::from(self.vvvv == RSP) * field::VVVV);
        naming_rsp & self.form.written_fields != 0 && (!self.form.writes_bytes || self.has(REX))
    }

    pub fn address(&self) -> Address {
        let no_index = self.sib >> 3 & 7 == 4 && !self.has(X) && self.form.access != Access::Vector;
        match (self.modrm >> 6, self.modrm & 7, self.sib & 7) {
            (0, 5, _) => Address::Relative,
            (0, 4, 5) if no_index => Address::Absolute,
            (0..=2, 4, RSP) if no_index && !self.has(B) => Address::Stack,
            _ => Address::Other,
        }
    }

    /// `code` starts with this instruction. EVEX multiplies a one-byte displacement by up to 64,
    /// which this leaves out: 8 KiB is far inside the only limit that such a displacement meets.
    pub fn displacement(&self, code: &[u8]) -> i64 {
        signed(&code[self.length - self.numbers_size()..][..self.displacement_size.into()])
    }

    /// The size of the displacement and the immediate, which end the instruction.
    pub fn numbers_size(&self) -> usize {
        usize::from(self.displacement_size + self.form.immediate_size)
    }

    /// `code` starts with this instruction.
    pub fn immediate(&self, code: &[u8]) -> i64 {
        signed(&code[self.length - usize::from(self.form.immediate_size)..self.length])
    }
}

fn signed(bytes: &[u8]) -> i64 {
    match *bytes {
        [] => 0,
        [a] => i8::from_le_bytes([a]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => unreachable!("no rule reads a number of {} bytes", bytes.len()),
    }
}
