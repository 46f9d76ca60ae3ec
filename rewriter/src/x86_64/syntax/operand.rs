//! Operands in AT&T syntax.

use super::{Gpr, Register, Segment};
use crate::Problem;
use crate::source::{Expression, unquoted};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub segment: Option<Segment>,
    pub displacement: Expression,
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Immediate(Expression),
    Memory(Memory),
    /// Where a direct branch goes.
    Target(Expression),
    /// An AVX-512 rounding mode, which is all decoration.
    Nothing,
}

impl Memory {
    pub fn at(displacement: i64, base: Register) -> Memory {
        Memory {
            displacement: match displacement {
                0 => Expression::default(),
                _ => displacement.into(),
            },
            base: Some(base),
            ..Memory::default()
        }
    }

    pub fn sum(base: Register, index: Register) -> Memory {
        Memory {
            index: Some(index),
            ..Memory::at(0, base)
        }
    }

    pub fn is_absolute(&self) -> bool {
        self.base.is_none() && self.index.is_none()
    }

    fn parse(segment: Option<Segment>, text: &str) -> Result<Memory, Problem> {
        let open = unquoted(text).filter(|&(_, byte)| byte == b'(').last();
        let registers = open.and_then(|(at, _)| {
            let inside = text[at + 1..].strip_suffix(')')?.trim();
            // LLVM reads `name()` as `name`.
            let names_none = inside.is_empty() && at > 0;
            (names_none || inside.starts_with(['%', ','])).then_some((at, inside))
        });
        let (end, inside) = registers.unwrap_or((text.len(), ""));
        // `(%rax,1)` and `(,1)` give a scale of 1 to no index.
        let inside = match inside.split_once(',') {
            Some((base, scale)) if scale.trim() == "1" => base,
            _ => inside,
        };
        let mut parts = inside.splitn(3, ',').map(str::trim);
        let mut register = || {
            let name = parts.next().filter(|name| !name.is_empty());
            name.map(parse_register).transpose()
        };
        Ok(Memory {
            segment,
            displacement: Expression::new(&text[..end]),
            base: register()?,
            index: register()?,
            scale: parts.next().map(Expression::new),
        })
    }
}

fn parse_register(text: &str) -> Result<Register, Problem> {
    let register = text.strip_prefix('%').and_then(Register::parse);
    register.ok_or_else(|| Problem::Syntax(format!("{text} is not a register that a sandbox has")))
}

impl Operand {
    /// Parses an operand that has no `*` and no decoration.
    pub fn parse(text: &str) -> Result<Operand, Problem> {
        if let Some(value) = text.strip_prefix('$') {
            return Ok(Operand::Immediate(Expression::new(value)));
        }
        if !text.starts_with('%') {
            return Ok(Operand::Memory(Memory::parse(None, text)?));
        }
        let Some((segment, address)) = text.split_once(':') else {
            return Ok(Operand::Register(parse_register(text)?));
        };
        match parse_register(segment)? {
            Register::Segment(segment) => {
                let memory = Memory::parse(Some(segment), address.trim())?;
                Ok(Operand::Memory(memory))
            }
            other => Err(Problem::Syntax(format!("{other} is not a segment"))),
        }
    }

    /// The general register that this operand is, or is part of.
    pub fn gpr(&self) -> Option<Gpr> {
        match self {
            Operand::Register(register) => register.gpr(),
            _ => None,
        }
    }

    pub fn memory(&self) -> Option<&Memory> {
        match self {
            Operand::Memory(memory) => Some(memory),
            _ => None,
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        let registers = match self {
            Operand::Register(register) => [Some(register), None],
            Operand::Memory(memory) => [memory.base.as_ref(), memory.index.as_ref()],
            _ => [None, None],
        };
        registers.into_iter().flatten()
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Operand::Memory(memory)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Operand::Immediate(value.into())
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(segment) = self.segment {
            write!(f, "{}:", Register::Segment(segment))?;
        }
        self.displacement.fmt(f)?;
        if self.is_absolute() {
            return Ok(());
        }
        f.write_str("(")?;
        self.base.iter().try_for_each(|base| base.fmt(f))?;
        if let Some(index) = &self.index {
            write!(f, ",{index}")?;
            self.scale.iter().try_for_each(|by| write!(f, ",{by}"))?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Register(register) => register.fmt(f),
            Operand::Immediate(value) => write!(f, "${value}"),
            Operand::Memory(memory) => memory.fmt(f),
            Operand::Target(target) => target.fmt(f),
            Operand::Nothing => Ok(()),
        }
    }
}
