//! Directives pass through unchanged. Their role says what the analyses must make of them.

use super::expression::{lower_case, operands};
use crate::Problem;
use compact_str::CompactString;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Changes the current section.
    Section,
    /// `.type NAME, @function`
    FunctionType,
    /// `.size`, which ends a function.
    Size,
    FrameStart,
    FrameEnd,
    /// Any other `.cfi_` directive: it describes the instruction before it.
    Frame,
    Alignment,
    /// Exports a symbol, or gives it another name.
    Symbol,
    /// Emits nothing into the current section.
    Annotation,
    /// Emits numbers, which may be addresses.
    Words,
    /// An entry of a jump table whose every use the rewriter knows.
    TableEntry,
    /// Emits other bytes, or is unknown to us.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub name: CompactString,
    pub arguments: CompactString,
    pub role: Role,
}

impl Directive {
    pub fn new(name: &str, arguments: &str) -> Result<Self, Problem> {
        let name = lower_case(name);
        let role = match name.as_str() {
            ".macro" | ".rept" | ".rep" | ".irp" | ".irpc" | ".include" | ".intel_syntax" => {
                return Err(Problem::NeedsExpansion);
            }
            conditional if conditional.starts_with(".if") => return Err(Problem::NeedsExpansion),
            ".set" | ".equ" | ".equiv" if names_a_register(arguments) => {
                return Err(Problem::NeedsExpansion);
            }
            ".code16" | ".code16gcc" | ".code32" => {
                return Err(Problem::Unconfinable("a sandbox runs only 64-bit code"));
            }
            ".text" | ".data" | ".bss" | ".section" | ".pushsection" | ".popsection"
            | ".previous" | ".subsection" => Role::Section,
            ".type" if arguments.ends_with("function") => Role::FunctionType,
            ".size" => Role::Size,
            ".cfi_startproc" => Role::FrameStart,
            ".cfi_endproc" => Role::FrameEnd,
            frame if frame.starts_with(".cfi_") => Role::Frame,
            ".align" | ".p2align" | ".balign" => Role::Alignment,
            ".globl" | ".global" | ".weak" | ".set" | ".equ" | ".equiv" => Role::Symbol,
            ".loc" | ".file" | ".ident" | ".type" | ".local" | ".hidden" | ".protected"
            | ".internal" | ".comm" | ".addrsig" | ".addrsig_sym" | ".arch" | ".arch_extension"
            | ".cpu" | ".variant_pcs" | ".ltorg" | ".pool" | ".extern" => Role::Annotation,
            ".quad" | ".8byte" | ".xword" | ".long" | ".4byte" | ".int" | ".word" | ".short"
            | ".hword" | ".2byte" | ".byte" => Role::Words,
            _ => Role::Opaque,
        };
        let arguments = arguments.into();
        Ok(Directive {
            name,
            arguments,
            role,
        })
    }

    pub fn argument(&self, index: usize) -> Option<&str> {
        operands(&self.arguments).nth(index)
    }

    pub fn emits_bytes(&self) -> bool {
        matches!(self.role, Role::Words | Role::TableEntry | Role::Opaque)
    }

    pub fn function_name(&self) -> Option<&str> {
        (self.role == Role::FunctionType).then(|| self.argument(0))?
    }

    /// GCC does not count: with `-fipa-ra`, its default, it keeps values in `%r11` across calls.
    pub fn names_a_compiler(&self) -> bool {
        self.name == ".ident" && self.arguments.contains("clang version")
    }

    /// The file number and the line of a `.loc`.
    pub fn source_line(&self) -> Option<(&str, &str)> {
        let mut words = self.arguments.split_whitespace();
        (self.name == ".loc").then(|| words.next().zip(words.next()))?
    }

    /// The name in a `.file` that has this number, or no number.
    pub fn file_name(&self, number: Option<&str>) -> Option<&str> {
        let (found, _) = self.arguments.split_once('"')?;
        let matches = self.name == ".file" && found.trim() == number.unwrap_or("");
        matches.then(|| self.arguments.rsplit('"').nth(1))?
    }
}

fn names_a_register(assignment: &str) -> bool {
    (operands(assignment).nth(1)).is_some_and(|value| value.starts_with('%'))
}

impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.arguments.is_empty() {
            f.write_str(" ")?;
            f.write_str(&self.arguments)?;
        }
        Ok(())
    }
}
