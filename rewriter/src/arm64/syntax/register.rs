//! The general registers, and the roles that docs/abi.md gives to some of them.

use crate::flow::Registers;
use crate::source::lower_case;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gpr(pub u8);

pub const BASE: Gpr = Gpr(15);
/// The registers that a 32-bit offset may be added to, and how far past the slot's base each points.
pub const BASES: [(Gpr, i64); 2] = [(BASE, 0), (Gpr(12), 8)];
pub const THREAD: Gpr = Gpr(14);
/// The address registers. The first serves indirect branches.
pub const ADDRESS: [Gpr; 3] = [Gpr(18), Gpr(13), LINK];
pub const RESERVED: [Gpr; 5] = [BASES[1].0, ADDRESS[1], THREAD, BASE, ADDRESS[0]];
pub const RESERVED_NAMES: [&str; 5] = ["x12", "x13", "x14", "x15", "x18"];

pub const FRAME: Gpr = Gpr(29);
pub const LINK: Gpr = Gpr(30);
pub const SP: Gpr = Gpr(31);
pub const ZERO: Gpr = Gpr(32);

impl Gpr {
    pub fn x(self) -> Register {
        self.sized(true)
    }

    pub fn w(self) -> Register {
        self.sized(false)
    }

    pub fn sized(self, wide: bool) -> Register {
        Register { gpr: self, wide }
    }

    pub fn number(self) -> usize {
        self.0.into()
    }

    /// Neither `sp` nor the zero register is in any set.
    pub const fn bit(self) -> Registers {
        if self.0 <= LINK.0 { 1 << self.0 } else { 0 }
    }

    pub fn is_in(self, set: Registers) -> bool {
        self.bit() & set != 0
    }

    pub fn all_in(set: Registers) -> impl Iterator<Item = Gpr> {
        (0..=LINK.0).map(Gpr).filter(move |gpr| gpr.is_in(set))
    }

    pub fn is_reserved(self) -> bool {
        RESERVED.contains(&self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub gpr: Gpr,
    /// All 64 bits, not the low 32.
    pub wide: bool,
}

impl Register {
    pub fn parse(text: &str) -> Option<Register> {
        if text.len() > 3 {
            return None;
        }
        let name = lower_case(text);
        Some(match name.as_str() {
            "sp" => SP.x(),
            "wsp" => SP.w(),
            "xzr" | "x31" => ZERO.x(),
            "wzr" | "w31" => ZERO.w(),
            "lr" => LINK.x(),
            "fp" => FRAME.x(),
            "ip0" => Gpr(16).x(),
            "ip1" => Gpr(17).x(),
            _ => {
                let digits = name.strip_prefix(['x', 'w'])?;
                let number: u8 = digits.parse().ok()?;
                let is_plain = digits.len() == 1 || !digits.starts_with(['0', '+']);
                (is_plain && number <= LINK.0).then(|| Gpr(number).sized(name.starts_with('x')))?
            }
        })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let letter = if self.wide { 'x' } else { 'w' };
        match self.gpr {
            SP if self.wide => f.write_str("sp"),
            SP => f.write_str("wsp"),
            ZERO => write!(f, "{letter}zr"),
            Gpr(number) => write!(f, "{letter}{number}"),
        }
    }
}
