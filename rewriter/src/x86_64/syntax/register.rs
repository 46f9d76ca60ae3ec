//! Register names.

use crate::flow::Registers;
use crate::source::lower_case;
use std::fmt;

/// One of the sixteen general registers, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpr(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Byte,
    Word,
    Long,
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Fs,
    Gs,
    /// `%cs`, `%ds`, `%es` and `%ss` have no effect on a 64-bit address.
    Flat(char),
}

/// A position in `FAMILIES`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family(u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    General(Gpr, Width),
    HighByte(Gpr),
    Rip,
    /// `%eiz` or `%riz`: an index that is always zero.
    Zero(Width),
    Segment(Segment),
    /// A vector, mask, MMX or x87 register, and its number. `%st` has none.
    Vector(Family, Option<u8>),
}

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R9: Gpr = Gpr(9);
pub const R10: Gpr = Gpr(10);
pub const R11: Gpr = Gpr(11);

/// The arithmetic flags, as members of a register set. `inc` and `dec` set all but the carry.
pub const FLAGS: Registers = FLAGS_BUT_CARRY | 1 << 18;
pub const FLAGS_BUT_CARRY: Registers = 1 << 16;
/// `%rax` as an operand or a result. A call counts only as reading plain `%rax`, in case it holds the
/// number of vector arguments.
pub const RAX_VALUE: Registers = 1 << 17;

const WIDTHS: [Width; 4] = [Width::Byte, Width::Word, Width::Long, Width::Quad];
const FAMILIES: [&str; 6] = ["xmm", "ymm", "zmm", "mm", "k", "st"];
const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];
const NAMES: [[&str; 4]; 16] = [
    ["al", "ax", "eax", "rax"],
    ["cl", "cx", "ecx", "rcx"],
    ["dl", "dx", "edx", "rdx"],
    ["bl", "bx", "ebx", "rbx"],
    ["spl", "sp", "esp", "rsp"],
    ["bpl", "bp", "ebp", "rbp"],
    ["sil", "si", "esi", "rsi"],
    ["dil", "di", "edi", "rdi"],
    ["r8b", "r8w", "r8d", "r8"],
    ["r9b", "r9w", "r9d", "r9"],
    ["r10b", "r10w", "r10d", "r10"],
    ["r11b", "r11w", "r11d", "r11"],
    ["r12b", "r12w", "r12d", "r12"],
    ["r13b", "r13w", "r13d", "r13"],
    ["r14b", "r14w", "r14d", "r14"],
    ["r15b", "r15w", "r15d", "r15"],
];

/// `NAMES` as numbers, which are quicker to compare.
const KEYS: [u32; 64] = {
    let (mut keys, mut at) = ([0; 64], 0);
    while at < keys.len() {
        keys[at] = key(NAMES[at / WIDTHS.len()][at % WIDTHS.len()]).unwrap();
        at += 1;
    }
    keys
};

const fn key(name: &str) -> Option<u32> {
    match *name.as_bytes() {
        [a, b] => Some(u32::from_le_bytes([a, b, b' ', b' '])),
        [a, b, c] => Some(u32::from_le_bytes([a, b, c, b' '])),
        [a, b, c, d] => Some(u32::from_le_bytes([a, b, c, d])),
        _ => None,
    }
}

impl Gpr {
    pub fn all() -> impl Iterator<Item = Gpr> + Clone {
        (0..16).map(Gpr)
    }

    pub const fn bit(self) -> Registers {
        1 << self.0
    }

    pub fn needs_rex(self) -> bool {
        self.0 >= 8
    }

    pub fn at(self, width: Width) -> Register {
        Register::General(self, width)
    }

    pub fn long(self) -> Register {
        self.at(Width::Long)
    }

    pub fn quad(self) -> Register {
        self.at(Width::Quad)
    }
}

impl Register {
    /// Parses a name that has no `%`. System registers and APX's are not known.
    pub fn parse(name: &str) -> Option<Register> {
        let name = lower_case(name.trim());
        if let Some(at) = key(&name).and_then(|key| KEYS.iter().position(|&known| known == key)) {
            return Some(Gpr((at / WIDTHS.len()) as u8).at(WIDTHS[at % WIDTHS.len()]));
        }
        if let Some(number) = HIGH_BYTES.iter().position(|known| *known == name) {
            return Some(Register::HighByte(Gpr(number as u8)));
        }
        Some(match name.as_str() {
            "rip" => Register::Rip,
            "eiz" => Register::Zero(Width::Long),
            "riz" => Register::Zero(Width::Quad),
            "fs" => Register::Segment(Segment::Fs),
            "gs" => Register::Segment(Segment::Gs),
            "cs" | "ds" | "es" | "ss" => Register::Segment(Segment::Flat(name.chars().next()?)),
            _ => {
                let family = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
                let number = match name[family.len()..].trim_matches(['(', ' ', ')']) {
                    "" => None,
                    digits => Some(digits.parse().ok()?),
                };
                let family = FAMILIES.iter().position(|&known| known == family)?;
                Register::Vector(Family(family as u8), number)
            }
        })
    }

    pub fn gpr(&self) -> Option<Gpr> {
        match *self {
            Register::General(gpr, _) | Register::HighByte(gpr) => Some(gpr),
            _ => None,
        }
    }

    /// The same register, as part of a 32-bit address.
    pub fn narrowed(&self) -> Register {
        match *self {
            Register::General(gpr, _) => gpr.long(),
            Register::Zero(_) => Register::Zero(Width::Long),
            other => other,
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self {
            Register::General(gpr, width) => NAMES[gpr.0 as usize][*width as usize],
            Register::HighByte(gpr) => HIGH_BYTES[gpr.0 as usize],
            Register::Rip => "rip",
            Register::Zero(Width::Quad) => "riz",
            Register::Zero(_) => "eiz",
            Register::Segment(Segment::Fs) => "fs",
            Register::Segment(Segment::Gs) => "gs",
            Register::Segment(Segment::Flat(letter)) => return write!(f, "%{letter}s"),
            Register::Vector(family, number) => match (FAMILIES[family.0 as usize], number) {
                (name, None) => name,
                ("st", Some(number)) => return write!(f, "%st({number})"),
                (name, Some(number)) => return write!(f, "%{name}{number}"),
            },
        };
        f.write_str("%")?;
        f.write_str(name)
    }
}
