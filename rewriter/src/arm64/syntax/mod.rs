//! ARM64 instructions in GNU syntax.

mod operand;
mod operation;
mod register;

pub use operand::*;
pub use operation::{Operation, Shape, opposite_branch};
pub use register::*;

use crate::Problem;
use crate::source::{Dialect, Expression, Syntax, lower_case, split_operands};
use compact_str::CompactString;
use std::fmt;

#[derive(Clone, Debug)]
pub struct Instruction {
    /// In lower case. `ldur` and its kin are `ldr` if the offset is plain: it decides which is printed.
    pub mnemonic: CompactString,
    pub operation: Operation,
    pub operands: Vec<Operand>,
    /// The jump table that a `br` goes through, if that is known.
    pub table: Option<Expression>,
}

impl Instruction {
    pub fn new(mnemonic: &str, operands: Vec<Operand>) -> Instruction {
        Instruction {
            mnemonic: mnemonic.into(),
            operation: Operation::of(mnemonic, &operands),
            operands,
            table: None,
        }
    }

    pub fn register(&self, position: usize) -> Option<Register> {
        self.operands.get(position)?.register()
    }

    pub fn memory(&self) -> Option<&Memory> {
        match self.operands.last()? {
            Operand::Memory(memory) => Some(memory),
            _ => None,
        }
    }

    pub fn set_memory(&mut self, memory: Memory) {
        self.operands.pop();
        self.operands.push(memory.into());
    }

    /// The shape and the address of a load or a store.
    pub fn access(&self) -> Option<(Shape, &Memory)> {
        match self.operation {
            Operation::Access(access) => Some((access.shape, self.memory()?)),
            _ => None,
        }
    }

    /// The base of an access, unless stores-only mode leaves it to use all 64 bits.
    pub fn guarded_base(&self) -> Option<Gpr> {
        Some(self.memory().filter(|it| !it.needs_no_guard)?.base)
    }

    /// The base, the index and its shift, if this accesses their sum through a guard.
    pub fn indexed_address(&self) -> Option<(Gpr, Gpr, i64)> {
        let memory = (self.memory()).filter(|it| it.writeback.is_none() && !it.needs_no_guard)?;
        let Offset::Index(index, modifier) = &memory.offset else {
            return None;
        };
        let shift = modifier
            .as_ref()
            .map_or(Some(0), |it| it.amount.integer())?;
        Some((memory.base, index.gpr, shift)).filter(|_| (0..=4).contains(&shift))
    }

    pub fn target(&self) -> Option<&Expression> {
        match self.operands.last()? {
            Operand::Target(target) => Some(target),
            _ => None,
        }
    }

    pub fn gprs(&self) -> impl Iterator<Item = Gpr> {
        self.operands.iter().flat_map(Operand::gprs)
    }

    /// Whether this operand is the given word, in any case.
    pub fn names(&self, position: usize, word: &str) -> bool {
        let operand = self.operands.get(position).and_then(Operand::expression);
        operand.is_some_and(|name| name.as_str().eq_ignore_ascii_case(word))
    }

    /// The destination, the source and the constant, if all this does is to add a constant.
    pub fn constant_step(&self) -> Option<(Register, Gpr, i64)> {
        let sign = match self.mnemonic.as_str() {
            "add" | "adds" | "mov" => 1,
            "sub" | "subs" => -1,
            _ => return None,
        };
        let step = match self.operands.get(2..)? {
            [] if self.mnemonic == "mov" => 0,
            [Operand::Immediate(step)] => step.small_integer()?,
            [Operand::Immediate(step), Operand::Modifier(by)] if *by == Shift::Lsl.by(12) => {
                step.small_integer()? << 12
            }
            _ => return None,
        };
        let source = self.register(1).filter(|source| source.gpr != ZERO)?;
        Some((self.register(0)?, source.gpr, sign * step))
    }
}

/// Moves the operand after `[base]` into it, and gives `dc zva` an address like any store's.
fn gather_address(mnemonic: &str, operands: &mut Vec<Operand>, texts: &[&str]) -> Option<()> {
    let is_memory = |operand: &Operand| matches!(operand, Operand::Memory(_));
    if let [_, Operand::Register(address)] = operands[..]
        && mnemonic == "dc"
    {
        operands[1] = Operand::parse(&format!("[{address}]"), 1).ok()?;
    } else if let Some(at) = operands.iter().position(is_memory)
        && at + 1 < operands.len()
    {
        operands.truncate(at + 1);
        let Operand::Memory(memory) = &mut operands[at] else {
            return None;
        };
        (memory.offset.integer() == Some(0) && memory.writeback.is_none()).then_some(())?;
        memory.offset = Offset::parse(&texts[at + 1..])?;
        memory.writeback = Some(Writeback::After);
    }
    Some(())
}

impl Syntax for Instruction {
    const DIALECT: Dialect = Dialect {
        hash_starts_comment: false,
    };

    fn parse(text: &str) -> Result<Self, Problem> {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '_';
        let (word, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
        let rest = rest.trim_start();
        if rest.starts_with('.')
            && rest
                .split_whitespace()
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case(".req"))
        {
            return Err(Problem::NeedsExpansion);
        }
        if word.is_empty() {
            return Err(Problem::Syntax("expected an instruction".into()));
        }
        let mut mnemonic = operation::usual_spelling(lower_case(word));

        // Their operands are like no others.
        if operation::is_memory_operation(&mnemonic) {
            return Err(Problem::Unconfinable(
                "the memory copy and set instructions (MOPS) cannot be guarded (call memcpy or memset)",
            ));
        }

        let texts = split_operands(rest);
        let mut operands = Vec::with_capacity(texts.len());
        for (position, text) in texts.iter().enumerate() {
            operands.push(Operand::parse(text, position)?);
        }
        gather_address(&mnemonic, &mut operands, &texts)
            .ok_or(Problem::Syntax("this is not an address".into()))?;
        let is_unscaled = ["ldur", "stur", "prfum"]
            .iter()
            .any(|it| mnemonic.starts_with(it));
        if is_unscaled
            && matches!(operands.last(), Some(Operand::Memory(it)) if it.offset.integer().is_some())
        {
            mnemonic = mnemonic.replacen('u', "", 1).into();
        }
        if mnemonic.starts_with("ret") && operands.is_empty() {
            operands.push(LINK.x().into());
        }

        let mut instruction = Instruction::new(&mnemonic, operands);
        if instruction.operation.has_target() && instruction.memory().is_none() {
            let target = texts
                .last()
                .ok_or(Problem::Syntax("an operand is missing".into()))?;
            instruction.operands[texts.len() - 1] = Operand::Target(Expression::new(target));
        }
        Ok(instruction)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.access() {
            Some((_, memory)) if self.mnemonic == "dc" => {
                return write!(f, "dc {}, {}", self.operands[0], memory.base.x());
            }
            Some((shape, memory))
                if shape.takes_an_index()
                    && memory.writeback.is_none()
                    && (memory.offset.integer()).is_some_and(|offset| !shape.scales(offset)) =>
            {
                let (verb, rest) = self
                    .mnemonic
                    .split_at(2 + usize::from(shape == Shape::Prefetch));
                write!(f, "{verb}u{rest}")?;
            }
            _ if self.mnemonic == "ret" && self.operands == [LINK.x().into()] => {
                return f.write_str("ret");
            }
            _ => f.write_str(&self.mnemonic)?,
        }
        for (position, operand) in self.operands.iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            operand.fmt(f)?;
        }
        Ok(())
    }
}
