//! An instruction's effects by LLVM MC, read from its text in AT&T syntax. This never sees an encoding.

use super::effects::{
    Effects, Fault, Memory, Operation, RDI, RIP, RSI, Segment, VECTORS, require, signed,
};
use super::mnemonics::{self, HIDDEN_STORES, MMX, Mnemonic, VECTOR_COMPUTE};
use crate::decoders::{Text, split_operands};
use lfi_verifier::Class;
use lfi_verifier::x86_64::state::{AVX, AVX512};
use std::collections::HashMap;

const UNKNOWN_OPERAND: Fault = "has an unknown operand";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Register {
    /// Its number, and its size in bytes.
    General(u8, u8),
    /// Its number, and whether only AVX-512 has it.
    Vector(u8, bool),
    Mask,
    Mmx,
    X87,
    /// `%riz` or `%eiz`, by size: a SIB byte that has no index.
    Zero(u8),
}

pub struct Reader(HashMap<String, Mnemonic>);

impl Reader {
    pub fn new() -> Self {
        Self(mnemonics::all())
    }

    pub fn effects(&self, line: &str) -> Result<Effects, Fault> {
        let (mut text, mut is_32_bit) = (Text::from_line(line), false);
        while matches!(
            text.mnemonic,
            "lock" | "rep" | "repne" | "addr32" | "{vex}" | "{evex}"
        ) {
            is_32_bit |= text.mnemonic == "addr32";
            text = Text::from_line(text.operands);
        }
        let name = text.mnemonic;
        // `movq`, `movsd` and `cmpsd` are also vector instructions.
        let has_vector = ["mm", "%k"].iter().any(|part| text.operands.contains(part));
        let mnemonic = match has_vector {
            true if !HIDDEN_STORES.contains(&name) => &VECTOR_COMPUTE,
            _ => self.0.get(name).ok_or("is not known to be harmless")?,
        };
        let mut effects = Effects {
            operation: mnemonic.operation,
            width: mnemonic.width,
            state: mnemonic.state,
            classes: mnemonic.classes,
            ..Effects::default()
        };
        if name.contains("gather") || name.contains("scatter") {
            effects.classes = &[Class::Gathers];
        }

        let count = split_operands(text.operands).count();
        // With one operand, `imul` leaves its result in %rdx and %rax.
        let only_reads = count == 1 && name.starts_with("imul");
        for (place, operand) in split_operands(text.operands).enumerate() {
            let is_written = !only_reads && mnemonic.writes >> (count - 1 - place) & 1 != 0;
            read_operand(operand, is_written, is_32_bit, &mut effects)?;
        }
        // SSE names the same registers, but leaves their upper halves alone.
        if !name.starts_with(['v', 'k']) {
            effects.state &= !AVX;
        }
        Ok(effects)
    }
}

fn read_operand(
    operand: &str,
    is_written: bool,
    is_32_bit: bool,
    effects: &mut Effects,
) -> Result<(), Fault> {
    // In braces are a mask, zeroing, a broadcast or rounding.
    let (operand, braces) = operand.split_once('{').unwrap_or((operand, ""));
    if braces.contains("%k") {
        effects.state |= AVX | AVX512;
    }
    let is_indirect = operand.starts_with('*');
    let operand = operand.trim_start_matches('*').trim_ascii_end();
    if operand.is_empty() {
    } else if let Some(digits) = operand.strip_prefix('$') {
        if matches!(effects.operation, Operation::Adjust | Operation::And) {
            effects.number = Some(signed(integer(digits)?, effects.width));
        }
    } else if matches!(effects.operation, Operation::Jump | Operation::Call) && !is_indirect {
        effects.number = Some(integer(operand)?);
    } else if operand.starts_with('%') && !operand.contains(':') {
        match register(operand)? {
            Register::General(number, _) if number < RIP => {
                effects.named |= 1 << number;
                effects.written |= u16::from(is_written) << number;
            }
            Register::Vector(_, false) => effects.state |= AVX,
            Register::Vector(_, true) | Register::Mask => effects.state |= AVX | AVX512,
            Register::Mmx => effects.state |= MMX,
            Register::X87 => {}
            _ => return Err(UNKNOWN_OPERAND),
        }
    } else {
        let memory = memory(operand, is_32_bit, effects)?;
        if let Operation::String { rsi, rdi } = effects.operation {
            let is_implied = (rsi && memory.base == Some(RSI)) || (rdi && memory.base == Some(RDI));
            let is_plain = memory.segment == Segment::Flat && !memory.is_32_bit;
            require(is_implied && is_plain, "has a hidden address")?;
        } else {
            effects.stores = is_written;
            require(
                effects.memory.replace(memory).is_none(),
                "has two addresses",
            )?;
        }
    }
    Ok(())
}

/// `%segment:displacement(base,index,scale)`, where any part may be missing.
fn memory(operand: &str, mut is_32_bit: bool, effects: &mut Effects) -> Result<Memory, Fault> {
    let (segment, rest) = operand.split_once(':').unwrap_or(("", operand));
    let (displacement, inside) = rest.split_once('(').unwrap_or((rest, ""));
    let mut parts = inside.trim_end_matches(')').split(',');
    let mut next_register = || {
        let Some(name) = parts.next().filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let named = register(name)?;
        is_32_bit |= matches!(named, Register::General(_, 4) | Register::Zero(4));
        match named {
            Register::General(number, 4 | 8) => Ok(Some(number)),
            Register::Vector(number, is_wide) => {
                effects.state |= if is_wide { AVX512 } else { 0 };
                Ok(Some(VECTORS + number))
            }
            Register::Zero(_) => Ok(None),
            _ => Err(UNKNOWN_OPERAND),
        }
    };
    let (base, index) = (next_register()?, next_register()?);
    let scale = parts.next().map_or(Ok(1), integer)? as u8;
    let displacement = if displacement.is_empty() {
        0
    } else {
        integer(displacement)?
    };
    Ok(Memory {
        segment: match segment {
            "%fs" => Segment::Fs,
            "%gs" => Segment::Gs,
            _ => Segment::Flat,
        },
        is_32_bit,
        base,
        index: index.map(|index| (index, scale)),
        displacement: signed(displacement, if is_32_bit { 4 } else { 8 }),
    })
}

fn register(name: &str) -> Result<Register, Fault> {
    const FIRST_EIGHT: [&[u8]; 8] = [b"ax", b"cx", b"dx", b"bx", b"sp", b"bp", b"si", b"di"];
    let classic = |stem: &[u8], size| {
        let number = FIRST_EIGHT.iter().position(|known| *known == stem)?;
        Some(Register::General(number as u8, size))
    };
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u8>().ok();
    let numbered =
        |digits, size| Some(Register::General(number(digits).filter(|n| *n < 16)?, size));
    let size = |letter: &u8| if *letter == b'r' { 8 } else { 4 };
    match &name.as_bytes()[1..] {
        [first @ (b'x' | b'y' | b'z'), b'm', b'm', digits @ ..] => {
            number(digits).map(|number| Register::Vector(number, *first == b'z' || number >= 16))
        }
        [b'k', _] => Some(Register::Mask),
        [b'm', b'm', _] => Some(Register::Mmx),
        [b's', b't', ..] => Some(Register::X87),
        [first, b'i', b'p'] => Some(Register::General(RIP, size(first))),
        [first, b'i', b'z'] => Some(Register::Zero(size(first))),
        [b'r', rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => match rest {
            [digits @ .., b'd'] => numbered(digits, 4),
            [digits @ .., b'w'] => numbered(digits, 2),
            [digits @ .., b'b'] => numbered(digits, 1),
            digits => numbered(digits, 8),
        },
        [first @ (b'r' | b'e'), stem @ ..] => classic(stem, size(first)),
        [first, b'l' | b'h'] => classic(&[*first, b'x'], 1),
        [stem @ .., b'l'] => classic(stem, 1),
        stem => classic(stem, 2),
    }
    .ok_or(UNKNOWN_OPERAND)
}

fn integer(text: &str) -> Result<i64, Fault> {
    text.parse().or(Err(UNKNOWN_OPERAND))
}
