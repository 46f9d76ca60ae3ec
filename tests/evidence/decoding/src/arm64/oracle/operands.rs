//! Reads the operands in a decoder's text.

use crate::decoders::split_operands;

/// In a set of registers, bit n is `xn`, and this one is the stack pointer.
pub const SP: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand<'a> {
    /// A 64-bit general register, as a set. The zero register is the empty set.
    X(u32),
    W(u32),
    /// A vector register by its number, or a list of them.
    Vector(Option<u32>),
    Immediate(i64),
    /// What stands between the brackets, and whether `!` follows.
    Memory(&'a str, bool),
    /// A shift, a condition, a real number or the name of something.
    Word(&'a str),
}

impl Operand<'_> {
    pub fn general(self) -> u32 {
        match self {
            Self::X(set) | Self::W(set) => set,
            _ => 0,
        }
    }
}

pub struct Operands<'a> {
    all: [Operand<'a>; 6],
    count: usize,
}

impl<'a> Operands<'a> {
    /// Fails on the registers of SVE and SME, and on anything else unforeseen.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (all, count) = ([Operand::Word(""); 6], 0);
        let mut operands = Self { all, count };
        for text in split_operands(text) {
            *operands.all.get_mut(operands.count)? = operand(text)?;
            operands.count += 1;
        }
        Some(operands)
    }

    pub fn as_slice(&self) -> &[Operand<'a>] {
        &self.all[..self.count]
    }
}

fn operand(text: &str) -> Option<Operand<'_>> {
    let number = || text[1..].split('.').next()?.parse::<u32>().ok();
    let general = || {
        number()
            .filter(|number| *number < 31)
            .map(|number| 1 << number)
    };
    Some(match text.as_bytes() {
        b"sp" => Operand::X(SP),
        b"wsp" => Operand::W(SP),
        b"xzr" => Operand::X(0),
        b"wzr" => Operand::W(0),
        [b'x', b'0'..=b'9', ..] => Operand::X(general()?),
        [b'w', b'0'..=b'9', ..] => Operand::W(general()?),
        [b'b' | b'h' | b's' | b'd' | b'q' | b'v', b'0'..=b'9', ..] => {
            Operand::Vector(Some(number()?))
        }
        [b'{', b'v', ..] | [b'{', b' ', b'v', ..] => Operand::Vector(None),
        [b'[', .., b']'] => Operand::Memory(&text[1..text.len() - 1], false),
        [b'[', .., b']', b'!'] => Operand::Memory(&text[1..text.len() - 2], true),
        [b'#', ..] if text.contains('.') => Operand::Word(text),
        [b'#', ..] => Operand::Immediate(integer(&text[1..])?),
        [b'z' | b'p', b'0'..=b'9', ..] | [b'z', b'a' | b't', ..] | [b'p', b'n', ..] => return None,
        [first, ..] if first.is_ascii_alphabetic() => Operand::Word(text),
        _ => return None,
    })
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches('-');
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => digits.parse().ok()?,
    } as i64;
    Some(if text.starts_with('-') {
        magnitude.wrapping_neg()
    } else {
        magnitude
    })
}
