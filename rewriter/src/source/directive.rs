//! Directives pass through unchanged. Their role says what the analyses must make of them.

use super::expression::{Expression, lower_case, operands, split_operands, split_symbol, unquoted};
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
            ".set" | ".equ" | ".equiv" | ".eqv" if names_a_register(arguments) => {
                return Err(Problem::NeedsExpansion);
            }
            ".code16" | ".code16gcc" | ".code32" => {
                return Err(Problem::Unconfinable("a sandbox runs only 64-bit code"));
            }
            ".text" | ".data" | ".bss" | ".section" | ".pushsection" | ".popsection"
            | ".previous" | ".subsection" => Role::Section,
            ".type" if matches!(symbol_type(arguments), "function" | "STT_FUNC") => {
                Role::FunctionType
            }
            ".size" => Role::Size,
            ".cfi_startproc" => Role::FrameStart,
            ".cfi_endproc" => Role::FrameEnd,
            frame if frame.starts_with(".cfi_") => Role::Frame,
            ".align" | ".p2align" | ".balign" => Role::Alignment,
            ".globl" | ".global" | ".weak" | ".set" | ".equ" | ".equiv" | ".eqv" => Role::Symbol,
            ".loc" | ".file" | ".ident" | ".type" | ".local" | ".hidden" | ".protected"
            | ".internal" | ".comm" | ".addrsig" | ".addrsig_sym" | ".arch" | ".arch_extension"
            | ".cpu" | ".variant_pcs" | ".ltorg" | ".pool" | ".extern" | ".lcomm"
            | ".att_syntax" | ".code64" => Role::Annotation,
            ".quad" | ".8byte" | ".xword" | ".long" | ".4byte" | ".int" | ".word" | ".short"
            | ".hword" | ".2byte" | ".byte" | ".value" | ".dword" => Role::Words,
            _ => Role::Opaque,
        };
        let arguments = arguments.into();
        Ok(Directive {
            name,
            arguments,
            role,
        })
    }

    /// Lines that no pass needs to read.
    pub fn verbatim(lines: String) -> Self {
        Directive {
            name: "".into(),
            arguments: lines.into(),
            role: Role::Annotation,
        }
    }

    pub fn is_verbatim(&self) -> bool {
        self.name.is_empty()
    }

    pub fn argument(&self, index: usize) -> Option<&str> {
        operands(&self.arguments).nth(index)
    }

    pub fn emits_bytes(&self) -> bool {
        matches!(self.role, Role::Words | Role::TableEntry | Role::Opaque)
    }

    pub fn function_name(&self) -> Option<&str> {
        (self.role == Role::FunctionType).then(|| split_symbol(&self.arguments).0)
    }

    pub fn indirect_function_name(&self) -> Option<&str> {
        let is_indirect = self.name == ".type"
            && matches!(
                symbol_type(&self.arguments),
                "gnu_indirect_function" | "STT_GNU_IFUNC"
            );
        is_indirect.then(|| split_symbol(&self.arguments).0)
    }

    /// Whether this gives a symbol a value.
    pub fn assigns(&self) -> bool {
        matches!(self.name.as_str(), ".set" | ".equ" | ".equiv" | ".eqv")
    }

    /// Makes an alignment pad with whatever suits its section, if it would pad with zeros.
    pub fn drop_zero_fill(&mut self) {
        let mut arguments = split_operands(&self.arguments);
        if arguments
            .get(1)
            .is_some_and(|fill| !fill.is_empty() && Expression::new(fill).integer() == Some(0))
        {
            arguments[1] = "";
            self.arguments = arguments.join(",").trim_end_matches(',').into();
        }
    }

    /// The file number and the line of a `.loc`.
    pub fn source_line(&self) -> Option<(&str, &str)> {
        let mut words = self.arguments.split_whitespace();
        (self.name == ".loc").then(|| words.next().zip(words.next()))?
    }

    /// Whether this `.file` has `md5` among its arguments.
    pub fn has_checksum(&self) -> bool {
        unquoted(&self.arguments)
            .any(|(at, _)| self.arguments.as_bytes()[at..].starts_with(b"md5 "))
    }

    /// The name in a `.file` that has this number, or no number.
    pub fn file_name(&self, number: Option<&str>) -> Option<&str> {
        let (found, rest) = self.arguments.split_once('"')?;
        let matches = self.name == ".file" && found.trim() == number.unwrap_or("");
        // A directory may come before the name, and a checksum and the source after it.
        matches.then(|| match rest.splitn(4, '"').collect::<Vec<_>>()[..] {
            [_, between, name, _] if between.trim().is_empty() => name,
            ref parts => parts[0],
        })
    }
}

/// The last word of a `.type`, which has many spellings.
fn symbol_type(arguments: &str) -> &str {
    (split_symbol(arguments).1).trim_matches([' ', '\t', ',', '@', '%', '#', '"'])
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
