//! The operands of ARM64 instructions.

use super::register::*;
use crate::Problem;
use crate::source::{Expression, lower_case, split_operands};
use compact_str::CompactString;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate(Expression),
    Modifier(Modifier),
    Memory(Memory),
    /// The label of a branch, an `adr` or a literal load.
    Target(Expression),
    /// Names no general register: a vector, a condition, a system register and so on.
    Other(Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
    Sxtx,
}

const SHIFT_NAMES: [(&str, Shift); 12] = [
    ("lsl", Shift::Lsl),
    ("lsr", Shift::Lsr),
    ("asr", Shift::Asr),
    ("ror", Shift::Ror),
    ("uxtb", Shift::Uxtb),
    ("uxth", Shift::Uxth),
    ("uxtw", Shift::Uxtw),
    ("uxtx", Shift::Uxtx),
    ("sxtb", Shift::Sxtb),
    ("sxth", Shift::Sxth),
    ("sxtw", Shift::Sxtw),
    ("sxtx", Shift::Sxtx),
];

/// The shift or extension of the register before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modifier {
    pub shift: Shift,
    pub amount: Expression,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Gpr,
    pub offset: Offset,
    pub writeback: Option<Writeback>,
    /// Stores-only mode leaves this load as it is.
    pub needs_no_guard: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Offset {
    Immediate(Expression),
    Index(Register, Option<Modifier>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writeback {
    Before,
    After,
}

fn without_hash(text: &str) -> Expression {
    Expression::new(text.trim().trim_start_matches('#'))
}

impl Shift {
    pub fn named(name: &str) -> Option<Shift> {
        let mut names = SHIFT_NAMES.iter();
        Some(names.find(|(known, _)| known.eq_ignore_ascii_case(name))?.1)
    }

    /// Whether it extends a byte or a halfword.
    pub fn extends_a_part(self) -> bool {
        matches!(self, Shift::Uxtb | Shift::Uxth | Shift::Sxtb | Shift::Sxth)
    }

    pub fn by(self, amount: i64) -> Modifier {
        let is_implied = amount == 0 && !matches!(self, Shift::Lsl | Shift::Lsr | Shift::Asr);
        let amount = if is_implied {
            Expression::default()
        } else {
            amount.into()
        };
        Modifier {
            shift: self,
            amount,
        }
    }
}

impl Modifier {
    fn parse(text: &str) -> Option<Modifier> {
        let end = text.find([' ', '\t', '#', '(']).unwrap_or(text.len());
        Some(Modifier {
            shift: Shift::named(&text[..end])?,
            amount: without_hash(&text[end..]),
        })
    }
}

impl Offset {
    pub fn parse(texts: &[&str]) -> Option<Offset> {
        let index = texts.first().and_then(|text| Register::parse(text));
        Some(match (index, texts) {
            (Some(Register { gpr: SP, .. }), _) | (_, [""]) => return None,
            (_, []) => 0.into(),
            (None, [immediate]) => Offset::Immediate(without_hash(immediate)),
            (Some(index), [_]) => Offset::Index(index, None),
            (Some(index), [_, modifier]) => Offset::Index(index, Some(Modifier::parse(modifier)?)),
            _ => return None,
        })
    }

    pub fn integer(&self) -> Option<i64> {
        match self {
            Offset::Immediate(offset) => offset.small_integer(),
            Offset::Index(..) => None,
        }
    }
}

impl Memory {
    pub fn at(base: Gpr, offset: impl Into<Offset>) -> Memory {
        Memory {
            base,
            offset: offset.into(),
            writeback: None,
            needs_no_guard: false,
        }
    }

    /// The guard as an addressing mode.
    pub fn in_slot(pointer: Gpr) -> Memory {
        Memory::at(BASE, Offset::Index(pointer.w(), Some(Shift::Uxtw.by(0))))
    }

    fn parse(text: &str) -> Option<Memory> {
        let brackets = text.trim_end_matches('!');
        let inside = brackets.trim_end().strip_prefix('[')?.strip_suffix(']')?;
        let parts = split_operands(inside);
        let (base, offset) = parts.split_first()?;
        let base = Register::parse(base).filter(|base| base.wide && base.gpr != ZERO)?;
        Some(Memory {
            base: base.gpr,
            offset: Offset::parse(offset)?,
            writeback: (brackets != text).then_some(Writeback::Before),
            needs_no_guard: false,
        })
    }

    pub fn index(&self) -> Option<Gpr> {
        match self.offset {
            Offset::Index(index, _) => Some(index.gpr),
            Offset::Immediate(_) => None,
        }
    }
}

impl Operand {
    pub fn parse(text: &str, position: usize) -> Result<Operand, Problem> {
        let Some(first) = text.chars().next() else {
            return Err(Problem::Syntax("an operand is missing".into()));
        };
        Ok(if first == '[' {
            // `refusals` says what is wrong with the rest, which may be SVE's.
            Memory::parse(text).map_or_else(|| Operand::Other(Expression::new(text)), Into::into)
        } else if first.is_ascii_digit() || "#-+(:~'".contains(first) {
            Operand::Immediate(without_hash(text))
        } else if let Some(register) = Register::parse(text) {
            Operand::Register(register)
        } else if let Some(modifier) = Modifier::parse(text).filter(|_| position > 0) {
            Operand::Modifier(modifier)
        } else {
            Operand::Other(Expression::new(text))
        })
    }

    pub fn register(&self) -> Option<Register> {
        match self {
            Operand::Register(register) => Some(*register),
            _ => None,
        }
    }

    pub fn expression(&self) -> Option<&Expression> {
        match self {
            Operand::Immediate(expression)
            | Operand::Target(expression)
            | Operand::Other(expression)
            | Operand::Memory(Memory {
                offset: Offset::Immediate(expression),
                ..
            }) => Some(expression),
            _ => None,
        }
    }

    pub fn gprs(&self) -> impl Iterator<Item = Gpr> {
        let (first, second) = match self {
            Operand::Register(register) => (Some(register.gpr), None),
            Operand::Memory(memory) => (Some(memory.base), memory.index()),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn rename(&mut self, name: impl Fn(Gpr) -> Gpr) {
        match self {
            Operand::Register(register) => register.gpr = name(register.gpr),
            Operand::Memory(memory) => {
                memory.base = name(memory.base);
                if let Offset::Index(index, _) = &mut memory.offset {
                    index.gpr = name(index.gpr);
                }
            }
            _ => {}
        }
    }
}

impl From<i64> for Offset {
    fn from(offset: i64) -> Self {
        Offset::Immediate(offset.into())
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Operand::Immediate(value.into())
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

impl From<Modifier> for Operand {
    fn from(modifier: Modifier) -> Self {
        Operand::Modifier(modifier)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Operand::Memory(memory)
    }
}

impl fmt::Display for Modifier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(SHIFT_NAMES[self.shift as usize].0)?;
        match self.amount.as_str() {
            "" => Ok(()),
            amount => write!(f, " #{amount}"),
        }
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Offset::Immediate(offset) => write!(f, "#{offset}"),
            Offset::Index(index, None) => index.fmt(f),
            Offset::Index(index, Some(modifier)) => write!(f, "{index}, {modifier}"),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (base, offset) = (self.base.x(), &self.offset);
        match self.writeback {
            None if offset.integer() == Some(0) => write!(f, "[{base}]"),
            None => write!(f, "[{base}, {offset}]"),
            Some(Writeback::Before) => write!(f, "[{base}, {offset}]!"),
            Some(Writeback::After) => write!(f, "[{base}], {offset}"),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Register(register) => register.fmt(f),
            Operand::Immediate(value) => write!(f, "#{value}"),
            Operand::Modifier(modifier) => modifier.fmt(f),
            Operand::Memory(memory) => memory.fmt(f),
            // A C function may be called `x1`, `d0` or `lsl`, which llvm-mc would misread.
            Operand::Target(name) if name.could_be_a_keyword() => write!(f, "({name})"),
            Operand::Target(text) | Operand::Other(text) => text.fmt(f),
        }
    }
}

impl Expression {
    /// The value, if it is a plain integer small enough that sums of such cannot overflow.
    pub(in crate::arm64) fn small_integer(&self) -> Option<i64> {
        self.integer().filter(|&value| i32::try_from(value).is_ok())
    }

    /// Splits `:name:symbol` into the name in lower case, and the symbol.
    pub(in crate::arm64) fn split_relocation(&self) -> Option<(CompactString, &str)> {
        let (name, symbol) = self.as_str().strip_prefix(':')?.split_once(':')?;
        Some((lower_case(name.trim()), symbol.trim()))
    }

    fn could_be_a_keyword(&self) -> bool {
        let name = self.as_str();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered =
            (1..=2).contains(&stem.len()) && stem != name && stem.chars().all(char::is_alphabetic);
        let is_other = ["msl", "za"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(name));
        is_numbered || is_other || Register::parse(name).is_some() || Shift::named(name).is_some()
    }
}
