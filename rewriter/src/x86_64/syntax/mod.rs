//! x86-64 instructions in AT&T syntax.

mod operand;
mod operation;
mod register;

pub use operand::{Memory, Operand};
pub use operation::{FlagUse, Operation};
pub use register::*;

use crate::Problem;
use crate::source::{Body, Dialect, Statement, Syntax, lower_case, operands, unquoted};
use compact_str::CompactString;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// `lock`, `rep` and its kin, and choices of encoding such as `{vex}`.
    Kept(CompactString),
    /// Hints and overrides that change no result, and that the verifier refuses.
    Dropped,
    AddressSize,
    /// Changes the meaning of the operands in a way that we do not follow.
    Unsupported(CompactString),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub prefixes: Vec<Prefix>,
    /// Empty if the statement has only prefixes.
    pub mnemonic: CompactString,
    pub operation: Operation,
    /// Sources first, then the destination.
    pub operands: Vec<Operand>,
    /// AVX-512 masks, broadcasts and rounding modes, with the operand that each follows.
    decorations: Vec<(usize, String)>,
}

impl Prefix {
    fn parse(word: &str) -> Option<Prefix> {
        Some(match word {
            "lock" | "rep" | "repe" | "repz" | "repne" | "repnz" => Prefix::Kept(word.into()),
            _ if word.starts_with('{') => Prefix::Kept(word.into()),
            "notrack" | "bnd" | "xacquire" | "xrelease" | "cs" | "ds" | "es" | "ss" => {
                Prefix::Dropped
            }
            "addr32" => Prefix::AddressSize,
            "fs" | "gs" | "data16" | "rex64" | "rex" => Prefix::Unsupported(word.into()),
            _ => return None,
        })
    }
}

impl Instruction {
    pub fn new(mnemonic: &str, operands: Vec<Operand>) -> Instruction {
        Instruction {
            prefixes: Vec::new(),
            mnemonic: mnemonic.into(),
            operation: Operation::of(mnemonic, &operands),
            operands,
            decorations: Vec::new(),
        }
    }

    pub fn memory(&self) -> Option<&Memory> {
        self.operands.iter().find_map(Operand::memory)
    }

    pub fn memory_mut(&mut self) -> Option<&mut Memory> {
        self.operands.iter_mut().find_map(|operand| match operand {
            Operand::Memory(memory) => Some(memory),
            _ => None,
        })
    }

    /// Drops the prefixes that change nothing. People add them for length, and the verifier refuses them.
    pub fn drop_padding(&mut self) {
        use Operation::*;
        let has_address =
            self.memory().is_some() || matches!(self.operation, String { .. } | ShortJumpIf);
        // A 64-bit operand overrides the prefix for 16 bits.
        let is_wide =
            |it: &Operand| matches!(it, Operand::Register(Register::General(_, Width::Quad)));
        let ignores_size = self.operands.iter().any(is_wide)
            && !matches!(self.operation, Push | Pop | Jump | Call)
            && !self
                .registers()
                .any(|it| matches!(it, Register::Vector(..)));
        self.prefixes.retain(|prefix| match prefix {
            Prefix::AddressSize => has_address,
            Prefix::Unsupported(name) if name == "data16" => !ignores_size && self.operation != Nop,
            _ => true,
        });
    }

    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        self.operands.iter().flat_map(Operand::registers)
    }
}

impl Syntax for Instruction {
    const DIALECT: Dialect = Dialect {
        hash_starts_comment: true,
    };

    fn parse(mut text: &str) -> Result<Self, Problem> {
        let mut prefixes = Vec::new();
        let mnemonic = loop {
            let end = (text.bytes())
                .position(|byte| matches!(byte, b' ' | b'\t' | b'$' | b'%' | b'*' | b'('));
            let (word, rest) = text.split_at(end.unwrap_or(text.len()));
            let word = lower_case(word);
            text = rest.trim_start();
            match Prefix::parse(&word) {
                Some(prefix) => prefixes.push(prefix),
                None => break word,
            }
        };
        let only_prefixes = text.is_empty() && mnemonic.is_empty();
        let is_word = mnemonic
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !only_prefixes && (mnemonic.is_empty() || !is_word) {
            return Err(Problem::Syntax("expected an instruction".into()));
        }

        let texts = operands(text);
        let mut operands = Vec::with_capacity(2);
        let (mut decorations, mut starred) = (Vec::new(), false);
        for text in texts {
            let brace = unquoted(text).find(|&(_, byte)| byte == b'{');
            let (text, decoration) = text.split_at(brace.map_or(text.len(), |(at, _)| at));
            if !decoration.is_empty() {
                decorations.push((operands.len(), decoration.to_owned()));
            }
            starred |= text.starts_with('*');
            operands.push(match text.trim_start_matches('*').trim() {
                "" if decoration.is_empty() => {
                    return Err(Problem::Syntax("an operand is missing".into()));
                }
                "" => Operand::Nothing,
                text => Operand::parse(text)?,
            });
        }

        let mut instruction = Instruction::new(&mnemonic, operands);
        (instruction.prefixes, instruction.decorations) = (prefixes, decorations);
        if let [Operand::Memory(memory)] = instruction.operands.as_slice()
            && instruction.operation.has_target()
            && memory.is_absolute()
            && !starred
        {
            instruction.operands = vec![Operand::Target(memory.displacement.clone())];
        }
        Ok(instruction)
    }
}

/// Joins `rep; movsb` and the like, so that no guard comes between the two.
pub fn join_prefixes(mut statements: Vec<Statement<Instruction>>) -> Vec<Statement<Instruction>> {
    statements.dedup_by(|statement, earlier| {
        if let Body::Instruction(instruction) = &mut statement.body
            && let Body::Instruction(previous) = &mut earlier.body
            && previous.mnemonic.is_empty()
        {
            previous.prefixes.append(&mut instruction.prefixes);
            instruction.prefixes = std::mem::take(&mut previous.prefixes);
            std::mem::swap(statement, earlier);
            return true;
        }
        false
    });
    statements
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for prefix in &self.prefixes {
            match prefix {
                Prefix::Kept(word) | Prefix::Unsupported(word) => write!(f, "{word} ")?,
                Prefix::AddressSize => f.write_str("addr32 ")?,
                Prefix::Dropped => {}
            }
        }
        f.write_str(&self.mnemonic)?;
        for (position, operand) in self.operands.iter().enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            if self.operation.has_target() && !matches!(operand, Operand::Target(_)) {
                f.write_str("*")?;
            }
            operand.fmt(f)?;
            if let Some((_, decoration)) = self.decorations.iter().find(|(at, _)| *at == position) {
                f.write_str(decoration)?;
            }
        }
        Ok(())
    }
}
